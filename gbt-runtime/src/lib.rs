//! The part of gbt that records inside the tested process.
//!
//! Generated code calls what this crate exports; users reach only [`State`], through the `gbt` facade.
//!
//! The runtime is put together from parts, each chosen by a `cfg`, on one `Platform`.
//!
//! | `cfg` | Part |
//! |---|---|
//! | `gbt_counters` | Counts, states and properties |
//! | `gbt_messages` | The stand-ins for channels, locks and threads; it needs counters |
//! | `gbt_distance` | Distances, and the harness of generated calls; it needs counters |
//! | `gbt_mutation` | The switches of mutants |
//! | `gbt_propagation` | The probes that follow a mutant's error; it needs switches |
//! | `gbt_constant` | Those of the other parts' probes and switches that can stand in a `const fn` |
//!
//! Cargo builds the first two, for the attribute, and all of them for this crate's tests. The command line compiles
//! this same root with the user's rustc and `--cfg gbt_injected`, once for each name that rewritten code knows it by.
//! So it can depend on nothing but `gbt-model` and the stub, whose root is beside this one.
//!
//! ```
//! fn has_a_fingerprint(_: &impl gbt_runtime::State) {}
//!
//! has_a_fingerprint(&vec![(1, Some("nested"))]);
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

// The runner depends on this crate only to find its source, and asks for no part.
#![cfg(any(gbt_counters, gbt_mutation))]
#![deny(unsafe_code)]

#[cfg(gbt_counters)]
mod carrier;
#[cfg(any(gbt_constant, test))]
#[allow(unsafe_code)]
pub mod constant;
#[cfg(gbt_counters)]
mod counters;
mod describe;
#[cfg(any(gbt_distance, test))]
pub mod distance;
#[cfg(any(gbt_mutation, test))]
pub mod mutation;
#[allow(unsafe_code)]
mod platform;
#[cfg(any(gbt_mutation, test))]
#[allow(unsafe_code)]
mod primitive;
#[cfg(any(gbt_propagation, test))]
pub mod propagation;
#[cfg(gbt_counters)]
mod property;
#[cfg(gbt_counters)]
mod sampling;
#[cfg(any(gbt_counters, gbt_propagation))]
mod state;
#[cfg(gbt_messages)]
#[doc(hidden)]
pub mod sync;

#[cfg(any(gbt_propagation, test))]
#[doc(hidden)]
pub use propagation as probes;
#[cfg(any(gbt_counters, gbt_propagation))]
pub use state::State;
#[cfg(any(gbt_counters, gbt_propagation))]
#[doc(hidden)]
pub use state::{Walker as Digest, generated::*};
#[cfg(gbt_counters)]
#[doc(hidden)]
pub use {
    carrier::{Carrier, Returned, tried, tried_out},
    counters::generated::*,
    platform::Bank,
    property::{Atoms, assume},
    sampling::{SampledCall as Call, dead, opaque_output, out, outcome, sighted, unread, value},
};
#[doc(hidden)]
pub use {
    core::option::Option::{None as Unmatched, Some as Matched},
    describe::describe_with,
};
