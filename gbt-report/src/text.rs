//! Words and numbers that all formats spell alike.

use gbt_analysis::properties::Feasibility;
use gbt_analysis::{Ratio, UnmeasuredCode};
use gbt_model::Criterion;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// The criteria that a table by file has room for.
pub(crate) const MAIN_CRITERIA: [Criterion; 4] =
    [Criterion::Function, Criterion::Line, Criterion::Branch, Criterion::Mcdc];

/// `text` with a visible escape for each character that could steer a terminal or break a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let show = |character: char| {
        if is_hidden(character) { character.escape_default().to_string() } else { character.to_string() }
    };
    Cow::Owned(text.chars().map(show).collect())
}

/// `text`, which has no code marked in it, as a part of a sentence that has.
pub(crate) fn verbatim(text: &str) -> String {
    if text.contains('`') { gbt_model::words::code(text) } else { text.to_owned() }
}

/// `text` made printable, as the content or a quoted attribute of an HTML or XML element.
pub(crate) fn markup(text: &str) -> String {
    // The ampersand comes first, since the others bring new ones.
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    entities.iter().fold(printable(text).into_owned(), |text, (sign, entity)| text.replace(*sign, entity))
}

/// Whether `character` is a control character, reorders the text around it, or is one that XML forbids.
pub(crate) fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// A share with one decimal. Only all is `100.0%`, and only nothing is `0.0%`.
pub fn percent(fraction: f64) -> String {
    let percent = fraction * 100.0;
    format!("{:.1}%", if fraction > 0.0 && fraction < 1.0 { percent.clamp(0.1, 99.9) } else { percent })
}

/// A share, or `-` if there is none.
pub fn score(fraction: Option<f64>) -> String {
    fraction.map_or_else(|| "-".to_owned(), percent)
}

/// `6/7`.
pub(crate) fn out_of(ratio: Ratio) -> String {
    format!("{}/{}", ratio.covered, ratio.total)
}

/// Each distinct text with how often it occurs: the most frequent first, and then in the order of the texts.
pub(crate) fn tally(texts: impl Iterator<Item = String>) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::<String, usize>::new();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

/// Ascending line numbers as `3, 5-7`.
pub(crate) fn line_ranges(lines: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    lines.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ")
}

/// The file and the lines of `code`, as `src/lib.rs:3, 5-7`.
pub(crate) fn unmeasured_place(UnmeasuredCode { skipped, lines }: &UnmeasuredCode) -> String {
    let lines = if lines.is_empty() { skipped.span.start.line.to_string() } else { line_ranges(lines) };
    format!("{}:{lines}", skipped.file)
}

/// The heading of a criterion's column.
pub(crate) fn heading(criterion: Criterion) -> &'static str {
    match criterion {
        Criterion::Function => "Functions",
        Criterion::Line => "Lines",
        Criterion::Statement => "Statements",
        Criterion::Block => "Blocks",
        Criterion::Branch => "Branches",
        Criterion::DirectBranch => "Direct branches",
        Criterion::Loop => "Loops",
        Criterion::Conditional => "Conditionals",
        Criterion::Condition => "Conditions",
        Criterion::Mcdc => "MC/DC",
        Criterion::McdcUniqueCause => "Unique-cause MC/DC",
        Criterion::Call => "Calls",
        Criterion::CUse => "C-uses",
        Criterion::PUse => "P-uses",
        Criterion::Pattern => "Patterns",
    }
}

/// What a property's score is worth.
pub(crate) fn feasibility(feasibility: Feasibility) -> &'static str {
    match feasibility {
        Feasibility::Assumed => "assumed (lower bound)",
        Feasibility::OverApproximate => "over-approximate (lower bound)",
        Feasibility::Bounded => "bounded",
        Feasibility::Exact => "exact",
    }
}
