//! Operating-system calls, and the `unsafe` of counting.
//!
//! Linux gets shared mappings and hooks. Every other system, and `--cfg gbt_portable`, gets std alone.

#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod linux;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
use linux as os;
#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
mod portable;
#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
use portable as os;

mod bank;
#[cfg(any(gbt_messages, not(gbt_injected)))]
pub(crate) mod cast;
mod futures;
mod local;
#[cfg(any(gbt_messages, not(gbt_injected)))]
pub(crate) mod tasks;

pub use bank::Bank;
pub(crate) use bank::bump;
pub(crate) use futures::{Shareable, project};
pub(crate) use local::Local;
pub use local::{Frame, enter, enter_closure};
pub(crate) use os::{TraceFile, descriptions, is_running, knows_threads, run_folder, run_process};
