//! The work of `cargo gbt test`: probes in every function, and one recording for each test.

mod freshness;
mod measure;
mod sites;
mod tests_run;

pub use freshness::Texts;
pub(crate) use freshness::refresh;
pub use gbt_passes::CounterOptions;
pub use measure::{measure, outcome_of};
pub use sites::site_map;

use crate::rewriting::Passes;
use gbt_passes::{PassOptions, Recipe, StateDerive};

impl Passes for CounterOptions {
    fn recipe(&self) -> Recipe {
        with_counters(self, None)
    }
}

/// The counters of `options` and the derives that they need, with `another` pass in between.
pub(crate) fn with_counters(options: &CounterOptions, another: Option<PassOptions>) -> Recipe {
    let derives = PassOptions::Derives { derive: StateDerive::Sampled, annotated: !options.states };
    Recipe([PassOptions::Counters(options.clone())].into_iter().chain(another).chain([derives]).collect())
}
