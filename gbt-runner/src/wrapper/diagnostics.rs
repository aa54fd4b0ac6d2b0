//! rustc's JSON errors, with their places put in the workspace's terms.

use crate::{CompileError, ErrorSpan};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};

/// The errors in rustc's `output`, or its warnings if it `succeeded`. `locate` turns a path that rustc printed into the workspace's form.
pub fn errors(output: &str, succeeded: bool, locate: impl Fn(&str) -> String) -> Vec<CompileError> {
    let diagnostics = output.lines().filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
    let errors = diagnostics.filter(|it| match it.level {
        DiagnosticLevel::Error | DiagnosticLevel::Ice => true,
        level => succeeded && level == DiagnosticLevel::Warning,
    });
    errors
        .filter(|error| !error.message.starts_with("aborting due to"))
        .map(|error| {
            let own = error.spans.iter().map(|span| (span, span.is_primary));
            let of_notes = error.children.iter().flat_map(|note| &note.spans).map(|span| (span, false));
            let mut spans = Vec::new();
            for (span, primary) in own.chain(of_notes) {
                spans.extend(with_callers(span).map(|span| ErrorSpan {
                    file: locate(&span.file_name),
                    bytes: span.byte_start as usize..span.byte_end as usize,
                    primary,
                }));
            }
            spans.sort_by_key(|span| !span.primary);
            CompileError { message: error.message, code: error.code.map(|it| it.code), spans }
        })
        .collect()
}

fn with_callers(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|expansion| &expansion.span))
}
