//! The runs of the original, which tell what each test reaches, infects and needs.

use super::Allowance;
use super::executor::{End, Executor, Job};
use crate::{Event, Events, IoContext, Limits, Result, RunOptions, TestCase, TestKind, in_parallel};
use gbt_analysis::mutation::Profile;
use gbt_model::mutation::TestName;
use gbt_model::mutation::observation::{LOG_VAR, OPAQUE, Observation};
use std::time::Duration;

/// A test that takes less is run more often, to learn more about it.
pub const QUICK: Duration = Duration::from_millis(250);

/// A test that fails on the original.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The test.
    pub test: TestName,
    /// What it printed, and how it ended.
    pub output: String,
}

pub fn name(test: &TestCase) -> TestName {
    TestName { target: test.target.clone(), name: test.name.clone() }
}

pub fn run(
    tests: &[TestCase],
    executor: &Executor,
    allowance: Allowance,
    jobs: usize,
    events: &dyn Events,
) -> Result<Result<Vec<Profile>, Vec<Failure>>> {
    events.emit(Event::Started { verb: "Baseline", steps: tests.len() });
    let results = in_parallel(tests, jobs, |test| {
        Trial { test, executor, allowance }.profile().inspect(|_| events.emit(Event::Advanced(&test.name)))
    });
    events.emit(Event::Finished);
    let results = results?;
    let failures: Vec<_> = results.iter().filter_map(|it| it.as_ref().err().cloned()).collect();
    Ok(if failures.is_empty() { Ok(results.into_iter().flatten().collect()) } else { Err(failures) })
}

struct Trial<'a> {
    test: &'a TestCase,
    executor: &'a Executor,
    allowance: Allowance,
}

impl Trial<'_> {
    fn profile(&self) -> Result<Result<Profile, Failure>> {
        let (end, first) = self.observe(false)?;
        if end == End::Passed {
            return self.confirm(first).map(Ok);
        }
        if end == End::Failed
            && let (End::Passed, unlimited) = self.observe(true)?
        {
            // It was the limits, unless it passes under them too.
            let flaky = self.observe(false)?.0 == End::Passed;
            return self.confirm(Profile { flaky, ..unlimited }).map(Ok);
        }
        for _ in 0..if first.duration < QUICK { 10 } else { 1 } {
            if let (End::Passed, profile) = self.observe(false)? {
                return Ok(Ok(Profile { flaky: true, ..profile }));
            }
        }
        let last = self.test.run(&RunOptions { limits: self.limits(false), ..RunOptions::default() })?;
        Ok(Err(Failure {
            test: name(self.test),
            output: format!("{}\nThe test {}.\n", last.output, last.exit),
        }))
    }

    /// Runs a quick test again. If it goes another way, neither run shows that a mutant is harmless.
    fn confirm(&self, mut profile: Profile) -> Result<Profile> {
        if profile.duration >= QUICK {
            return Ok(profile);
        }
        let (end, again) = self.observe(profile.unlimited)?;
        profile.flaky |= end != End::Passed;
        profile.duration = profile.duration.min(again.duration);
        if again.seen != profile.seen {
            let seen = &mut profile.seen;
            again
                .seen
                .sites
                .into_iter()
                .for_each(|(site, flags)| *seen.sites.entry(site).or_default() |= flags);
            seen.sites.values_mut().for_each(|flags| *flags |= OPAQUE);
            seen.steps = seen.steps.max(again.seen.steps);
            seen.threads |= again.seen.threads;
        }
        Ok(profile)
    }

    fn observe(&self, unlimited: bool) -> Result<(End, Profile)> {
        let log = self.executor.temporary_file()?;
        let env = vec![(LOG_VAR, log.path().display().to_string())];
        let ran = self.executor.run(&Job { tests: vec![self.test], env, limits: self.limits(unlimited) })?;
        let seen = Observation::from_log(&std::fs::read(log.path()).context("read", log.path())?);
        let shares_process = self.test.kind == TestKind::Libtest && !unlimited && !seen.threads;
        let (test, duration) = (name(self.test), ran.duration);
        Ok((ran.end, Profile { test, seen, duration, shares_process, unlimited, flaky: false }))
    }

    fn limits(&self, unlimited: bool) -> Limits {
        Limits { time: self.allowance.baseline_time, memory: (!unlimited).then(|| self.allowance.memory()) }
    }
}
