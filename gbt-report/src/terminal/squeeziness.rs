//! Squeeziness in the terminal report: where a fault could hide, the figures, and what would give more of them.

use super::Align::{Left, Right};
use super::{Cell, DIM, HEADING, Table, write_left_out, write_list};
use crate::Report;
use crate::gaps::wording;
use crate::hiding::HidingWording;
use crate::text::{printable, tally};
use gbt_analysis::{ENOUGH_INPUTS, FunctionCoverage, Hiding, InformationLoss, Squeeziness, unseen_own_types};
use gbt_model::PointId;
use gbt_model::words::counted;
use std::cmp::Ordering;
use std::io::{self, Write};

/// The places and the types that are named without `--full`.
const FEW: usize = 3;

pub(super) fn write(report: &Report, rows: usize, full: bool, out: &mut dyn Write) -> io::Result<()> {
    let all = report.coverage.functions().filter_map(|function| Some((function, Squeeziness::of(function)?)));
    let (shown, blank): (Vec<_>, Vec<_>) = all.partition(|(_, found)| {
        found.function.is_some() || found.points.iter().any(|(_, loss)| loss.is_some())
    });
    let few = if full { rows } else { FEW };
    if !shown.is_empty() {
        figures(report, shown, rows, full, out)?;
        hiding(report, few, out)?;
    }
    without_figure(&blank, rows, out)?;
    types_to_annotate(report, few, out)
}

fn hiding(report: &Report, rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let places = Hiding::ranked(report.coverage.functions());
    if places.is_empty() {
        let why = format!(
            "no function that had {ENOUGH_INPUTS} or more inputs is known to give one output for two"
        );
        return writeln!(out, "\n{HEADING}Where a fault could hide:{HEADING:#} {why}.");
    }
    writeln!(out, "\n{HEADING}Where a fault could hide{HEADING:#}, longest function first")?;
    for (place, rank) in places.iter().take(rows).zip(1..) {
        let (map, HidingWording { loss, calls, output, advice }) =
            (&place.function.map, HidingWording::of(place, report));
        let name = format!("{rank}. {} at {}:{}", map.name, map.file, map.span.start.line);
        writeln!(out, "\n{HEADING}{}{HEADING:#}\n   It {}.", printable(&name), printable(&loss))?;
        calls.iter().try_for_each(|call| writeln!(out, "     {}", printable(call)))?;
        writeln!(out, "     {}\n   To see a fault here, {}.", printable(&output), printable(&advice))?;
    }
    write_left_out(places.len().saturating_sub(rows), out)
}

/// The functions that lose most, each with the point in it that does; with `full`, with all its points.
fn figures(
    report: &Report,
    mut shown: Vec<(&FunctionCoverage, Squeeziness)>,
    rows: usize,
    full: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let bits = |loss: &Option<InformationLoss>| loss.map(|loss| loss.bits);
    let by_bits = |a: &Option<InformationLoss>, b: &Option<InformationLoss>| {
        bits(b).partial_cmp(&bits(a)).unwrap_or(Ordering::Equal)
    };
    // An output that is partly unseen seems to lose what it only hides from gbt.
    shown.sort_by(|(_, a), (_, b)| {
        b.sees_whole_output().cmp(&a.sees_whole_output()).then(by_bits(&a.function, &b.function))
    });
    let mut table =
        Table::new([("Squeeziness", Left), ("Bits lost", Right), ("Observations", Right), ("", Left)]);
    let mut row = |name: Cell, loss: Option<InformationLoss>, limits: String| {
        let figures = loss.map(|loss| [format!("{:.2}", loss.bits), loss.observations.to_string()]);
        let figures = figures.unwrap_or(["-", "-"].map(str::to_owned)).map(Cell::from);
        table.row([name].into_iter().chain(figures).chain([Cell::styled(limits, DIM)]));
    };
    for (function, found) in shown.iter().take(rows) {
        row(Cell::from(&function.map.name), found.function, limits(found, None));
        let mut points: Vec<_> = found.points.iter().filter(|(_, loss)| full || loss.is_some()).collect();
        if !full {
            points.sort_by(|(_, a), (_, b)| by_bits(a, b));
            points.truncate(1);
        }
        for (point, loss) in points {
            let code = report.source(&function.map.file).excerpt(point.span);
            let place = Cell::styled(format!("  line {}: {code}", point.span.start.line), DIM);
            row(place, *loss, if loss.is_none() { limits(found, Some(point.id)) } else { String::new() });
        }
    }
    writeln!(out)?;
    table.write(out)?;
    write_left_out(shown.len().saturating_sub(rows), out)
}

/// What a figure leaves out.
fn limits(found: &Squeeziness, point: Option<PointId>) -> String {
    let unseen = Vec::from_iter(found.unseen(point));
    let unseen = (!unseen.is_empty()).then(|| format!("unseen: {}", unseen.join(", ")));
    let calls = found.gaps.iter().filter_map(|gap| wording::left_out_calls(gap)).map(str::to_owned);
    unseen.into_iter().chain(calls).collect::<Vec<_>>().join("; ")
}

/// Why functions that ran have no figure at all.
fn without_figure(
    blank: &[(&FunctionCoverage, Squeeziness)],
    rows: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let reasons =
        tally(blank.iter().map(|(_, found)| limits(found, None)).filter(|reason| !reason.is_empty()));
    let heading =
        format!("{HEADING}No squeeziness{HEADING:#}, since nothing of the input or of the output is seen:");
    write_list(&heading, &reasons, rows, out, |(reason, count)| {
        format!("{}: {}", counted(count, "function"), printable(reason))
    })
}

fn types_to_annotate(report: &Report, rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let types = unseen_own_types(&Vec::from_iter(report.coverage.functions()));
    let heading = format!(
        "{HEADING}To see more{HEADING:#}, put `#[gbt::instrument]` on these types, or on their modules:"
    );
    write_list(&heading, &types, rows, out, |(name, functions)| {
        format!("{}: {}", printable(name), counted(functions, "function"))
    })
}
