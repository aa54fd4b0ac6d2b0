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

use std::cell::Cell;
use std::ffi::CStr;
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;

static LOG: OnceLock<File> = OnceLock::new();

/// The number in a variable.
pub fn number(name: &CStr) -> Option<u64> {
    os::variable(name, |value| value.to_str()?.parse().ok())
}

/// Opens the log that a variable names, and says whether there is one.
pub fn open_log(name: &CStr) -> bool {
    let file = os::variable(name, |path| File::options().append(true).open(path).ok());
    file.is_some_and(|file| LOG.set(file).is_ok())
}

/// Appends an entry to the log. A log with a hole would make mutants look unreached, so failing is fatal.
pub fn log(entry: [u64; 2]) {
    if LOG.get().is_some_and(|mut log| log.write_all(entry.map(u64::to_ne_bytes).as_flattened()).is_err()) {
        std::process::abort();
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
