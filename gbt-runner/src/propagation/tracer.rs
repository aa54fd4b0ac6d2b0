//! Runs one test of the traced build, with a request, and reads back its events.

use super::Traces;
use crate::mutation::Allowance;
use crate::{Build, Events, IoContext, Limits, Mode, Result, RunOptions, TestCase};
use camino::Utf8PathBuf;
use gbt_analysis::mutation::{Planner, Profile};
use gbt_analysis::propagation::{Cause, Plans};
use gbt_model::Outcome;
use gbt_model::mutation::observation::STEPS_VAR;
use gbt_model::mutation::{Mutant, Switch};
use gbt_model::propagation::{
    EVENTS_FILE, Event, FOLDER_VAR, MutatedPoint, Pass, REQUEST_FILE, Request, Site, Wire,
};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

/// How many times longer than a mutant's run a traced run may take.
const SLOWDOWN: u32 = 10;

/// Probes make frames larger, and fingerprints recurse.
const STACK_BYTES: &str = "67108864";

/// A traced build, and the tests of a mutation run's baseline within it.
pub struct Tracer<'a> {
    pub(super) plans: Plans,
    /// The tests are named by their indices here.
    pub(super) profiles: &'a [Profile],
    pub(super) planner: Planner<'a>,
    pub(super) jobs: usize,
    pub(super) events: &'a dyn Events,
    build: Build<<Traces as Mode>::Output>,
    cases: BTreeMap<usize, TestCase>,
    allowance: Allowance,
    scratch: Utf8PathBuf,
}

/// What a traced run recorded.
pub(super) struct Traced {
    pub events: Vec<Event>,
    /// Whether the test passed, or was ended because it had told enough.
    pub passed: bool,
    pub duration: Duration,
}

impl<'a> Tracer<'a> {
    /// Finds the tests of `profiles` in `build`, but for the doctests.
    pub fn new(
        build: Build<<Traces as Mode>::Output>,
        profiles: &'a [Profile],
        allowance: Allowance,
        events: &'a dyn Events,
    ) -> Result<Self> {
        let plans = build
            .units
            .iter()
            .filter_map(|it| it.output.as_ref()?.as_ref().ok())
            .flatten()
            .cloned()
            .collect();
        let (planner, jobs, scratch) = (Planner::new(profiles), build.jobs(), build.scratch_dir());
        let tests = build.tests_without_doctests()?;
        let mut tracer = Self {
            plans,
            profiles,
            planner,
            jobs,
            events,
            build,
            cases: BTreeMap::new(),
            allowance,
            scratch,
        };
        tracer.adopt(tests);
        Ok(tracer)
    }

    fn adopt(&mut self, tests: Vec<TestCase>) {
        let steady = self.profiles.iter().enumerate().filter(|(_, it)| !it.flaky);
        let indices: BTreeMap<_, _> =
            steady.map(|(index, it)| ((&it.test.target, &it.test.name), index)).collect();
        for test in tests.into_iter().filter(TestCase::runs) {
            if let Some(&index) = indices.get(&(&test.target, &test.name)) {
                self.cases.insert(index, test);
            }
        }
    }

    /// Compiles those of `tests` that are doctests. Each costs more than hundreds of runs, so only these are.
    pub(super) fn compile_doctests(&mut self, tests: impl IntoIterator<Item = usize>) -> Result<()> {
        let wanted: BTreeSet<_> = tests.into_iter().filter(|it| self.is_doctest(*it)).collect();
        if wanted.iter().all(|it| self.cases.contains_key(it)) {
            return Ok(());
        }
        // Compiling again removes the executables of the last time.
        let all = wanted.iter().chain(self.cases.keys()).filter(|it| self.is_doctest(**it));
        // rustdoc splits a filter at spaces, so each is the last word of a name, which holds its line.
        let filters: BTreeSet<_> =
            all.filter_map(|it| self.name(*it).rsplit(' ').next()).map(str::to_owned).collect();
        self.build.test_arguments.filters = filters.into_iter().collect();
        let doctests = self.build.doctests(self.events)?;
        self.adopt(doctests);
        Ok(())
    }

    pub(super) fn is_doctest(&self, test: usize) -> bool {
        self.profiles[test].test.target.ends_with("::doc")
    }

    pub(super) fn name(&self, test: usize) -> &'a str {
        &self.profiles[test].test.name
    }

    /// The tests that can be run now.
    pub(super) fn ready(&self) -> impl Iterator<Item = usize> {
        self.cases.keys().copied()
    }

    /// The point of `mutant`, or why it has none.
    pub(super) fn point(&self, mutant: &Mutant) -> Result<&MutatedPoint, Cause> {
        self.plans.point(mutant).ok_or_else(|| {
            let failure = self.build.units.iter().find_map(|it| it.output.as_ref()?.as_ref().err());
            let message = failure.map(|it| format!(" ({it})")).unwrap_or_default();
            Cause::NotProbed(format!("its function does not compile with probes{message}"))
        })
    }

    /// Runs `test` on the original. If it fails, the user's `Debug` may be why, so `request` then does without.
    pub(super) fn run_original(&self, test: usize, request: &mut Request) -> Result<Traced> {
        let traced = self.run(test, request, None)?;
        if traced.passed || !std::mem::take(&mut request.use_debug) {
            return Ok(traced);
        }
        self.run(test, request, None)
    }

    /// Runs `test` with `mutant` on.
    pub(super) fn run(&self, test: usize, request: &Request, mutant: Option<Switch>) -> Result<Traced> {
        let Some(case) = self.cases.get(&test) else {
            return Ok(Traced { events: Vec::new(), passed: false, duration: Duration::ZERO });
        };
        let folder = tempfile::tempdir_in(&self.scratch).context("write to", &self.scratch)?;
        let bytes: Vec<u8> = request.to_words().into_iter().flat_map(u64::to_ne_bytes).collect();
        fs::write(folder.path().join(REQUEST_FILE), bytes).context("write to", &self.scratch)?;
        let profile = &self.profiles[test];
        let env = [
            (FOLDER_VAR, folder.path().display().to_string()),
            (STEPS_VAR, self.allowance.steps_for(&[profile]).to_string()),
            ("RUST_MIN_STACK", STACK_BYTES.into()),
            ("RUST_BACKTRACE", "0".into()),
            ("RUST_LIB_BACKTRACE", "0".into()),
        ];
        let env = env.into_iter().chain(mutant.map(|it| (Switch::VAR, it.to_string())));
        let time = Some(self.allowance.time_for(&[profile]) * SLOWDOWN);
        let limits = Limits { time, memory: (!profile.unlimited).then(|| self.allowance.memory()) };
        let run = case.run(&RunOptions {
            env: env.map(|(name, value)| (name.into(), value)).collect(),
            limits,
            trace: false,
        })?;
        // A process that runs no probe makes no file.
        let events = Event::all_in(&fs::read(folder.path().join(EVENTS_FILE)).unwrap_or_default());
        let passed = run.outcome == Outcome::Passed || events.last() == Some(&Event::Cut(Site::default()));
        Ok(Traced { events, passed, duration: run.duration })
    }
}

/// The request for `pass` with `points` watched.
pub(super) fn request(pass: Pass, points: impl IntoIterator<Item = Site>) -> Request {
    let points = Vec::from_iter(BTreeSet::from_iter(points));
    Request { pass, points, describe: false, use_debug: true }
}
