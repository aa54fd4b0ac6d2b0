//! The work of `cargo gbt generate`: a search for the branches that the tests miss, and a file of tests.

mod generate;
mod job;
mod meter;
mod request;
mod summary;

pub use gbt_search::{Fitness, SearchOptions};
pub use generate::generate;
pub use request::GenerateRequest;
pub use summary::{Generated, PassedOver};
