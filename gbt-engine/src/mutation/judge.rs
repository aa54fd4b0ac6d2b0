//! Deciding one mutant.

use super::Lab;
use super::cache::MutantDecision;
use super::job::{JobEnd, JobRun, TestJob};
use super::limits::QUICK;
use gbt_analysis::mutation::{Planner, Profile};
use gbt_model::mutation::observation::{OUT_OF_STEPS, STEPS_VAR};
use gbt_model::mutation::{Mutant, Reason, Switch, Verdict};
use gbt_runner::{Exit, Limits, Result, TestCase, Transcript};
use std::collections::{BTreeMap, BTreeSet};

/// How often a test is run for a second failure.
const QUICK_REPEATS: usize = 20;
const SLOW_REPEATS: usize = 3;

/// A test that did not pass, and how it ended.
type Catch = (usize, JobEnd);

/// What tests are run on.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Original,
    Switched(Switch),
    /// A build that has the mutant in its source, with its form of each test.
    Edited(&'a BTreeMap<usize, TestCase>),
}

impl Lab<'_> {
    pub(super) fn decide_one(&self, mutant: &Mutant, planner: &Planner<'_>) -> Result<MutantDecision> {
        let (mut catches, mut wavering) = (Vec::new(), Vec::new());
        for batch in planner.batches(mutant) {
            catches.extend(self.catches(Subject::Switched(mutant.switch), &batch, &mut wavering)?);
            if !catches.is_empty() && !self.options.matrix {
                break;
            }
        }
        for ensemble in &self.findings.ensembles {
            if catches.is_empty() && ensemble.seen.infection(mutant.switch).may_kill() {
                let steady =
                    Vec::from_iter(ensemble.tests.iter().copied().filter(|test| !self.profiles[*test].flaky));
                catches = if steady.is_empty() {
                    catches
                } else {
                    self.catches(Subject::Switched(mutant.switch), &steady, &mut wavering)?
                };
            }
        }
        Ok(self
            .conclude(catches, wavering, |wavering| self.survived(mutant, planner.reason(mutant), wavering)))
    }

    /// The decision that `catches` come to. Without any it is what `survived` makes of the first `wavering` test.
    pub(super) fn conclude(
        &self,
        catches: Vec<Catch>,
        wavering: Vec<usize>,
        survived: impl FnOnce(Option<usize>) -> Verdict,
    ) -> MutantDecision {
        self.wavering.lock().extend(&wavering);
        let killers = catches.iter().filter(|(_, end)| *end == JobEnd::Failed);
        let mut killers: Vec<_> = killers.map(|(test, _)| self.profiles[*test].test.clone()).collect();
        killers.sort();
        let verdict = match catches.first() {
            None => survived(wavering.first().copied()),
            Some(&(test, end)) if killers.is_empty() => Verdict::timeout(self.describe_timeout(test, end)),
            Some(_) => Verdict::killed(killers),
        };
        let blamed = catches.into_iter().map(|(test, _)| test).collect();
        MutantDecision { verdict, blamed, matrix: self.options.matrix }
    }

    /// The verdict on a survivor, to which the tests on their own give `reason`, and which one may have failed on once.
    fn survived(&self, mutant: &Mutant, reason: Reason, wavering: Option<usize>) -> Verdict {
        let name = |test: usize| &self.tests[test].name;
        let together =
            self.findings.ensembles.iter().map(|ensemble| ensemble.seen.infection(mutant.switch)).max();
        let doubt = match (wavering, self.findings.rebuilders.get(&mutant.file)) {
            (Some(test), _) => {
                format!("{} failed on it once and never again, so that test may be flaky", name(test))
            }
            (_, Some(tests)) if reason != Reason::Unknown => {
                format!("{} compiles this code for itself, without the mutant", name(tests[0]))
            }
            _ if together.is_some_and(|infection| Reason::from(infection) > reason) => {
                "tests get further with it when they share a process, and still pass".to_owned()
            }
            _ => return Verdict::survived(reason),
        };
        Verdict { detail: Some(doubt), ..Verdict::survived(Reason::Unknown) }
    }

    /// The tests of `batch` that catch the mutant. Sharing a process is only a quick way to clear tests: one that
    /// fails there is run alone, since its neighbours may have disturbed it. Those that fail only once are `wavering`.
    pub(super) fn catches(
        &self,
        mutant: Subject<'_>,
        batch: &[usize],
        wavering: &mut Vec<usize>,
    ) -> Result<Vec<Catch>> {
        let together = self.run(mutant, batch)?;
        match (together.end, batch) {
            (JobEnd::Passed, _) => return Ok(Vec::new()),
            (end, &[only]) => return Ok(Vec::from_iter(self.repeat(mutant, (only, end), wavering)?)),
            _ => {}
        }
        // A test can pass although a process that it started was stopped.
        let transcript = Transcript(&together.run.output);
        let passed = BTreeSet::from_iter(transcript.passed().filter(|_| {
            !super::job::has_spent_steps(&together.run) || together.run.exit == Exit::Code(OUT_OF_STEPS)
        }));
        let failed = BTreeSet::from_iter(transcript.failed().unwrap_or_default());
        let suspects: Vec<_> =
            batch.iter().copied().filter(|test| !passed.contains(&*self.tests[*test].name)).collect();
        let mut catches = Vec::new();
        for &test in &suspects {
            catches.extend(match self.run(mutant, &[test])?.end {
                JobEnd::Passed => None,
                end if failed.contains(&*self.tests[test].name) => Some((test, end)),
                end => self.repeat(mutant, (test, end), wavering)?,
            });
            if !catches.is_empty() && !self.options.matrix {
                break;
            }
        }
        // `cargo test` runs them in one process too, so a failure that needs their company is real.
        if catches.is_empty() && self.run(Subject::Original, batch)?.end == JobEnd::Passed {
            let culprit =
                suspects.iter().find(|test| failed.contains(&*self.tests[**test].name)).or(suspects.first());
            let (culprit, end) = (*culprit.unwrap_or(&batch[0]), self.run(mutant, batch)?.end);
            match end {
                JobEnd::Passed => wavering.extend((together.end == JobEnd::Failed).then_some(culprit)),
                end => catches.push((culprit, end)),
            }
        }
        Ok(catches)
    }

    /// `catch`, unless it is a failure that does not happen again. A mutant can make a test fail only now and then.
    fn repeat(
        &self,
        mutant: Subject<'_>,
        catch @ (test, end): Catch,
        wavering: &mut Vec<usize>,
    ) -> Result<Option<Catch>> {
        if end != JobEnd::Failed {
            return Ok(Some(catch));
        }
        for attempt in 0..if self.profiles[test].duration < QUICK { QUICK_REPEATS } else { SLOW_REPEATS } {
            if self.run(mutant, &[test])?.end != JobEnd::Passed {
                self.wavering.lock().extend((attempt > 0).then_some(test));
                return Ok(Some(catch));
            }
        }
        wavering.push(test);
        Ok(None)
    }

    /// Runs `tests` in one process, on a mutant or on the original.
    pub(super) fn run(&self, subject: Subject<'_>, tests: &[usize]) -> Result<JobRun> {
        let profiles: Vec<&Profile> = tests.iter().map(|test| &self.profiles[*test]).collect();
        let allowance = self.options.allowance;
        let mut limits = Limits {
            time: Some(allowance.control_time(&profiles)),
            memory: (!profiles[0].unlimited).then(|| allowance.memory()),
        };
        let mut env = Vec::new();
        if !matches!(subject, Subject::Original) {
            limits.time = Some(allowance.time_for(&profiles));
        }
        if let Subject::Switched(switch) = subject {
            env = vec![
                (Switch::VAR, switch.to_string()),
                (STEPS_VAR, allowance.steps_for(&profiles).to_string()),
            ];
        }
        let cases = tests
            .iter()
            .map(|test| if let Subject::Edited(own) = subject { &own[test] } else { &self.tests[*test] })
            .collect();
        self.in_turn(tests, TestJob { cases, env, mail: None, limits, needs: &self.needs[tests[0]] })
    }

    fn describe_timeout(&self, test: usize, end: JobEnd) -> String {
        let (profile, allowance) = (&self.profiles[test], self.options.allowance);
        match end {
            JobEnd::OutOfSteps => {
                format!("{} took more than {} steps", profile.test.name, allowance.steps_for(&[profile]))
            }
            _ => format!("{} ran out of time", profile.test.name),
        }
    }
}
