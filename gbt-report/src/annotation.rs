//! Remarks on places in the source, for the formats that show them beside it.

use crate::gaps::{GapChoice, RankedGaps};
use crate::text::line_ranges;
use crate::{Report, Tone, Topic};
use gbt_analysis::UnmeasuredCode;
use gbt_model::words::code;
use gbt_model::{Position, Span};

/// One remark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Annotation {
    pub topic: Topic,
    pub file: String,
    pub span: Span,
    pub title: String,
    /// A sentence, in which code stands between backticks.
    pub message: String,
    /// A sentence that leads to a test, and its source.
    pub test: Option<(String, String)>,
}

impl Annotation {
    /// One for each violated property, bad finding, place that cannot be measured, and chosen gap.
    pub fn of_report(report: &Report, gaps: GapChoice) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |topic, file: &str, span, title: &str, message| {
            all.push(Self {
                topic,
                file: file.to_owned(),
                span,
                title: title.to_owned(),
                message,
                test: None,
            })
        };
        for property in &report.properties {
            for (state, tests) in property.violations() {
                let (map, test) = (property.map, code(&report.test(tests[0].0).name));
                let message =
                    format!("{} is violated in state {} by {test}", code(&map.name), property.letters(state));
                add(Topic::Violation, &map.file, map.span, "Property violated", message);
            }
        }
        for section in &report.sections {
            let title = section.summary().title;
            for finding in section.findings().into_iter().filter(|finding| finding.tone == Tone::Bad) {
                add(
                    section.topic(),
                    &finding.file,
                    finding.span,
                    &format!("{title}: {}", finding.status),
                    finding.message,
                );
            }
        }
        for UnmeasuredCode { skipped, lines } in report.blind_spots() {
            let (first, last) = (lines[0], lines[lines.len() - 1]);
            let start = Position { line: first, column: 1 }.max(skipped.span.start);
            let end = report.source(&skipped.file).end_of_line(last).min(skipped.span.end);
            let message = format!("{} on {}: {}", code(&skipped.name), line_ranges(lines), skipped.reason);
            add(Topic::Unmeasured, &skipped.file, Span { start, end }, "Not measured", message);
        }
        for (function, gap) in RankedGaps::of(report, gaps).shown {
            add(
                Topic::Gap,
                &function.map.file,
                gap.span,
                &format!("Not covered ({})", gap.criterion),
                gap.message,
            );
        }
        all
    }

    /// Its message, and its test.
    pub(crate) fn text(&self) -> String {
        match &self.test {
            Some((lead, source)) => format!("{}\n\n{lead}\n\n{}", self.message, source.trim_end()),
            None => self.message.clone(),
        }
    }
}
