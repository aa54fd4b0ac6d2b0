//! Counting: each thread's records in the process's trace, and the probes that find and add to them.
//!
//! The counting path takes no lock and never uses the heap, so that an instrumented allocator works.

mod arena;
#[allow(unsafe_code)]
mod futures;
#[allow(unsafe_code)]
mod local;
mod owner;
mod probes;
pub(crate) mod records;
#[cfg(any(gbt_distance, test))]
pub(crate) mod registry;
#[allow(unsafe_code)]
mod stack;

pub(crate) use futures::Shareable;
#[cfg(any(gbt_constant, gbt_distance, test))]
pub(crate) use local::Local;

use crate::platform::{Host, Platform};

type HostMemory = <Host as Platform>::Memory;
type HostSlot = <Host as Platform>::Slot;

/// What generated code names, at the root of the runtime.
pub mod generated {
    pub use super::futures::{AsyncFrame, each, each_async, each_loose, wait};
    pub use super::probes::*;
    pub use super::stack::{CountedCall, bank, enter, enter_closure};
}
