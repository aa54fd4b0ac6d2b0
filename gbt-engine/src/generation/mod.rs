//! The work of `cargo gbt generate`: coverage probes with distances inside them, and programs that link the result.

mod dependencies;
mod evaluator;
mod generate;
mod job;
mod library;
mod request;
mod summary;
mod worker;

pub use dependencies::dependencies_that;
pub use gbt_search::{Fitness, SearchOptions};
pub use generate::generate;
pub use library::{Library, LineError};
pub use request::GenerateRequest;
pub use summary::{BugKind, Generated, PassedOver, PossibleBug};
pub use worker::{Reply, Worker, WorkerLimits};

use crate::rewriting::Passes;
use gbt_passes::{CounterOptions, PassOptions, Recipe};

/// The build for generating: nothing but counters, with distances inside them.
#[derive(Clone, Debug, Default)]
pub struct Generation;

impl Passes for Generation {
    fn recipe(&self) -> Recipe {
        crate::coverage::with_counters(&CounterOptions::default(), Some(PassOptions::Distances))
    }
}
