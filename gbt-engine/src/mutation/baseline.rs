//! The runs of the original, which tell what each test reaches, infects and needs.
//!
//! Each test is first watched, with nothing confined, and then confirmed in the way that its mutants will run. One that
//! fails at either step is tried alone, with a little more each time, until it passes.

use super::executor::{End, Executor, Job};
use super::{Allowance, CrateMutants};
use crate::{Event, Events};
use gbt_analysis::mutation::Profile;
use gbt_model::mutation::TestName;
use gbt_model::mutation::observation::{LOG_VAR, OPAQUE, Observation, REACHED};
use gbt_runner::isolation::{Footprint, Leave, Needs, Sharing, by_target};
use gbt_runner::suite::{Mailbox, find_company, warn_of_losses};
use gbt_runner::{Build, IoContext, Limits, Loss, Result, RunOptions, TestCase, TestKind, in_parallel, slow};
use std::collections::BTreeSet;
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

/// What each test does, and what it needs.
type Learnt = (Vec<Profile>, Vec<Needs>);

pub struct Baseline<'a> {
    pub tests: &'a [TestCase],
    pub executor: &'a Executor,
    pub allowance: Allowance,
    pub events: &'a Events,
}

/// One run of a test, and what it was given.
#[derive(Clone)]
struct Trial {
    end: End,
    profile: Profile,
    needs: Needs,
    loss: Option<Loss>,
}

impl Trial {
    fn passed(&self) -> bool {
        self.end == End::Passed
    }
}

impl Baseline<'_> {
    /// Runs all the tests. The inner error has those that fail however they are run.
    pub fn run(&self, build: &Build<CrateMutants>, sharing: Sharing) -> Result<Result<Learnt, Vec<Failure>>> {
        self.events.emit(Event::Started { phase: crate::Phase::Baseline, steps: self.tests.len() });
        let trials = by_target(build, self.tests, |test| {
            self.watch(test, &Needs::default(), false)
                .inspect(|_| self.events.advance(&self.tests[test].name))
        });
        self.events.emit(Event::Finished);
        let mut trials = trials?;
        let doubted = Vec::from_iter((0..trials.len()).filter(|test| !trials[*test].passed()));
        for &test in &doubted {
            trials[test] = self.watch(test, &Needs::default(), false)?;
        }
        let recovered = Vec::from_iter(doubted.into_iter().filter(|test| trials[*test].passed()));
        let failures = self.mend_failures(&mut trials, build.jobs())?;
        if !failures.is_empty() {
            return Ok(Err(failures));
        }
        Footprint::forget_idle_reads(trials.iter_mut().filter_map(|trial| trial.needs.footprint.as_mut()));
        let turns =
            build.turns(self.tests, &Vec::from_iter(trials.iter().map(|trial| trial.needs.clone())), sharing);
        // A test that shares nothing cannot have been disturbed.
        recovered.into_iter().for_each(|test| trials[test].profile.flaky = !turns.clashes(test));
        let confirmed = in_parallel(&Vec::from_iter(0..trials.len()), build.jobs(), |&test| {
            let _turn = turns.take(&[test]);
            self.confirm(test, &trials[test])
        })?;
        for (test, confirmed) in confirmed.into_iter().enumerate() {
            trials[test] = confirmed.map_or_else(|| self.ease_confinement(test, &trials[test]), Ok)?;
        }
        let losses = self
            .tests
            .iter()
            .zip(&trials)
            .filter_map(|(case, trial)| Some((trial.loss.as_ref()?, &case.name)));
        warn_of_losses(losses, "what it reaches is not known, and it is run for every mutant", self.events);
        Ok(Ok(trials.into_iter().enumerate().map(|(test, trial)| self.conclude(build, test, trial)).unzip()))
    }

    /// Replaces each of `trials` that has failed with one that passes, and returns the tests for which there is none.
    fn mend_failures(&self, trials: &mut [Trial], jobs: usize) -> Result<Vec<Failure>> {
        let mut failed = BTreeSet::new();
        for (test, trial) in trials.iter_mut().enumerate().filter(|(_, trial)| !trial.passed()) {
            match self.mend(test, trial)? {
                Some(mended) => *trial = mended,
                None => _ = failed.insert(test),
            }
        }
        let limits = Limits { time: self.allowance.baseline_time, memory: None };
        let ended = failed.iter().copied().filter(|test| trials[*test].end == End::Failed).collect();
        let durations = Vec::from_iter(trials.iter().map(|trial| trial.profile.duration));
        for (test, after) in find_company(self.tests, &durations, &ended, jobs, limits)? {
            let together = self.watch(test, &Needs { after, ..Needs::default() }, false)?;
            let mended = if together.passed() { Some(together) } else { self.mend(test, &together)? };
            if let Some(mended) = mended {
                trials[test] = mended;
                failed.remove(&test);
            }
        }
        let failure = |test: usize| {
            let last = self.tests[test].run(&RunOptions { limits, ..RunOptions::default() })?;
            Ok(Failure {
                test: name(&self.tests[test]),
                output: format!("{}\nThe test {}.\n", last.output, last.exit),
            })
        };
        failed.into_iter().map(failure).collect()
    }

    /// A run that passes, of a test that has `failed` alone: with the least that it needs, or as a flaky one.
    fn mend(&self, test: usize, failed: &Trial) -> Result<Option<Trial>> {
        let with = |unlimited, shares_temp, leave| {
            self.watch(test, &Needs { shares_temp, leave, ..failed.needs.clone() }, unlimited)
        };
        let as_flaky = |mut trial: Trial| {
            trial.profile.flaky = true;
            Some(trial)
        };
        if failed.end == End::OutOfTime {
            return Ok(None);
        }
        let mut least = with(true, true, Leave::All)?;
        if !least.passed() {
            for _ in 0..if failed.profile.duration < QUICK { 10 } else { 0 } {
                if let usual @ Trial { end: End::Passed, .. } = with(false, false, Leave::None)? {
                    return Ok(as_flaky(usual));
                }
            }
            return Ok(None);
        }
        for (unlimited, shares_temp) in [(true, false), (false, true), (true, true)] {
            if let eased @ Trial { end: End::Passed, .. } = with(unlimited, shares_temp, Leave::None)? {
                least = eased;
                break;
            }
        }
        // It was for want of that, unless it passes without it too.
        let usual = with(false, false, Leave::None)?;
        Ok(if usual.passed() { as_flaky(usual) } else { Some(least) })
    }

    /// Runs a test again as its mutants will be, unless that is slow and cannot matter. `None` if it fails.
    fn confirm(&self, test: usize, first: &Trial) -> Result<Option<Trial>> {
        let is_usual = first.needs.footprint.as_ref().is_some_and(|footprint| !footprint.is_unusual)
            && self.tests[test].launch.sandbox.is_plain(&first.needs);
        if first.profile.flaky || is_usual && first.profile.duration >= QUICK {
            return Ok(Some(first.clone()));
        }
        let again = self.observe(test, &first.needs, first.profile.unlimited, Some(&first.profile))?;
        let mut both = Trial { loss: first.loss.clone().or(again.loss.clone()), ..first.clone() };
        let Profile { seen, duration, .. } = &mut both.profile;
        *duration = again.profile.duration.min(*duration);
        // If it goes another way, neither run shows that a mutant is harmless.
        if again.profile.seen != *seen {
            again
                .profile
                .seen
                .sites
                .iter()
                .for_each(|(site, flags)| *seen.sites.entry(*site).or_default() |= flags);
            seen.sites.values_mut().for_each(|flags| *flags |= OPAQUE);
            seen.steps = seen.steps.max(again.profile.seen.steps);
            seen.threads |= again.profile.seen.threads;
        }
        Ok(again.passed().then_some(both))
    }

    /// Finds the least leave with which a test passes, when it has passed `first` and then failed confined.
    fn ease_confinement(&self, test: usize, first: &Trial) -> Result<Trial> {
        if self.confirm(test, first)?.is_none() {
            let unwatched = first.needs.footprint.is_none().then_some(Leave::Workspace);
            for leave in [Leave::OwnProcess, Leave::Signals].into_iter().chain(unwatched).chain([Leave::All])
            {
                let eased = Trial { needs: Needs { leave, ..first.needs.clone() }, ..first.clone() };
                // Chance must not let a mutant out, so it has to pass twice, and then fail once more as it was.
                if let Some(once) = self.confirm(test, &eased)?
                    && let Some(twice) = self.confirm(test, &once)?
                {
                    match self.confirm(test, first)? {
                        None => return Ok(twice),
                        Some(_) => break,
                    }
                }
            }
        }
        Ok(Trial { profile: Profile { flaky: true, ..first.profile.clone() }, ..first.clone() })
    }

    fn conclude(&self, build: &Build<CrateMutants>, test: usize, trial: Trial) -> (Profile, Needs) {
        let Trial { mut profile, needs, loss, .. } = trial;
        if loss.is_some() {
            let mutants =
                build.units.iter().filter_map(|unit| unit.output.as_ref()).flat_map(|found| &found.viable);
            mutants.for_each(|mutant| {
                *profile.seen.sites.entry(mutant.switch.site).or_default() |= REACHED | OPAQUE
            });
            // Its steps are not known either, and this gives it the larger budget.
            profile.seen.threads = true;
        }
        let is_alone = profile.unlimited || profile.seen.threads || !build.sandbox.is_plain(&needs);
        profile.shares_process = self.tests[test].kind == TestKind::Libtest && !is_alone;
        (profile, needs)
    }

    fn watch(&self, test: usize, needs: &Needs, unlimited: bool) -> Result<Trial> {
        self.observe(test, needs, unlimited, None)
    }

    /// Runs a test on the original: watched, or confined if it has been `seen` to pass.
    fn observe(&self, test: usize, needs: &Needs, unlimited: bool, seen: Option<&Profile>) -> Result<Trial> {
        let case = &self.tests[test];
        let mailbox = Mailbox::new(&case.launch.scratch_dir)?;
        let (log, memory) = (mailbox.file("log")?, (!unlimited).then(|| self.allowance.memory()));
        let limits = match seen {
            Some(profile) => Limits { time: Some(self.allowance.control_time(&[profile])), memory },
            None => Limits { time: self.allowance.baseline_time, memory }.for_tests(needs.after.len() + 1),
        };
        let job = Job { tests: vec![case], env: vec![(LOG_VAR, log.to_string())], limits, needs };
        let (ran, footprint) = match seen {
            Some(_) => (self.executor.run(&job)?, None),
            None => slow::naming_test(&case.name, self.events, || job.watch())?,
        };
        let seen = Observation::from_log(&std::fs::read(&log).context("read", &log)?);
        let (test, duration) = (name(case), ran.duration);
        let profile = Profile { test, seen, duration, shares_process: false, unlimited, flaky: false };
        Ok(Trial {
            end: ran.end,
            profile,
            needs: Needs { footprint, ..needs.clone() },
            loss: mailbox.loss(&ran.output),
        })
    }
}
