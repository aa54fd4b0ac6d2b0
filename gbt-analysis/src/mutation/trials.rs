//! The runs that a mutant has had, which it is still due, and which of them outlive an edit.
//!
//! Brief tests go first, on short limits, and any failure among them kills. Only then do the slow tests, and the brief ones
//! that needed more, get their full limits, in order, until one fails or runs into them. So a kill by a brief test is one
//! whatever other tests there are, and every other verdict follows from the runs before it.

use gbt_model::FunctionKey;
use gbt_model::mutation::observation::{FULL_MARK, OPENED_MARK, THREAD_MARK, mark_of};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// How a process of some tests ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub enum JobEnd {
    Passed,
    Failed,
    OutOfSteps,
    OutOfTime,
}

/// The functions that some runs may have entered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entered {
    /// Their marks on the board, in order.
    marks: Vec<u16>,
    is_unknown: bool,
}

impl Entered {
    /// Those of a run that left these `marks`. If it never found its board, it may have entered any.
    pub fn of(marks: &[u16]) -> Self {
        let mut entered = Self {
            marks: Vec::new(),
            is_unknown: !marks.contains(&OPENED_MARK) || marks.contains(&FULL_MARK),
        };
        entered.extend(marks.iter().copied().filter(|mark| *mark > FULL_MARK));
        entered
    }

    /// Whether `function` may be among them.
    pub fn holds(&self, function: FunctionKey) -> bool {
        self.is_unknown || self.has(mark_of(function.0))
    }

    /// Whether any of `functions` may be.
    pub fn meets(&self, functions: &BTreeSet<FunctionKey>) -> bool {
        functions.iter().any(|function| self.holds(*function))
    }

    /// Adds those of `other`.
    pub fn add(&mut self, other: &Self) {
        self.is_unknown |= other.is_unknown;
        self.extend(other.marks.iter().copied());
    }

    /// Adds those of a run that left `marks`, but for what its tests `usually` enter. They are given in the order in which they
    /// ran. Unless each had one thread, it cannot be told which entered what.
    pub fn add_strays(&mut self, marks: &[u16], usually: &[&Self]) {
        let threads = Vec::from_iter(marks.split(|mark| *mark == THREAD_MARK).skip(1));
        self.is_unknown |= marks.first() != Some(&OPENED_MARK) || marks.last() == Some(&FULL_MARK);
        for (thread, own) in threads.iter().enumerate() {
            let tests = if threads.len() == usually.len() { &usually[thread..=thread] } else { usually };
            let strays = own
                .iter()
                .copied()
                .filter(|mark| *mark > FULL_MARK && !tests.iter().all(|test| test.has(*mark)));
            self.extend(strays);
        }
    }

    fn has(&self, mark: u16) -> bool {
        self.marks.binary_search(&mark).is_ok()
    }

    fn extend(&mut self, marks: impl Iterator<Item = u16>) {
        for mark in marks {
            _ = self.marks.binary_search(&mark).map_err(|place| self.marks.insert(place, mark));
        }
    }
}

/// What one test made of a mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trial {
    /// It passed.
    Passed,
    /// It needs more than its short limits.
    Outlasted,
    /// It failed once, and never again.
    Wavered,
    /// It failed twice, or ran into its full limits.
    Caught(Box<Catch>),
}

/// A test's catch of a mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catch {
    /// How it ended.
    pub end: JobEnd,
    /// Whether it failed within its short limits.
    pub is_decisive: bool,
    /// What it entered, unless it took other tests in its process.
    pub entered: Option<Entered>,
}

/// All that is known of one mutant. Tests are indices into the baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trials {
    /// What each test that it has met made of it.
    pub runs: BTreeMap<usize, Trial>,
    /// What the runs that did not catch it entered, and their tests do not on the original.
    pub strayed: Entered,
    /// What the tests that share state made of it in one process, once they have met it: none, or the one that did not pass.
    pub together: Option<Option<(usize, Trial)>>,
}

/// The next run of a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Due {
    /// These tests in one process, on their short limits.
    Brief(Vec<usize>),
    /// This test, on its full limits.
    Full(usize),
}

/// What an edit has done to one test of the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestFate {
    /// It does what it did, and has this index now.
    Same(usize),
    /// It enters a function that has changed.
    Diverted(usize),
    /// It is gone, or has changed itself.
    Lapsed,
}

impl Trials {
    /// What the mutant has yet to meet of `batches`, which are all of its tests. For a `matrix`, no catch ends that.
    pub fn due(&self, batches: &[Vec<usize>], is_brief: impl Fn(usize) -> bool, matrix: bool) -> Option<Due> {
        if !matrix && self.caught(batches).any(|(_, catch)| catch.is_decisive) {
            return None;
        }
        let untried = |batch: &Vec<usize>| {
            let tests = Vec::from_iter(
                batch.iter().copied().filter(|test| is_brief(*test) && !self.runs.contains_key(test)),
            );
            (!tests.is_empty()).then_some(Due::Brief(tests))
        };
        batches.iter().find_map(untried).or_else(|| {
            let mut turns = batches.iter().flatten().map(|test| (*test, self.runs.get(test)));
            turns.find_map(|(test, trial)| match trial {
                None | Some(Trial::Outlasted) => Some(Some(Due::Full(test))),
                Some(Trial::Caught(_)) if !matrix => Some(None),
                Some(_) => None,
            })?
        })
    }

    /// The catches that make its verdict once nothing is due: the one that counts, or for a `matrix` all.
    pub fn catches(&self, batches: &[Vec<usize>], matrix: bool) -> Vec<(usize, JobEnd)> {
        let mut all = Vec::from_iter(self.caught(batches));
        all.sort_by_key(|(_, catch)| !catch.is_decisive);
        if let (true, Some(Some((test, Trial::Caught(catch))))) = (all.is_empty(), &self.together) {
            all.push((*test, catch));
        }
        all.into_iter()
            .take(if matrix { usize::MAX } else { 1 })
            .map(|(test, catch)| (test, catch.end))
            .collect()
    }

    /// A test that has failed on it only once.
    pub fn wavering(&self) -> Option<usize> {
        let together = self.together.iter().flatten().map(|(test, trial)| (test, trial));
        self.runs.iter().chain(together).find(|(_, trial)| **trial == Trial::Wavered).map(|(test, _)| *test)
    }

    /// Whether `test` has caught it.
    pub fn blames(&self, test: usize) -> bool {
        let together = self.together.iter().flatten().filter(|(own, _)| *own == test).map(|(_, trial)| trial);
        self.runs.get(&test).into_iter().chain(together).any(|trial| matches!(trial, Trial::Caught(_)))
    }

    /// Keeps the runs that would go the same way now that `functions` have changed, and the tests have met their `fates`.
    /// One of the `sharers` of state may have passed only after another.
    pub fn outlive(
        &mut self,
        functions: &BTreeSet<FunctionKey>,
        fates: &[TestFate],
        sharers: &BTreeSet<usize>,
    ) {
        if self.runs.keys().any(|test| sharers.contains(test) && !matches!(fates[*test], TestFate::Same(_))) {
            self.runs.retain(|test, trial| !sharers.contains(test) || *trial != Trial::Passed);
        }
        let took_company =
            self.runs.values().any(|trial| matches!(trial, Trial::Caught(catch) if catch.entered.is_none()));
        let has_strayed = took_company || self.strayed.meets(functions);
        let kept = |(test, trial): (usize, Trial)| match (fates[test], &trial) {
            (TestFate::Same(now), Trial::Passed | Trial::Outlasted) if !has_strayed => Some((now, trial)),
            (_, Trial::Caught(catch))
                if catch.entered.as_ref().is_none_or(|entered| entered.meets(functions)) =>
            {
                None
            }
            (TestFate::Same(now), Trial::Caught(_)) => Some((now, trial)),
            // Its full limits follow from its run on the original.
            (TestFate::Diverted(now), Trial::Caught(catch)) if catch.is_decisive => Some((now, trial)),
            _ => None,
        };
        self.runs = std::mem::take(&mut self.runs).into_iter().filter_map(kept).collect();
        self.together.take_if(|caught| has_strayed || caught.is_some());
        if has_strayed {
            self.strayed = Entered::default();
        }
    }

    fn caught<'a>(&'a self, batches: &'a [Vec<usize>]) -> impl Iterator<Item = (usize, &'a Catch)> {
        batches.iter().flatten().filter_map(|test| match self.runs.get(test)? {
            Trial::Caught(catch) => Some((*test, &**catch)),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Catches `replace the body with true` in `Entered::holds`, and 2 more.
    #[test]
    fn a_run_that_entered_nothing_meets_no_function() {
        assert!(!Entered::default().meets(&BTreeSet::from([gbt_model::FunctionKey(5)])));
    }

    /// Catches `delete !` in `Trials::due`, and 1 more.
    #[test]
    fn nothing_is_due_after_a_decisive_catch() {
        let trials = Trials {
            runs: BTreeMap::from([(
                0,
                Trial::Caught(Box::new(Catch { end: JobEnd::OutOfSteps, is_decisive: true, entered: None })),
            )]),
            strayed: Entered::default(),
            together: None,
        };
        assert_eq!(trials.due(&[vec![0, 1]], |_| true, false), None);
    }

    /// Catches `replace the body with None` in `Trials::due`, and 4 more.
    #[test]
    fn a_brief_test_first_gets_a_brief_run() {
        assert_eq!(Trials::default().due(&[vec![4]], |_| true, false), Some(Due::Brief(vec![4])));
    }

    /// Catches `replace && with ||` in `Trials::due`, and 2 more.
    #[test]
    fn a_matrix_goes_on_after_a_catch() {
        let trials = Trials {
            runs: BTreeMap::from([(
                0,
                Trial::Caught(Box::new(Catch { end: JobEnd::OutOfSteps, is_decisive: false, entered: None })),
            )]),
            strayed: Entered::default(),
            together: None,
        };
        assert_eq!(trials.due(&[vec![0, 1]], |_| false, true), Some(Due::Full(1)));
    }
}
