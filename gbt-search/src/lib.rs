//! Search-based test generation for gbt: finds inputs for branches, states and mutants, and writes tests.
//!
//! The stages, in order:
//!
//! 1. [`Discovery`] reads what a test can call, from outside the crate or from inside, into an [`Api`].
//! 2. [`Harness`] is the source of a program that makes those calls on request.
//! 3. [`GoalRequest`] turns the site map and the existing coverage into [`Goals`].
//! 4. A [`Quest`] searches, running each [`Candidate`] through an [`Evaluator`]. It gives a [`Suite`], or single inputs.
//! 5. [`TestFile`] writes the suite as Rust, or [`TestHomes`] fits each test in among the crate's own.
//!
//! Nothing here touches the file system or starts a process.
//!
//! ```
//! let text = "pub fn add(a: u8) {} pub fn wipe() { std::fs::remove_file(\"data\"); }";
//! let programs = &[gbt_program::Program::from_text(text, &gbt_syntax::Cfg::unknown())];
//! let (items, dependencies) = (&gbt_program::link_all(programs), &Default::default());
//! let api = gbt_search::Discovery { programs, items, dependencies, allows: &|_| false, is_inside: false }.run();
//! assert_eq!(api.callable_functions(), 1);
//! assert_eq!(api.left_out()[0].name, "demo::wipe");
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod api;
mod budget;
mod candidate;
mod claims;
mod discretion;
mod evaluator;
mod goals;
mod harden;
mod harness;
mod hunt;
mod inputs;
mod minimise;
mod outcomes;
mod search;
mod seeds;
mod suite;
mod suspects;
#[cfg(test)]
mod tests;
mod values;
mod write;

pub use api::{Api, Dependencies, Discovery, INSIDE_CRATE, LeftOut, Omission};
pub use candidate::Candidate;
pub use evaluator::{Evaluator, Execution, Scrutiny, Visit};
pub use goals::{Aims, BranchId, Fitness, GoalRequest, Goals, WantedStates};
pub use harden::{Accomplice, Hardening};
pub use harness::Harness;
pub use hunt::{Pursuit, Quarry};
pub use search::{SearchGuide, SearchOptions, SearchTally};
pub use suite::{FoundTest, Suite};
pub use suspects::Suspect;
pub use write::{
    AmplifiedTest, AssertionSite, Case, CaseWriter, FileHead, HomeKind, PlacedTest, SearchedInput, TestFile,
    TestHome, TestHomes, caught,
};

/// What a search is for, and what it starts from.
#[derive(Clone, Copy)]
pub struct Quest<'a> {
    /// What can be called.
    pub api: &'a Api,
    /// The branches, counts and states that are wanted.
    pub goals: &'a Goals,
    /// The mutants.
    pub quarries: &'a [Quarry],
    /// The candidates that are tried first.
    pub seeds: &'a [Candidate],
    /// The fitness, the seed of all choices, and the budget.
    pub options: SearchOptions,
}
