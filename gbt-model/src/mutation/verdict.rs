//! What became of mutants.

use super::{Judged, TestName};
use crate::prelude::*;
use serde::{Deserialize, Serialize};

named! {
    /// A mutant's fate.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Status, by name {
        /// A test failed.
        Killed = "killed",
        /// A test ran out of steps or time.
        Timeout = "timeout",
        /// Every test passes.
        Survived = "survived",
        /// It does not compile.
        Unviable = "unviable",
    }
}

named! {
    /// Why a mutant survived: how far its effect got.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Reason, by name {
        /// No test runs it.
        NotReached = "not_reached",
        /// It always computes the original's value.
        NotInfected = "not_infected",
        /// The state differs, but every call from test code gives the same output.
        Masked = "masked",
        /// A different output reaches a test, which passes anyway.
        NotAsserted = "not_asserted",
        /// It is not known.
        Unknown = "unknown",
    }
}

/// What the tests made of one mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// Its fate.
    pub status: Status,
    /// Why it survived, if it did.
    pub reason: Option<Reason>,
    /// The first test that failed, or with a full matrix all of them.
    pub killed_by: Vec<TestName>,
    /// The compiler's message for an unviable mutant, the test and the limit for a timeout, or what casts doubt on a survivor.
    pub detail: Option<String>,
}

impl Verdict {
    /// The verdict on a mutant that these tests fail on.
    pub fn killed(killed_by: Vec<TestName>) -> Self {
        Self { status: Status::Killed, reason: None, killed_by, detail: None }
    }

    /// The verdict on a mutant that ran into the limit that `detail` names.
    pub fn timeout(detail: String) -> Self {
        Self { status: Status::Timeout, reason: None, killed_by: Vec::new(), detail: Some(detail) }
    }

    /// The verdict on a mutant that passes every test.
    pub fn survived(reason: Reason) -> Self {
        Self { status: Status::Survived, reason: Some(reason), killed_by: Vec::new(), detail: None }
    }

    /// The verdict on a mutant that the compiler rejects with `message`.
    pub fn unviable(message: String) -> Self {
        Self { status: Status::Unviable, reason: None, killed_by: Vec::new(), detail: Some(message) }
    }
}

/// How many mutants had each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    /// Those that a test failed on.
    pub killed: usize,
    /// Those that ran into a limit.
    pub timeout: usize,
    /// The survivors that nobody accepted.
    pub survived: usize,
    /// Those of them that no test reaches or infects, so that no limit could have stopped them.
    pub unaffected: usize,
    /// The survivors that were accepted with a reason.
    pub accepted: usize,
    /// Those that do not compile.
    pub unviable: usize,
}

impl Score {
    /// The number of mutants.
    pub fn total(&self) -> usize {
        self.killed + self.timeout + self.survived + self.accepted + self.unviable
    }

    /// Whether so many mutants timed out that the limits, and not the tests, must have stopped them.
    pub fn mostly_timeouts(&self) -> bool {
        self.timeout >= 3
            && self.timeout * 10 >= (self.killed + self.timeout + self.survived - self.unaffected) * 8
    }

    /// The share that was killed or timed out, of the viable mutants that were not accepted.
    /// There is none without such mutants, or if [most timed out](Self::mostly_timeouts).
    pub fn fraction(&self) -> Option<f64> {
        let (detected, counted) = (self.killed + self.timeout, self.killed + self.timeout + self.survived);
        (counted > 0 && !self.mostly_timeouts()).then(|| detected as f64 / counted as f64)
    }
}

impl<'a> FromIterator<&'a Judged> for Score {
    fn from_iter<I: IntoIterator<Item = &'a Judged>>(mutants: I) -> Self {
        let mut score = Self::default();
        for Judged { mutant, verdict } in mutants {
            let unaffected = matches!(verdict.reason, Some(Reason::NotReached | Reason::NotInfected));
            score.unaffected += usize::from(unaffected && mutant.accepted.is_none());
            *match verdict.status {
                Status::Killed => &mut score.killed,
                Status::Timeout => &mut score.timeout,
                Status::Survived if mutant.accepted.is_some() => &mut score.accepted,
                Status::Survived => &mut score.survived,
                Status::Unviable => &mut score.unviable,
            } += 1;
        }
        score
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepted_and_unviable_mutants_do_not_count() {
        let score = Score { killed: 5, timeout: 1, survived: 2, unaffected: 1, accepted: 7, unviable: 9 };
        assert_eq!(score.fraction(), Some(0.75));
    }

    #[test]
    fn a_run_of_timeouts_has_no_score() {
        assert_eq!(
            Score { killed: 1, timeout: 19, survived: 9, unaffected: 9, ..Score::default() }.fraction(),
            None
        );
        assert_eq!(Score::default().fraction(), None);
    }

    /// Catches `replace the body with 0` in `Score::total`, and 16 more.
    #[test]
    fn three_timeouts_alone_give_no_score() {
        let score = Score { killed: 0, timeout: 3, survived: 0, unaffected: 0, accepted: 0, unviable: 0 };
        assert_eq!(score.fraction(), None);
        assert_eq!(score.total(), 3);
    }

    /// Catches `replace >= with >` in `Score::mostly_timeouts`, and 2 more.
    #[test]
    fn eight_timeouts_in_ten_give_no_score() {
        let score = Score { killed: 2, timeout: 8, survived: 0, unaffected: 0, accepted: 0, unviable: 0 };
        assert_eq!(score.fraction(), None);
    }

    /// Catches `replace && with ||` in `Score::mostly_timeouts`, and 9 more.
    #[test]
    fn fewer_timeouts_count_as_kills() {
        let score = Score { killed: 0, timeout: 3, survived: 1, unaffected: 0, accepted: 0, unviable: 0 };
        assert_eq!(score.fraction(), Some(0.75));
    }
}
