//! The ways in which the command line rewrites a crate: mutants, tracing, redirection and distances.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

pub mod distance;
pub mod messages;
pub mod mutation;
pub mod propagation;
