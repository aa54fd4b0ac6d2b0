//! Turns gbt's traces into coverage, property coverage and squeeziness. Nothing here does I/O.
//!
//! ```
//! // `x % 2` on four inputs keeps one of their two bits: its squeeziness is the other.
//! let calls = (0..4).map(|x| (x, x % 2));
//! assert_eq!(gbt_analysis::entropy::conditional(calls), 1.0);
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

pub mod basis;
pub mod caveat;
mod coverage;
pub mod diff;
pub mod entropy;
pub mod gaps;
pub mod gate;
mod hiding;
mod loss;
pub mod mcdc;
pub mod messages;
pub mod mutation;
pub mod propagation;
pub mod properties;
mod reduce;
mod relocate;
pub mod review;
mod run;
mod squeeziness;
mod unmeasured;
mod who;

pub use coverage::{
    CompileTimeCode, Coverage, CoverageScope, FileCoverage, FunctionCoverage, Goal, Item, LoopRounds, Ratio,
    Totals, evaluations,
};
pub use hiding::{ENOUGH_INPUTS, Hiding, LostExpression};
pub use loss::InformationLoss;
pub use reduce::reduce;
pub use relocate::{move_function, moved_span};
pub use run::{FilePart, Run, RunHead, SelectedTests, TestVisits};
pub use squeeziness::{Squeeziness, unseen_own_types};
pub use unmeasured::UnmeasuredCode;
pub use who::{line_witnesses, who};
