//! The items of one function under every criterion, with their counts.

use crate::mcdc;
use gbt_model::{
    Block, Count, Criterion, Decision, DefUse, Exemption, Fork, ForkKind, FunctionMap, FunctionRecording,
    Span, Statement, UseKind, Vector, Vectors,
};

/// One thing that a criterion asks for.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Item<'a> {
    /// The criterion that it counts for. Never [`Criterion::Line`]: lines are made of other items.
    pub criterion: Criterion,
    pub span: Span,
    pub goal: Goal<'a>,
    /// How often that happened; for an independence pair, how many pairs there are.
    pub count: u64,
    /// Why it may not count.
    pub exemption: Option<Exemption>,
}

impl Item<'_> {
    /// Whether it happened.
    pub fn is_covered(&self) -> bool {
        self.count > 0
    }

    /// The line that it makes count for [`Criterion::Line`], if any.
    pub fn line(&self) -> Option<u32> {
        matches!(self.goal, Goal::Function | Goal::Statement(_)).then_some(self.span.start.line)
    }
}

/// What covers an [`Item`]. An index is that of a branch in its fork, or of a condition in its decision.
#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    /// The function is entered.
    Function,
    /// The statement starts.
    Statement(&'a Statement),
    /// The block is entered.
    Block(&'a Block),
    /// The branch is taken.
    Branch(&'a Fork, usize),
    /// One entry to a loop starts its body this often.
    Loop(LoopRounds),
    /// The condition has this value.
    Value(&'a Decision, usize, bool),
    /// The condition is effective with this value.
    Effective(&'a Decision, usize, bool),
    /// The condition has an independence pair.
    Independent(&'a Decision, usize),
    /// The call is reached.
    Call,
    /// The use sees the definition.
    DefUse(&'a DefUse),
}

/// How often one entry to a loop started its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum LoopRounds {
    Zero,
    Once,
    Many,
}

/// Every item of the pruned function `map`, counted from `recording`. The order depends on `map` alone.
pub fn items<'a>(map: &'a FunctionMap, recording: &FunctionRecording) -> Vec<Item<'a>> {
    let mut list = List { map, recording, items: Vec::new() };
    if map.is_function() {
        list.add_counted(Criterion::Function, map.span, Goal::Function, &map.entered, None);
    }
    for statement @ Statement { span, entered, exemption, .. } in &map.statements {
        list.add_counted(Criterion::Statement, *span, Goal::Statement(statement), entered, *exemption);
    }
    for block in &map.blocks {
        list.add_counted(Criterion::Block, block.span, Goal::Block(block), &block.entered, block.exemption);
    }
    map.forks.iter().for_each(|fork| list.add_fork(fork));
    for repeated in &map.loops {
        let counts = [
            (LoopRounds::Zero, repeated.zero.as_ref()),
            (LoopRounds::Once, Some(&repeated.once)),
            (LoopRounds::Many, Some(&repeated.many)),
        ];
        for (rounds, count) in counts.into_iter().filter_map(|(rounds, count)| Some((rounds, count?))) {
            list.add_counted(Criterion::Loop, repeated.span, Goal::Loop(rounds), count, None);
        }
    }
    map.decisions.iter().for_each(|decision| list.add_decision(decision));
    list.add_calls_and_uses();
    list.items
}

/// The complete evaluations of `decision` that `recording` holds, each with its count.
pub fn evaluations(decision: &Decision, recording: &FunctionRecording) -> Vec<(Vector, u64)> {
    let mut all: Vec<_> = match &decision.vectors {
        Vectors::Counted(all) => {
            all.iter().map(|(vector, count)| (*vector, count.of(&recording.counters))).collect()
        }
        Vectors::Recorded => {
            let mine = recording.vectors.range((decision.id, Vector::default())..);
            mine.take_while(|((id, _), _)| *id == decision.id)
                .map(|((_, vector), count)| (*vector, *count))
                .collect()
        }
        Vectors::TooWide => Vec::new(),
    };
    all.retain(|(_, count)| *count > 0);
    all
}

struct List<'a, 'r> {
    map: &'a FunctionMap,
    recording: &'r FunctionRecording,
    items: Vec<Item<'a>>,
}

impl<'a> List<'a, '_> {
    fn add_counted(
        &mut self,
        criterion: Criterion,
        span: Span,
        goal: Goal<'a>,
        count: &Count,
        exemption: Option<Exemption>,
    ) {
        self.items.push(Item { criterion, span, goal, count: count.of(&self.recording.counters), exemption });
    }

    fn add_fork(&mut self, fork: &'a Fork) {
        let FunctionRecording { counters, direct, .. } = self.recording;
        let direct = if self.map.public { direct } else { counters };
        let criteria: &[Criterion] = match fork.kind {
            ForkKind::Alternatives => &[Criterion::Pattern],
            ForkKind::Conditional => &[Criterion::Branch, Criterion::DirectBranch, Criterion::Conditional],
            _ => &[Criterion::Branch, Criterion::DirectBranch],
        };
        for &criterion in criteria {
            let counters = if criterion == Criterion::DirectBranch { direct } else { counters };
            self.items.extend(fork.branches.iter().enumerate().map(|(index, branch)| Item {
                criterion,
                span: branch.span,
                goal: Goal::Branch(fork, index),
                count: branch.taken.of(counters),
                exemption: branch.exemption,
            }));
        }
    }

    fn add_decision(&mut self, decision: &'a Decision) {
        for (index, condition) in decision.conditions.iter().enumerate() {
            for (value, count) in [(true, &condition.when_true), (false, &condition.when_false)] {
                let goal = Goal::Value(decision, index, value);
                self.add_counted(Criterion::Condition, condition.span, goal, count, None);
            }
        }
        if decision.vectors == Vectors::TooWide {
            return;
        }
        let seen = evaluations(decision, self.recording);
        let masks: Vec<u64> =
            seen.iter().map(|(vector, _)| mcdc::effective(&decision.formula, *vector)).collect();
        let pairs = mcdc::pairs(&decision.formula, seen.iter().map(|(vector, _)| *vector));
        for (index, condition) in decision.conditions.iter().enumerate() {
            let span = condition.span;
            let item = |criterion, goal, count| Item { criterion, span, goal, count, exemption: None };
            for value in [true, false] {
                let count = (seen.iter().zip(&masks))
                    .filter(|((vector, _), mask)| vector.get(index) == Some(value) && *mask >> index & 1 == 1)
                    .fold(0u64, |sum, ((_, count), _)| sum.saturating_add(*count));
                self.items.push(item(Criterion::Mcdc, Goal::Effective(decision, index, value), count));
            }
            let count = pairs.iter().filter(|(condition, _)| *condition == index).count() as u64;
            self.items.push(item(Criterion::McdcUniqueCause, Goal::Independent(decision, index), count));
        }
    }

    /// These have no exemption of their own, but share that of a statement whose arguments they are in.
    fn add_calls_and_uses(&mut self) {
        let map = self.map;
        let exempt: Vec<_> =
            map.statements.iter().filter(|statement| statement.exemption.is_some()).collect();
        let exemption =
            |span: Span| exempt.iter().find(|statement| statement.span.contains(span.start))?.exemption;
        for call in &map.calls {
            self.add_counted(Criterion::Call, call.span, Goal::Call, &call.reached, exemption(call.span));
        }
        for pair in map.def_uses.iter().flatten() {
            let criterion = if pair.kind == UseKind::Computation { Criterion::CUse } else { Criterion::PUse };
            self.add_counted(criterion, pair.usage, Goal::DefUse(pair), &pair.seen, exemption(pair.usage));
        }
    }
}
