//! The work of `cargo gbt test`: probes in every function, and one recording for each test.

mod freshness;
mod measure;
mod sites;
mod tests_run;

pub use freshness::{FileTexts, refresh};
pub use gbt_passes::CounterOptions;
pub use measure::{measure, outcome_of};
pub use sites::site_map;

use gbt_passes::{PassOptions, Recipe, StateDerive};

/// The counters of `options` and the derives that they need, with `another` pass in between.
pub fn with_counters(options: &CounterOptions, another: Option<PassOptions>) -> Recipe {
    let derives = PassOptions::Derives { derive: StateDerive::Sampled, annotated: !options.states };
    Recipe([PassOptions::Counters(options.clone())].into_iter().chain(another).chain([derives]).collect())
}
