//! Shared data of gbt: item ids, the site map and the trace layout.
//!
//! Every other crate speaks in these types. The runtime links this crate into the tested process, so
//! it has no dependencies unless the `serde` feature is on.
//!
//! ```
//! // `a && b && c`, cut short by a false `b`.
//! let vector = gbt_model::Vector::default().with(0, true).with(1, false);
//! assert_eq!(vector.letters(3), "TF-");
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

#[cfg(not(gbt_injected))]
mod criterion;
pub mod description;
#[cfg(any(gbt_distance, not(gbt_injected)))]
pub mod generation;
mod hash;
mod ids;
#[cfg(any(gbt_messages, not(gbt_injected)))]
pub mod messages;
#[cfg(not(gbt_injected))]
pub mod mutation;
#[cfg(not(gbt_injected))]
mod part;
mod position;
pub mod propagation;
#[cfg(not(gbt_injected))]
mod recording;
#[cfg(not(gbt_injected))]
mod site;
// The injected runtime is compiled on the user's first run, and needs nothing else of the site map.
#[cfg(gbt_injected)]
mod site {
    mod count;
    mod decision;
    use count::Count;
    pub use decision::Vector;
}
pub mod store;
#[cfg(not(gbt_injected))]
mod test;
pub mod trace;
#[cfg(not(gbt_injected))]
pub mod words;

#[cfg(not(gbt_injected))]
pub use criterion::{Criterion, UnknownCriterion};
pub use hash::{ContentHash, Hasher};
pub use ids::*;
#[cfg(not(gbt_injected))]
pub use part::{RuntimeNeeds, RuntimePart};
pub use position::{Position, Span};
#[cfg(not(gbt_injected))]
pub use recording::*;
pub use site::*;
#[cfg(not(gbt_injected))]
pub use test::{Outcome, Test};
