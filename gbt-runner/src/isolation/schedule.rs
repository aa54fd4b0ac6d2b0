//! The turns of a build's tests: before they have been watched, and after.

use super::{Needs, Sharing, Turns};
use crate::{Build, Result, TestCase, in_parallel};
use std::collections::BTreeSet;

/// Calls `run` with the index of each of `tests`, and returns the results in that order.
///
/// If the code uses what processes share, one target runs at a time, and so do those of its tests that take a lock.
/// That guess spares tests from meeting; a caller must still run alone those that fail.
pub fn by_target<O, R: Send>(
    build: &Build<O>,
    tests: &[TestCase],
    run: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (jobs, indices) = (build.jobs(), Vec::from_iter(0..tests.len()));
    let (mut turns, texts) = (build.declared.turns(tests, jobs), build.texts());
    let shares = jobs > 1 && texts.iter().any(|text| Sharing::of(text, false).unwatched);
    if shares {
        let takers = gbt_program::turn_takers(&texts);
        let takes_turns = |test: &usize| tests[*test].name.split("::").any(|name| takers.contains(name));
        turns.add(1, indices.iter().copied().filter(takes_turns).map(|test| (test, 1)));
    }
    let mut results = Vec::new();
    for stage in indices.chunk_by(|one, next| !shares || tests[*one].target == tests[*next].target) {
        results.extend(in_parallel(stage, jobs, |&test| {
            let _turn = turns.take(&[test]);
            run(test)
        })?);
    }
    Ok(results)
}

impl<O> Build<O> {
    /// The turns that `tests` take, once their `needs` are known.
    pub fn turns(&self, tests: &[TestCase], needs: &[Needs], sharing: Sharing) -> Turns {
        let footprints: Vec<_> = needs.iter().map(|needs| needs.footprint.as_ref()).collect();
        let mut turns = self.declared.turns(tests, self.jobs()).with_footprints(&footprints, sharing);
        // Whatever the user allows: the guard of one copy would take the other's changes for the user's files.
        for (test, _) in needs.iter().enumerate().filter(|(_, needs)| !self.sandbox.granted(needs).is_empty())
        {
            turns.add(1, [(test, 1)]);
        }
        turns
    }

    /// The text of each file that the compiler read.
    pub fn texts(&self) -> Vec<String> {
        let inputs: BTreeSet<_> = self.units.iter().flat_map(|unit| &unit.inputs).collect();
        inputs
            .iter()
            .filter_map(|file| std::fs::read_to_string(self.workspace.root.join(file)).ok())
            .collect()
    }
}
