//! Following mutants' errors: a second build, with probes and the switches of the chosen mutants alone.
//!
//! The baseline of a mutation run says which tests matter to each mutant. Nothing here changes a verdict.

mod explain;
mod measure;
mod survey;
mod tracer;

pub use explain::explain;
pub use measure::measure;
pub use tracer::TracedBuild;

use gbt_model::mutation::Mutant;
use gbt_passes::{PassOptions, Recipe, StateDerive};

/// The recipe of the build that follows `mutants`.
pub fn following(mutants: &[&Mutant]) -> Recipe {
    // Other crates' callers are found by the last names of the functions.
    let functions = mutants.iter().filter_map(|mutant| mutant.function.rsplit("::").next());
    Recipe(vec![
        PassOptions::Switches {
            annotated: false,
            only: Some(mutants.iter().map(|mutant| mutant.id).collect()),
        },
        PassOptions::Tracing { functions: functions.map(str::to_owned).collect() },
        PassOptions::Derives { derive: StateDerive::Traced, annotated: false },
    ])
}
