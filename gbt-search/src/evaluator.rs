//! How the search runs its candidates, without knowing where.

use crate::Candidate;
use gbt_model::FunctionKey;
use gbt_model::generation::{CandidateEnding, Check, ProbeGap};
use std::io;
use std::ops::Range;

/// Runs candidates against the crate.
pub trait Evaluator {
    /// Runs `candidates` in order. It may stop early after a slow one, but runs at least the first.
    fn evaluate(&mut self, candidates: &[Candidate], scrutiny: Scrutiny) -> io::Result<Vec<Execution>>;
}

/// How carefully candidates are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scrutiny {
    /// As fast as possible, and without [`Execution::checks`].
    Search,
    /// With checks.
    Observe,
    /// With checks, each in a process that has run nothing else, and with many more steps.
    Confirm,
}

/// What one candidate did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Execution {
    /// How it ended.
    pub ending: CandidateEnding,
    /// Whether its last call gave `Err`, or `None` in place of something that no literal spells.
    pub refused: bool,
    /// The functions that ran.
    pub visits: Vec<Visit>,
    /// The counters of all visits.
    pub counters: Vec<u64>,
    /// What the distance probes saw.
    pub gaps: Vec<ProbeGap>,
    /// What a test could assert.
    pub checks: Vec<Check>,
}

/// The direct calls of one function, or its other calls, on one thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    /// The function.
    pub function: FunctionKey,
    /// Whether these calls had no instrumented caller.
    pub direct: bool,
    /// Where its counters are in [`Execution::counters`].
    pub counters: Range<usize>,
}

impl Execution {
    /// An execution of which only the ending is known.
    pub fn ended(ending: CandidateEnding) -> Self {
        Self { ending, ..Self::default() }
    }

    /// How much of the crate's code it ran. Unlike time, that is the same in every run.
    pub(crate) fn work(&self) -> u64 {
        self.counters.iter().sum()
    }

    pub(crate) fn returned(&self) -> bool {
        self.ending == CandidateEnding::Returned
    }
}

/// Runs one candidate.
pub(crate) fn evaluate_one(
    evaluator: &mut dyn Evaluator,
    candidate: &Candidate,
    how: Scrutiny,
) -> io::Result<Execution> {
    let execution = evaluator.evaluate(std::slice::from_ref(candidate), how)?.pop();
    execution.ok_or_else(|| io::Error::other("the evaluator ran nothing"))
}
