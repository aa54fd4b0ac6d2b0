//! Checks that the tests which caught mutants did so because of the mutants.
//!
//! Every kill has happened twice, which a test that fails seldom does not bring about. One that fails often is exposed
//! by a few more runs of the original.

use super::Lab;
use super::cache::JournalEntry;
use super::judge::Subject;
use super::limits::QUICK;
use gbt_analysis::mutation::JobEnd;
use gbt_model::mutation::Mutant;
use gbt_runner::{Result, in_parallel};
use std::collections::BTreeSet;

/// How often to run a test on the original.
struct Effort {
    usually: usize,
    /// After it has both failed and passed on one mutant. A test with random inputs passes them all.
    if_wavering: usize,
}

const FOR_QUICK: Effort = Effort { usually: 4, if_wavering: 60 };
const FOR_SLOW: Effort = Effort { usually: 1, if_wavering: 5 };

impl Lab<'_> {
    /// Whether each test that has wavered, or is blamed for one of `mutants` and has not been audited, is steady or flaky.
    pub(super) fn audit(&self, mutants: &[&Mutant]) -> Result<Vec<JournalEntry>> {
        let wavering = std::mem::take(&mut *self.wavering.lock());
        let blamed = mutants.iter().flat_map(|mutant| &self.decided[&mutant.id].blamed);
        let tests = BTreeSet::from_iter(
            blamed.filter(|test| !self.ledger.audited.contains(test)).chain(&wavering).copied(),
        );
        in_parallel(&Vec::from_iter(tests), self.testbed.jobs, |&test| {
            let effort = if self.profiles()[test].duration < QUICK { FOR_QUICK } else { FOR_SLOW };
            for _ in 0..if wavering.contains(&test) { effort.if_wavering } else { effort.usually } {
                if self.run(Subject::Original, &[test], false)?.end != JobEnd::Passed {
                    return Ok(JournalEntry::Flaky(test));
                }
            }
            Ok(JournalEntry::Steady(test))
        })
    }
}
