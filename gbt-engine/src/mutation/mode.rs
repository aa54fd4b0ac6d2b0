//! The build that holds every mutant.

use crate::rewriting::Passes;
use gbt_passes::{PassOptions, Recipe};

/// The build that puts each mutant behind a switch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mutants {
    /// Whether only code under `#[gbt::instrument]` is mutated.
    pub annotated: bool,
}

impl Passes for Mutants {
    fn recipe(&self) -> Recipe {
        Recipe(vec![PassOptions::Switches { annotated: self.annotated, only: None }])
    }
}
