//! The alternatives of or-patterns.

use super::{Action, CountedAlternatives, CoveragePlanner, Retest};
use crate::alternatives::is_plain_place;
use crate::shared_attributes;
use crate::{MatchForm, PatternWord, expr_range, may_bind, or_patterns, range_of, start_with_attributes};
use gbt_model::{Branch, Fork, ForkKind, Slot};
use syn::{Expr, Pat, Stmt};

impl CoveragePlanner<'_> {
    /// Adds the items of the or-patterns in `pattern`.
    fn alternatives(&mut self, pattern: &Pat) -> Vec<CountedAlternatives> {
        let mut all = Vec::new();
        for found in or_patterns(pattern) {
            let cases = &found.written.cases;
            let slot = self.slots(cases.len() as u32);
            let branch = |(index, case)| Branch {
                span: self.span(range_of(case)),
                taken: Slot(slot.0 + index).into(),
                exemption: None,
            };
            let (span, branches) =
                (self.span(range_of(found.written)), (0..).zip(cases).map(branch).collect());
            self.plan.map.forks.push(Fork { kind: ForkKind::Alternatives, span, decision: None, branches });
            let forgets = found.is_nested.then(|| vec![PatternWord::Fixed("_")]);
            all.push(CountedAlternatives {
                slot,
                forgets,
                variable: self.scope.scratch.alternatives,
                narrowed: found.narrowed,
            });
            self.scope.scratch.alternatives += 1;
        }
        all
    }

    /// Has the alternatives of `pattern` noted, and returns what counts them once it has matched.
    pub(super) fn arm_alternatives(&mut self, arm: &syn::Arm, pattern: &Pat) -> Option<Action> {
        let all = Some(self.alternatives(pattern)).filter(|all| !all.is_empty())?;
        let start = arm.attrs.first().map_or_else(|| range_of(pattern), range_of).start;
        self.probe(
            start..start,
            Action::Match(MatchForm::Arm { start, attrs: shared_attributes(&arm.attrs) }, all.clone()),
        );
        Some(Action::Matched(all))
    }

    /// Counts the alternatives of `pattern`, which stands in a `matches!` or a `let` of this `form`.
    pub(super) fn rewritten_alternatives(&mut self, pattern: &Pat, form: impl FnOnce() -> Option<MatchForm>) {
        if let Some(form) = (!or_patterns(pattern).is_empty()).then(form).flatten() {
            let (all, range) = (self.alternatives(pattern), range_of(pattern));
            self.probe(range, Action::Match(form, all));
        }
    }

    /// Counts the alternatives of a `let` condition. It `starts_if` unless it is a later link of a chain, or in a guard.
    pub(super) fn condition_alternatives(&mut self, condition: &Expr, test: &syn::ExprLet, starts_if: bool) {
        let how = if starts_if { Retest::First } else { Retest::Link };
        if !self.retest(&test.pat, &test.expr, expr_range(condition).start, how) {
            self.rewritten_alternatives(&test.pat, || MatchForm::of_let(&test.pat, &test.expr, false, true));
        }
    }

    /// Counts the alternatives of a `let` statement.
    pub(super) fn local_alternatives(&mut self, stmt: &Stmt, local: &syn::Local, init: &syn::LocalInit) {
        let how = Retest::Statement(shared_attributes(&local.attrs));
        if !self.retest(&local.pat, &init.expr, start_with_attributes(stmt), how) {
            self.rewritten_alternatives(&local.pat, || {
                MatchForm::of_let(&local.pat, &init.expr, true, init.diverge.is_some())
            });
        }
    }

    /// Matches a place once more at `offset`, if `pattern` binds parts of it. Handed on by a `match`, they would count as
    /// moved or borrowed also where it has not matched.
    fn retest(&mut self, pattern: &Pat, value: &Expr, offset: usize, how: Retest) -> bool {
        let applies = is_plain_place(value) && may_bind(pattern);
        let all = if applies { self.alternatives(pattern) } else { Vec::new() };
        if !all.is_empty() {
            self.probe(offset..offset, Action::Retest(how, expr_range(value), all));
        }
        applies
    }
}
