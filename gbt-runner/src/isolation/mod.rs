//! Keeping runs apart: from the user's files and processes, and from each other.
//!
//! A test is watched once on the original, which gives its [`Footprint`]. That decides both what the [`Sandbox`] lets
//! its mutants write, and with which other tests it takes [`Turns`].

mod filterset;
mod footprint;
mod guard;
mod nextest;
mod sandbox;
mod turns;

pub(crate) use footprint::Access;
pub use footprint::{Address, Footprint};
pub(crate) use nextest::NextestSettings;
pub use sandbox::{Leave, Needs, Sandbox, warn_if_unconfined};
pub use turns::{HeldTurn, Sharing, Turns};
