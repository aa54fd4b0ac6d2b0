//! Bounded symbolic execution of Rust: which states and paths are feasible, and with what input.
//!
//! Load a [`Codebase`], then ask one of three questions:
//!
//! - [`property_states`]: which states can a property's atoms take?
//! - [`reach`]: what input comes to a place, a branch or an MC/DC vector?
//! - [`kill`]: what input tells a mutant from the original?
//!
//! What the interpreter does not understand becomes an unknown value. So "impossible" is a proof if no
//! [`Limit`]s come with it, which [`trials`] can put to the test, while a [`SolvedInput`] is a candidate until it has been run. The interpreter
//! recurses as deep as the code that it runs, so work inside [`gbt_syntax::with_stack`].
//!
//! ```
//! use gbt_model::{Position, Span};
//! use gbt_symbolic::{Codebase, SolverOptions, SolverVerdict, kill};
//!
//! gbt_syntax::with_stack(|| {
//!     let codebase = Codebase::from_source("pub fn adult(age: u8) -> bool {\nage >= 18\n}");
//!     let span = Span { start: Position { line: 2, column: 1 }, end: Position { line: 2, column: 10 } };
//!     let verdict = kill(&codebase, "src/lib.rs", span, "age > 18", &SolverOptions::default());
//!     let Ok(SolverVerdict::Found(witness)) = verdict else { panic!("they differ at 18") };
//!     assert_eq!(witness.input.unwrap().call, "adult(18)");
//! });
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod codebase;
#[cfg(test)]
mod differential;
mod entries;
mod input;
mod machine;
mod query;
mod solver;
mod term;
mod ty;
mod value;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub use codebase::Codebase;
pub use input::{Home, Import, SolvedInput};
pub use query::{
    PropertyStates, ReachGoal, SolverVerdict, TrialStart, Witness, kill, property_states, reach, trials,
};

/// Which solver decides the formulas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SolverBackend {
    /// A bit-blaster over a SAT solver, which needs no set-up.
    #[default]
    BuiltIn,
    /// The `z3` on the `PATH`.
    Z3,
}

impl SolverBackend {
    /// Checks that the solver can be started.
    pub fn check(self) -> Result<(), SolverError> {
        solver::start(self).map(drop)
    }
}

/// How far and how long to look.
#[derive(Clone, Debug)]
pub struct SolverOptions {
    /// The most elements in an input's slice, `Vec` or string, and the most levels of a recursive type.
    pub bound: usize,
    /// The solver.
    pub backend: SolverBackend,
    /// The work for one query, as the time that an ordinary machine takes for it. One question may take six times as much.
    pub timeout: Duration,
    /// The most states of one property that are listed.
    pub max_states: usize,
    /// Whether overflow panics, as in the dev profile.
    pub overflow_checks: bool,
    /// Whether what would pass a bound becomes unknown, and is not cut off. That proves less, but of all inputs.
    pub unbounded: bool,
    /// What all questions with these options, or copies of them, may take together.
    pub allowance: WorkAllowance,
}

/// An amount of work that runs down, as the time that an ordinary machine takes for it. Its clones share it.
#[derive(Clone, Debug)]
pub struct WorkAllowance(Arc<AtomicU64>);

impl WorkAllowance {
    /// So much `work`.
    pub fn of(work: Duration) -> Self {
        Self(Arc::new(u64::try_from(work.as_micros()).unwrap_or(u64::MAX).into()))
    }

    /// What is left.
    pub fn left(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed))
    }

    fn spend(&self, work: Duration) {
        self.0.store(self.left().saturating_sub(work).as_micros() as u64, Relaxed);
    }
}

impl Default for SolverOptions {
    fn default() -> SolverOptions {
        SolverOptions {
            bound: 4,
            backend: SolverBackend::BuiltIn,
            timeout: Duration::from_secs(10),
            max_states: 1024,
            overflow_checks: true,
            unbounded: false,
            allowance: WorkAllowance::of(Duration::MAX),
        }
    }
}

impl SolverOptions {
    /// The rounds of a loop that the input steers: enough to walk two inputs, one after the other.
    fn iterations(&self) -> usize {
        if self.unbounded { 1 } else { 2 * self.bound + 2 }
    }

    /// The options for a second look at what was ruled out within the bounds.
    fn without_bounds(&self) -> Self {
        Self { unbounded: true, timeout: self.timeout / 4, ..self.clone() }
    }

    /// The depth of recursion that the input steers: enough to pass the end of an input that has grown.
    fn depth(&self) -> usize {
        self.bound + 3
    }

    fn budget(&self) -> Duration {
        self.timeout.saturating_mul(6)
    }
}

/// A restriction under which an answer holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each variant's line says what its fields are")]
pub enum Limit {
    /// Slices, `Vec`s and strings in the input have at most this many elements.
    Length(usize),
    /// Recursive types in the input have at most this many levels.
    Depth(usize),
    /// Strings are ASCII.
    Ascii,
    /// A generic parameter, and what it was taken to be.
    Generic(String, String),
    /// `vec![x; n]` makes at most this many elements.
    ComputedLength(usize),
    /// A loop was cut off after this many rounds.
    Iterations { file: String, line: u32, rounds: usize },
    /// A recursion was cut off after this many levels.
    Recursion { function: String, depth: usize },
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Length(length) => write!(f, "inputs of length up to {length}"),
            Limit::Depth(depth) => write!(f, "inputs of depth up to {depth}"),
            Limit::Ascii => f.write_str("ASCII strings"),
            Limit::Generic(name, chosen) => write!(f, "`{name}` = {chosen}"),
            Limit::ComputedLength(length) => write!(f, "`vec![_; n]` with n up to {length}"),
            Limit::Iterations { file, line, rounds } => {
                write!(f, "{rounds} rounds of the loop at {file}:{line}")
            }
            Limit::Recursion { function, depth } => write!(f, "{depth} levels of recursion in `{function}`"),
        }
    }
}

/// A construct that was not understood, and became an unknown value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmodelled {
    /// What it is, such as "`.sqrt`" or "a raw pointer".
    pub construct: String,
    /// Its file, relative to the workspace root.
    pub file: String,
    /// Its line.
    pub line: u32,
}

impl fmt::Display for Unmodelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}:{}", self.construct, self.file, self.line)
    }
}

/// Why a question could not be put to the solver.
#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    /// z3 did not start.
    #[error("cannot run `z3`: {0}")]
    Z3Missing(std::io::Error),
    /// z3 did not answer as SMT-LIB says.
    #[error("`z3` failed: {0}")]
    Z3Failed(String),
}
