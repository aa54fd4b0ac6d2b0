//! The source text of functions, and of their mutants.

use gbt_model::Span;
use gbt_program::syntax::span_of;
use gbt_program::{FnId, Items};

/// The text at `span` in the file of `function`.
pub(super) fn text_at(program: &Items, function: FnId, span: Span) -> Option<&str> {
    let source = &program.file_of(function).source;
    source.text().get(source.offset(span.start)?..source.offset(span.end)?)
}

/// A function's body with other text in place of `span`, and its lines where they were.
pub(super) fn mutated(program: &Items, function: FnId, span: Span, replacement: &str) -> Option<syn::Block> {
    let body = span_of(&program[function].body);
    let before = text_at(program, function, Span { start: body.start, end: span.start })?;
    let after = text_at(program, function, Span { start: span.end, end: body.end })?;
    let source = format!("{}{before}{replacement}{after}", "\n".repeat(body.start.line as usize - 1));
    // A mutant that replaces the whole body may leave out its braces.
    syn::parse_str(&source).or_else(|_| syn::parse_str(&format!("{{{source}}}"))).ok()
}
