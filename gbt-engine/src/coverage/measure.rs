//! Running the tests of a build under the user's settings.

use super::tests_run::run_tests;
use crate::rewriting::Build;
use crate::{Engine, Event};
use gbt_analysis::Run;
use gbt_model::Outcome;
use gbt_runner::{Limits, Result, TestCase};
use std::time::{Duration, Instant};

/// Adds `tests` to `run`, which has their probes, and tells how they ended. Nothing is stored. `time` is the limit for
/// each, unless a setting gives another.
pub fn measure(
    engine: &Engine,
    build: &Build,
    run: Run,
    tests: &[TestCase],
    time: Option<Duration>,
) -> Result<Run> {
    let limits = Limits { time: engine.settings.test_timeout().or(time), memory: None };
    let (start, is_whole) = (Instant::now(), run.tests.is_empty());
    let (run, outcomes) = run_tests(build, run, tests, (limits, engine.settings.retries), &engine.events)?;
    let [passed, failed, ignored] = [Outcome::Passed, Outcome::Failed, Outcome::Ignored]
        .map(|outcome| outcomes.iter().filter(|own| **own == outcome).count());
    if is_whole || !tests.is_empty() {
        engine.events.emit(Event::Tested { passed, failed, ignored, duration: start.elapsed() });
    }
    if is_whole && passed + failed == 0 {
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
