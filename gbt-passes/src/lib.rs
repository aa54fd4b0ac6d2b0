//! The ways in which the command line rewrites a crate, and the one driver that gets the result to compile.
//!
//! A build is a [`Recipe`]: a list of passes with their options. For each crate, a [`Driver`] has every pass add its
//! edits, gives the text to a [`Compiler`], and hands each error to the pass that is to blame, until the crate compiles.
//! The passes then give their [`CrateFindings`]. Nothing here does I/O.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod assertions;
mod compiler;
mod counters;
mod derives;
pub mod distance;
mod draft;
mod driver;
mod expansions;
mod findings;
pub mod messages;
mod mutation;
mod opened;
mod pass;
mod planted;
mod propagation;
mod recipe;
#[cfg(test)]
mod snapshots;
#[cfg(test)]
mod testing;

pub use compiler::{Compiler, Diagnostic, DiagnosticSpan, RewrittenFile};
pub use counters::{CounterOptions, holds_function};
pub use derives::StateDerive;
pub use driver::{Driver, Rewriting};
pub use findings::{
    CountedSites, CrateFindings, CrateMutants, ProductFunction, Redirected, Refusal, WatchedCalls,
};
pub use mutation::{Hindsight, Lesson};
pub use planted::{CALL_PREFIX, PlantedCode};
pub use recipe::{CrateRole, PassOptions, Recipe, RewrittenCrate};
