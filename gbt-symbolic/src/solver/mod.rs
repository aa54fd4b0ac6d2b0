//! Decides whether boolean terms can hold together.

mod blast;
mod circuit;
#[cfg(test)]
mod tests;
mod z3;

use std::time::Duration;

use crate::term::{Model, Term, Terms};
use crate::{SolverBackend, SolverError};

pub(crate) use blast::BitBlaster;

pub(crate) enum SatAnswer {
    Sat(Model),
    Unsat,
    /// The limit on work was reached.
    Undecided,
}

/// An incremental solver. It must be given the same arena on every call.
pub(crate) trait Solver {
    fn check(&mut self, terms: &Terms, conjuncts: &[Term], limit: Duration)
    -> Result<SatAnswer, SolverError>;

    /// The work that it has done, in the unit of its limits.
    fn spent(&self) -> Duration;
}

pub(crate) fn start(backend: SolverBackend) -> Result<Box<dyn Solver>, SolverError> {
    Ok(match backend {
        SolverBackend::BuiltIn => Box::new(BitBlaster::new()),
        SolverBackend::Z3 => Box::new(z3::Z3::start()?),
    })
}
