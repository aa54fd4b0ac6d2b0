//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use crate::Annotation;
use crate::text::printable;
use gbt_analysis::caveat::Caveat;
use gbt_model::Span;
use std::io::{self, Write};

/// Writes a command for each of `caveats` and `annotations`.
///
/// `prefix` is the workspace's folder within the repository, empty or ending in `/`.
pub fn github(
    annotations: &[Annotation],
    caveats: &[Caveat],
    prefix: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    for caveat in caveats {
        let level = if caveat.is_chosen() { "notice" } else { "warning" };
        writeln!(
            out,
            "::{level} title={} results::{}",
            crate::caveats::heading(caveat),
            data(&caveat.to_string())
        )?;
    }
    for annotation @ Annotation { topic, file, span: Span { start, end }, title, .. } in annotations {
        let file = property(&format!("{prefix}{file}"));
        write!(out, "::{} file={file},line={},endLine={}", topic.level(), start.line, end.line)?;
        // Columns are refused for a range of several lines.
        if start.line == end.line {
            write!(out, ",col={},endColumn={}", start.column, end.column)?;
        }
        writeln!(out, ",title={}::{}", property(title), data(&annotation.text()))?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
