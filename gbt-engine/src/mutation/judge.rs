//! Deciding one mutant.

use super::Lab;
use super::cache::MutantDecision;
use super::job::{JobEnd, JobRun, TestJob};
use gbt_analysis::mutation::{Planner, Profile};
use gbt_model::mutation::observation::STEPS_VAR;
use gbt_model::mutation::{Mutant, Switch, Verdict};
use gbt_runner::{Limits, Result, Transcript};
use std::collections::BTreeSet;

/// A test that did not pass, and how it ended.
type Catch = (usize, JobEnd);

impl Lab<'_> {
    pub(super) fn decide_one(&self, mutant: &Mutant, planner: &Planner<'_>) -> Result<MutantDecision> {
        let mut catches = Vec::new();
        for batch in planner.batches(mutant) {
            catches.extend(self.catches(mutant.switch, &batch)?);
            if !catches.is_empty() && !self.options.matrix {
                break;
            }
        }
        let killers = catches.iter().filter(|(_, end)| *end == JobEnd::Failed);
        let mut killers: Vec<_> = killers.map(|(test, _)| self.profiles[*test].test.clone()).collect();
        killers.sort();
        let verdict = match catches.first() {
            None => Verdict::survived(planner.reason(mutant)),
            Some(&(test, end)) if killers.is_empty() => Verdict::timeout(self.describe_timeout(test, end)),
            Some(_) => Verdict::killed(killers),
        };
        let blamed = catches.into_iter().map(|(test, _)| test).collect();
        Ok(MutantDecision { verdict, blamed, matrix: self.options.matrix })
    }

    /// The tests of `batch` that catch the mutant. Sharing a process is only a quick way to clear tests: one that
    /// fails there is run alone, since its neighbours may have disturbed it.
    fn catches(&self, switch: Switch, batch: &[usize]) -> Result<Vec<Catch>> {
        let together = self.run(Some(switch), batch)?;
        match (together.end, batch) {
            (JobEnd::Passed, _) => return Ok(Vec::new()),
            (end, &[only]) => return Ok(vec![(only, end)]),
            _ => {}
        }
        let passed = BTreeSet::from_iter(Transcript(&together.run.output).passed());
        let suspects: Vec<_> =
            batch.iter().copied().filter(|test| !passed.contains(&*self.tests[*test].name)).collect();
        let mut catches = Vec::new();
        for &test in &suspects {
            let end = self.run(Some(switch), &[test])?.end;
            catches.extend((end != JobEnd::Passed).then_some((test, end)));
            if !catches.is_empty() && !self.options.matrix {
                break;
            }
        }
        // `cargo test` runs them in one process too, so a failure that needs their company is real.
        if catches.is_empty()
            && together.end == JobEnd::Failed
            && self.run(None, batch)?.end == JobEnd::Passed
            && self.run(Some(switch), batch)?.end == JobEnd::Failed
        {
            catches.push((*suspects.first().unwrap_or(&batch[0]), JobEnd::Failed));
        }
        Ok(catches)
    }

    /// Runs `tests` in one process, on a mutant or on the original.
    pub(super) fn run(&self, switch: Option<Switch>, tests: &[usize]) -> Result<JobRun> {
        let profiles: Vec<&Profile> = tests.iter().map(|test| &self.profiles[*test]).collect();
        let allowance = self.options.allowance;
        let mut limits = Limits {
            time: Some(allowance.control_time(&profiles)),
            memory: (!profiles[0].unlimited).then(|| allowance.memory()),
        };
        let mut env = Vec::new();
        if let Some(switch) = switch {
            limits.time = Some(allowance.time_for(&profiles));
            env = vec![
                (Switch::VAR, switch.to_string()),
                (STEPS_VAR, allowance.steps_for(&profiles).to_string()),
            ];
        }
        let cases = tests.iter().map(|test| &self.tests[*test]).collect();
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
