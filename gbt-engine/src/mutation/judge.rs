//! Deciding one mutant: making the runs that its [`Trials`] say are due.

use super::Lab;
use super::job::{JobRun, TestJob, has_spent_steps};
use super::limits::{PATIENCE, QUICK};
use gbt_analysis::mutation::{Catch, Due, Entered, JobEnd, Planner, Profile, Trial, Trials};
use gbt_model::mutation::observation::{HOME_VAR, OUT_OF_STEPS, STEPS_VAR, home_of};
use gbt_model::mutation::{Mutant, Reason, Switch, Verdict};
use gbt_runner::{Exit, Limits, Result, TestCase, Transcript};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// How often a test is run for a second failure.
const QUICK_REPEATS: usize = 20;
const SLOW_REPEATS: usize = 3;

/// What tests are run on.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Original,
    Switched(&'a Mutant),
    /// A build that has the mutant in its source, with its form of each test.
    Edited(&'a BTreeMap<usize, TestCase>),
}

/// A verdict, and the tests that failed or timed out for it.
#[derive(Clone, Debug)]
pub(super) struct MutantDecision {
    pub verdict: Verdict,
    pub blamed: Vec<usize>,
}

/// One mutant's runs, while they are made.
struct Hearing<'a> {
    lab: &'a Lab<'a>,
    mutant: Subject<'a>,
    trials: &'a mut Trials,
    /// Whether the runs get their short limits.
    is_brief: bool,
    /// How long it has waited for brief runs that did not end.
    waited: Duration,
}

impl Lab<'_> {
    /// The decision on `mutant`, if its `trials` are all that it needs.
    pub(super) fn recall(
        &self,
        mutant: &Mutant,
        trials: &Trials,
        planner: &Planner<'_>,
    ) -> Option<MutantDecision> {
        let (batches, matrix) = (planner.batches(mutant), self.options.matrix);
        let catches = trials.catches(&batches, matrix);
        let is_whole = trials.due(&batches, |test| self.is_brief(test), matrix).is_none()
            && (!catches.is_empty() || trials.together.is_some() || self.ensembles_of(mutant).is_empty());
        is_whole.then(|| {
            self.conclude(catches, || self.survived(mutant, planner.reason(mutant), trials.wavering()))
        })
    }

    /// Adds to the `trials` of `mutant` until they decide it.
    pub(super) fn decide_one(
        &self,
        mutant: &Mutant,
        trials: &mut Trials,
        planner: &Planner<'_>,
    ) -> Result<MutantDecision> {
        let subject = Subject::Switched(mutant);
        self.hear(subject, &planner.batches(mutant), trials)?;
        loop {
            if let Some(decision) = self.recall(mutant, trials, planner) {
                return Ok(decision);
            }
            let mut together = Trials::default();
            for tests in self.ensembles_of(mutant) {
                Hearing {
                    lab: self,
                    mutant: subject,
                    trials: &mut together,
                    is_brief: false,
                    waited: Duration::ZERO,
                }
                .batch(&tests)?;
            }
            trials.strayed.add(&together.strayed);
            let others = together.runs.into_iter().filter(|(_, trial)| *trial != Trial::Passed);
            trials.together = Some(others.min_by_key(|(_, trial)| *trial == Trial::Wavered));
        }
    }

    /// Has `mutant` meet what is due of `batches`.
    pub(super) fn hear(
        &self,
        mutant: Subject<'_>,
        batches: &[Vec<usize>],
        trials: &mut Trials,
    ) -> Result<()> {
        let mut hearing = Hearing { lab: self, mutant, trials, is_brief: true, waited: Duration::ZERO };
        while let Some(due) = hearing.trials.due(batches, |test| self.is_brief(test), self.options.matrix) {
            hearing.is_brief = matches!(due, Due::Brief(_));
            match due {
                Due::Brief(tests) => hearing.batch(&tests)?,
                Due::Full(test) => hearing.batch(&[test])?,
            }
        }
        Ok(())
    }

    pub(super) fn is_brief(&self, test: usize) -> bool {
        self.profiles()[test].is_brief()
    }

    /// The steady tests of each ensemble that `mutant` could fail.
    fn ensembles_of(&self, mutant: &Mutant) -> Vec<Vec<usize>> {
        let able = self
            .ledger
            .suite
            .ensembles
            .iter()
            .filter(|ensemble| ensemble.seen.infection(mutant.switch).may_kill());
        let steady = able.map(|ensemble| {
            Vec::from_iter(ensemble.tests.iter().copied().filter(|test| !self.profiles()[*test].flaky))
        });
        steady.filter(|tests| !tests.is_empty()).collect()
    }

    /// The decision that `catches` come to. Without any it is that of `survived`.
    pub(super) fn conclude(
        &self,
        catches: Vec<(usize, JobEnd)>,
        survived: impl FnOnce() -> Verdict,
    ) -> MutantDecision {
        let killers = catches.iter().filter(|(_, end)| *end == JobEnd::Failed);
        let mut killers: Vec<_> = killers.map(|(test, _)| self.profiles()[*test].test.clone()).collect();
        killers.sort();
        let verdict = match catches.first() {
            None => survived(),
            Some(&(test, end)) if killers.is_empty() => Verdict::timeout(self.describe_timeout(test, end)),
            Some(_) => Verdict::killed(killers),
        };
        MutantDecision { verdict, blamed: catches.into_iter().map(|(test, _)| test).collect() }
    }

    /// The verdict on a survivor, to which the tests on their own give `reason`, and which one may have failed on once.
    fn survived(&self, mutant: &Mutant, reason: Reason, wavering: Option<usize>) -> Verdict {
        let (name, suite) = (|test: usize| &self.tests[test].name, &self.ledger.suite);
        let together = suite.ensembles.iter().map(|ensemble| ensemble.seen.infection(mutant.switch)).max();
        let doubt =
            match (wavering, suite.details.iter().position(|test| test.compiles.contains(&mutant.file))) {
                (Some(test), _) => {
                    format!("{} failed on it once and never again, so that test may be flaky", name(test))
                }
                (_, Some(test)) if reason != Reason::Unknown => {
                    format!("{} compiles this code for itself, without the mutant", name(test))
                }
                _ if together.is_some_and(|infection| Reason::from(infection) > reason) => {
                    "tests get further with it when they share a process, and still pass".to_owned()
                }
                _ => return Verdict::survived(reason),
            };
        Verdict { detail: Some(doubt), ..Verdict::survived(Reason::Unknown) }
    }

    /// Runs `tests` in one process, on a mutant or on the original. A mutant gets the short limits if it `is_brief`.
    pub(super) fn run(&self, subject: Subject<'_>, tests: &[usize], is_brief: bool) -> Result<JobRun> {
        let profiles: Vec<&Profile> = tests.iter().map(|test| &self.profiles()[*test]).collect();
        let allowance = self.options.allowance;
        let allowance = if is_brief { allowance.shortened(&profiles) } else { allowance };
        let is_original = matches!(subject, Subject::Original);
        let limits = Limits {
            time: Some(if is_original {
                allowance.control_time(&profiles)
            } else {
                allowance.time_for(&profiles)
            }),
            memory: (!profiles[0].unlimited).then(|| allowance.memory()),
        };
        let mut env = Vec::new();
        if let Subject::Switched(mutant) = subject {
            env = vec![
                (Switch::VAR, mutant.switch.to_string()),
                (HOME_VAR, home_of(&mutant.function).to_string()),
                (STEPS_VAR, allowance.steps_for(&profiles).to_string()),
            ];
        }
        let cases = tests
            .iter()
            .map(|test| if let Subject::Edited(own) = subject { &own[test] } else { &self.tests[*test] })
            .collect();
        self.in_turn(tests, TestJob { cases, env, mail: None, limits, needs: &self.needs()[tests[0]] })
    }

    fn describe_timeout(&self, test: usize, end: JobEnd) -> String {
        let (profile, allowance) = (&self.profiles()[test], self.options.allowance);
        match end {
            JobEnd::OutOfSteps => {
                format!("{} took more than {} steps", profile.test.name, allowance.steps_for(&[profile]))
            }
            _ => format!("{} ran out of time", profile.test.name),
        }
    }
}

impl Hearing<'_> {
    /// Tries `batch`, as far as its first catch. Sharing a process is only a quick way to clear tests: one that fails there
    /// is run alone, since its neighbours may have disturbed it.
    fn batch(&mut self, batch: &[usize]) -> Result<()> {
        if self.is_brief && self.waited > PATIENCE {
            self.trials.runs.extend(batch.iter().map(|test| (*test, Trial::Outlasted)));
            return Ok(());
        }
        if let &[only] = batch {
            return self.alone(only, false);
        }
        let (lab, together) = (self.lab, self.run(batch)?);
        // A test can pass although a process that it started was stopped.
        let (transcript, name) = (Transcript(&together.run.output), |test: usize| &*lab.tests[test].name);
        let is_told = !has_spent_steps(&together.run) || together.run.exit == Exit::Code(OUT_OF_STEPS);
        let passed = BTreeSet::from_iter(transcript.passed().filter(|_| is_told));
        let (cleared, suspects): (Vec<_>, Vec<_>) =
            batch.iter().partition(|test| together.end == JobEnd::Passed || passed.contains(name(**test)));
        self.note(cleared, Trial::Passed, &together.run.marks);
        let failed = BTreeSet::from_iter(transcript.failed().unwrap_or_default());
        let mut is_explained = false;
        for &test in &suspects {
            self.alone(test, failed.contains(name(test)))?;
            let has_passed = matches!(self.trials.runs[&test], Trial::Passed | Trial::Wavered);
            // Those after the one that ended the process have not run, and can share another.
            if self.is_brief && is_explained && has_passed || self.trials.blames(test) && !lab.options.matrix
            {
                return Ok(());
            }
            is_explained |= !has_passed;
        }
        // `cargo test` runs them in one process too, so a failure that needs their company is real.
        if together.end != JobEnd::Passed
            && !is_explained
            && lab.run(Subject::Original, batch, false)?.end == JobEnd::Passed
        {
            let culprit = *suspects
                .iter()
                .find(|test| failed.contains(name(**test)))
                .or(suspects.first())
                .unwrap_or(&batch[0]);
            match lab.run(self.mutant, batch, false)?.end {
                JobEnd::Passed if together.end == JobEnd::Failed => self.waver(culprit),
                JobEnd::Passed => {}
                end => self.catch(culprit, end, None),
            }
        }
        Ok(())
    }

    /// Tries `test` in a process of its own. A failure counts if it `has_failed` before or does so again: a mutant can make a
    /// test fail only now and then.
    fn alone(&mut self, test: usize, has_failed: bool) -> Result<()> {
        let JobRun { end, run } = self.run(&[test])?;
        let mut entered = Entered::of(&run.marks);
        match end {
            JobEnd::Passed => self.note(vec![test], Trial::Passed, &run.marks),
            JobEnd::OutOfSteps | JobEnd::OutOfTime if self.is_brief => {
                self.note(vec![test], Trial::Outlasted, &run.marks)
            }
            JobEnd::Failed if !has_failed => {
                for attempt in
                    0..if self.lab.profiles()[test].duration < QUICK { QUICK_REPEATS } else { SLOW_REPEATS }
                {
                    let again = self.run(&[test])?;
                    entered.add(&Entered::of(&again.run.marks));
                    if again.end != JobEnd::Passed {
                        self.lab.wavering.lock().extend((attempt > 0).then_some(test));
                        self.catch(test, end, Some(entered));
                        return Ok(());
                    }
                }
                self.waver(test);
            }
            _ => self.catch(test, end, Some(entered)),
        }
        Ok(())
    }

    fn run(&mut self, tests: &[usize]) -> Result<JobRun> {
        let ran = self.lab.run(self.mutant, tests, self.is_brief)?;
        if ran.end == JobEnd::OutOfTime {
            self.waited += ran.run.duration;
        }
        Ok(ran)
    }

    /// Notes the `trial` of `tests`, whose process has left `marks` and not caught the mutant.
    fn note(&mut self, mut tests: Vec<usize>, trial: Trial, marks: &[u16]) {
        // That is libtest's order.
        tests.sort_by_key(|test| &self.lab.tests[*test].name);
        let usually = Vec::from_iter(tests.iter().map(|test| &self.lab.ledger.suite.details[*test].entered));
        self.trials.strayed.add_strays(marks, &usually);
        self.trials.runs.extend(tests.into_iter().map(|test| (test, trial.clone())));
    }

    fn catch(&mut self, test: usize, end: JobEnd, entered: Option<Entered>) {
        let is_decisive = self.is_brief && end == JobEnd::Failed;
        self.trials.runs.insert(test, Trial::Caught(Box::new(Catch { end, is_decisive, entered })));
    }

    fn waver(&mut self, test: usize) {
        self.lab.wavering.lock().insert(test);
        self.trials.runs.insert(test, Trial::Wavered);
    }
}
