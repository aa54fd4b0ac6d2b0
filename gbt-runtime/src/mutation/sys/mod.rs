//! Operating-system calls and `unsafe`.

#[cfg(any(not(unix), gbt_portable))]
#[path = "portable.rs"]
mod os;
#[cfg(all(unix, not(gbt_portable)))]
#[path = "unix.rs"]
mod os;
#[cfg(all(target_os = "linux", target_env = "gnu", not(gbt_portable)))]
mod server;

pub use os::exit;

use crate::guest::{self, OwnFile};
use std::cell::Cell;
use std::ffi::CStr;
use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

static LOG: OnceLock<OwnFile> = OnceLock::new();

/// The number in a variable.
pub fn number(name: &CStr) -> Option<u64> {
    os::variable(name, |value| value.to_str()?.parse().ok())
}

/// Opens the log that a variable names, and says whether there is one.
pub fn open_log(name: &CStr) -> bool {
    let open = |path: &Path| {
        OwnFile::open(path, File::options().append(true))
            .inspect_err(|error| guest::report_loss(path, error))
            .ok()
    };
    os::variable(name, |path| open(path.as_ref())).is_some_and(|file| LOG.set(file).is_ok())
}

/// Appends an entry to the log.
pub fn log(entry: [u64; 2]) {
    if let Some(log) = LOG.get() {
        log.append(entry.map(u64::to_ne_bytes).as_flattened());
    }
}

/// Runs `start` once. Other threads wait for it; a call from inside `start` returns at once.
pub fn once(start: impl FnOnce()) {
    static STARTED: std::sync::Once = std::sync::Once::new();
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    if !INSIDE.replace(true) {
        STARTED.call_once(start);
    }
}
