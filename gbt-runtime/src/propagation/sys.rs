//! Operating-system calls and `unsafe`.

pub use crate::mutation::sys::exit;

/// Where [`fork`] returns.
#[cfg_attr(any(not(unix), gbt_portable), expect(dead_code, reason = "only a real fork has two sides"))]
pub enum Forked {
    /// In the copy, which is killed if it has not ended in time.
    Child,
    /// In the original, once the copy has ended.
    Parent {
        /// Whether it ended with exit code 0.
        succeeded: bool,
    },
    /// No copy could be made.
    Failed,
}

/// Makes a copy of the process, with this thread alone, and gives it `seconds` to end.
#[cfg(all(unix, not(gbt_portable)))]
pub fn fork(seconds: u32) -> Forked {
    use std::ffi::{c_int, c_uint};

    unsafe extern "C" {
        fn fork() -> c_int;
        safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
        safe fn alarm(seconds: c_uint) -> c_uint;
    }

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

/// std cannot copy a process.
#[cfg(any(not(unix), gbt_portable))]
pub fn fork(_seconds: u32) -> Forked {
    Forked::Failed
}
