//! How the search runs its candidates, without knowing where.

use crate::Candidate;
use gbt_model::generation::{CandidateEnding, Check, ProbeGap};
use gbt_model::{FunctionKey, PropertyKey, PropertyState, Recording};
use std::io;
use std::ops::Range;

/// Runs candidates against the crate.
pub trait Evaluator {
    /// Runs `trials` in order. They are all for one build, and one that wants a new process comes alone. It may stop early
    /// after a slow one, but runs at least the first. A future is given time only if the evaluator `may_wait`.
    fn evaluate(&mut self, trials: &[(&Candidate, Scrutiny)], may_wait: bool) -> io::Result<Vec<Execution>>;

    /// Says whether the candidates that have no process of their own see a date that is far ahead, and not today's.
    fn set_date(&mut self, _is_ahead: bool) {}
}

/// How a candidate is run. The first two are for the build with counters, and the rest for the one with switches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scrutiny {
    /// As fast as possible.
    Cover,
    /// In a process that has run nothing else, and with many more steps.
    Confirm,
    /// With checks, on the original, noting which mutants it infects.
    Observe,
    /// With checks, on the mutant with this switch and home, for at most so many steps.
    Mutated {
        /// The number of its switch.
        switch: u64,
        /// The hash of its function's name.
        home: u64,
        /// The budget.
        steps: u64,
    },
    /// With all checks, on the original.
    Inspect {
        /// Whether its process must have run nothing else.
        is_fresh: bool,
        /// The only getters to call, if not all.
        views: Option<Vec<u32>>,
    },
}

impl Scrutiny {
    /// Whether it wants a process that has run nothing else.
    pub fn is_fresh(&self) -> bool {
        matches!(self, Self::Confirm | Self::Inspect { is_fresh: true, .. })
    }
}

/// What one candidate did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Execution {
    /// How it ended.
    pub ending: CandidateEnding,
    /// Whether its last call gave `None`, or that or a step gave `Err`.
    pub refused: bool,
    /// The functions that ran.
    pub visits: Vec<Visit>,
    /// The counters of all visits.
    pub counters: Vec<u64>,
    /// What the distance probes saw.
    pub gaps: Vec<ProbeGap>,
    /// What a test could assert.
    pub checks: Vec<Check>,
    /// The states that properties took.
    pub states: Vec<(PropertyKey, PropertyState)>,
    /// The sites of mutants that it reached, with their [flags](gbt_model::switches::REACHED).
    pub sites: Vec<(u64, u64)>,
    /// How many switches and steps it passed, in a build that has those.
    pub steps: u64,
    /// For how many milliseconds its futures were pending.
    pub waited: u32,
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
        self.counters.iter().sum::<u64>() + self.steps
    }

    /// What a test that made its calls would have recorded.
    pub fn recording(&self) -> Recording {
        let mut recording = Recording::default();
        for visit in &self.visits {
            let function = recording.functions.entry(visit.function).or_default();
            gbt_model::add_counters(&mut function.counters, &self.counters[visit.counters.clone()]);
        }
        for (property, state) in &self.states {
            recording.properties.entry(*property).or_default().insert(*state, 1);
        }
        recording
    }

    pub(crate) fn returned(&self) -> bool {
        self.ending == CandidateEnding::Returned
    }
}
