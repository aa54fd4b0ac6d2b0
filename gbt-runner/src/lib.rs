//! Drives Cargo, rustc and test processes for gbt, and keeps its store.
//!
//! A command finds the [`Workspace`], asks for a [`build`] in some [`Mode`], lists the build's
//! [tests](Build::tests) and [runs](TestCase::run) them, each in a process of its own. What it learns goes
//! to the [`Store`]. Nothing here prints: progress and warnings are [`Event`]s.
//!
//! Cargo and rustdoc start the running executable again, as their compiler wrapper and test runner, so its
//! `main` must begin with [`run_helper`].
//!
//! ```
//! # fn main() -> gbt_runner::Result<()> {
//! let workspace = gbt_runner::Workspace::locate(None, None)?;
//! assert!(workspace.targets().any(|target| target.crate_name() == "gbt_runner"));
//! # Ok(()) }
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod affected;
mod build;
mod coverage;
mod doctest;
mod error;
mod event;
mod files;
pub mod generation;
mod helper;
mod isolation;
pub mod messages;
mod mode;
pub mod mutation;
mod parallel;
mod process;
pub mod propagation;
mod rustfmt;
mod selection;
mod slow;
pub mod store;
mod suite;
mod sys;
mod trials;
mod workspace;
mod wrapper;

pub use affected::{Affected, Baseline, TestName};
pub use build::{Build, BuildRequest, BuiltUnit, Exclusions, build, remove_builds};
pub use coverage::{Coverage, CrateSites, run_tests};
pub use error::{Error, IoContext, Result};
pub use event::{Event, Events, some_of};
pub use helper::run_helper;
pub use mode::{CompileError, ErrorSpan, Mode, Registered, Rewriter, RewrittenFile};
pub use parallel::in_parallel;
pub use process::{Exit, Finished, Group, Limits, run_process};
pub use selection::Selection;
pub use store::Store;
pub use suite::{Loss, RunOptions, Setting, TestArguments, TestCase, TestKind, TestRun};
pub use trials::{Rehearsal, Rehearsed, Sighted, Trial, TrialRun, Trials};
pub use workspace::{Package, Target, TargetKind, Workspace};
pub use wrapper::Unit;
