//! Turns gbt's site map into probes and mutant switches.
//!
//! Every change to the user's code is one of a list of [`Edits`] to its text.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

extern crate proc_macro;

mod descriptions;
pub mod distance;
mod edits;
pub mod expand;
mod file;
pub mod messages;
pub mod mutation;
mod probes;
pub mod propagation;

pub use descriptions::{Descriptions, read_descriptions};
pub use edits::{EditId, Edits, Origin, Rewritten};
pub use file::{InstrumentedFile, Options, instrument_file};
