//! The root of `__gbt_propagation`: the runtime of a build that follows mutants' errors.
//!
//! Compiling all of the model would cost more than a small run does, so this crate takes in the few files that it
//! needs, from where the command line unpacks them, and answers to the model's name itself.

extern crate self as gbt_model;

mod guest;
#[path = "../model/hash.rs"]
mod hash;
pub mod mutation;
#[path = "../model/position.rs"]
mod position;
#[path = "propagation/mod.rs"]
pub mod probes;
#[path = "../model/propagation/mod.rs"]
mod propagation;
mod state;

use hash::Hasher;
use position::Span;
use probes::debugged;
pub use state::{State, generated::*};
