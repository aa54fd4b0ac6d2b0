//! What the tests miss, in words, with each cause named once.

pub(crate) mod wording;

use crate::SourceText;
use gbt_analysis::{FunctionCoverage, Goal, Item};
use gbt_model::{Criterion, ForkKind, Span, Vectors};

/// The criteria whose gaps are shown when none is asked for.
pub const DEFAULT_CRITERIA: [Criterion; 6] = [
    Criterion::Function,
    Criterion::Statement,
    Criterion::Branch,
    Criterion::Condition,
    Criterion::Mcdc,
    Criterion::Pattern,
];

/// Something that no selected test did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoverageGap {
    /// Where.
    pub span: Span,
    /// A criterion that asks for it.
    pub criterion: Criterion,
    /// What is missing. Code stands between backticks.
    pub message: String,
}

/// The gaps of `function` under `criteria`, in source order. Code that never ran is one gap, whatever it holds.
pub fn of(function: &FunctionCoverage, source: &SourceText, criteria: &[Criterion]) -> Vec<CoverageGap> {
    let items = function.items();
    let asked = |item: &Item| {
        criteria.contains(&item.criterion) || item.line().is_some() && criteria.contains(&Criterion::Line)
    };
    let missed: Vec<_> = items.iter().filter(|item| !item.is_covered() && asked(item)).collect();
    let gap = |item: &Item| CoverageGap {
        span: item.span,
        criterion: item.criterion,
        message: wording::missing(item, function, source),
    };
    if let Some(entry) = items.iter().find(|item| item.criterion == Criterion::Function && !item.is_covered())
    {
        return missed.first().map(|_| gap(entry)).into_iter().collect();
    }
    let stretches = stretches_never_run(function, &items);
    let stretch_of = |item: &Item| stretches.iter().find(|(span, _)| span.contains(item.span.start));
    let mut gaps: Vec<CoverageGap> = Vec::new();
    // That an arm was never taken says it of each alternative.
    let follows = |item: &Item| {
        let is_arm =
            |other: &&Item| matches!(other.goal, Goal::Branch(fork, _) if fork.kind == ForkKind::Match);
        item.criterion == Criterion::Pattern
            && missed.iter().any(|other| is_arm(other) && other.span.contains(item.span.start))
    };
    for item in missed.iter().filter(|item| !repeats_a_branch(item, function, criteria) && !follows(item)) {
        let found = match stretch_of(item) {
            Some((span, statements)) => CoverageGap {
                span: *span,
                criterion: Criterion::Statement,
                message: wording::never_ran(*statements),
            },
            None => gap(item),
        };
        if !gaps.iter().any(|gap| gap.span == found.span && gap.message == found.message) {
            gaps.push(found);
        }
    }
    gaps.sort_by_key(|gap| gap.span.start);
    gaps
}

/// The runs of neighbouring statements of one block that never started, with how many each has.
fn stretches_never_run(function: &FunctionCoverage, items: &[Item]) -> Vec<(Span, usize)> {
    let block_of = |span: Span| function.map.blocks.iter().rposition(|block| block.span.contains(span.start));
    let mut stretches: Vec<(Span, usize)> = Vec::new();
    let mut open = None;
    for item in items.iter().filter(|item| item.criterion == Criterion::Statement) {
        match stretches.last_mut() {
            _ if item.is_covered() => open = None,
            Some((span, _)) if span.contains(item.span.start) => {}
            Some((span, statements)) if open == Some(block_of(item.span)) => {
                span.end = item.span.end;
                *statements += 1;
            }
            _ => {
                stretches.push((item.span, 1));
                open = Some(block_of(item.span));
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

/// The decisions of `function` that have too many conditions for MC/DC.
pub(crate) fn too_wide(function: &FunctionCoverage) -> impl Iterator<Item = Span> {
    let too_wide = function.map.decisions.iter().filter(|decision| decision.vectors == Vectors::TooWide);
    too_wide.map(|decision| decision.span)
}
