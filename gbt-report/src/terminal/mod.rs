//! The report for a terminal. It is written with colours, for the caller's stream to strip if need be.

mod property;
pub(crate) mod snippets;
mod squeeziness;
mod states;
mod table;

pub use property::write_property;
pub(crate) use snippets::harmless;
pub use states::write_property_scores;
pub use table::{Align, Cell, Table};

use crate::gaps::{GapChoice, RankedGaps};
use crate::text::{self, MAIN_CRITERIA, heading, out_of, printable};
use crate::{Report, gaps};
use anstyle::{AnsiColor, Style};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::properties::Feasibility;
use gbt_analysis::{Ratio, Totals};
use gbt_model::words::counted;
use gbt_model::{Criterion, Exemption, Outcome, SkipReason};
use std::io::{self, Write};

/// The style of headings.
pub const HEADING: Style = Style::new().bold();
/// The style of what matters less.
pub const DIM: Style = Style::new().dimmed();
/// The style of good results.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// The style of results that could be better.
pub const MIDDLING: Style = AnsiColor::Yellow.on_default();
/// The style of bad results.
pub const BAD: Style = AnsiColor::Red.on_default();

/// The rows of a list that are shown without `--full`.
const SHORT_LIST: usize = 8;

/// The gaps that are shown without `--top`: in the summary, and as snippets.
const TOP_GAPS: [usize; 2] = [5, 30];

/// What the terminal report shows beyond its summary.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The criteria whose gaps are shown as snippets.
    pub gaps: Vec<Criterion>,
    /// How many gaps are shown, if not the usual few.
    pub top: Option<usize>,
    /// The numbers of the lines that never ran.
    pub missing_lines: bool,
    /// Every function, and every row of each list.
    pub full: bool,
}

/// Writes `report`, ending with the most useful next step.
pub fn write(report: &Report, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let rows = if options.full { usize::MAX } else { SHORT_LIST };
    let has_snippets = !options.gaps.is_empty();
    let choice = GapChoice {
        criteria: if has_snippets { &options.gaps } else { &gaps::DEFAULT_CRITERIA },
        top: options
            .top
            .or(Some(TOP_GAPS[usize::from(has_snippets)]).filter(|_| !(has_snippets && options.full))),
    };
    let ranked = RankedGaps::of(report, choice);
    if has_snippets {
        snippets::write(report, &ranked, out)?;
    }
    if report.has_run() {
        coverage(report, options, out)?;
    } else {
        writeln!(out, "{DIM}No coverage is stored; `cargo gbt test` records it.{DIM:#}")?;
    }
    if !has_snippets {
        let heading = format!("{HEADING}The most important gaps:{HEADING:#}");
        write_list(&heading, &ranked.shown, usize::MAX, out, |(function, gap)| {
            printable(&format!("{}:{} {}", function.map.file, gap.span.start.line, gap.message)).into_owned()
        })?;
    }
    if ranked.left_out > 0 && options.top != Some(0) {
        let (lead, more) = (
            if has_snippets || ranked.shown.is_empty() { "\n" } else { "  " },
            counted(ranked.left_out, "lesser gap"),
        );
        let how = "`--top N` shows more, `--gaps --full` all, and `-p`, `--file` and `--re` choose code";
        writeln!(out, "{lead}{DIM}{more} not shown: {how}{DIM:#}")?;
    }
    if options.missing_lines {
        missing_lines(report, out)?;
    }
    squeeziness::write(report, rows, options.full, out)?;
    states::properties(report, rows, options.full || !options.gaps.is_empty(), out)?;
    for section in &report.sections {
        writeln!(out)?;
        section.terminal(out, options.full)?;
    }
    for (title, entries) in [
        ("Not measured", not_measured(report)),
        ("Run only by the compiler", compile_time(report)),
        ("Excluded, since they should not run", excluded(report)),
        ("Failed", failed(report)),
    ] {
        let heading = format!("{HEADING}{title} ({}):{HEADING:#}", entries.len());
        write_list(&heading, &entries, rows, out, |entry| printable(entry).into_owned())?;
    }
    notes(report, out)?;
    writeln!(out, "\n{HEADING}Next:{HEADING:#} {}", printable(&next_step(report, options)))
}

fn coverage(report: &Report, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let of_patch = if report.scope.patch.is_some() { " of the changed lines" } else { "" };
    writeln!(out, "{HEADING}Coverage{of_patch}{HEADING:#} by {}\n", report.test_summary())?;
    if report.coverage.files.is_empty() {
        writeln!(out, "There is no measured code here.")?;
    } else {
        by_file(report, options.full).write(out)?;
        writeln!(out)?;
        other_criteria(report).write(out)?;
    }
    Ok(())
}

fn by_file(report: &Report, with_functions: bool) -> Table {
    let columns = MAIN_CRITERIA
        .into_iter()
        .flat_map(|criterion| [(heading(criterion), Align::Right), ("", Align::Right)]);
    let mut table = Table::new([("File", Align::Left)].into_iter().chain(columns));
    let row = |name: Cell, totals: &Totals| {
        [name].into_iter().chain(MAIN_CRITERIA.map(|criterion| cells(totals[criterion])).concat())
    };
    table.rule();
    for file in &report.coverage.files {
        table.row(row(file.path.into(), &file.totals));
        for function in file.functions.iter().filter(|_| with_functions) {
            table.row(row(Cell::styled(format!("  {}", function.map.name), DIM), &function.totals));
        }
    }
    table.rule();
    table.row(row(Cell::styled("TOTAL", HEADING), &report.coverage.totals));
    table
}

/// The totals that the table by file has no room for, in two columns.
fn other_criteria(report: &Report) -> Table {
    let column = [("Criterion", Align::Left), ("Covered", Align::Right), ("", Align::Right)];
    let mut table = Table::new(column.into_iter().chain([("", Align::Left)]).chain(column));
    let totals = report.coverage.totals.iter();
    let others =
        totals.filter(|(criterion, _)| !MAIN_CRITERIA.contains(criterion) && report.measures(*criterion));
    let others: Vec<Vec<Cell>> = others
        .map(|(criterion, ratio)| [criterion.key().into()].into_iter().chain(cells(ratio)).collect())
        .collect();
    let (left, right) = others.split_at(others.len().div_ceil(2));
    for (index, cells) in left.iter().enumerate() {
        table.row(
            cells.iter().chain([&Cell::default()]).chain(right.get(index).into_iter().flatten()).cloned(),
        );
    }
    table
}

fn cells(ratio: Ratio) -> [Cell; 2] {
    let style = match ratio.fraction() {
        None => DIM,
        Some(0.9..) => GOOD,
        Some(0.6..) => MIDDLING,
        Some(_) => BAD,
    };
    [out_of(ratio).into(), Cell::styled(text::score(ratio.fraction()), style)]
}

fn missing_lines(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let files = report.coverage.files.iter().filter(|file| file.totals[Criterion::Line].missed() > 0);
    for (index, file) in files.enumerate() {
        if index == 0 {
            writeln!(out, "\n{HEADING}Uncovered Lines:{HEADING:#}")?;
        }
        let lines: Vec<u32> =
            file.lines.iter().filter(|(_, count)| **count == 0).map(|(line, _)| *line).collect();
        writeln!(out, "{}: {}", printable(file.path), text::line_ranges(&lines))?;
    }
    Ok(())
}

fn not_measured(report: &Report) -> Vec<String> {
    let skipped = report.unmeasured.iter().map(|code| {
        format!("{} {}: {}", text::unmeasured_place(code), code.skipped.name, code.skipped.reason)
    });
    let too_wide = report.coverage.functions().flat_map(|function| {
        let file = &function.map.file;
        gaps::too_wide(function).map(move |span| {
            format!("{file}:{} MC/DC of a decision with over 64 conditions", span.start.line)
        })
    });
    skipped.chain(too_wide).collect()
}

fn compile_time(report: &Report) -> Vec<String> {
    let all = report.coverage.compile_time.iter();
    all.map(|code| format!("{}:{} {}", code.map.file, text::line_ranges(&code.lines), code.map.name))
        .collect()
}

fn excluded(report: &Report) -> Vec<String> {
    let mut places = Vec::new();
    for function in report.coverage.functions() {
        for item in function.excluded() {
            let what = match (item.exemption, item.criterion) {
                (Some(Exemption::Unreachable), Criterion::Statement) => {
                    "`unreachable!`, with its block and branch"
                }
                (Some(Exemption::FormatError), Criterion::Branch) => {
                    "the error side of `?` in formatting code"
                }
                _ => continue,
            };
            places.push(format!("{}:{} {what}", function.map.file, item.span.start.line));
        }
    }
    places
}

fn failed(report: &Report) -> Vec<String> {
    let failed = report.tests().filter(|(_, test)| test.outcome == Outcome::Failed);
    failed.map(|(_, test)| test.name.clone()).collect()
}

/// Writes `heading` and an indented `line` for each of the first `rows` of `items`, unless there are none.
pub(crate) fn write_list<T>(
    heading: &str,
    items: &[T],
    rows: usize,
    out: &mut dyn Write,
    line: impl Fn(&T) -> String,
) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n{heading}")?;
    }
    write_rows(items, rows, out, |out, item| writeln!(out, "  {}", line(item)))
}

/// Writes the first `rows` of `items`, and says how many more there are.
pub(crate) fn write_rows<T>(
    items: &[T],
    rows: usize,
    out: &mut dyn Write,
    mut write: impl FnMut(&mut dyn Write, &T) -> io::Result<()>,
) -> io::Result<()> {
    items.iter().take(rows).try_for_each(|item| write(out, item))?;
    write_left_out(items.len().saturating_sub(rows), out)
}

/// Says that a list has `count` more rows, if it has.
pub fn write_left_out(count: usize, out: &mut dyn Write) -> io::Result<()> {
    if count == 0 { Ok(()) } else { writeln!(out, "  {DIM}… and {count} more (see --full){DIM:#}") }
}

fn notes(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if !report.caveats.is_empty() {
        writeln!(out)?;
        write_caveats(&report.caveats, out)?;
    }
    if report.tests().any(|(_, test)| test.shared) {
        let note = "some counts come from threads that tests share, and belong to no one test";
        writeln!(out, "\nNote: {note}. `cargo gbt test` tells them apart.")?;
    }
    let recordings = report.selection.iter().map(|id| &report.run.recordings[id.index()]);
    match recordings.fold(0u64, |sum, recording| sum.saturating_add(recording.broken_assumptions)) {
        0 => Ok(()),
        broken => writeln!(out, "\nNote: the tests broke an `assume!` {}.", counted(broken, "time")),
    }
}

fn next_step(report: &Report, options: &Options) -> String {
    let has_gaps =
        gaps::DEFAULT_CRITERIA.iter().any(|criterion| report.coverage.totals[*criterion].missed() > 0);
    let unsolved = report
        .properties
        .iter()
        .any(|property| property.feasibility == Feasibility::Assumed && !property.missing.is_empty());
    let is_stale =
        report.caveats.iter().any(|caveat| matches!(caveat, Caveat::Stale(ResultKind::Coverage, _)));
    if is_stale || report.skipped().any(|skipped| skipped.reason == SkipReason::Stale) {
        "run the tests again: some code changed after they ran".to_owned()
    } else if let Some(test) = failed(report).first() {
        format!("fix `{test}`, which failed")
    } else if let Some(property) = report
        .properties
        .iter()
        .find(|property| property.covered.violating > 0 && !property.map.is_assertion())
    {
        format!("find out why the property `{}` is violated", property.map.name)
    } else if let Some(step) = report.sections.iter().find_map(|section| section.next_step()) {
        step
    } else if has_gaps && options.gaps.is_empty() {
        "`cargo gbt report --gaps` says what is missing, and `--open` shows it in a browser".to_owned()
    } else if has_gaps {
        "write tests for these gaps, or let `cargo gbt generate` try".to_owned()
    } else if unsolved {
        "`cargo gbt properties` decides which of the missing states can be reached".to_owned()
    } else {
        "`cargo gbt mutate` shows whether the tests would notice a fault in what they run".to_owned()
    }
}

/// Writes a line for each of `caveats`.
pub(crate) fn write_caveats(caveats: &[Caveat], out: &mut dyn Write) -> io::Result<()> {
    caveats.iter().try_for_each(|caveat| {
        let style = if caveat.is_chosen() { DIM } else { MIDDLING };
        writeln!(
            out,
            "{style}{}: {}.{style:#}",
            crate::caveats::heading(caveat),
            printable(&caveat.to_string())
        )
    })
}
