//! Turns gbt's traces into coverage, property coverage and squeeziness. Nothing here does I/O.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

pub mod entropy;
mod run;

pub use run::{FilePart, Run, RunHead, Selection, Visits};
