//! Decisions and their conditions.
//!
//! Only leaves get probes, since rustc reasons about `&&`, `||` and `!` when it checks moves and initialisation.
//! Each leaf has two counters for each path that reaches it, so one increment says which vector is under way, and
//! every other count is a sum. A decision with too many paths, or with an operator that has no short circuit,
//! builds its vector in a variable instead, and records it when it ends.

use super::expression::{ExprContext, diverges};
use super::{Action, CoveragePlanner, FlowCount, PathStep};
use crate::wiring::{DecisionUnit, NextUnit, wire};
use crate::{DecisionLeaf, Leaves, expr_range, unparenthesized};
use gbt_model::{Condition, ConditionId, Count, Decision, DecisionId, Formula, Slot, Vector, Vectors};
use syn::Expr;

/// The most paths into the conditions of one decision that get counters.
const MAX_PATHS: usize = 128;

/// A decision that has been walked.
pub(super) struct Decided {
    pub id: DecisionId,
    /// How often it was false and true, if its own counters tell.
    pub outcomes: Option<[Count; 2]>,
    /// Whether it is one condition with no probe, which [`CoveragePlanner::settle`] counts by its branches.
    unsettled: bool,
}

impl CoveragePlanner<'_> {
    /// Walks the condition of an `if` or a `while`, which starts `entered` times.
    pub(super) fn branching_decision(&mut self, expr: &Expr, entered: Count) -> Decided {
        self.condition_start = Some(expr_range(expr).start);
        let leaves = Leaves::of(expr);
        let [leaf] = leaves.leaves[..] else { return self.decision(expr, Some(entered), true) };
        let id = self.add_decision(expr, leaves.formula);
        self.flow = FlowCount::Known(entered.clone());
        self.add_condition(id, leaf, entered, [Count::default(), Count::default()]);
        Decided { id, outcomes: None, unsettled: true }
    }

    /// Tells a decision how often its branches were taken.
    pub(super) fn settle(&mut self, decided: &Decided, when_true: &Count, when_false: &Count) {
        let decision = &mut self.plan.map.decisions[decided.id.index()];
        if decided.unsettled {
            let vector = |value| Vector::default().with(0, value);
            let count = |value| {
                if decision.formula.value(vector(value)) == Some(true) { when_true } else { when_false }
            };
            let [if_false, if_true] = [false, true].map(|value| count(value).clone());
            decision.vectors =
                Vectors::Counted(vec![(vector(true), if_true.clone()), (vector(false), if_false.clone())]);
            (decision.conditions[0].when_true, decision.conditions[0].when_false) = (if_true, if_false);
        }
    }

    pub(super) fn guard(&mut self, guard: &Expr) {
        self.decision(guard, None, true);
    }

    /// Walks an expression whose root is `&&` or `||`, and which steers no branch.
    pub(super) fn value_decision(&mut self, expr: &Expr, context: ExprContext) {
        let entered = self.reach(expr_range(expr));
        let outcomes = self.decision(expr, Some(entered), !context.is_discarded).outcomes;
        self.flow = outcomes
            .map_or_else(|| self.after(expr, ExprContext::PLAIN), |[no, yes]| FlowCount::Known(no + yes));
    }

    /// Walks a decision whose conditions all get probes. `is_used` says that its value is not thrown away.
    fn decision(&mut self, expr: &Expr, entered: Option<Count>, is_used: bool) -> Decided {
        let has_let = Leaves::of(expr).leaves.iter().any(is_let);
        // The failure of a `let` has no place for a probe, so it cannot record a vector.
        let leaves = if has_let { Leaves::short_circuiting(expr) } else { Leaves::of(expr) };
        let units = wire(expr, &leaves);
        let id = self.add_decision(expr, leaves.formula.clone());
        if !has_let && is_used && units.len() > 1 {
            self.logical_point(expr, &units);
        }
        self.scope.open_decisions += 1;
        // The compiler shows a probe's slot only if that is a constant, so no two paths may join.
        let most = if self.scope.counting.is_constant() { units.len() } else { MAX_PATHS };
        let outcomes = if units.len() == leaves.leaves.len()
            && paths(&units).is_some_and(|paths| paths.iter().sum::<usize>() <= most)
        {
            Some(self.count_paths(id, &leaves.leaves, &units, entered)).filter(|_| !has_let)
        } else {
            self.record_vectors(id, &leaves.leaves, &units, !has_let);
            None
        };
        self.scope.open_decisions -= 1;
        self.hide_divergence(expr, &units);
        Decided { id, outcomes, unsettled: false }
    }

    fn add_decision(&mut self, expr: &Expr, formula: Formula) -> DecisionId {
        let (id, span) = (DecisionId::at(self.plan.map.decisions.len()), self.span(expr_range(expr)));
        self.plan.map.decisions.push(Decision {
            id,
            span,
            formula,
            conditions: Vec::new(),
            vectors: Vectors::TooWide,
        });
        id
    }

    /// Adds a condition with its counts when false and when true, and walks it.
    fn add_condition(
        &mut self,
        decision: DecisionId,
        leaf: DecisionLeaf<'_>,
        entered: Count,
        [when_false, when_true]: [Count; 2],
    ) {
        let (id, span) = (ConditionId(self.conditions), self.span(expr_range(leaf.expr)));
        self.conditions += 1;
        self.plan.map.decisions[decision.index()].conditions.push(Condition {
            id,
            span,
            entered,
            when_true,
            when_false,
        });
        self.expr(leaf.expr, ExprContext::PLAIN);
    }

    /// Counts how often `leaf` starts.
    fn count_entries(&mut self, leaf: DecisionLeaf<'_>) -> Count {
        let slot = self.slot();
        let action = if is_let(&leaf) { Action::BeforeLet(slot) } else { Action::Before(slot) };
        self.probe(expr_range(leaf.probed()), action);
        slot.into()
    }

    fn logical_point(&mut self, expr: &Expr, units: &[DecisionUnit<'_>]) {
        let Some(point) = self.point(expr) else { return };
        for unit in units.iter().filter(|unit| !diverges(unit.expr)) {
            let values =
                unit.next.map(|next| if let NextUnit::End(value) = next { Some(value) } else { None });
            if values != [None, None] {
                self.probe(expr_range(unit.expr), Action::Outcome(point, values));
            }
        }
    }

    fn count_paths(
        &mut self,
        id: DecisionId,
        leaves: &[DecisionLeaf<'_>],
        units: &[DecisionUnit<'_>],
        entered: Option<Count>,
    ) -> [Count; 2] {
        let variable = self.scope.open_decisions - 1;
        let reaching = paths(units).unwrap_or_default();
        let mut incoming: Vec<Vec<(Vector, Count)>> = vec![Vec::new(); units.len()];
        incoming[0].push((Vector::default(), entered.unwrap_or_else(|| self.count_entries(leaves[0]))));
        let (mut vectors, mut outcomes) = (Vec::new(), [Count::default(), Count::default()]);
        for (index, (leaf, unit)) in leaves.iter().zip(units).enumerate() {
            let prefixes = std::mem::take(&mut incoming[index]);
            let slot = self.slots(2 * prefixes.len() as u32);
            let joins = |next| matches!(next, NextUnit::At(at) if reaching[at] > 1);
            let offsets =
                unit.next.map(|next| if let NextUnit::At(at) = next { incoming[at].len() as u32 } else { 0 });
            let step = (prefixes.len() > 1 || unit.next.into_iter().any(joins)).then(|| {
                self.scope.scratch.paths = self.scope.scratch.paths.max(variable + 1);
                PathStep { variable, first: prefixes.len() == 1, offsets }
            });
            let counts_evaluations = self.probe_condition(*leaf, slot, step);
            let mut by_value = [Count::default(), Count::default()];
            for (path, (vector, reached)) in (0..).zip(&prefixes) {
                let [first, second] = [0, 1].map(|value| Count::from(Slot(slot.0 + 2 * path + value)));
                let failed = match is_let(leaf) {
                    true => (if counts_evaluations { first } else { reached.clone() }) - second.clone(),
                    false => first,
                };
                for (seen, count) in [(false, failed), (true, second)] {
                    let value = seen != leaf.negation.is_some();
                    add(&mut by_value[usize::from(value)], &count);
                    match unit.next[usize::from(seen)] {
                        NextUnit::At(at) => incoming[at].push((vector.with(index, value), count)),
                        NextUnit::End(outcome) => {
                            add(&mut outcomes[usize::from(outcome)], &count);
                            vectors.push((vector.with(index, value), count));
                        }
                    }
                }
            }
            let entered = prefixes.into_iter().fold(Count::default(), |sum, (_, count)| sum + count);
            self.flow = FlowCount::Known(entered.clone());
            self.add_condition(id, *leaf, entered, by_value);
        }
        self.plan.map.decisions[id.index()].vectors = Vectors::Counted(vectors);
        outcomes
    }

    /// Adds the probe that counts `leaf`. A `let` cannot count its failures, so its first slot counts the values
    /// that it matches against, if that can be done; the result says so.
    fn probe_condition(&mut self, leaf: DecisionLeaf<'_>, slot: Slot, step: Option<PathStep>) -> bool {
        let range = expr_range(leaf.probed());
        if !diverges(leaf.expr) {
            self.probe(range, Action::Condition { slot, is_let: is_let(&leaf), step });
        }
        let Expr::Let(binding) = leaf.expr else { return false };
        let is_value = matches!(
            unparenthesized(&binding.expr),
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_)
        );
        if is_value {
            let path = step.filter(|step| !step.first).map(|step| step.variable);
            self.probe(expr_range(&binding.expr), Action::After { slot, path });
        }
        is_value
    }

    /// Counts each condition alone and, if the decision `can_commit` and is not too wide, records its vectors.
    fn record_vectors(
        &mut self,
        id: DecisionId,
        leaves: &[DecisionLeaf<'_>],
        units: &[DecisionUnit<'_>],
        can_commit: bool,
    ) {
        let variable = self.scope.open_decisions - 1;
        let commits = can_commit && leaves.len() <= Vector::MAX_CONDITIONS;
        if commits {
            self.plan.map.decisions[id.index()].vectors = Vectors::Recorded;
            self.scope.scratch.evaluations = self.scope.scratch.evaluations.max(variable + 1);
            for unit in units.iter().filter(|unit| !diverges(unit.expr)) {
                let ends = unit.next.map(|next| matches!(next, NextUnit::End(_)));
                if ends != [false, false] {
                    self.probe(expr_range(unit.expr), Action::Commit { variable, decision: id, ends });
                }
            }
        }
        for (index, leaf) in (0..).zip(leaves) {
            let (slot, negated) = (self.slots(2), leaf.negation.is_some());
            if commits && !diverges(leaf.expr) {
                self.probe(expr_range(leaf.probed()), Action::Note { variable, index, negated });
            }
            let counts_evaluations = self.probe_condition(*leaf, slot, None);
            let entered = self.count_entries(*leaf);
            let mut counts = [slot.into(), Count::from(Slot(slot.0 + 1))];
            if is_let(leaf) {
                counts[0] =
                    (if counts_evaluations { slot.into() } else { entered.clone() }) - counts[1].clone();
            }
            if negated {
                counts.reverse();
            }
            self.flow = FlowCount::Known(entered.clone());
            self.add_condition(id, *leaf, entered, counts);
        }
    }
}

fn is_let(leaf: &DecisionLeaf<'_>) -> bool {
    matches!(leaf.expr, Expr::Let(_))
}

fn add(sum: &mut Count, more: &Count) {
    *sum = std::mem::take(sum) + more.clone();
}

/// How many paths reach each unit, unless there are more units than a vector holds.
fn paths(units: &[DecisionUnit<'_>]) -> Option<Vec<usize>> {
    let mut paths = vec![0usize; units.len()];
    paths[0] = 1;
    for (index, unit) in units.iter().enumerate() {
        for next in unit.next {
            if let NextUnit::At(at) = next {
                paths[at] = (paths[at] + paths[index]).min(MAX_PATHS + 1);
            }
        }
    }
    (units.len() <= Vector::MAX_CONDITIONS).then_some(paths)
}
