//! What the C library of any Unix does better than std: it reads a variable without the heap, exits without running
//! more of the program, and forks.

use super::Forked;
use std::ffi::{CStr, c_char, c_int, c_uint};

/// Room for the name of any of gbt's variables, and its terminator.
const NAME_BYTES: usize = 32;

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    pub(super) safe fn _exit(code: c_int) -> !;
    pub(super) fn fork() -> c_int;
    pub(super) safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn alarm(seconds: c_uint) -> c_uint;
}

/// `name` with a terminator, on the stack.
pub(super) fn terminated(name: &str) -> [c_char; NAME_BYTES] {
    let mut bytes = [0; NAME_BYTES];
    bytes[..NAME_BYTES - 1].iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    bytes
}

/// Applies `read` to the value of a variable.
pub(super) fn variable<T>(name: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    // SAFETY: the name is a C string, and so is a value that is not null. Whoever changes the environment
    // while other threads run has promised, in `unsafe`, that none of them reads it.
    let value = unsafe { getenv(terminated(name).as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }?;
    read(value.to_str().ok()?)
}

/// Forks, and waits for the child, which an alarm ends after `seconds`.
pub(super) fn fork_for(seconds: u32) -> Forked {
    // SAFETY: the copy may find a lock held by a thread that it lacks. Then it waits, and the alarm ends it.
    match unsafe { fork() } {
        0 => {
            alarm(seconds);
            Forked::Child
        }
        ..0 => Forked::Failed,
        child => {
            let mut status = 0;
            if waitpid(child, &mut status, 0) != child {
                return Forked::Failed;
            }
            Forked::Parent { succeeded: status == 0 }
        }
    }
}
