//! The part of gbt that records inside the tested process.
//!
//! Generated code calls what this crate exports; users reach only [`State`], through the `gbt` facade.
//! The counting path takes no lock and never uses the heap, so that an instrumented allocator works.
//! Counters live in a shared mapping of the trace file, so they survive any end of the process.
//!
//! The command line compiles this source with the user's rustc and `--cfg gbt_injected`, so it can depend on
//! nothing but `gbt-model`.
//!
//! ```
//! fn has_a_fingerprint(_: &impl gbt_runtime::State) {}
//!
//! has_a_fingerprint(&vec![(1, Some("nested"))]);
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

#![deny(unsafe_code)]

/// Defines probes that are inlined into the user's code or called, whichever is quicker.
///
/// Cargo's dev profile compiles this crate without optimisation, where a call costs more than a probe.
/// The injected runtime is always optimised, and inlining it into unoptimised code would undo that.
macro_rules! probes {
    ($($(#[$attr:meta])* pub fn $name:ident($($arg:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block)*) => {$(
        $(#[$attr])*
        #[cfg(not(gbt_injected))]
        #[inline(always)]
        pub fn $name($($arg: $type),*) $(-> $output)? $body

        $(#[$attr])*
        #[cfg(gbt_injected)]
        #[inline(never)]
        #[allow(improper_ctypes_definitions, reason = "the ABI only tells the caller that nothing unwinds")]
        pub extern "C" fn $name($($arg: $type),*) $(-> $output)? $body
    )*};
}

mod arena;
mod carrier;
mod describe;
#[cfg(any(gbt_distance, test))]
pub mod distance;
mod frame;
mod guest;
#[cfg(test)]
pub mod mutation;
mod owner;
mod probes;
mod process;
#[cfg(test)]
pub mod propagation;
mod property;
mod sampling;
mod state;
#[cfg(any(gbt_messages, not(gbt_injected)))]
#[doc(hidden)]
pub mod sync;
#[allow(unsafe_code)]
mod sys;
mod thread;

#[cfg(test)]
use propagation::debugged;
pub use state::State;
#[doc(hidden)]
pub use {
    carrier::{Carrier, Returned, tried, tried_out},
    describe::describe_with,
    frame::{AsyncFrame, Frame, each, each_async, enter, enter_closure, wait},
    probes::*,
    property::{Atoms, assume},
    sampling::{Call, dead, opaque_output, out, outcome, sighted, unread, value},
    state::{Walker as Digest, generated::*},
    sys::Bank,
};
