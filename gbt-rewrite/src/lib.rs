//! Turns gbt's site map into probes and mutant switches.
//!
//! Every change to the user's code is one of a list of [`Edits`] to its text.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

pub mod distance;
mod edits;
pub mod messages;

pub use edits::{EditId, Edits, Origin, Rewritten};
