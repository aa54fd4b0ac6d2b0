//! The comments that leave code out: `// gbt: skip`, `// gbt: off` and `// gbt: on`.

use crate::Source;
use gbt_model::{Position, Span};
use proc_macro2::{TokenStream, TokenTree};
use std::ops::Range;

/// The lines that comments exclude.
#[derive(Debug, Default)]
pub(crate) struct ExcludingComments {
    /// Lines marked `skip`: the comment's own, or the next with code if the comment stands alone.
    lines: Vec<u32>,
    /// From each `off` to its `on`, or to the end of the file.
    ranges: Vec<Span>,
}

impl ExcludingComments {
    pub(crate) fn find(source: &Source, tokens: &TokenStream) -> Self {
        let mut found = Self::default();
        let candidates: Vec<_> =
            source.text().match_indices("//").filter_map(|(at, _)| directive(source, at)).collect();
        if candidates.is_empty() {
            return found;
        }
        let mut literals = Vec::new();
        collect_literals(tokens.clone(), &mut literals);
        let mut off = None;
        for (at, word) in
            candidates.into_iter().filter(|(at, _)| !literals.iter().any(|literal| literal.contains(at)))
        {
            let position = source.position(at);
            match word {
                "skip" => found.lines.push(marked_line(source, at)),
                "off" => off = off.or(Some(position)),
                "on" => found.ranges.extend(off.take().map(|start| Span { start, end: position })),
                _ => {}
            }
        }
        found.ranges.extend(off.map(|start| Span { start, end: source.position(source.text().len()) }));
        found
    }

    /// Whether a whole item is left out. `head` runs from its first attribute to its name.
    pub(crate) fn cover_item(&self, head: Span, whole: Span) -> bool {
        self.lines.iter().any(|line| head.touches_line(*line))
            || self.ranges.iter().any(|range| range.contains(head.end) && whole.end <= range.end)
    }

    pub(crate) fn spans(&self) -> Vec<Span> {
        let line_start = |line| Position { line, column: 1 };
        let lines =
            self.lines.iter().map(|&line| Span { start: line_start(line), end: line_start(line + 1) });
        lines.chain(self.ranges.iter().copied()).collect()
    }
}

/// The word after `// gbt:`, if that is what stands at `at`.
fn directive(source: &Source, at: usize) -> Option<(usize, &str)> {
    let rest = source.text()[at + 2..].trim_start_matches([' ', '\t']).strip_prefix("gbt:")?;
    let word = rest.trim_start_matches([' ', '\t']).split(|letter: char| !letter.is_alphanumeric()).next()?;
    Some((at, word))
}

fn marked_line(source: &Source, comment: usize) -> u32 {
    let has_code = |line: &u32| {
        let text = source.line_range(*line).map(|range| source.slice(range).trim());
        text.is_none_or(|text| !text.is_empty() && !text.starts_with("//"))
    };
    (source.position(comment).line..).find(has_code).unwrap_or_default()
}

/// Strings and doc comments, in which a directive is only text.
fn collect_literals(tokens: TokenStream, ranges: &mut Vec<Range<usize>>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_literals(group.stream(), ranges),
            TokenTree::Literal(literal) => ranges.push(literal.span().byte_range()),
            _ => {}
        }
    }
}
