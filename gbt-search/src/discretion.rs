//! What a test inside a crate may do, though the harness could do more.

use crate::api::{Api, Callable, CallableKind, Intrusion, Scope, views_in};
use crate::claims::is_brittle;
use crate::{Candidate, Evaluator, Execution, Scrutiny};
use gbt_model::generation::{CandidateEnding, Check};
use std::cell::Cell;
use std::io;

impl Api {
    /// Whether every call of `candidate` can be made.
    pub(crate) fn can_make(&self, candidate: &Candidate) -> bool {
        candidate.all_calls().iter().all(|call| self[call.callable].depth.is_some())
    }

    /// Whether a test that calls `candidate`, and so has a `scope`, can look as `check` does, going no further than `most`.
    pub(crate) fn may_check(
        &self,
        candidate: &Candidate,
        scope: Scope,
        most: Intrusion,
        check: &Check,
    ) -> bool {
        // Two private fields may be seen from different modules, so only the module of the last call is tried.
        let beside = self[candidate.last().callable].module;
        let vantage = self.inside.narrow(scope, beside).unwrap_or(scope);
        views_in(check).map(|view| &self[view]).all(|view| {
            view.intrusion <= most
                && view
                    .scope
                    .is_none_or(|_| vantage.is_some_and(|module| self.inside.sees(module, view.scope)))
        })
    }

    /// Whether `candidate` gives private code an input, which no caller may ever give it.
    pub(crate) fn intrudes(&self, candidate: &Candidate) -> bool {
        let is_input = |callable: &Callable| {
            callable.kind != CallableKind::Literal && !callable.parameters.is_empty()
                || callable.intrusion == Intrusion::Forged
        };
        let mut called = candidate.all_calls().into_iter().map(|call| &self[call.callable]);
        called.any(|callable| callable.intrusion > Intrusion::None && is_input(callable))
    }
}

/// An evaluator that sees only what some test could: none can use the private items of two modules at once.
pub(crate) struct Discreet<'a> {
    pub api: &'a Api,
    /// How far a test may go to look at a value.
    pub most: &'a Cell<Intrusion>,
    pub inner: &'a mut dyn Evaluator,
}

impl Evaluator for Discreet<'_> {
    fn evaluate(&mut self, trials: &[(&Candidate, Scrutiny)], may_wait: bool) -> io::Result<Vec<Execution>> {
        let mut executions = self.inner.evaluate(trials, may_wait)?;
        for ((candidate, _), execution) in trials.iter().zip(&mut executions) {
            match self.api.scope_of(candidate.all_calls().iter().map(|call| call.callable)) {
                Some(scope) => execution.checks.retain(|check| {
                    !is_brittle(&check.seen) && self.api.may_check(candidate, scope, self.most.get(), check)
                }),
                None => *execution = Execution::ended(CandidateEnding::Discarded),
            }
        }
        Ok(executions)
    }

    fn set_date(&mut self, is_ahead: bool) {
        self.inner.set_date(is_ahead);
    }
}
