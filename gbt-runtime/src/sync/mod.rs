//! Stand-ins for std's channels, locks and threads, which record and can be scheduled.
//!
//! They work in one of two ways for the whole life of a process. With no [plan](gbt_model::messages::SchedulePlan),
//! each wraps its std counterpart and tells the `recorder` what happened. With one, each asks the `engine`
//! before it acts, and the `control` module decides which thread goes next.
//!
//! Atomics, tokio and the other locks have no stand-ins. The module `direct` watches the calls of their own methods.

#![cfg_attr(not(any(gbt_injected, test)), allow(dead_code, reason = "some of it serves only `direct`"))]

mod condvar;
mod control;
pub mod crossbeam;
#[cfg(any(gbt_injected, test))]
pub mod direct;
mod engine;
mod hub;
mod ids;
pub mod mpsc;
mod mutex;
mod queue;
mod receiving;
mod recorder;
mod request;
pub mod thread;
mod values;
mod world;

pub use condvar::{Barrier, BarrierWaitResult, Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
pub use values::{OutgoingMessage as Shown, Show};

use gbt_model::messages::LogEntry;
use gbt_model::trace::RecordKind;
use gbt_model::wire::Wire;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

/// `std` with the stand-ins in place. A rewritten path starts here.
pub mod all {
    pub use ::std::*;

    pub use super::thread;

    /// `std::sync` with the stand-ins in place.
    pub mod sync {
        pub use ::std::sync::*;

        pub use crate::sync::{
            Barrier, BarrierWaitResult, Condvar, Mutex, MutexGuard, WaitTimeoutResult, mpsc,
        };
    }
}

/// As [`all`], for a crate that must keep std's locks.
pub mod unlocked {
    pub use ::std::*;

    pub use super::thread;

    /// `std::sync` with the stand-in channels in place.
    pub mod sync {
        pub use ::std::sync::*;

        pub use crate::sync::mpsc;
    }
}

/// As [`all`], for a crate that must keep std's locks and channels.
pub mod threaded {
    pub use ::std::*;

    pub use super::thread;
}

/// The crates that have stand-ins, under their own names.
pub mod crates {
    pub use super::crossbeam as crossbeam_channel;

    /// The channels of the `crossbeam` crate.
    pub mod crossbeam {
        pub use crate::sync::crossbeam::{self as channel, select};
    }
}

/// Locks one of the runtime's own mutexes. No user code runs under them, so poison means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Writes an entry to the trace, for the current thread's test.
fn write(entry: &LogEntry) {
    static PROCESS: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));
    crate::counters::records::record(RecordKind::Message, *PROCESS, &entry.to_words());
}
