//! What is known about message passing besides the tests' own recordings.

use super::story::Scene;
use gbt_model::Test;
use gbt_model::messages::{Fact, Graph, Log, Place};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;

/// The static analysis, and what exploration found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MessageResults {
    /// What the source says.
    pub graph: Graph,
    /// The tests that were explored.
    pub explorations: Vec<Exploration>,
    /// What the exploration of one test was allowed to cost, in words.
    pub budget: String,
    /// The sends that no run reached.
    pub unreached: Vec<Unreached>,
    /// What could not be watched, each as a sentence.
    pub blind_spots: Vec<String>,
}

/// What came of running one test in other orders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Exploration {
    pub test: String,
    pub target: String,
    /// How many times it ran under control.
    pub runs: u32,
    /// The last of those runs that covered a new pair.
    pub runs_for_pairs: u32,
    /// All that happened in them.
    pub facts: BTreeSet<Fact>,
    /// The pairs of sites that were on one channel, and whether happens-before let any of their events match.
    pub pairs: Vec<((Place, Place), bool)>,
    /// An order for each way in which it fails.
    pub failures: Vec<Failure>,
    /// How many runs reached the time limit while still making progress, and so decide nothing.
    pub undecided: u32,
    /// How many orders the budget left untried.
    pub untried: u32,
    /// Some of them.
    pub untried_examples: Vec<String>,
    /// The timeouts that were too long to wait out.
    pub long_waits: Vec<String>,
    /// Whether a run had more events than are searched for other orders.
    pub partial: bool,
    /// Whether every order of the operations that gbt watches was tried.
    pub complete: bool,
    /// The first run that failed, from 1.
    pub first_failure: Option<u32>,
    /// What the test used and gbt did not watch.
    pub unwatched: BTreeSet<String>,
    /// Whether its waits took their real time, since it fails if they do not.
    pub real_time: bool,
    /// Whether a current-thread runtime chose the order of its tasks.
    pub one_thread: bool,
}

impl Exploration {
    /// Whether it explored `test`.
    pub fn is_of(&self, test: &Test) -> bool {
        self.test == test.name && self.target == test.target
    }
}

/// An order in which a test fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// How it fails.
    pub kind: FailureKind,
    /// The panic's place and message, or where each thread waits.
    pub details: Vec<String>,
    /// The line to look at first.
    pub at: Option<Place>,
    /// The file of its script.
    pub script: String,
    /// The run, for its diagram. Of several failures that look alike, which only older results have, the first has one.
    pub log: Option<Log>,
    /// The events that lead to it.
    pub story: Vec<Scene>,
    /// The longest that it needs a thread to be held up.
    pub held_up: Duration,
}

impl Failure {
    /// Whether `other` fails in the same way at the same line.
    pub fn resembles(&self, other: &Self) -> bool {
        (self.kind, &self.at) == (other.kind, &other.at)
    }
}

/// How an order fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The test fails.
    Failed,
    /// Every thread waits for another.
    Deadlock,
    /// Every thread stands still, some of them in code that gbt does not see.
    Hang,
}

impl FailureKind {
    /// A word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failure",
            Self::Deadlock => "deadlock",
            Self::Hang => "hang",
        }
    }
}

/// A send that no run reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unreached {
    /// The site.
    pub send: Place,
    /// What the solver says about getting there.
    pub route: Route,
}

/// How a site can be reached, with every received value free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Route {
    /// It is reached under a path `condition`, which the values of `input` meet.
    #[expect(missing_docs, reason = "the variant says what its fields are")]
    Found { condition: String, input: String },
    /// Nothing reaches it.
    None,
    /// It is not known, for this reason.
    Unknown(String),
}
