//! One property's table of states: covered, missing with an input, undecided, or infeasible.

use super::Align::Left;
use super::{BAD, Cell, DIM, GOOD, HEADING, MIDDLING, Table};
use crate::text::printable;
use gbt_analysis::Run;
use gbt_analysis::properties::{Feasibility, PropertyCoverage};
use gbt_model::PropertyState;
use gbt_model::words::counted;
use std::io::{self, Write};

/// Infeasible states say little, so at most this many are listed unless every row is asked for.
const INFEASIBLE_ROWS: usize = 6;

/// Writes the atoms of a solved property and up to `rows` states of each kind, violations first.
pub fn write_property(
    run: &Run,
    property: &PropertyCoverage,
    rows: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let map = property.map;
    let (name, file) = (printable(&map.name), printable(&map.file));
    writeln!(out, "{HEADING}{name}{HEADING:#} at {file}:{}", map.span.start.line)?;
    for (index, atom) in map.atoms.iter().enumerate() {
        writeln!(out, "  {DIM}{:>2}{DIM:#}  {}", index + 1, printable(atom))?;
    }
    let mut table = Table::new(["  State", "Result", "Status", ""].map(|heading| (heading, Left)));
    let mut add = |mut states: Vec<(&PropertyState, Cell, String)>, total: u64, rows: usize, kind: &str| {
        states.sort_by_key(|(state, ..)| state.holds);
        let shown = states.len().min(rows);
        for (state, status, detail) in states.into_iter().take(rows) {
            let result = if state.holds { "holds".into() } else { Cell::styled("violated", BAD) };
            table.row([format!("  {}", property.letters(state)).into(), result, status, detail.into()]);
        }
        if let left @ 1.. = total.saturating_sub(shown as u64) {
            let more = Cell::styled(counted(left, "more state"), DIM);
            table.row(["  …".into(), Cell::default(), Cell::styled(kind, DIM), more]);
        }
    };
    let covered = property.states.iter().map(|(state, tests)| {
        let more = if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
        (state, Cell::styled("covered", GOOD), format!("{}{more}", run.tests[tests[0].0.index()].name))
    });
    add(covered.collect(), property.covered.total(), rows, "covered");
    let with_input = property
        .missing
        .iter()
        .filter_map(|(state, input)| Some((state, Cell::styled("missing", BAD), input.clone()?)));
    let with_input: Vec<_> = with_input.collect();
    let confirmed = with_input.len() as u64;
    add(with_input, confirmed, rows, "missing");
    let open = if property.feasibility == Feasibility::Bounded { "none found" } else { "undecided" };
    let undecided = property.missing.iter().filter(|(_, input)| input.is_none());
    let undecided = undecided.map(|(state, _)| (state, Cell::styled(open, MIDDLING), String::new()));
    let missing = property.feasible.total() - property.covered.total();
    add(undecided.collect(), missing.saturating_sub(confirmed), rows, open);
    let infeasible =
        property.infeasible.iter().map(|state| (state, Cell::styled("infeasible", DIM), String::new()));
    let few = if rows == usize::MAX { rows } else { rows.min(INFEASIBLE_ROWS) };
    add(infeasible.collect(), property.infeasible_count, few, "infeasible");
    table.write(out)?;
    property
        .notes
        .iter()
        .try_for_each(|note| writeln!(out, "  {MIDDLING}note:{MIDDLING:#} {}", printable(note)))
}
