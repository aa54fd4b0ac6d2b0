//! Drives Cargo, rustc and test processes for gbt.
//!
//! A command finds the [`Workspace`], asks for a [`build`] in some [`Mode`], lists the build's
//! [tests](Build::tests) and [runs](TestCase::run) them, each in a process of its own.
//! Nothing here prints: progress and warnings are [`Notice`]s.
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

mod build;
mod cancel;
mod doctest;
mod error;
mod helper;
pub mod isolation;
mod mode;
mod notice;
mod parallel;
mod process;
mod rustfmt;
mod selection;
pub mod slow;
pub mod suite;
pub mod sys;
mod workspace;
mod wrapper;

pub use build::{Build, BuildRequest, BuiltUnit, Exclusions, build, remove_builds};
pub use cancel::CancelToken;
pub use error::{Error, IoContext, Result};
pub use helper::run_helper;
pub use mode::{CompileError, ErrorSpan, Mode, Registered, Rewriter, RewrittenFile};
pub use notice::{Listener, Notice, warn_of};
pub use parallel::in_parallel;
pub use process::{Exit, Finished, Group, Limits, run_process};
pub use selection::Selection;
pub use suite::{Loss, RunOptions, Setting, TestArguments, TestCase, TestKind, TestName, TestRun};
pub use workspace::{Package, Target, TargetKind, Workspace, cargo};
pub use wrapper::Unit;
