//! The build that holds every mutant.

pub use gbt_passes::CrateMutants;

use crate::rewriting::Passes;
use gbt_passes::{PassOptions, Recipe};

/// The build that puts each mutant behind a switch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mutants {
    /// Whether only code under `#[gbt::instrument]` is mutated.
    pub annotated: bool,
}

impl Passes<CrateMutants> for Mutants {
    fn recipe(&self) -> Recipe {
        Recipe(vec![PassOptions::Switches { annotated: self.annotated, only: None }])
    }
}
