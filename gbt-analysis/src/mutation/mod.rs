//! Which tests a mutant has to meet, in what order, and how the results of several runs combine.

mod merge;
mod plan;
mod trials;

pub use merge::{SourcesDiffer, merge};
pub use plan::{Planner, Profile};
pub use trials::{Catch, Due, Entered, JobEnd, TestFate, Trial, Trials};
