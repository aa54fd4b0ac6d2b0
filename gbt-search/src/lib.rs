//! Search-based test generation for gbt: finds inputs for the branches that a suite misses, and writes tests.
//!
//! The stages, in order:
//!
//! 1. [`Discovery`] reads what a test outside the crate can call into an [`Api`].
//! 2. [`Harness`] is the source of a program that makes those calls on request.
//! 3. [`GoalRequest`] turns the site map and the existing coverage into [`Goals`].
//! 4. [`generate`] searches, running each [`Candidate`] through an [`Evaluator`], and gives a [`Suite`].
//! 5. [`TestFile`] writes the suite as Rust.
//!
//! Nothing here touches the file system or starts a process.
//!
//! ```
//! let text = "pub fn add(a: u8) {} pub fn wipe() { std::fs::remove_file(\"data\"); }";
//! let source = &gbt_program::Program::from_text(text, &gbt_syntax::Cfg::unknown());
//! let worldly = &Default::default();
//! let api = gbt_search::Discovery { source, crate_name: "demo", worldly, allows: &|_| false }.run();
//! assert_eq!(api.callable_functions(), 1);
//! assert_eq!(api.left_out()[0].name, "demo::wipe");
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod api;
mod candidate;
mod evaluator;
mod goals;
mod harness;
mod minimise;
mod search;
mod suite;
#[cfg(test)]
mod tests;
mod values;
mod write;

pub use api::{Api, Discovery, LeftOut, Omission};
pub use candidate::Candidate;
pub use evaluator::{Evaluator, Execution, Scrutiny, Visit};
pub use goals::{BranchId, Fitness, GoalRequest, Goals};
pub use harness::Harness;
pub use search::{SearchOptions, SearchTally};
pub use suite::{FoundTest, Suite, Suspect, generate};
pub use write::{Case, CaseWriter, TestFile};
