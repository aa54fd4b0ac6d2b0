//! What the tests miss in a function, with each cause once, and how much that matters.

use crate::{FunctionCoverage, Goal, Item};
use gbt_model::mutation::Operator;
use gbt_model::{Block, BlockKind, Criterion, ForkKind, Span};

/// The criteria whose gaps are shown when none is asked for.
pub const DEFAULT_CRITERIA: [Criterion; 6] = [
    Criterion::Function,
    Criterion::Statement,
    Criterion::Branch,
    Criterion::Condition,
    Criterion::Mcdc,
    Criterion::Pattern,
];

/// How much a gap or a survivor matters, from 0 to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight(pub u32);

impl Weight {
    /// What weighs less is seldom worth a test of its own: the error side of a `?`, or a closure that only converts an error.
    pub const WORTH_A_TEST: Self = Self(20);

    /// That of a survivor. The more that it breaks, the more it says that no test notices.
    pub fn of_survivor(operator: Operator) -> Self {
        use Operator::*;
        Self(match operator {
            FunctionBody => 70,
            StatementDeletion => 50,
            ForcedCondition | MatchGuard | ArmDeletion => 42,
            Comparison | Logical | Unary => 40,
            Boundary | Arithmetic | CompoundAssignment => 38,
            Bit | Shift | FieldDeletion => 32,
            Literal | AlternativeDeletion => 24,
        })
    }
}

/// Something that no selected test did.
#[derive(Clone, Copy, Debug)]
pub struct Gap<'a> {
    /// Where.
    pub span: Span,
    /// What is missing.
    pub lack: Lack<'a>,
    /// How much that matters.
    pub weight: Weight,
}

/// What a [`Gap`] is.
#[derive(Clone, Copy, Debug)]
pub enum Lack<'a> {
    /// This is not covered.
    Item(Item<'a>),
    /// So many neighbouring statements never started, perhaps since this branch was never taken.
    Statements(usize, Option<Item<'a>>),
}

impl Gap<'_> {
    /// A criterion that asks for it.
    pub fn criterion(&self) -> Criterion {
        if let Lack::Item(item) = self.lack { item.criterion } else { Criterion::Statement }
    }

    /// The `match` or the pattern of which it is an arm or an alternative that was never taken.
    pub(crate) fn choice(&self) -> Option<Span> {
        let (Lack::Item(branch) | Lack::Statements(_, Some(branch))) = self.lack else { return None };
        let Goal::Branch(fork, _) = branch.goal else { return None };
        matches!(fork.kind, ForkKind::Match | ForkKind::Alternatives).then_some(fork.span)
    }

    /// The place of the branch that would lead to it.
    pub fn cause(&self) -> Option<Span> {
        if let Lack::Statements(_, branch) = self.lack { branch.map(|branch| branch.span) } else { None }
    }
}

/// The gaps of `function` under `criteria`, in source order. Code that never ran is one gap, whatever it holds.
pub fn gaps<'a>(function: &'a FunctionCoverage, criteria: &[Criterion]) -> Vec<Gap<'a>> {
    let items = function.items();
    let asked = |item: &Item| {
        criteria.contains(&item.criterion) || item.line().is_some() && criteria.contains(&Criterion::Line)
    };
    let missed: Vec<_> = items.iter().filter(|item| !item.is_covered() && asked(item)).collect();
    let size = |span: Span| {
        function.map.statements.iter().filter(|statement| span.contains(statement.span.start)).count() as u32
    };
    if let Some(entry) = items.iter().find(|item| item.criterion == Criterion::Function && !item.is_covered())
    {
        let is_trivial = size(entry.span) <= 1 && function.map.forks.is_empty();
        // Few projects run their programs in tests, so that is no news.
        let weight = Weight(if is_trivial || function.map.name.ends_with("::main") {
            25
        } else {
            60 + size(entry.span).min(40)
        });
        return Vec::from_iter(missed.first().map(|_| Gap {
            span: entry.span,
            lack: Lack::Item(*entry),
            weight,
        }));
    }
    let stretches = stretches_never_run(function, &items);
    // That an arm was never taken says it of each alternative.
    let follows = |item: &Item| {
        let is_arm =
            |other: &&Item| matches!(other.goal, Goal::Branch(fork, _) if fork.kind == ForkKind::Match);
        item.criterion == Criterion::Pattern
            && missed.iter().any(|other| is_arm(other) && other.span.contains(item.span.start))
    };
    let mut gaps: Vec<Gap> = Vec::new();
    for item in missed.iter().filter(|item| !repeats_a_branch(item, function, criteria) && !follows(item)) {
        match stretches.iter().find(|(span, _)| span.contains(item.span.start)) {
            Some((span, _)) if gaps.iter().any(|gap| gap.span == *span) => {}
            Some(&(span, statements)) => {
                let block = block_of(function, span).map(|index| &function.map.blocks[index]);
                let branch = missed.iter().find(|item| block.is_some_and(|block| leads_to(item, block)));
                let is_glue = block.is_some_and(|block| block.kind == BlockKind::Closure) && size(span) <= 1;
                let weight = Weight(if is_glue { 15 } else { 50 + size(span).min(40) });
                gaps.push(Gap {
                    span,
                    lack: Lack::Statements(statements, branch.map(|item| **item)),
                    weight,
                });
            }
            None => gaps.push(Gap { span: item.span, lack: Lack::Item(**item), weight: weight_of(item) }),
        }
    }
    gaps.sort_by_key(|gap| gap.span.start);
    gaps
}

fn weight_of(item: &Item) -> Weight {
    Weight(match item.goal {
        Goal::Branch(fork, index) => match fork.kind {
            ForkKind::If | ForkKind::Conditional | ForkKind::Match | ForkKind::LetElse => 44,
            ForkKind::Alternatives => 25,
            ForkKind::Try | ForkKind::While | ForkKind::For if index == 0 => 30,
            ForkKind::Try | ForkKind::While | ForkKind::For | ForkKind::Unwind => 10,
        },
        Goal::Value(..) => 36,
        Goal::Effective(..) | Goal::Independent(..) => 18,
        _ => 10,
    })
}

fn leads_to(item: &Item, block: &Block) -> bool {
    matches!(item.goal, Goal::Branch(fork, index) if fork.branches[index].taken == block.entered)
}

fn block_of(function: &FunctionCoverage, span: Span) -> Option<usize> {
    function
        .map
        .blocks
        .iter()
        .rposition(|block| block.kind != BlockKind::AddedElse && block.span.contains(span.start))
}

/// The runs of neighbouring statements of one block that never started, with how many each has.
fn stretches_never_run(function: &FunctionCoverage, items: &[Item]) -> Vec<(Span, usize)> {
    let mut stretches: Vec<(Span, usize)> = Vec::new();
    let mut open = None;
    for item in items.iter().filter(|item| item.criterion == Criterion::Statement) {
        match stretches.last_mut() {
            _ if item.is_covered() => open = None,
            Some((span, _)) if span.contains(item.span.start) => {}
            Some((span, statements)) if open == Some(block_of(function, item.span)) => {
                span.end = item.span.end;
                *statements += 1;
            }
            _ => {
                stretches.push((item.span, 1));
                open = Some(block_of(function, item.span));
            }
        }
    }
    stretches
}

/// Whether `item` is about the only condition of an `if` or a `while`, whose branches say the same.
fn repeats_a_branch(item: &Item, function: &FunctionCoverage, criteria: &[Criterion]) -> bool {
    let (Goal::Value(decision, ..) | Goal::Effective(decision, ..) | Goal::Independent(decision, _)) =
        item.goal
    else {
        return false;
    };
    criteria.contains(&Criterion::Branch)
        && decision.conditions.len() == 1
        && function.map.forks.iter().any(|fork| fork.decision == Some(decision.id))
}
