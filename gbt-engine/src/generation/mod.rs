//! The work of `cargo gbt generate`: coverage probes with distances inside them, and programs that link the result.

mod dependencies;
mod generate;
mod job;
mod library;
mod request;
mod summary;
mod worker;

pub use gbt_search::{Fitness, SearchOptions};
pub use generate::generate;
pub use request::GenerateRequest;
pub use summary::{BugKind, Generated, PassedOver, PossibleBug};
