//! `cargo gbt properties`.

use crate::arguments::{CargoArgs, SearchArgs};
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::write_next;
use camino::Utf8PathBuf;
use gbt_analysis::properties::PropertyCoverage;
use gbt_engine::Result;
use gbt_engine::properties::{
    self, Answers, FoundInput, GapAnswer, PropertiesRequest, SolvedGap, SolverBackend,
};
use gbt_model::words::counted;
use gbt_report::terminal::{self, Align, BAD, Cell, DIM, HEADING, MIDDLING, Table, write_left_out};
use std::io::{self, Write};
use std::time::Duration;

/// Decide which missing property states are feasible, and find an input for each
#[derive(Debug, clap::Args)]
pub struct PropertiesArgs {
    /// Add a test for each missing state to this file, violations first
    #[arg(long, value_name = "FILE")]
    emit_tests: Option<Utf8PathBuf>,
    /// The most elements in an input's slices and strings, and the most levels of its lists and trees [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_BOUND))]
    bound: Option<u8>,
    /// The solver
    #[arg(long, value_enum, default_value = "built-in")]
    solver: SolverName,
    /// The work for one query, as the time that an ordinary machine takes; one property may take six times as much [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The most states to list for one property [default: 1024]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_states: Option<u16>,
    /// Also find an input for each missing branch and MC/DC vector, or prove that there is none
    #[arg(long)]
    branches: bool,
    /// Take the conditions of assert!, debug_assert! and ensure! in product code as properties
    #[arg(long)]
    assertions: bool,
    /// Only properties, and with --branches functions, whose name matches
    #[arg(long, value_name = "REGEX")]
    re: Option<regex::Regex>,
    #[command(flatten)]
    search: SearchArgs,
    /// Cut no list short
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    cargo: CargoArgs,
}

const MAX_BOUND: i64 = 128;

/// The states of each kind that are shown for a property without `--full`.
const ROWS: usize = 24;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum SolverName {
    /// Needs no set-up
    BuiltIn,
    /// The `z3` on the PATH
    Z3,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds: &f64| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a number of seconds, from 0.001 to 1000000".into())
}

pub fn run(Context { engine, ui }: &Context, args: &PropertiesArgs) -> Result<Conclusion> {
    let backend = match args.solver {
        SolverName::BuiltIn => SolverBackend::BuiltIn,
        SolverName::Z3 => SolverBackend::Z3,
    };
    properties::check_backend(backend)?;
    args.emit_tests.as_deref().map(properties::check_tests_file).transpose()?;
    let PropertiesArgs { branches, assertions, bound, timeout, max_states, .. } = *args;
    let (selection, pattern) = (args.cargo.selection(), args.re.clone());
    let request = PropertiesRequest {
        selection,
        pattern,
        branches,
        assertions,
        backend,
        bound,
        timeout,
        max_states,
        search: args.search.effort(),
    };
    let answers = properties::solve(engine, &request)?;
    let Answers { run, feasible, gaps, inputs, .. } = &answers;
    let mut properties = PropertyCoverage::all(run, &run.select_all(), feasible);
    properties.retain(|property| feasible.contains_key(&property.map.key));
    let rows = if args.full { usize::MAX } else { ROWS };
    ui.write(|out| {
        for property in &properties {
            terminal::write_property(run, property, rows, out)?;
            writeln!(out)?;
        }
        if !properties.is_empty() {
            terminal::write_property_scores(&properties, out)?;
        }
        if branches { write_gaps(gaps, rows, out) } else { Ok(()) }
    })?;
    let written = args.emit_tests.as_deref().map(|file| answers.emit_tests(engine, file)).transpose()?;
    ui.write(|out| writeln!(out).and_then(|()| write_next(&next_step(&properties, inputs, written), out)))?;
    Ok(answers.outcome.into())
}

fn write_gaps(gaps: &[SolvedGap], rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let found = gaps.iter().filter(|gap| matches!(gap.answer, GapAnswer::Reached(_))).count();
    let infeasible = gaps.iter().filter(|gap| matches!(gap.answer, GapAnswer::Infeasible)).count();
    let bounded = gaps.iter().filter(|gap| matches!(gap.answer, GapAnswer::NoneWithin(_))).count();
    let undecided = gaps.len() - found - infeasible - bounded;
    let bounded =
        if bounded > 0 { format!(", {bounded} with none found within the bounds") } else { String::new() };
    writeln!(
        out,
        "\n{HEADING}Missing branches and MC/DC vectors:{HEADING:#} {found} with an input, {infeasible} infeasible, {undecided} undecided{bounded}"
    )?;
    let mut table = Table::new(["Place", "What", "", ""].map(|heading| (heading, Align::Left)));
    for SolvedGap { place, what, answer } in gaps.iter().take(rows) {
        let (status, detail) = match answer {
            GapAnswer::Reached(call) => (Cell::styled("missing", BAD), call.clone()),
            GapAnswer::Infeasible => (Cell::styled("infeasible", DIM), "for every input".into()),
            GapAnswer::NoneWithin(limits) => {
                (Cell::styled("none found", MIDDLING), format!("within {limits}"))
            }
            GapAnswer::Undecided(why) => (Cell::styled("undecided", MIDDLING), why.clone()),
        };
        table.row([place.into(), what.into(), status, detail.into()]);
    }
    if !gaps.is_empty() {
        table.write(out)?;
    }
    write_left_out(gaps.len().saturating_sub(rows), out)
}

fn next_step(properties: &[PropertyCoverage], tests: &[FoundInput], written: Option<usize>) -> String {
    let violated =
        properties.iter().find(|property| property.covered.violating > 0 && !property.map.is_assertion());
    match (written, tests.first(), violated) {
        (Some(1..), Some(first), _) if first.is_violation => {
            "run `cargo gbt test` to see the violation, then fix it".into()
        }
        (Some(1..), ..) => "add assertions to the new tests, then run `cargo gbt test`".into(),
        (_, Some(first), _) if first.is_violation => {
            format!("{}; `--emit-tests tests/missing_states.rs` writes the tests", first.summary)
        }
        (_, Some(_), _) => {
            format!("`--emit-tests tests/missing_states.rs` writes {}", counted(tests.len(), "test"))
        }
        (.., Some(property)) => format!("find out why the property `{}` is violated", property.map.name),
        _ if properties.iter().any(|property| !property.missing.is_empty()) => {
            "see whether a test can reach the states that have no input".into()
        }
        _ => "`cargo gbt mutate` shows whether the tests would notice a fault in what they run".into(),
    }
}
