//! `cargo gbt messages`, and the part of `cargo gbt test --messages` that concerns them.

mod routes;
mod stored;

pub use stored::section;

use super::test::{measure_within, slot, status_of};
use crate::arguments::CargoArgs;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use gbt_analysis::Run;
use gbt_analysis::messages::{Exploration, MessageCoverage, MessageResults};
use gbt_model::Outcome;
use gbt_model::messages::Reach;
use gbt_report::Section;
use gbt_report::messages::MessageSection;
use gbt_report::text::counted;
use gbt_runner::messages::{self, Budget, Messages, StoredMessages};
use gbt_runner::store::{Saving, Snapshot};
use gbt_runner::{Build, CrateSites, Events, Selection, TestCase};
use std::time::Duration;

/// A test that deadlocks by itself must not keep exploration from naming the deadlock.
const DEFAULT_TEST_TIMEOUT: Duration = Duration::from_secs(300);

/// Show which sends reach which receives, and try other orders
#[derive(Debug, clap::Args)]
pub struct MessagesArgs {
    /// Run the tests again in other orders, and save a script for each order that fails
    #[arg(long)]
    explore: bool,
    /// The most runs of one test
    #[arg(long, value_name = "RUNS", default_value_t = 100, requires = "explore", value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// The time after which a test is not run again
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "explore", value_parser = seconds)]
    max_time: Duration,
    /// The longest timeout that is waited out to make it expire; 0 makes none expire
    #[arg(long, value_name = "SECONDS", default_value = "5", requires = "explore", value_parser = seconds)]
    max_wait: Duration,
    /// Print JSON: what `report --json` has under "messages"
    #[arg(long)]
    json: bool,
    /// Print every row of each list
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    redirect: RedirectArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(Debug, Default, clap::Args)]
pub struct RedirectArgs {
    /// Which of std's types to replace by gbt's, for a workspace that does not build with all
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = Redirect::All)]
    redirect: Redirect,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Redirect {
    /// Channels, locks and threads
    #[default]
    All,
    /// Channels and threads
    Channels,
    /// Only threads
    Threads,
    /// Nothing: only what is written with gbt::sync and gbt::thread is watched
    None,
}

impl RedirectArgs {
    /// The mode that replaces these types, and has the probes of `coverage`.
    pub fn mode(&self, coverage: gbt_runner::Coverage) -> Messages {
        let reach = match self.redirect {
            Redirect::All => Reach::Everything,
            Redirect::Channels => Reach::NoLocks,
            Redirect::Threads => Reach::Threads,
            Redirect::None => Reach::Nothing,
        };
        Messages { coverage, reach, shows: false }
    }
}

/// Builds `selection` in `mode`.
pub fn build(context: &Context, selection: &Selection, mode: &Messages) -> Result<Build<CrateSites>> {
    context.build(selection, mode).inspect_err(|error| {
        if matches!(error, Error::Runner(gbt_runner::Error::BuildFailed)) {
            context.ui.note(
                "if `cargo test` builds, two crates disagree about a redirected type; \
                 try `cargo gbt messages --redirect channels`",
            );
        }
    })
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds <= 1e9);
    seconds
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("expected a number of seconds, such as 2 or 0.5".to_owned())
}

pub fn run(context: &Context, args: &MessagesArgs) -> Result<Status> {
    let selection = args.cargo.selection();
    context.store.check_writable()?;
    let build = build(context, &selection, &args.redirect.mode(Default::default()))?;
    let snapshot = Snapshot::of(&build);
    let (tests, run, mut results) = record(context, &build)?;
    if args.explore {
        let budget = Budget { runs: args.budget, time: args.max_time, max_wait: args.max_wait };
        results.budget = format!("{} and {:?} for each test", counted(budget.runs, "run"), budget.time);
        results.explorations = explore(context, &build, &tests, &run, budget)?;
    }
    let results = finish(context, &build, &run, &snapshot, results)?;
    context.store.save_run(
        run.clone(),
        &snapshot,
        slot(context, &selection),
        Saving::Replace,
        &context.ui,
    )?;
    let keeps = |file: &str| !context.exclusions.contains(file);
    let section = MessageSection::new(&run, run.select_all(), results, &keeps);
    context.ui.print(if args.json {
        format!("{:#}\n", section.json())
    } else {
        text(&section, args.full)?
    })?;
    Ok(status_of(&run).max(if section.failures().next().is_some() {
        Status::GateMissed
    } else {
        Status::Fine
    }))
}

/// Runs the tests of `build`, and stores what the source says about their messages.
pub fn measure(context: &Context, build: &Build<CrateSites>, snapshot: &Snapshot) -> Result<Run> {
    let (_, run, results) = record(context, build)?;
    finish(context, build, &run, snapshot, results)?;
    Ok(run)
}

/// Runs the tests of `build` freely.
fn record(context: &Context, build: &Build<CrateSites>) -> Result<(Vec<TestCase>, Run, MessageResults)> {
    let mut tests = build.tests(&context.ui)?;
    let blind_spots = [messages::blind_spots(build), messages::set_aside_doctests(&mut tests)].concat();
    let sites = CrateSites::of_units(&build.units, &context.ui);
    let run = measure_within(context, build, sites, &tests, Some(DEFAULT_TEST_TIMEOUT))?;
    Ok((tests, run, MessageResults { blind_spots, ..MessageResults::default() }))
}

/// Adds the static analysis to `results`, and stores them.
fn finish(
    context: &Context,
    build: &Build<CrateSites>,
    run: &Run,
    snapshot: &Snapshot,
    results: MessageResults,
) -> Result<MessageResults> {
    let mut results = MessageResults { graph: messages::graph(&context.workspace, build), ..results };
    let coverage = MessageCoverage::new(run, &run.select_all(), &results);
    results.unreached = routes::to(context, build, &coverage.unreached_sends());
    let files = snapshot.files.iter().map(|(path, file)| (path.clone(), file.hash)).collect();
    let stored = StoredMessages { results, files };
    context.store.write(&stored)?;
    Ok(stored.results)
}

fn explore(
    context: &Context,
    build: &Build<CrateSites>,
    tests: &[TestCase],
    run: &Run,
    budget: Budget,
) -> Result<Vec<Exploration>> {
    let threaded =
        run.iter().filter(|(_, test, it)| test.outcome != Outcome::Ignored && it.messages.is_threaded());
    let case_of = |test: &gbt_model::Test| {
        tests.iter().find(|case| case.name == test.name && case.target == test.target)
    };
    let chosen: Vec<_> = threaded.filter_map(|(_, test, _)| Some((case_of(test)?, test))).collect();
    if chosen.is_empty() {
        context.ui.warn("no test has two threads that gbt watches, so there is no other order to try");
    }
    Ok(messages::explore_all(build, &chosen, budget, &context.store, &context.ui)?)
}

fn text(section: &MessageSection, full: bool) -> Result<String> {
    if section.is_empty() {
        return Ok("No channel or mutex of std, crossbeam-channel or gbt::sync was found in the source or the tests.\n".to_owned());
    }
    let mut text = Vec::new();
    section.terminal(&mut text, full).map_err(Error::Output)?;
    let next = section
        .next_step()
        .unwrap_or_else(|| "`cargo gbt report --open` draws each test's messages".to_owned());
    Ok(format!("{}\nNext: {next}\n", String::from_utf8_lossy(&text)))
}
