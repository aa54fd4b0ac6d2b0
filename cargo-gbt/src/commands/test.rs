//! `cargo gbt test`.

use super::messages;
use super::report::{ReportArgs, Request};
use crate::arguments::{CargoArgs, whole_seconds};
use crate::context::Context;
use crate::error::{Result, Status};
use gbt_analysis::Run;
use gbt_model::{ContentHash, Outcome, SiteMap};
use gbt_runner::store::{Saving, Snapshot};
use gbt_runner::{Build, Coverage, CrateSites, Events, Limits, RunOptions, Selection, TestCase};
use std::time::{Duration, Instant};

/// Instrument the workspace, run its tests, and report
#[derive(Debug, clap::Args)]
pub struct TestArgs {
    /// Run only the tests whose names hold this
    #[arg(value_name = "TESTNAME")]
    filter: Option<String>,
    /// Accepted as `cargo test` takes it; all tests always run
    #[arg(long = "no-fail-fast", hide = true)]
    _no_fail_fast: bool,
    /// Measure only what has #[gbt::instrument]
    #[arg(long)]
    annotated: bool,
    /// Also record values, for squeeziness
    #[arg(long)]
    states: bool,
    /// Also record which definition each use saw, for c_use and p_use
    #[arg(long)]
    data_flow: bool,
    /// Also record which sends reach which receives, and contention on locks
    #[arg(long)]
    messages: bool,
    /// Print no report, and add to the runs in the store, so that feature sets add up
    #[arg(long, conflicts_with_all = ["OutputArgs", "GateArgs"])]
    no_report: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(context: &Context, args: &TestArgs) -> Result<Status> {
    let states = args.states || context.settings.states;
    let mode = Coverage { annotated: args.annotated, states, data_flow: args.data_flow };
    let mut selection = args.cargo.selection();
    selection.test_arguments.extend(args.filter.clone());
    // Finding out now that the store cannot be written spares the user a whole run.
    context.store.check_writable()?;
    let report = Request::new(context, &args.report)?;
    let build = match args.messages {
        true => messages::build(context, &selection, &messages::RedirectArgs::default().mode(mode))?,
        false => context.build(&selection, &mode)?,
    };
    let snapshot = Snapshot::of(&build);
    let run = match args.messages {
        true => messages::measure(context, &build, &snapshot)?,
        false => measure(context, &build, &build.tests(&context.ui)?)?,
    };
    if !args.messages && !args.no_report {
        context.store.remove::<gbt_runner::messages::StoredMessages>()?;
    }
    let status = status_of(&run);
    let saving = if args.no_report { Saving::Add } else { Saving::Replace };
    context.store.save_run(run, &snapshot, slot(context, &selection), saving, &context.ui)?;
    drop(build);
    if args.no_report {
        context.ui.status("Stored", "the results; `cargo gbt report` shows them");
        return Ok(status);
    }
    Ok(status.max(report.show()?))
}

/// Runs `tests`, and says how they ended. Nothing is stored.
pub fn measure(context: &Context, build: &Build<CrateSites>, tests: &[TestCase]) -> Result<Run> {
    measure_sites(context, build, CrateSites::of_units(&build.units, &context.ui), tests)
}

/// As [`measure`], for a build in any mode whose probes are those of `sites`.
pub fn measure_sites<O: Sync>(
    context: &Context,
    build: &Build<O>,
    sites: SiteMap,
    tests: &[TestCase],
) -> Result<Run> {
    measure_within(context, build, sites, tests, None)
}

/// As [`measure_sites`], with a `time` limit for each test unless a setting gives another.
pub fn measure_within<O: Sync>(
    context: &Context,
    build: &Build<O>,
    sites: SiteMap,
    tests: &[TestCase],
    time: Option<Duration>,
) -> Result<Run> {
    let Context { ui, settings, .. } = context;
    let limits = Limits { time: settings.test_timeout.map(whole_seconds).or(time), memory: None };
    let start = Instant::now();
    let run =
        gbt_runner::run_tests(build, sites, tests, &RunOptions { limits, ..RunOptions::default() }, ui)?;
    let [passed, failed, ignored] = [Outcome::Passed, Outcome::Failed, Outcome::Ignored]
        .map(|outcome| run.tests.iter().filter(|test| test.outcome == outcome).count());
    let seconds = start.elapsed().as_secs_f64();
    ui.status("Tested", &format!("{passed} passed; {failed} failed; {ignored} ignored; in {seconds:.2}s"));
    if passed + failed == 0 {
        ui.warn("no test ran; check the selection, and what follows `--`");
    }
    Ok(run)
}

/// How to exit after `run`.
pub fn status_of(run: &Run) -> Status {
    if run.tests.iter().any(|test| test.outcome == Outcome::Failed) { Status::Failed } else { Status::Fine }
}

/// A hash of what a run was asked for. A repeated run takes the place of its forerunner, so the store stays small.
pub fn slot(context: &Context, selection: &Selection) -> ContentHash {
    let packages: Vec<_> = context.workspace.selected(selection).map(|package| &package.name).collect();
    let Selection { feature_flags, target_flags, profile, platform, test_arguments, .. } = selection;
    let flags = ["RUSTFLAGS", "RUSTUP_TOOLCHAIN"].map(std::env::var_os);
    ContentHash::of(format!(
        "{:?}",
        (packages, feature_flags, target_flags, profile, platform, test_arguments, flags)
    ))
}
