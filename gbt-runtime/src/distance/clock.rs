//! The date that a candidate sees. A test must hold on any day, so a search makes its calls on one that is far ahead.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

/// Noon on the first of July 2099.
const FAR_AHEAD: u64 = 4_086_590_400;

/// The seconds by which the calendar clock is ahead.
static LEAD: AtomicIsize = AtomicIsize::new(0);

/// Sets the clock to that day if it `is_ahead`, and otherwise right.
pub(super) fn set(is_ahead: bool) {
    LEAD.store(0, Relaxed);
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    if is_ahead {
        LEAD.store(FAR_AHEAD.saturating_sub(now()).try_into().unwrap_or(0), Relaxed);
    }
}

/// std, and so every crate for dates, asks the C library for the time. This definition comes before that of the library.
#[cfg(all(gbt_distance, target_pointer_width = "64", not(target_feature = "crt-static")))]
#[allow(unsafe_code)]
mod interposed {
    use std::ffi::{c_char, c_int, c_void};
    use std::sync::{OnceLock, atomic::Ordering::Relaxed};

    type ReadClock = unsafe extern "C" fn(c_int, *mut [isize; 2]) -> c_int;

    const RTLD_NEXT: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);
    const CLOCK_REALTIME: c_int = 0;

    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> ReadClock;
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut [isize; 2]) -> c_int {
        static NEXT: OnceLock<ReadClock> = OnceLock::new();
        // SAFETY: the C library defines the next `clock_gettime` with this signature, and gets the caller's arguments.
        // If it succeeds, it has written a `timespec` there, whose first word is the seconds.
        unsafe {
            let failure = NEXT.get_or_init(|| dlsym(RTLD_NEXT, c"clock_gettime".as_ptr()))(clock, time);
            if failure == 0 && clock == CLOCK_REALTIME {
                (*time)[0] += super::LEAD.load(Relaxed);
            }
            failure
        }
    }
}
