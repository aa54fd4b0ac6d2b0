//! Checks that the tests which caught mutants did so because of the mutants.
//!
//! A test that fails often is exposed by a few more runs of the original. One that fails seldom is exposed by
//! repeating its kills, which then do not happen again.

use super::Lab;
use super::baseline::QUICK;
use super::cache::JournalEntry;
use super::job::JobEnd;
use gbt_model::mutation::{Mutant, Status, Switch};
use gbt_runner::{Result, in_parallel};
use std::collections::BTreeMap;

/// How much to run a test.
struct Effort {
    /// Runs of the original.
    controls: usize,
    /// Kills to repeat.
    repeats: usize,
    /// Runs of the original after a kill that was not repeated. A test with random inputs passes them all.
    further_controls: usize,
}

const FOR_QUICK: Effort = Effort { controls: 4, repeats: 3, further_controls: 60 };
const FOR_SLOW: Effort = Effort { controls: 1, repeats: 1, further_controls: 5 };

impl Lab<'_> {
    /// Whether each test that is blamed for one of `mutants`, and has not been audited, is steady or flaky.
    pub(super) fn audit(&self, mutants: &[Mutant]) -> Result<Vec<JournalEntry>> {
        let mut kills: BTreeMap<usize, Vec<Switch>> = BTreeMap::new();
        for mutant in mutants {
            let decision = &self.decided[&mutant.id];
            for test in decision.blamed.iter().filter(|test| !self.audited.contains(test)) {
                let killed = decision.verdict.status == Status::Killed;
                kills.entry(*test).or_default().extend(killed.then_some(mutant.switch));
            }
        }
        let finding = |(test, kills): &(usize, Vec<Switch>)| {
            Ok(if self.is_flaky(*test, kills)? {
                JournalEntry::Flaky(*test)
            } else {
                JournalEntry::Steady(*test)
            })
        };
        in_parallel(&Vec::from_iter(kills), self.testbed.jobs, finding)
    }

    fn is_flaky(&self, test: usize, kills: &[Switch]) -> Result<bool> {
        let effort = if self.profiles[test].duration < QUICK { FOR_QUICK } else { FOR_SLOW };
        let mut controls = effort.controls;
        for &switch in kills.iter().step_by(kills.len().div_ceil(effort.repeats).max(1)) {
            if self.run(Some(switch), &[test])?.end == JobEnd::Passed {
                controls = effort.further_controls;
                break;
            }
        }
        for _ in 0..controls {
            if self.run(None, &[test])?.end != JobEnd::Passed {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
