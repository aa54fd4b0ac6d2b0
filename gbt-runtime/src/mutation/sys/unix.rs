//! The environment and exit through the C library, so that nothing is allocated.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    safe fn _exit(code: c_int) -> !;
}

/// Applies `read` to the value of a variable.
pub fn variable<T>(name: &CStr, read: impl FnOnce(&OsStr) -> Option<T>) -> Option<T> {
    // SAFETY: the name is a C string, and so is a value that is not null. Whoever changes the environment
    // while other threads run has promised, in `unsafe`, that none of them reads it.
    let value = unsafe { getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }?;
    read(OsStr::from_bytes(value.to_bytes()))
}

/// Ends the process without running any more of its code.
pub fn exit(code: i32) -> ! {
    _exit(code)
}
