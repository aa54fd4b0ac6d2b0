//! Shared data of gbt: item ids, the site map and the trace layout.
//!
//! Every other crate speaks in these types. The runtime links this crate into the tested process, so it needs only
//! `core` and `alloc`, and users wait for it to compile, so each build takes only what it needs:
//!
//! - the macros and their runtime, what is there without a feature;
//! - the command line, everything, through the `serde` feature;
//! - an injected runtime, what its [parts](RuntimePart) ask for by `cfg`.
//!
//! ```
//! // `a && b && c`, cut short by a false `b`.
//! let vector = gbt_model::Vector::default().with(0, true).with(1, false);
//! assert_eq!(vector.letters(3), "TF-");
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

#[macro_use]
pub mod wire;
#[cfg(any(gbt_messages, not(gbt_injected)))]
#[macro_use]
mod named;

#[cfg(feature = "serde")]
mod criterion;
#[cfg(any(gbt_counters, not(gbt_injected)))]
pub mod description;
#[cfg(any(gbt_distance, feature = "serde"))]
pub mod generation;
mod hash;
#[cfg(any(gbt_counters, not(gbt_injected)))]
mod ids;
#[cfg(any(gbt_messages, not(gbt_injected)))]
pub mod messages;
#[cfg(feature = "serde")]
pub mod mutation;
#[cfg(feature = "serde")]
pub mod noise;
#[cfg(feature = "serde")]
mod part;
#[cfg(any(gbt_distance, not(gbt_injected)))]
mod position;
#[cfg(any(gbt_propagation, feature = "serde"))]
pub mod propagation;
#[cfg(feature = "serde")]
mod recording;
#[cfg(not(gbt_injected))]
mod site;
pub mod store;
pub mod switches;
#[cfg(feature = "serde")]
mod test;
#[cfg(any(gbt_counters, not(gbt_injected)))]
pub mod trace;
pub mod value;
#[cfg(any(gbt_counters, not(gbt_injected)))]
mod vector;
#[cfg(feature = "serde")]
pub mod words;

pub use hash::{ContentHash, Hasher};
#[cfg(any(gbt_distance, not(gbt_injected)))]
pub use position::{Position, Span};
#[cfg(not(gbt_injected))]
pub use site::*;
#[cfg(feature = "serde")]
pub use {
    criterion::{Criterion, UnknownCriterion},
    part::{DERIVE_CRATE, RuntimeNeeds, RuntimePart},
    recording::*,
    test::{Outcome, Test, TestEnding, TestTry},
};
#[cfg(any(gbt_counters, not(gbt_injected)))]
pub use {ids::*, vector::Vector};

/// What std's prelude has of `alloc`.
mod prelude {
    #![allow(unused_imports, reason = "each build needs a part of it")]
    pub use alloc::borrow::ToOwned;
    pub use alloc::boxed::Box;
    pub use alloc::string::{String, ToString};
    pub use alloc::vec::Vec;
    pub use alloc::{format, vec};
}
