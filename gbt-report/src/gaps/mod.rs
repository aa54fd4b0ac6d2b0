//! What the tests miss, in words, and the most important of it.

pub(crate) mod wording;

pub use gbt_analysis::gaps::DEFAULT_CRITERIA;

use crate::{Report, SourceText};
use gbt_analysis::FunctionCoverage;
use gbt_analysis::gaps::{Gap, Weight, gaps};
use gbt_model::noise::NoiseRule;
use gbt_model::{Criterion, Span, Vectors};
use std::cmp::Reverse;
use std::collections::HashMap;

/// Something that no selected test did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoverageGap {
    /// Where.
    pub span: Span,
    /// A criterion that asks for it.
    pub criterion: Criterion,
    /// What is missing. Code stands between backticks.
    pub message: String,
    weight: Weight,
}

/// The gaps of `function` under `criteria`, in source order.
pub fn of(function: &FunctionCoverage, source: &SourceText, criteria: &[Criterion]) -> Vec<CoverageGap> {
    worded(&gaps(function, criteria), function, source)
}

/// Several criteria can ask for one thing, which is said once.
fn worded(gaps: &[Gap], function: &FunctionCoverage, source: &SourceText) -> Vec<CoverageGap> {
    let mut worded: Vec<CoverageGap> = Vec::new();
    for gap in gaps {
        let (span, message) = (gap.span, wording::lack(gap, function, source));
        if !worded.iter().any(|known| known.span == span && known.message == message) {
            worded.push(CoverageGap { span, criterion: gap.criterion(), message, weight: gap.weight });
        }
    }
    worded
}

/// Which gaps a format shows.
#[derive(Clone, Copy, Debug)]
pub struct GapChoice<'a> {
    /// Those that these ask for.
    pub criteria: &'a [Criterion],
    /// Only so many, and no noise. With `None`, all.
    pub top: Option<usize>,
}

/// The gaps of a report, the most important first.
pub(crate) struct RankedGaps<'r> {
    pub shown: Vec<(&'r FunctionCoverage<'r>, CoverageGap)>,
    /// How many others there are.
    pub left_out: usize,
}

impl<'r> RankedGaps<'r> {
    pub fn of(report: &'r Report, choice: GapChoice) -> Self {
        let mut all = Vec::new();
        for function in report.coverage.functions() {
            let mut found = gaps(function, choice.criteria);
            // The code behind a branch is listed, and says more.
            let causes = Vec::from_iter(found.iter().filter_map(Gap::cause));
            found
                .iter_mut()
                .filter(|gap| causes.contains(&gap.span))
                .for_each(|gap| gap.weight = Weight::WORTH_A_TEST);
            all.extend(
                worded(&found, function, report.source(&function.map.file))
                    .into_iter()
                    .map(|gap| (function, gap)),
            );
        }
        all.sort_by_key(|(_, gap)| Reverse(gap.weight));
        let Some(top) = choice.top else { return Self { shown: all, left_out: 0 } };
        let (count, mut files) = (all.len(), HashMap::new());
        let mut noise = |file: &'r str, span| -> Option<NoiseRule> {
            files.entry(file).or_insert_with(|| (report.noise_in)(report.source(file).text())).of_gap(span)
        };
        let real = all.into_iter().filter(|(function, gap)| noise(&function.map.file, gap.span).is_none());
        let shown = Vec::from_iter(real.take(top));
        Self { left_out: count - shown.len(), shown }
    }
}

/// The decisions of `function` that have too many conditions for MC/DC.
pub(crate) fn too_wide(function: &FunctionCoverage) -> impl Iterator<Item = Span> {
    let too_wide = function.map.decisions.iter().filter(|decision| decision.vectors == Vectors::TooWide);
    too_wide.map(|decision| decision.span)
}
