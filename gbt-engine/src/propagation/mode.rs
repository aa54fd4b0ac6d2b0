//! The build that holds the probes.

use crate::rewriting::Passes;
use gbt_model::mutation::{Mutant, MutantId};
use gbt_passes::{PassOptions, Recipe, StateDerive};
use std::collections::BTreeSet;

/// The build that follows some mutants.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    mutants: BTreeSet<MutantId>,
    /// The last names of their functions, by which other crates' callers are found.
    functions: BTreeSet<String>,
}

impl Traces {
    /// The build that follows `mutants`.
    pub fn of(mutants: &[&Mutant]) -> Self {
        let functions =
            mutants.iter().filter_map(|mutant| mutant.function.rsplit("::").next()).map(str::to_owned);
        Self { mutants: mutants.iter().map(|mutant| mutant.id).collect(), functions: functions.collect() }
    }
}

impl Passes for Traces {
    fn recipe(&self) -> Recipe {
        Recipe(vec![
            PassOptions::Switches { annotated: false, only: Some(self.mutants.clone()) },
            PassOptions::Tracing { functions: self.functions.clone() },
            PassOptions::Derives { derive: StateDerive::Traced, annotated: false },
        ])
    }
}
