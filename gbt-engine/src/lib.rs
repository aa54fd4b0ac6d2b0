//! What each of gbt's commands does, with one module for each feature. Nothing here prints.
//!
//! An operation is a function of an [`Engine`] and a request. It tells of its progress in [`Event`]s, returns data, and
//! ends with [`Error::Cancelled`] once the engine's [`CancelToken`] says so.
//!
//! Cargo starts the running executable again, as its compiler wrapper, so `main` must begin with [`run_helper`].
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod affected;
mod change;
mod confirm;
mod coverage;
mod disk;
mod engine;
mod event;
#[cfg(test)]
mod fake_launcher;
mod file_choice;
pub mod generation;
mod git;
pub mod hardening;
pub mod inquiry;
mod inventory;
pub mod messages;
pub mod mutation;
mod noise;
mod propagation;
pub mod properties;
pub mod results;
mod rewriting;
mod runs;
mod searching;
mod settings;
mod source_facts;
mod symbolic;
mod testing;
pub mod watch;

pub use affected::AffectedTests;
pub use change::SourceChange;
pub use coverage::outcome_of;
pub use engine::{Engine, EngineOptions};
pub use event::{Advance, Event, Events, Phase, SearchProgress};
pub use file_choice::FileChoice;
pub use gbt_runner::{CancelToken, CargoStyle, Error, IoContext, Notice, Result, Selection};
pub use gbt_store::write_atomically;
pub use git::repository_prefix;
pub use searching::{BugKind, PossibleBug, SearchEffort};
pub use settings::{LONGEST_TIME, Settings};
pub use testing::{TestRequest, test};

/// Plays a part for Cargo or rustdoc, if this process was started for that, and returns how to exit.
pub fn run_helper() -> Option<Result<std::process::ExitCode>> {
    gbt_runner::run_helper(rewriting::compile)
}
