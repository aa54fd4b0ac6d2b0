//! Operating-system calls, and all of the runtime's `unsafe`.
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
mod erased;
mod local;
#[cfg(any(gbt_distance, test))]
mod operand;
#[cfg(any(gbt_messages, not(gbt_injected)))]
pub(crate) mod tasks;

pub use bank::Bank;
pub(crate) use bank::bump;
pub(crate) use erased::{Shareable, Watched, as_common, is_common, project};
pub(crate) use local::Local;
pub use local::{Frame, enter, enter_closure};
#[cfg(any(gbt_distance, test))]
pub(crate) use operand::{Operand, operand};
pub(crate) use os::{TraceFile, descriptions, is_running, run_folder, run_process};
