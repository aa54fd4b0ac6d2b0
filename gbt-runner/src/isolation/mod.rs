//! Keeping runs apart: from the user's files and processes, and from each other.
//!
//! A test is watched once on the original, which gives its [`Footprint`]. That decides both what the [`Sandbox`] lets
//! its mutants write, and with which other tests it takes [`Turns`].

mod filterset;
mod footprint;
mod guard;
mod nextest;
mod sandbox;
mod schedule;
mod turns;

pub use footprint::{Access, Address, Footprint};
pub use nextest::Declared;
pub use sandbox::{Leave, Needs, Sandbox, TempFolder, remove_temp_folders};
pub use schedule::by_target;
pub use turns::{Sharing, Turns};
