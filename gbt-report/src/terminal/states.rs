//! The parts of the terminal report that come from recorded values: properties and squeeziness.

use super::Align::{Left, Right};
use super::{BAD, Cell, DIM, Table, write_left_out};
use crate::Report;
use crate::gaps::wording;
use crate::text::{self, counted, printable};
use gbt_analysis::properties::PropertyCoverage;
use gbt_analysis::{Loss, Squeeziness};
use std::collections::BTreeMap;
use std::io::{self, Write};

pub(super) fn properties(
    report: &Report,
    rows: usize,
    with_states: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    if report.properties.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    write_property_scores(&report.properties, out)?;
    for property in &report.properties {
        violations(report, property, rows, out)?;
        if property.is_solved {
            writeln!(out)?;
            super::write_property(report.run, property, rows, out)?;
        } else if with_states {
            missing_states(property, rows, out)?;
        }
    }
    Ok(())
}

/// Writes the table of covered and feasible states, with both scores.
pub fn write_property_scores(properties: &[PropertyCoverage], out: &mut dyn Write) -> io::Result<()> {
    let figures = ["True states", "False states", "PBCOV", "Optimistic"].map(|it| (it, Right));
    let mut table =
        Table::new([("Property", Left)].into_iter().chain(figures).chain([("Feasibility", Left)]));
    for it in properties {
        let cells = [
            it.map.name.clone(),
            format!("{}/{}", it.covered.holding, it.feasible.holding),
            format!("{}/{}", it.covered.violating, it.feasible.violating),
            text::score(it.pbcov()),
            text::score(it.pbcov_optimistic()),
            text::feasibility(it.feasibility).to_owned(),
        ];
        table.row(cells.map(Cell::from));
    }
    table.write(out)
}

fn violations(
    report: &Report,
    property: &PropertyCoverage,
    rows: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    // One line should hold the names, unless all are asked for.
    let (map, named) = (property.map, if rows == usize::MAX { rows } else { 2 });
    for (state, tests) in property.violations().take(rows) {
        let names: Vec<_> = tests.iter().take(named).map(|(id, _)| report.test(*id).name.as_str()).collect();
        let more =
            if tests.len() > named { format!(" and {} more", tests.len() - named) } else { String::new() };
        let (letters, line) = (property.letters(state), map.span.start.line);
        let what = format!(
            "`{}` at {}:{line}, in state {letters}, by {}{more}",
            map.name,
            map.file,
            names.join(", ")
        );
        writeln!(out, "{BAD}violated:{BAD:#} {}", printable(&what))?;
    }
    write_left_out(property.violations().count().saturating_sub(rows), out)
}

fn missing_states(property: &PropertyCoverage, rows: usize, out: &mut dyn Write) -> io::Result<()> {
    if property.missing.is_empty() {
        return Ok(());
    }
    let title =
        format!("Missing states of `{}`, over `{}`:", property.map.name, property.map.atoms.join("`, `"));
    writeln!(out, "\n{}", printable(&title))?;
    for (state, input) in property.missing.iter().take(rows) {
        let outcome = if state.holds { "holds" } else { "violates it" };
        let input = input.as_ref().map(|it| format!("; try {}", printable(it))).unwrap_or_default();
        writeln!(out, "  {}  {outcome}{input}", property.letters(state))?;
    }
    let missing = property.feasible.total() - property.covered.total();
    write_left_out((missing as usize).saturating_sub(rows.min(property.missing.len())), out)
}

/// The functions that lose most, each with the point in it that does; with `full`, with all its points.
pub(super) fn squeeziness(report: &Report, rows: usize, full: bool, out: &mut dyn Write) -> io::Result<()> {
    let all: Vec<_> = report.coverage.functions().filter_map(|it| Some((it, Squeeziness::of(it)?))).collect();
    let by_bits = |a: &Option<Loss>, b: &Option<Loss>| b.map(|it| it.bits).partial_cmp(&a.map(|it| it.bits));
    let observed =
        |it: &Squeeziness| it.function.is_some() || it.points.iter().any(|(_, loss)| loss.is_some());
    let mut shown: Vec<_> = all.iter().filter(|(_, it)| observed(it)).collect();
    shown.sort_by(|(_, a), (_, b)| by_bits(&a.function, &b.function).unwrap_or(std::cmp::Ordering::Equal));
    let mut table =
        Table::new([("Squeeziness", Left), ("Bits lost", Right), ("Observations", Right), ("", Left)]);
    let figures = |loss: Option<Loss>| {
        loss.map_or(["-".to_owned(), "-".to_owned()], |it| {
            [format!("{:.2}", it.bits), it.observations.to_string()]
        })
        .map(Cell::from)
    };
    for (function, found) in shown.iter().take(rows) {
        let limits = Cell::styled(wording::state_limits(found, None).join("; "), DIM);
        table
            .row([Cell::from(&function.map.name)].into_iter().chain(figures(found.function)).chain([limits]));
        let mut points: Vec<_> = found.points.iter().filter(|(_, loss)| full || loss.is_some()).collect();
        if !full {
            points.sort_by(|(_, a), (_, b)| by_bits(a, b).unwrap_or(std::cmp::Ordering::Equal));
            points.truncate(1);
        }
        for (point, loss) in points {
            let code = report.source(&function.map.file).excerpt(point.span);
            let place = Cell::styled(format!("  line {}: {code}", point.span.start.line), DIM);
            let limits =
                if loss.is_none() { wording::state_limits(found, Some(point.id)) } else { Vec::new() };
            let opaque = Cell::styled(limits.join("; "), DIM);
            table.row([place].into_iter().chain(figures(*loss)).chain([opaque]));
        }
    }
    if !shown.is_empty() {
        writeln!(out)?;
        table.write(out)?;
        write_left_out(shown.len().saturating_sub(rows), out)?;
    }
    without_figure(all.iter().map(|(_, it)| it).filter(|it| !observed(it)), rows, out)
}

/// Why functions that ran have no figure at all.
fn without_figure<'s, 'a: 's>(
    functions: impl Iterator<Item = &'s Squeeziness<'a>>,
    rows: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
    functions
        .flat_map(|it| wording::state_limits(it, None))
        .for_each(|it| *reasons.entry(it).or_default() += 1);
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    if !reasons.is_empty() {
        writeln!(out, "\nNo squeeziness (for a type of your own, derive `gbt::State`):")?;
    }
    for (reason, count) in reasons.iter().take(rows) {
        writeln!(out, "  {}: {}", counted(count, "function"), printable(reason))?;
    }
    write_left_out(reasons.len().saturating_sub(rows), out)
}
