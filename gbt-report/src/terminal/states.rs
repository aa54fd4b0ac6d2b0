//! The properties in the terminal report.

use super::Align::{Left, Right};
use super::{BAD, Cell, Table, write_left_out};
use crate::Report;
use crate::text::{self, printable};
use gbt_analysis::properties::PropertyCoverage;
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
    let figures = ["True states", "False states", "PBCOV", "Optimistic"].map(|heading| (heading, Right));
    let mut table =
        Table::new([("Property", Left)].into_iter().chain(figures).chain([("Feasibility", Left)]));
    for property in properties {
        let cells = [
            property.map.name.clone(),
            format!("{}/{}", property.covered.holding, property.feasible.holding),
            format!("{}/{}", property.covered.violating, property.feasible.violating),
            text::score(property.pbcov()),
            text::score(property.pbcov_optimistic()),
            text::feasibility(property.feasibility).to_owned(),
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
        let input = input.as_ref().map(|input| format!("; try {}", printable(input))).unwrap_or_default();
        writeln!(out, "  {}  {outcome}{input}", property.letters(state))?;
    }
    let missing = property.feasible.total() - property.covered.total();
    write_left_out((missing as usize).saturating_sub(rows.min(property.missing.len())), out)
}
