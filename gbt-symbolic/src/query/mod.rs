//! The questions that can be asked of a program.

mod condition;
pub(crate) mod execution;
mod infection;
mod mutant;
mod reach;
mod states;
mod text;
mod trials;
mod witness;

pub use mutant::kill;
pub use reach::{ReachGoal, reach};
pub use states::{PropertyStates, property_states};
pub use trials::{TrialStart, trials};

use std::collections::BTreeSet;

use crate::{Limit, SolvedInput, SolverError, SolverOptions, Unmodelled};

const NOT_IN_A_FUNCTION: &str = "it is not in a function that can be read without expanding macros";

/// The answer to a search for one input.
#[derive(Clone, Debug)]
pub enum SolverVerdict {
    /// The model has such an input.
    Found(Box<Witness>),
    /// There is none within these limits. With no limits, there is none at all.
    Impossible(Vec<Limit>),
    /// The question is open, for this reason.
    Unknown(String),
}

impl SolverVerdict {
    /// What `ask` says, or its proof for all inputs if it first finds none within the bounds.
    fn widened(
        options: &SolverOptions,
        ask: impl Fn(&SolverOptions) -> Result<Self, SolverError>,
    ) -> Result<Self, SolverError> {
        let is_bounded = |verdict: &Self| matches!(verdict, Self::Impossible(limits) if !limits.is_empty());
        let within = ask(options)?;
        let beyond = is_bounded(&within).then(|| ask(&options.without_bounds())).transpose()?;
        Ok(beyond
            .filter(|beyond| matches!(beyond, Self::Impossible(limits) if limits.is_empty()))
            .unwrap_or(within))
    }

    /// The answer for all the compiled copies of a function: the first that is no proof, or else all the proofs
    /// together. If there is no copy, the question is open for the reason `none`.
    fn of_all(
        verdicts: impl Iterator<Item = Result<Self, SolverError>>,
        none: &str,
    ) -> Result<Self, SolverError> {
        let mut proved: Option<BTreeSet<Limit>> = None;
        for verdict in verdicts {
            match verdict? {
                Self::Impossible(limits) => proved.get_or_insert_default().extend(limits),
                other => return Ok(other),
            }
        }
        Ok(proved
            .map_or_else(|| Self::Unknown(none.into()), |limits| Self::Impossible(Vec::from_iter(limits))))
    }
}

/// An input that the solver found.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The call, or why none can be written.
    pub input: Result<SolvedInput, String>,
    /// What the input must satisfy, in Rust-like notation. `None` if that is too long to read.
    pub condition: Option<String>,
    /// The values of the variables in the condition, those that stand for unknown values included.
    pub values: Vec<(String, String)>,
    /// The unknown values that the input relies on. With none, it is sure to work if the model is right.
    pub unknowns: Vec<Unmodelled>,
}
