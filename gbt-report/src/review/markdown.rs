//! A review as a pull request's comment.

use super::{RECORDS_TODAY, ReviewReport};
use crate::export::markdown::{code, prose, write_caveats};
use crate::terminal::harmless;
use std::io::{self, Write};

impl ReviewReport<'_> {
    /// Writes it as GitHub-flavoured Markdown, with each test folded.
    pub fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## What the tests of this change miss\n\n{}.\n", self.headline())?;
        write_caveats(self.caveats(), out)?;
        for ((_, annotation, earlier), number) in self.entries().zip(1..) {
            let place = code(&format!("{}:{}", annotation.file, annotation.span.start.line));
            writeln!(
                out,
                "**{number}. {}** at {place}: {}.\n",
                annotation.title,
                prose(&annotation.message)
            )?;
            match (&annotation.test, earlier) {
                (_, Some(earlier)) => writeln!(out, "The test of finding {earlier} serves here too.\n")?,
                (Some((lead, test)), None) => {
                    let fence = "`".repeat(
                        test.split(|letter| letter != '`').map(str::len).max().unwrap_or(0).max(2) + 1,
                    );
                    writeln!(
                        out,
                        "<details><summary>A test that would notice</summary>\n\n{}\n",
                        prose(lead)
                    )?;
                    writeln!(
                        out,
                        "{fence}rust\n{}\n{fence}\n\n{RECORDS_TODAY}\n\n</details>\n",
                        harmless(test.trim_end())
                    )?;
                }
                (None, None) => {}
            }
        }
        self.footnotes().iter().try_for_each(|note| writeln!(out, "{note}"))
    }
}
