//! Markdown for a pull request's comment or a job's summary.

use crate::gaps::{GapChoice, RankedGaps};
use crate::text::{self, MAIN_CRITERIA, heading, out_of, printable};
use crate::{Finding, Report, Tone};
use gbt_analysis::caveat::Caveat;
use gbt_analysis::gate::Miss;
use gbt_analysis::{CompileTimeCode, Totals};
use gbt_model::words::{Phrase, counted, phrases};
use gbt_model::{Criterion, Span};
use std::io::{self, Write};

/// The most rows of one list. It keeps the whole under the 65,536 characters that a comment may have.
const MAX_ROWS: usize = 60;

/// Writes `report` as GitHub-flavoured Markdown, with the gaps under `criteria` and the gates it missed.
pub fn markdown(report: &Report, gaps: GapChoice, misses: &[Miss], out: &mut dyn Write) -> io::Result<()> {
    write_caveats(&report.caveats, out)?;
    if report.has_run() {
        coverage(report, gaps, misses, out)?;
    }
    for section in &report.sections {
        let summary = section.summary();
        writeln!(out, "### {}\n\n{}\n", prose(&summary.title), prose(&summary.headline))?;
        let bad = section.findings().into_iter().filter(|finding| finding.tone == Tone::Bad);
        let entries = bad.map(|Finding { file, span, status, message, .. }| {
            entry(&file, span, &format!("{status}: {message}"))
        });
        folded("To look at", entries.collect(), out)?;
    }
    Ok(())
}

pub(crate) fn write_caveats(caveats: &[Caveat], out: &mut dyn Write) -> io::Result<()> {
    caveats.iter().try_for_each(|caveat| {
        writeln!(out, "> **{}:** {}.\n", crate::caveats::heading(caveat), prose(&caveat.to_string()))
    })
}

fn coverage(report: &Report, gaps: GapChoice, misses: &[Miss], out: &mut dyn Write) -> io::Result<()> {
    let title = if report.scope.patch.is_some() { "Coverage of the changed lines" } else { "Coverage" };
    writeln!(out, "## {title}\n\n{}.\n", report.test_summary())?;
    for miss in misses {
        writeln!(out, "**Gate missed:** {}.\n", escape(&miss.to_string()))?;
    }
    files(report, out)?;
    let gaps = RankedGaps::of(report, gaps)
        .shown
        .into_iter()
        .map(|(function, gap)| entry(&function.map.file, gap.span, &gap.message));
    folded("Not covered", gaps.collect(), out)?;
    let skipped = report.unmeasured.iter().map(|found| {
        let remark = prose(&format!("`{}`: {}", found.skipped.name, found.skipped.reason));
        format!("- {} {remark}", code(&text::unmeasured_place(found)))
    });
    folded("Not measured", skipped.collect(), out)?;
    let compile_time = report.coverage.compile_time.iter().map(|CompileTimeCode { map, lines }| {
        format!("- {} {}", code(&format!("{}:{}", map.file, text::line_ranges(lines))), code(&map.name))
    });
    folded("Run only by the compiler", compile_time.collect(), out)?;
    properties(report, out)
}

fn files(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut files: Vec<_> = report.coverage.files.iter().collect();
    if files.is_empty() {
        return writeln!(out, "There is no measured code here.\n");
    }
    let left_out = files.len().saturating_sub(MAX_ROWS);
    if left_out > 0 {
        files.sort_by_key(|file| std::cmp::Reverse(file.totals[Criterion::Line].missed()));
    }
    let cells = |totals: &Totals| {
        let cell = |criterion: Criterion| {
            totals[criterion].fraction().map_or("-".to_owned(), |share| {
                format!("{} ({})", text::percent(share), out_of(totals[criterion]))
            })
        };
        MAIN_CRITERIA.map(cell).join(" | ")
    };
    let (headings, alignments) = (MAIN_CRITERIA.map(heading).join(" | "), "|--:".repeat(MAIN_CRITERIA.len()));
    writeln!(out, "| File | {headings} |\n|:--{alignments}|")?;
    for file in files.iter().take(MAX_ROWS) {
        writeln!(out, "| {} | {} |", code(file.path), cells(&file.totals))?;
    }
    if left_out > 0 {
        writeln!(out, "| {} with fewer missed lines |", counted(left_out, "more file"))?;
    }
    writeln!(out, "| **TOTAL** | {} |\n", cells(&report.coverage.totals))
}

fn properties(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if report.properties.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "### Properties\n\n| Property | States | PBCOV | Feasibility | Violated by |\n|:--|--:|--:|:--|:--|"
    )?;
    for property in &report.properties {
        let violator = property.violations().next().map(|(_, tests)| code(&report.test(tests[0].0).name));
        let (name, states) =
            (code(&property.map.name), format!("{}/{}", property.covered.total(), property.feasible.total()));
        let (score, feasibility) = (text::score(property.pbcov()), text::feasibility(property.feasibility));
        writeln!(out, "| {name} | {states} | {score} | {feasibility} | {} |", violator.unwrap_or_default())?;
    }
    writeln!(out)
}

fn entry(file: &str, span: Span, message: &str) -> String {
    format!("- {} {}", code(&format!("{file}:{}", span.start.line)), prose(message))
}

fn folded(title: &str, entries: Vec<String>, out: &mut dyn Write) -> io::Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    writeln!(out, "<details><summary>{title} ({})</summary>\n", entries.len())?;
    entries.iter().take(MAX_ROWS).try_for_each(|entry| writeln!(out, "{entry}"))?;
    if entries.len() > MAX_ROWS {
        writeln!(out, "- and {} more", entries.len() - MAX_ROWS)?;
    }
    writeln!(out, "\n</details>\n")
}

/// A sentence in which code stands between backticks.
pub(crate) fn prose(sentence: &str) -> String {
    let part = |phrase| match phrase {
        Phrase::Prose(text) => escape(text),
        Phrase::Code(text) => code(text),
    };
    phrases(sentence).into_iter().map(part).collect()
}

/// Renderers disagree on `|` and on tags in a code span.
pub(crate) fn code(text: &str) -> String {
    if text.is_empty() || text.contains(['|', '<']) {
        format!("<code>{}</code>", escape(text))
    } else {
        gbt_model::words::code(printable(text))
    }
}

fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => format!("\\{character}"),
        _ => character.to_string(),
    };
    printable(text).chars().map(escape).collect()
}
