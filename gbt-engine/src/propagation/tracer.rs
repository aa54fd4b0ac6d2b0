//! Runs one test of the traced build, with a request, and reads back its events.

use crate::Events;
use crate::mutation::Lab;
use crate::mutation::job::{JobRun, TestJob};
use crate::rewriting::Build;
use gbt_analysis::mutation::{JobEnd, Planner, Profile};
use gbt_analysis::propagation::{Cause, Plans};
use gbt_model::mutation::observation::STEPS_VAR;
use gbt_model::mutation::{Mutant, Operator, Switch};
use gbt_model::propagation::{
    EVENTS_FILE, FOLDER_VAR, MutatedPoint, REQUEST_FILE, Request, Site, TracedEvent, Watching,
};
use gbt_model::wire::Wire;
use gbt_runner::{Error, Limits, Mail, Result, TestCase};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// How many times longer than a mutant's run a traced run may take.
const SLOWDOWN: u32 = 10;

/// About the most steps of the tests that share a process.
const SHARED_STEPS: u64 = 100_000;

/// Probes make frames larger, and fingerprints recurse.
const STACK_BYTES: &str = "16777216";

/// A traced build, and the tests of a mutation run's baseline within it.
pub struct TracedBuild<'a> {
    pub(super) plans: Plans,
    /// The tests are named by their indices here.
    pub(super) profiles: &'a [Profile],
    pub(super) planner: Planner<'a>,
    pub(super) jobs: usize,
    pub(super) events: &'a Events,
    /// When its runs are called off, with [`Error::Cancelled`].
    pub deadline: Option<Instant>,
    build: Build,
    cases: BTreeMap<usize, TestCase>,
    lab: &'a Lab<'a>,
}

/// What a traced run recorded.
pub(super) struct TracedRun {
    pub events: Vec<TracedEvent>,
    /// Whether the test passed, or was ended because it had told enough.
    pub passed: bool,
}

impl<'a> TracedBuild<'a> {
    /// Finds the tests of `lab` in `build`, but for the doctests.
    pub fn new(build: Build, lab: &'a Lab<'a>, events: &'a Events) -> Result<Self> {
        let plans = build
            .units
            .iter()
            .filter_map(|unit| Some(&unit.output.as_ref()?.traced))
            .flatten()
            .cloned()
            .collect();
        let (profiles, cases) = (lab.profiles(), BTreeMap::new());
        let (planner, jobs, tests) =
            (Planner::new(profiles), build.testbed.jobs, build.tests_without_doctests(events)?);
        let mut tracer = Self { plans, profiles, planner, jobs, events, deadline: None, build, cases, lab };
        tracer.adopt(tests);
        Ok(tracer)
    }

    fn adopt(&mut self, tests: Vec<TestCase>) {
        let steady = self.profiles.iter().enumerate().filter(|(_, profile)| !profile.flaky);
        let indices: BTreeMap<_, _> =
            steady.map(|(index, profile)| ((&profile.test.target, &profile.test.name), index)).collect();
        for test in tests.into_iter().filter(TestCase::runs) {
            if let Some(&index) = indices.get(&(&test.target, &test.name)) {
                self.cases.insert(index, test);
            }
        }
    }

    /// Compiles those of `tests` that are doctests. Each costs more than hundreds of runs, so only these are.
    pub(super) fn compile_doctests(&mut self, tests: impl IntoIterator<Item = usize>) -> Result<()> {
        let wanted: BTreeSet<_> = tests.into_iter().filter(|test| self.is_doctest(*test)).collect();
        if wanted.iter().all(|test| self.cases.contains_key(test)) {
            return Ok(());
        }
        // Compiling again removes the executables of the last time.
        let all = wanted.iter().chain(self.cases.keys()).filter(|test| self.is_doctest(**test));
        self.build.test_arguments.filters =
            BTreeSet::from_iter(all.map(|test| self.name(*test).to_owned())).into_iter().collect();
        let doctests = self.build.doctests(&|_| true, self.events)?;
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

    /// Why tests on their own cannot show all that becomes of `survivor`, if that is so.
    pub(super) fn doubt(&self, survivor: &Mutant) -> Option<Cause> {
        self.lab.verdict_on(survivor)?.detail.clone().map(Cause::NotProbed)
    }

    /// The point of `mutant`, or why it has none.
    pub(super) fn point(&self, mutant: &Mutant) -> Result<&MutatedPoint, Cause> {
        if mutant.operator == Operator::AlternativeDeletion {
            return Err(Cause::NotProbed("a pattern has no value to follow".into()));
        }
        self.plans.point(mutant).filter(|_| self.lab.can_switch(mutant)).ok_or_else(|| {
            let failure = self.build.units.iter().find_map(|unit| unit.output.as_ref()?.failure.as_ref());
            Cause::NotProbed(match failure {
                Some(message) => format!("its function does not compile with probes ({message})"),
                None => {
                    "it is in a `const fn`, a macro or a function that does not compile with probes".into()
                }
            })
        })
    }

    /// Sorts `tests` into the groups that share a process, the quickest first.
    pub(super) fn batches(&self, mut tests: Vec<usize>) -> Vec<Vec<usize>> {
        let steps = |test: usize| self.profiles[test].seen.steps;
        let shares = |test: usize| self.profiles[test].shares_process && steps(test) <= SHARED_STEPS / 4;
        tests.sort_by_key(|&test| (!shares(test), if shares(test) { 0 } else { steps(test) }, test));
        let mut batches = Vec::<Vec<usize>>::new();
        for test in tests {
            let has_room = |batch: &&mut Vec<usize>| {
                let is_alike =
                    shares(test) && self.profiles[batch[0]].test.target == self.profiles[test].test.target;
                is_alike
                    && batch.len() < Planner::MAX_BATCH
                    && batch.iter().copied().map(steps).sum::<u64>() < SHARED_STEPS
            };
            match batches.last_mut().filter(has_room) {
                Some(batch) => batch.push(test),
                None => batches.push(vec![test]),
            }
        }
        batches
    }

    /// Runs `tests` on the original. If that fails, the user's `Debug` may be why, so `request` then does without.
    pub(super) fn run_original(&self, tests: &[usize], request: &mut Request) -> Result<TracedRun> {
        let traced = self.run(tests, request, None)?;
        if traced.passed || tests.len() > 1 || !std::mem::take(&mut request.use_debug) {
            return Ok(traced);
        }
        self.run(tests, request, None)
    }

    /// Runs `tests`, which are one or a part of a batch, with `mutant` on.
    pub(super) fn run(
        &self,
        tests: &[usize],
        request: &Request,
        mutant: Option<Switch>,
    ) -> Result<TracedRun> {
        let Some(cases) = tests.iter().map(|test| self.cases.get(test)).collect() else {
            return Ok(TracedRun { events: Vec::new(), passed: false });
        };
        let allowance = self.lab.options.allowance;
        let bytes = request.to_bytes();
        let mail = Mail {
            variable: FOLDER_VAR,
            named: None,
            given: Some((REQUEST_FILE, bytes)),
            wanted: Some(EVENTS_FILE),
            mark: None,
        };
        let profiles: Vec<_> = tests.iter().map(|test| &self.profiles[*test]).collect();
        let mut env = vec![
            (STEPS_VAR, allowance.steps_for(&profiles).to_string()),
            ("RUST_MIN_STACK", STACK_BYTES.into()),
        ];
        env.extend(mutant.map(|switch| (Switch::VAR, switch.to_string())));
        let memory = profiles.iter().all(|profile| !profile.unlimited).then(|| allowance.memory());
        let left = || match self.deadline {
            Some(end) => end.checked_duration_since(Instant::now()).ok_or(Error::Cancelled),
            None => Ok(Duration::MAX),
        };
        let limits = Limits {
            time: Some(allowance.time_for(&profiles).saturating_mul(SLOWDOWN).min(left()?)),
            memory,
        };
        let job = TestJob { cases, env, mail: Some(mail), limits, needs: &self.lab.needs()[tests[0]] };
        let JobRun { end, run } = self.lab.in_turn(tests, job)?;
        left()?;
        // A hole in the events would pass for a difference.
        if run.loss.is_some() {
            return Ok(TracedRun { events: Vec::new(), passed: false });
        }
        let events = TracedEvent::all_in(&run.mail);
        Ok(TracedRun {
            passed: end == JobEnd::Passed || events.last() == Some(&TracedEvent::Cut(Site::default())),
            events,
        })
    }
}

/// The request for `pass` with `points` watched.
pub(super) fn request(pass: Watching, points: impl IntoIterator<Item = Site>) -> Request {
    let points = Vec::from_iter(BTreeSet::from_iter(points));
    Request { pass, points, describe: false, by_test: false, use_debug: true }
}
