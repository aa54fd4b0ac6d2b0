//! Concerns as rustc's diagnostics, each in the message that Cargo would wrap it in.

use super::{Concern, ConcernKind};
use crate::SourceText;
use crate::terminal::snippets::harmless;
use crate::text::printable;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gbt_model::{Position, Span};
use serde_json::{Value, json};
use std::io::{self, Write};

/// What Cargo says of the crate that holds a file.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the names are Cargo's")]
pub struct CrateOfFile<'a> {
    pub package_id: &'a str,
    pub manifest_path: &'a str,
    pub name: &'a str,
    pub kind: &'a str,
    pub src_path: &'a str,
    pub edition: &'a str,
}

/// Writes the line for `concern`, which is in `source`.
pub fn write_diagnostic(
    concern: &Concern,
    source: &SourceText,
    krate: &CrateOfFile<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (code, level, title) = match concern.kind {
        ConcernKind::Gap => ("gbt::not_covered", "warning", Level::WARNING),
        ConcernKind::Survivor => ("gbt::survivor", "warning", Level::WARNING),
        ConcernKind::Failure => ("gbt::failed_test", "error", Level::ERROR),
    };
    // To underline a whole body would hide all else in it.
    let span @ Span { start, end } = source.first_line_of(concern.span);
    let (line, bytes) = (source.line(start.line), source.range(span));
    let first = source.range(Span { start: Position { column: 1, ..start }, end }).start;
    let snippet = Snippet::source(harmless(line))
        .path(printable(&concern.file))
        .line_start(start.line as usize)
        .annotation(AnnotationKind::Primary.span(bytes.start - first..bytes.end - first));
    let notes = concern.notes.iter().map(|note| Level::NOTE.message(harmless(note)));
    let rendered = Renderer::plain()
        .render(&[title.primary_title(printable(&concern.message)).element(snippet).elements(notes)]);
    let end = end.max(start);
    let place = json!({
        "file_name": concern.file, "byte_start": source.mark + bytes.start, "byte_end": source.mark + bytes.end,
        "is_primary": true,
        "line_start": start.line, "line_end": end.line, "column_start": start.column, "column_end": end.column,
        "text": [{"text": line, "highlight_start": start.column, "highlight_end": end.column}],
        "label": null, "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
    });
    let note = |note| json!({"message": note, "code": null, "level": "note", "spans": [], "children": [], "rendered": null});
    let CrateOfFile { package_id, manifest_path, name, kind, src_path, edition } = krate;
    let crate_type = if ["lib", "proc-macro"].contains(kind) { kind } else { "bin" };
    write_line(
        out,
        &json!({
            "reason": "compiler-message", "package_id": package_id, "manifest_path": manifest_path,
            "target": {"kind": [kind], "crate_types": [crate_type], "name": name, "src_path": src_path, "edition": edition},
            "message": {
                "$message_type": "diagnostic", "message": concern.message, "code": {"code": code, "explanation": null},
                "level": level, "spans": [place], "children": Vec::from_iter(concern.notes.iter().map(note)),
                "rendered": rendered + "\n\n",
            },
        }),
    )
}

/// Writes the line after the last diagnostic about one state of the files.
pub fn write_end(success: bool, out: &mut dyn Write) -> io::Result<()> {
    write_line(out, &json!({"reason": "build-finished", "success": success}))
}

fn write_line(out: &mut dyn Write, message: &Value) -> io::Result<()> {
    writeln!(out, "{message}")
}
