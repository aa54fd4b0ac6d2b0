//! Search-based test generation for gbt: finds inputs for the branches that a suite misses, and writes tests.
//!
//! The stages, in order:
//!
//! 1. [`Discovery`] reads what a test outside the crate can call into an [`Api`].
//! 2. [`Harness`] is the source of a program that makes those calls on request.
//! 3. [`Aim`] turns the site map and the existing coverage into [`Goals`].
//! 4. [`generate`] searches, running each [`Case`] through an [`Evaluator`], and gives a [`Suite`].
//! 5. [`TestFile`] writes the suite as Rust.
//!
//! Nothing here touches the file system or starts a process.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod api;
mod case;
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

pub use api::{Api, Discovery, LeftOut, Reason, mentions_effect};
pub use case::Case;
pub use evaluator::{Evaluator, Execution, Scrutiny, Visit};
pub use goals::{Aim, BranchId, Fitness, Goals};
pub use harness::Harness;
pub use search::{Options, Progress};
pub use suite::{Suite, Suspect, Test, generate};
pub use write::TestFile;
