//! One symbolic run of a function, and the solver that answers questions about it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use gbt_program::{FnId, Items};

use crate::entries::{Entries, entries};
use crate::input::{FreeInputs, InputScalar, ScalarRole};
use crate::machine::{Machine, Memo, RunRecord, Watchpoint};
use crate::solver::{self, SatAnswer, Solver};
use crate::term::{Cone, Term, Terms};
use crate::ty::IntTy;
use crate::value::CauseId;
use crate::{Limit, SolverError, SolverOptions, Unmodelled};

/// Each repetition settles the types of more literals. Two are enough for all but contrived code.
const MAX_REPETITIONS: usize = 6;

pub(crate) struct SymbolicRun<'p> {
    pub program: &'p Items,
    pub options: &'p SolverOptions,
    pub terms: Terms,
    pub inputs: FreeInputs,
    pub record: RunRecord,
    /// What a good input satisfies. After a plain call, that the function returns.
    pub outcome: Term,
    solver: Box<dyn Solver>,
}

impl<'p> SymbolicRun<'p> {
    /// Makes inputs for a function and runs `body` on them.
    pub fn of(
        program: &'p Items,
        options: &'p SolverOptions,
        function: FnId,
        body: impl Fn(&mut Machine, &FreeInputs) -> Term,
    ) -> Result<SymbolicRun<'p>, SolverError> {
        let (mut memo, mut repetitions) = (Memo::default(), 1);
        loop {
            let terms = Terms::new();
            let mut machine = Machine::new(program, &terms, options, &mut memo);
            let mut inputs = FreeInputs::new(&mut machine, function);
            let outcome = body(&mut machine, &inputs);
            options.allowance.spend(machine.work());
            let mut record = machine.record;
            let is_stale = memo.literals.conclude();
            let is_spent = record.exhausted || options.allowance.left().is_zero();
            if !is_stale || is_spent || repetitions == MAX_REPETITIONS {
                record.exhausted |= is_stale;
                inputs.scalars.extend(guessed_scalars(&record, &terms));
                let solver = solver::start(options.backend)?;
                return Ok(SymbolicRun { program, options, terms, inputs, record, outcome, solver });
            }
            repetitions += 1;
        }
    }

    fn watching(
        program: &'p Items,
        options: &'p SolverOptions,
        entry: FnId,
        watch: &Watchpoint,
    ) -> Result<SymbolicRun<'p>, SolverError> {
        SymbolicRun::of(program, options, entry, |machine, inputs| {
            machine.watch = Some(Rc::new(watch.clone()));
            machine.call_from_outside(inputs.function, &inputs.arguments, &inputs.types)
        })
    }

    /// One run for each way into a private function from outside. `None` unless all are fully understood.
    pub fn from_callers(
        program: &'p Items,
        options: &'p SolverOptions,
        watch: &Watchpoint,
    ) -> Result<Option<Vec<SymbolicRun<'p>>>, SolverError> {
        let Some(Entries { functions, on_the_way }) = entries(program, watch.function) else {
            return Ok(None);
        };
        let (watch, mut executions) = (Watchpoint { on_the_way, ..watch.clone() }, Vec::new());
        for entry in functions {
            let execution = SymbolicRun::watching(program, options, entry, &watch)?;
            if !execution.is_precise() {
                return Ok(None);
            }
            executions.push(execution);
        }
        Ok(executions.iter().any(|execution| !execution.record.visits.is_empty()).then_some(executions))
    }

    /// The run that starts in the watched function itself, and so stands for every caller.
    pub fn alone(
        program: &'p Items,
        options: &'p SolverOptions,
        watch: &Watchpoint,
    ) -> Result<Vec<SymbolicRun<'p>>, SolverError> {
        Ok(vec![SymbolicRun::watching(program, options, watch.function, watch)?])
    }

    fn is_precise(&self) -> bool {
        let can_be_called = self.inputs.render(self.program, &self.terms, &Default::default(), 0).is_ok();
        self.gap().is_none()
            && (self.record.visits.is_empty() || can_be_called)
            && self.unknowns(&self.observed()).is_empty()
    }

    /// The terms of all visits.
    pub fn observed(&self) -> Vec<Term> {
        let visits = self.record.visits.iter();
        visits
            .flat_map(|visit| {
                visit.atoms.iter().flat_map(|atom| [atom.has_value, atom.is_true]).chain([visit.guard])
            })
            .collect()
    }

    /// Why the run may have missed some arrivals, so that it proves nothing.
    pub fn gap(&self) -> Option<String> {
        match self.record.lost {
            _ if self.record.exhausted => {
                Some("executing it took too much time or memory; try a smaller bound".into())
            }
            Some(cause) => Some(format!("the way there leads through {}", self.note(cause))),
            None if self.record.made_closure && !self.record.ran_closure => {
                Some("it is in a closure that is not seen to be called".into())
            }
            None => None,
        }
    }

    pub fn note(&self, cause: CauseId) -> &Unmodelled {
        &self.record.causes[cause.0]
    }

    /// The constructs whose unknown values some terms depend on.
    pub fn unknowns(&self, roots: &[Term]) -> Vec<Unmodelled> {
        if self.record.guesses.is_empty() {
            return Vec::new();
        }
        let cone = Cone::new(&self.terms, roots);
        let guesses = self.record.guesses.iter().filter(|(guess, ..)| cone.contains(*guess));
        let causes: BTreeSet<CauseId> = guesses.map(|&(_, cause, _)| cause).collect();
        causes.into_iter().map(|cause| self.note(cause).clone()).collect()
    }

    pub fn check(&mut self, conjuncts: &[Term]) -> Result<SatAnswer, SolverError> {
        self.check_within(conjuncts, self.options.timeout)
    }

    /// A query whose answer would be nice to have.
    pub fn check_briefly(&mut self, conjuncts: &[Term]) -> Result<SatAnswer, SolverError> {
        self.check_within(conjuncts, self.options.timeout / 8)
    }

    fn check_within(&mut self, conjuncts: &[Term], limit: Duration) -> Result<SatAnswer, SolverError> {
        if conjuncts.contains(&Term::FALSE) {
            return Ok(SatAnswer::Unsat);
        }
        let (before, limit) = (self.solver.spent(), limit.min(self.options.allowance.left()));
        if before > self.options.budget() || limit.is_zero() {
            return Ok(SatAnswer::Undecided);
        }
        let answer = self.solver.check(&self.terms, conjuncts, limit);
        self.options.allowance.spend(self.solver.spent() - before);
        answer
    }

    /// The bounds on the input, and those on loops and recursion that some input may reach.
    pub fn limits(&mut self) -> Result<BTreeSet<Limit>, SolverError> {
        let mut cuts: BTreeMap<Limit, Term> = BTreeMap::new();
        for (guard, limit) in &self.record.cuts {
            let reached = cuts.entry(limit.clone()).or_insert(Term::FALSE);
            *reached = self.terms.or(*reached, *guard);
        }
        let mut limits: BTreeSet<Limit> = self.inputs.limits.iter().cloned().collect();
        for (limit, reached) in cuts {
            if !limits.contains(&limit) && !matches!(self.check_briefly(&[reached])?, SatAnswer::Unsat) {
                limits.insert(limit);
            }
        }
        Ok(limits)
    }
}

/// The unknown numbers and the named unknown flags, which a model gives values to as it does to the input.
fn guessed_scalars(record: &RunRecord, terms: &Terms) -> Vec<InputScalar> {
    let scalar = |(number, &(var, _, id)): (usize, &(Term, CauseId, u32))| {
        let name = record.unknown_names.get(&id).cloned();
        let (role, name) = match IntTy::named(&format!("i{}", terms.width(var))) {
            Some(ty) => (ScalarRole::Number(ty), name.unwrap_or_else(|| format!("unknown{}", number + 1))),
            None => (ScalarRole::Choice, name?),
        };
        Some(InputScalar { var, term: var, role, name })
    };
    record.guesses.iter().enumerate().filter_map(scalar).collect()
}
