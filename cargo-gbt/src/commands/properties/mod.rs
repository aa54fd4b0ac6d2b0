//! `cargo gbt properties`.

mod branches;
mod confirm;
mod emit;
mod states;

use crate::arguments::CargoArgs;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use camino::Utf8PathBuf;
use gbt_analysis::Run;
use gbt_analysis::properties::PropertyCoverage;
use gbt_engine::properties::{covered, stored};
use gbt_engine::{Coverage, Event, PropertiesSettings};
use gbt_model::PropertyMap;
use gbt_report::terminal::{self, HEADING};
use gbt_report::text::{counted, printable};
use gbt_symbolic::{Backend, Options};
use std::io::Write;
use std::time::{Duration, Instant};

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
    solver: Solver,
    /// The time for one query; one property may take six times as long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The most states to list for one property [default: 1024]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_states: Option<u16>,
    /// Also find an input for each missing branch and MC/DC vector, or prove that there is none
    #[arg(long)]
    branches: bool,
    /// Only properties, and with --branches functions, whose name matches
    #[arg(long, value_name = "REGEX")]
    re: Option<regex::Regex>,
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
enum Solver {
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

impl PropertiesArgs {
    fn backend(&self) -> Backend {
        match self.solver {
            Solver::BuiltIn => Backend::BuiltIn,
            Solver::Z3 => Backend::Z3,
        }
    }

    fn options(&self, settings: &PropertiesSettings, base: Options) -> Options {
        let timeout = settings.timeout.map(|it| Duration::from_secs(it.get().into()));
        Options {
            bound: self.bound.or(settings.bound.map(u8::from)).map_or(base.bound, usize::from),
            backend: self.backend(),
            timeout: self.timeout.or(timeout).unwrap_or(base.timeout),
            max_states: self
                .max_states
                .or(settings.max_states.map(u16::from))
                .map_or(base.max_states, usize::from),
            ..base
        }
    }

    fn wants(&self, name: &str) -> bool {
        self.re.as_ref().is_none_or(|pattern| pattern.is_match(name))
    }
}

fn solver_error(error: gbt_symbolic::Error) -> Error {
    let remedy = match error {
        gbt_symbolic::Error::Z3Missing(_) => "install it (on Debian, `apt install z3`), or leave",
        gbt_symbolic::Error::Z3Failed(_) => "leave",
    };
    Error::invalid(format!("{error}; {remedy} out `--solver z3` to use the built-in solver"))
}

pub fn run(context: &Context, args: &PropertiesArgs) -> Result<Status> {
    args.backend().check().map_err(solver_error)?;
    context.engine.store.check_writable()?;
    args.emit_tests.as_deref().map(emit::check).transpose()?;
    let (selection, ui) = (args.cargo.selection(), &context.ui);
    let mode = Coverage { states: context.engine.settings.states, ..Coverage::default() };
    let build = context.engine.build(&selection, &mode)?;
    let (run, status) = covered::load_or_measure(&context.engine, &selection, &build, args.branches)?;
    let properties: Vec<&PropertyMap> =
        run.sites.properties.iter().filter(|it| args.wants(&it.name)).collect();
    if properties.is_empty() && !args.branches {
        return Err(nothing_to_solve(&run));
    }
    covered::warn_about(&properties, &run, &context.engine.events);

    let options =
        args.options(&context.engine.settings.properties, gbt_engine::symbolic::options(&build.units));
    let (all, scope) = (run.select_all(), gbt_analysis::Scope::default());
    let coverage = args.branches.then(|| gbt_analysis::Coverage::new(&run, &all, &scope));
    let functions = coverage.iter().flat_map(|it| it.functions()).filter(|it| args.wants(&it.map.name));
    let mut gaps: Vec<_> = functions.flat_map(branches::Gap::all_in).collect();
    let start = Instant::now();
    let mut solved = gbt_syntax::with_stack(|| {
        let program = gbt_engine::symbolic::load(&context.engine.workspace, &build.units);
        ui.show(Event::Started { phase: gbt_engine::Phase::Solving, steps: properties.len() + gaps.len() });
        let solve =
            |map| states::Solved::new(&program, map, &run, &options).inspect(|it| ui.advance(&it.map.name));
        let solved: Result<Vec<_>, _> = properties.iter().copied().map(solve).collect();
        let searched =
            gaps.iter_mut().try_for_each(|gap| gap.solve(&program, &options).inspect(|()| ui.advance("")));
        ui.show(Event::Finished);
        searched.and(solved).map_err(solver_error)
    })?;
    ui.show(Event::Solved { questions: solved.len() + gaps.len(), duration: start.elapsed() });

    let inputs =
        solved.iter().flat_map(states::Solved::inputs).chain(gaps.iter().filter_map(branches::Gap::input));
    let mode = Coverage { annotated: !args.branches, ..mode };
    let confirmed = confirm::run(context, &selection, mode, inputs.cloned().collect())?;
    solved.iter_mut().for_each(|it| it.confirm(&confirmed));
    gaps.iter_mut().for_each(|gap| gap.confirm(&confirmed));
    let feasible = solved.iter().map(|it| (it.map.key, it.feasible())).collect();
    stored::save(&context.engine, &build, &feasible)?;

    let mut properties = PropertyCoverage::all(&run, &all, &feasible);
    properties.retain(|it| feasible.contains_key(&it.map.key));
    let mut tests: Vec<_> = solved.iter().flat_map(states::Solved::tests).collect();
    tests.sort_by_key(|test| !test.is_violation);
    tests.extend(gaps.iter().filter_map(branches::Gap::test));
    let mut text = Vec::new();
    write_results(&run, &properties, args.branches.then_some(&gaps), args.full, &mut text)
        .map_err(Error::Output)?;
    ui.print(String::from_utf8_lossy(&text))?;
    let written =
        args.emit_tests.as_deref().map(|file| emit::write(context, &build, file, &tests)).transpose()?;
    ui.print(format!(
        "\n{HEADING}Next:{HEADING:#} {}\n",
        printable(&next_step(&properties, &tests, written))
    ))?;
    Ok(status.into())
}

fn nothing_to_solve(run: &Run) -> Error {
    let names = run.sites.properties.iter().map(|it| it.name.as_str());
    Error::invalid(match run.sites.properties.is_empty() {
        true => "the selected packages have no `gbt::property!`; add one, with gbt's `enable` feature in \
                 [dev-dependencies], or pass --branches to solve for missing branches"
            .to_owned(),
        false => format!("no property matches --re; there are {}", gbt_model::words::some_of(names, 8)),
    })
}

fn write_results(
    run: &Run,
    properties: &[PropertyCoverage],
    gaps: Option<&Vec<branches::Gap>>,
    full: bool,
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let rows = if full { usize::MAX } else { ROWS };
    for property in properties {
        terminal::write_property(run, property, rows, out)?;
        writeln!(out)?;
    }
    if !properties.is_empty() {
        terminal::write_property_scores(properties, out)?;
    }
    gaps.map_or(Ok(()), |gaps| branches::write(gaps, rows, out))
}

fn next_step(properties: &[PropertyCoverage], tests: &[emit::Test], written: Option<usize>) -> String {
    let violated = properties.iter().find(|it| it.covered.violating > 0);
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
        _ if properties.iter().any(|it| !it.missing.is_empty()) => {
            "see whether a test can reach the undecided states".into()
        }
        _ => "`cargo gbt mutate` shows whether the tests would notice a fault in what they run".into(),
    }
}
