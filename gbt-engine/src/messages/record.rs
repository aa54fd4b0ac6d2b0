//! `messages`: running the tests freely, and then in other orders.

use super::explore::{Budget, explore_all};
use super::{routes, stored};
use crate::coverage::{self, CounterOptions};
use crate::rewriting::Build;
use crate::runs::{Saving, Snapshot};
use crate::{Engine, Event};
use gbt_analysis::Run;
use gbt_analysis::messages::{Exploration, MessageCoverage, MessageResults};
use gbt_model::messages::Reach;
use gbt_model::words::counted;
use gbt_model::{Outcome, Test};
use gbt_passes::PassOptions;
use gbt_runner::{Error, Result, Selection, TestCase};
use std::time::Duration;

/// A test that deadlocks by itself must not keep exploration from naming the deadlock.
const DEFAULT_TEST_TIMEOUT: Duration = Duration::from_secs(300);

/// A run in which messages were recorded.
#[derive(Clone, Debug)]
pub struct RecordedMessages {
    /// What the tests did when they ran freely.
    pub run: Run,
    /// What the source says, and what other orders gave.
    pub results: MessageResults,
}

/// Runs `selection` with std's types redirected as far as `reach`, explores within a `budget`, and stores all.
pub fn messages(
    engine: &Engine,
    selection: &Selection,
    reach: Reach,
    budget: Option<Budget>,
) -> Result<RecordedMessages> {
    engine.store.check_writable()?;
    let build = build(engine, selection, CounterOptions::default(), reach, false)?;
    let snapshot = Snapshot::of(&build);
    let recorded = record(engine, &build, &snapshot, budget)?;
    engine.save_run(recorded.run.clone(), &build, &snapshot, (false, None), Saving::Replace)?;
    Ok(recorded)
}

/// Builds `selection` with redirection. If it `shows`, messages are given to their `Debug`, for a user who steps.
pub fn build(
    engine: &Engine,
    selection: &Selection,
    counters: CounterOptions,
    reach: Reach,
    shows: bool,
) -> Result<Build> {
    let recipe = coverage::with_counters(&counters, Some(PassOptions::Redirection { reach, shows }));
    engine.build(selection, &recipe).inspect_err(|error| {
        if matches!(error, Error::BuildFailed) {
            engine.events.emit(Event::Hint(
                "if `cargo test` builds, two crates disagree about a redirected type; \
                 try `cargo gbt messages --redirect channels`",
            ));
        }
    })
}

/// Runs the tests of `build`, and stores the results on their messages, but not the run.
pub fn record(
    engine: &Engine,
    build: &Build,
    snapshot: &Snapshot,
    budget: Option<Budget>,
) -> Result<RecordedMessages> {
    let mut tests = build.tests(&engine.events)?;
    let blind_spots =
        [super::blind_spots(build, budget.is_some()), super::set_aside_doctests(&mut tests)].concat();
    let sites = coverage::site_map(build, &engine.events);
    let run = coverage::measure(engine, build, Run::new(sites), &tests, Some(DEFAULT_TEST_TIMEOUT))?;
    let mut results = MessageResults { blind_spots, ..MessageResults::default() };
    if let Some(budget) = budget {
        results.budget = format!("{} and {:?} for each test", counted(budget.runs, "run"), budget.time);
        results.explorations = explore(engine, build, &tests, &run, budget)?;
    }
    results.graph = super::graph(&engine.workspace, build);
    let coverage = MessageCoverage::new(&run, &run.select_all(), &results);
    results.unreached = routes::to(engine, build, &coverage.unreached_sends());
    Ok(RecordedMessages { results: stored::save(engine, results, snapshot)?, run })
}

fn explore(
    engine: &Engine,
    build: &Build,
    tests: &[TestCase],
    run: &Run,
    budget: Budget,
) -> Result<Vec<Exploration>> {
    let threaded = run
        .iter()
        .filter(|(_, test, recording)| test.outcome != Outcome::Ignored && recording.messages.is_threaded());
    let case_of =
        |test: &Test| tests.iter().find(|case| case.name == test.name && case.target == test.target);
    let chosen: Vec<_> = threaded.filter_map(|(_, test, _)| Some((case_of(test)?, test))).collect();
    if chosen.is_empty() {
        engine
            .events
            .warn("no test has two threads or tasks that gbt watches, so there is no other order to try");
    }
    explore_all(build, &chosen, budget, &engine.store, &engine.events)
}
