//! Drives Cargo, rustc and test processes for gbt.
//!
//! A command finds the [`Workspace`], asks for a [`build`] with some [`Instrumentation`], lists the build's
//! [tests](Build::tests) and has its [`Launcher`] run them, on its [`Testbed`].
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
mod constants;
mod dispatch;
mod doctest;
mod error;
mod helper;
mod isolation;
mod launcher;
mod libtest;
mod notice;
mod parallel;
mod process;
mod rustfmt;
mod selection;
mod slow;
mod suite;
mod sys;
mod workspace;
mod wrapper;

pub use build::{
    Build, BuildRequest, BuiltUnit, CargoStyle, Exclusions, Instrumentation, build, remove_builds,
};
pub use cancel::CancelToken;
pub use constants::ConstMarks;
pub use dispatch::run_helper;
pub use error::{Error, Result};
pub use gbt_store::IoContext;
pub use isolation::{
    Address, Footprint, HeldTurn, Leave, Needs, Sandbox, Sharing, Turns, warn_if_unconfined,
};
pub use launcher::{
    Confinement, Console, Conversation, Launch, Launcher, Loss, MOST_FORKED, Mail, Task, TestCase, TestKey,
    TestKind, TestRun, warn_of_losses,
};
pub use libtest::Transcript;
pub use notice::{Listener, Notice, warn_of};
pub use parallel::in_parallel;
pub use process::{Exit, Finished, Limits, run_tool};
pub use selection::Selection;
pub use slow::naming_test;
pub use suite::{SharingGuess, TestArguments, Testbed, find_company};
pub use sys::{SEAL_SIGNAL, can_watch as can_seal};
pub use workspace::{Package, Target, TargetKind, Workspace, cargo};
pub use wrapper::{RustcAttempt, ShadowCompiler, Unit};
