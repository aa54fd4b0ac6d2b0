//! Running the tests of a build under the user's settings.

use super::tests_run::run_tests;
use crate::rewriting::Build;
use crate::{Engine, Event};
use gbt_analysis::Run;
use gbt_model::{Outcome, SiteMap};
use gbt_runner::{Limits, Result, TestCase};
use std::time::{Duration, Instant};

/// Runs `tests`, whose probes are those of `sites`, and tells how they ended. Nothing is stored. `time` is the limit for
/// each, unless a setting gives another.
pub fn measure(
    engine: &Engine,
    build: &Build,
    sites: SiteMap,
    tests: &[TestCase],
    time: Option<Duration>,
) -> Result<Run> {
    let limits = Limits { time: engine.settings.test_timeout().or(time), memory: None };
    let start = Instant::now();
    let run = run_tests(build, sites, tests, limits, &engine.events)?;
    let [passed, failed, ignored] = [Outcome::Passed, Outcome::Failed, Outcome::Ignored]
        .map(|outcome| run.tests.iter().filter(|test| test.outcome == outcome).count());
    engine.events.emit(Event::Tested { passed, failed, ignored, duration: start.elapsed() });
    if passed + failed == 0 {
        engine.events.warn("no test ran; check the selection, and what follows `--`");
    }
    Ok(run)
}

/// Whether some test of `run` failed, or else `Passed`.
pub fn outcome_of(run: &Run) -> Outcome {
    if run.tests.iter().any(|test| test.outcome == Outcome::Failed) {
        Outcome::Failed
    } else {
        Outcome::Passed
    }
}
