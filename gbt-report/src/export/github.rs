//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use crate::text::{line_ranges, printable};
use crate::{Report, Tone, gaps};
use gbt_analysis::UnmeasuredCode;
use gbt_model::{Criterion, Position, Span};
use std::io::{self, Write};

/// Writes an annotation for each violated property, bad finding, place that cannot be measured, and gap under `criteria`.
///
/// `prefix` is the workspace's folder within the repository, empty or ending in `/`.
pub fn github(report: &Report, criteria: &[Criterion], prefix: &str, out: &mut dyn Write) -> io::Result<()> {
    for caveat in &report.caveats {
        let level = if caveat.is_chosen() { "notice" } else { "warning" };
        writeln!(
            out,
            "::{level} title={} results::{}",
            crate::caveats::heading(caveat),
            data(&caveat.to_string())
        )?;
    }
    let mut annotate = |level: &str, file: &str, Span { start, end }: Span, title: &str, message: &str| {
        let file = property(&format!("{prefix}{file}"));
        write!(out, "::{level} file={file},line={},endLine={}", start.line, end.line)?;
        // Columns are refused for a range of several lines.
        if start.line == end.line {
            write!(out, ",col={},endColumn={}", start.column, end.column)?;
        }
        writeln!(out, ",title={}::{}", property(title), data(message))
    };
    for property in &report.properties {
        for (state, tests) in property.violations() {
            let (map, test) = (property.map, &report.test(tests[0].0).name);
            let message =
                format!("`{}` is violated in state {} by `{test}`", map.name, property.letters(state));
            annotate("error", &map.file, map.span, "Property violated", &message)?;
        }
    }
    for section in &report.sections {
        let title = section.summary().title;
        for finding in section.findings().into_iter().filter(|finding| finding.tone == Tone::Bad) {
            let title = format!("{title}: {}", finding.status);
            annotate("warning", &finding.file, finding.span, &title, &finding.message)?;
        }
    }
    for UnmeasuredCode { skipped, lines } in report.blind_spots() {
        let (first, last) = (lines[0], lines[lines.len() - 1]);
        let start = Position { line: first, column: 1 }.max(skipped.span.start);
        let end = Position {
            line: last,
            column: report.source(&skipped.file).line(last).chars().count() as u32 + 1,
        };
        let message = format!("`{}` on {}: {}", skipped.name, line_ranges(lines), skipped.reason);
        annotate(
            "warning",
            &skipped.file,
            Span { start, end: end.min(skipped.span.end) },
            "Not measured",
            &message,
        )?;
    }
    for function in report.coverage.functions() {
        let file = &function.map.file;
        for gap in gaps::of(function, report.source(file), criteria) {
            annotate("warning", file, gap.span, &format!("Not covered ({})", gap.criterion), &gap.message)?;
        }
    }
    Ok(())
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
