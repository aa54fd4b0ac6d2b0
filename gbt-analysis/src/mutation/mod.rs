//! Which tests a mutant has to meet, in what order, and how the results of several runs combine.

mod merge;
mod plan;

pub use merge::{SourcesDiffer, merge};
pub use plan::{Planner, Profile};
