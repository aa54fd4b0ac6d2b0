//! What gbt knows of a whole crate: its modules, names, types and calls.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod outline;
mod program;
mod turns;

pub use outline::{FunctionOutline, ItemOutline, Outline, Purpose};
pub use program::{Program, Program as CrateSource, may_lack_std};
pub use turns::turn_takers;
