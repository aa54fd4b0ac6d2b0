//! The environment and exit through std alone. Reading a variable allocates.

use std::ffi::{CStr, OsStr};

pub use std::process::exit;

/// Applies `read` to the value of a variable.
pub fn variable<T>(name: &CStr, read: impl FnOnce(&OsStr) -> Option<T>) -> Option<T> {
    read(&std::env::var_os(name.to_str().ok()?)?)
}
