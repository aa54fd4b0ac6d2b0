//! A review in a terminal.

use super::{RECORDS_TODAY, ReviewReport};
use crate::terminal::{DIM, HEADING, harmless, write_caveats};
use crate::text::printable;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gbt_analysis::review::Shortfall;
use std::io::{self, Write};

impl ReviewReport<'_> {
    /// Writes it with colours, each finding over its source.
    pub fn terminal(&self, out: &mut dyn Write) -> io::Result<()> {
        for ((finding, annotation, earlier), number) in self.entries().zip(1..) {
            let source = self.sources.get(finding.file);
            let is_long = annotation.span.end.line > annotation.span.start.line + 3;
            let span = if is_long { source.first_line_of(annotation.span) } else { annotation.span };
            let snippet = Snippet::source(harmless(source.text()))
                .path(printable(finding.file))
                .annotation(AnnotationKind::Primary.span(source.range(span)));
            let name = format!("{number}. {}", annotation.topic.name());
            let mut group = Level::WARNING
                .with_name(&name)
                .primary_title(printable(&annotation.message))
                .element(snippet);
            if let (Shortfall::Survivor(judged), None) = (finding.shortfall, finding.test) {
                group = group.element(
                    Level::HELP.message(format!("`cargo gbt explain {}` says why", judged.mutant.id)),
                );
            }
            writeln!(out, "{}\n", Renderer::styled().render(&[group]))?;
            match (&annotation.test, earlier) {
                (_, Some(earlier)) => writeln!(out, "  The test of finding {earlier} serves here too.\n")?,
                (Some((lead, test)), None) => {
                    writeln!(out, "  {}\n", printable(lead))?;
                    test.lines().try_for_each(|line| {
                        writeln!(out, "{}", format!("    {}", harmless(line)).trim_end())
                    })?;
                    writeln!(out)?;
                }
                (None, None) => {}
            }
        }
        let more = if self.left_out > 0 { "; `--limit N` shows more" } else { "" };
        writeln!(out, "{HEADING}{}{HEADING:#}{more}.", self.headline())?;
        if self.review.findings.iter().any(|finding| finding.test.is_some()) {
            writeln!(out, "{RECORDS_TODAY}")?;
        }
        self.footnotes().iter().try_for_each(|note| writeln!(out, "{DIM}{note}{DIM:#}"))?;
        write_caveats(self.caveats(), out)
    }
}
