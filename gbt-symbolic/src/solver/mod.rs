//! Decides whether boolean terms can hold together.

mod blast;
mod circuit;
#[cfg(test)]
mod tests;
mod z3;

use std::time::Duration;

use crate::term::{Model, Term, Terms};
use crate::{Backend, Error};

pub(crate) use blast::BitBlaster;

pub(crate) enum Answer {
    Sat(Model),
    Unsat,
    /// The time limit passed.
    Undecided,
}

/// An incremental solver. It must be given the same arena on every call.
pub(crate) trait Solver {
    fn check(&mut self, terms: &Terms, conjuncts: &[Term], limit: Duration) -> Result<Answer, Error>;
}

pub(crate) fn start(backend: Backend) -> Result<Box<dyn Solver>, Error> {
    Ok(match backend {
        Backend::BuiltIn => Box::new(BitBlaster::new()),
        Backend::Z3 => Box::new(z3::Z3::start()?),
    })
}
