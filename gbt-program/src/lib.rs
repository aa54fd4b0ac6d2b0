//! What gbt knows of a whole crate: its modules, names, types and calls.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod crate_source;
mod outline;
mod turns;

pub use crate_source::{CrateSource, may_lack_std};
pub use outline::{FunctionOutline, ItemOutline, Outline, Purpose};
pub use turns::turn_takers;
