//! Many trials in one build with probes, to see which states and branches each comes to.

use super::{Trial, run_options};
use crate::rewriting::{Build, Passes};
use crate::{Event, Events};
use gbt_model::{Outcome, Recording};
use gbt_passes::{CALL_PREFIX, CounterOptions, PassOptions, Recipe};
use gbt_runner::isolation::Sandbox;
use gbt_runner::{Exit, Result, TestCase, in_parallel};

/// A build with probes and trials. A trial that does not compile is left out.
#[derive(Clone, Debug)]
pub struct Trials {
    /// What to record.
    pub coverage: CounterOptions,
    /// What to run.
    pub trials: Vec<Trial>,
}

/// What a trial did, if it compiled and came to an end.
#[derive(Clone, Debug)]
pub struct TrialRun {
    /// What it recorded.
    pub recording: Recording,
    /// Whether it panicked or crashed.
    pub failed: bool,
}

impl Trials {
    /// Runs each trial in a process of its own. The results are in the order of the trials.
    pub fn run(&self, build: &Build, events: &Events) -> Result<Vec<Option<TrialRun>>> {
        Sandbox::announce(events);
        let (tests, options) = (build.tests_without_doctests(events)?, run_options(true));
        events.emit(Event::Started { phase: crate::Phase::Confirming, steps: tests.len() });
        let runs = in_parallel(&tests, build.jobs(), |case: &TestCase| {
            case.run(&options).inspect(|_| events.advance(&case.name))
        });
        events.emit(Event::Finished);
        let mut results = vec![None; self.trials.len()];
        for (case, run) in tests.iter().zip(runs?) {
            let result = index_of(&case.name).and_then(|index| results.get_mut(index));
            if let (Some(result), Ok((recording, _))) = (result, run.recording())
                && run.exit != Exit::TimedOut
            {
                *result = Some(TrialRun { recording, failed: run.outcome == Outcome::Failed });
            }
        }
        Ok(results)
    }
}

/// The index of the trial whose test has this `name`.
fn index_of(name: &str) -> Option<usize> {
    name.rsplit("::").find_map(|module| module.strip_prefix(CALL_PREFIX))?.parse().ok()
}

impl Passes for Trials {
    fn recipe(&self) -> Recipe {
        let calls = self.trials.iter().map(Trial::planted).collect();
        crate::coverage::with_counters(&self.coverage, Some(PassOptions::Planted { calls, edit: None }))
    }
}
