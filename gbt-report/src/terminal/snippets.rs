//! Gaps, shown on the source that they are about.

use crate::gaps::{CoverageGap, RankedGaps};
use crate::text::{is_hidden, printable};
use crate::{Report, SourceText};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gbt_model::{Criterion, Position, Span};
use std::collections::HashMap;
use std::io::{self, Write};

/// Writes one snippet for each function that has some of the `ranked` gaps, in the order of its first.
pub(super) fn write(report: &Report, ranked: &RankedGaps, out: &mut dyn Write) -> io::Result<()> {
    let (renderer, mut places) = (Renderer::styled(), HashMap::new());
    let mut functions: Vec<(_, Vec<_>)> = Vec::new();
    for (function, gap) in &ranked.shown {
        let place = *places.entry(std::ptr::from_ref(*function)).or_insert_with(|| {
            functions.push((&function.map, Vec::new()));
            functions.len() - 1
        });
        functions[place].1.push(gap);
    }
    for (map, mut gaps) in functions {
        let source = report.source(&map.file);
        gaps.sort_by_key(|gap| gap.span.start);
        let whole = Span {
            start: Position { column: 1, ..map.span.start },
            end: Position { column: u32::MAX, ..map.span.end },
        };
        let window = source.range(whole);
        let snippet = Snippet::source(harmless(&source.text()[window.clone()]))
            .path(printable(&map.file))
            .line_start(whole.start.line as usize)
            .annotations(gaps.iter().map(|gap| {
                let range = source.range(underlined(gap, source));
                let within = |offset: usize| offset.clamp(window.start, window.end) - window.start;
                AnnotationKind::Primary
                    .span(within(range.start)..within(range.end))
                    .label(printable(&gap.message))
            }));
        let title = Level::WARNING.with_name("not covered").primary_title(printable(&map.name));
        writeln!(out, "{}\n", renderer.render(&[title.element(snippet)]))?;
    }
    Ok(())
}

pub(crate) fn underlined(gap: &CoverageGap, source: &SourceText) -> Span {
    if matches!(gap.criterion, Criterion::Function | Criterion::Block) {
        source.first_line_of(gap.span)
    } else {
        gap.span
    }
}

/// `text` with a `?` for each byte of a character that could steer the terminal, so that offsets hold.
pub(crate) fn harmless(text: &str) -> String {
    let mut harmless = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) && !matches!(character, '\n' | '\r' | '\t') {
            harmless.extend(std::iter::repeat_n('?', character.len_utf8()));
        } else {
            harmless.push(character);
        }
    }
    harmless
}
