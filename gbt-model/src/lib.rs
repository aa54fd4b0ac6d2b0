//! Shared data of gbt: item ids, the site map and the trace layout.
//!
//! Every other crate speaks in these types. The runtime links this crate into the tested process, so
//! it has no dependencies unless the `serde` feature is on.
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod criterion;
pub mod description;
#[cfg(any(gbt_distance, not(gbt_injected)))]
pub mod generation;
mod hash;
mod ids;
#[cfg(any(gbt_messages, not(gbt_injected)))]
pub mod messages;
pub mod mutation;
mod position;
pub mod propagation;
mod recording;
mod site;
pub mod store;
mod test;
pub mod trace;

pub use criterion::{Criterion, UnknownCriterion};
pub use hash::{ContentHash, Hasher};
pub use ids::*;
pub use position::{Position, Span};
pub use recording::*;
pub use site::*;
pub use test::{Outcome, Test};
