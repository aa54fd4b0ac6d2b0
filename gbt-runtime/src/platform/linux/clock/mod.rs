//! A clock that stands still until the scheduler moves it.
//!
//! std, tokio and parking_lot all ask the C library for the time, and to wait for some time. The definitions here come
//! before those of the library. A timed wait really waits, for its event, and ends when this clock says so.

#[cfg_attr(
    not(all(
        any(gbt_injected, clippy),
        not(gbt_distance),
        target_env = "gnu",
        not(target_feature = "crt-static"),
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "absent.rs"
)]
mod interposed;

use super::Linux;
use crate::platform::ProcessClock;
use std::cell::Cell;
use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The signal that interrupts a wait. Nothing else uses it, and by default it is ignored.
const SIGURG: c_int = 23;

/// The number of the call in which locks wait.
pub(super) const FUTEX: c_long = if cfg!(target_arch = "x86_64") { 202 } else { 98 };

static IS_STOPPED: AtomicBool = AtomicBool::new(false);

/// The nanoseconds since the clock was stopped.
static ELAPSED: AtomicU64 = AtomicU64::new(0);

/// How many waits have begun or ended.
static WAITS: AtomicU64 = AtomicU64::new(0);

/// The threads that are in a timed wait, each with its deadline in the terms of [`ELAPSED`].
static ALARMS: Mutex<Vec<(usize, u64)>> = Mutex::new(Vec::new());

thread_local!(static IS_REAL: Cell<bool> = const { Cell::new(false) });

unsafe extern "C" {
    fn pthread_kill(thread: usize, signal: c_int) -> c_int;
}

fn alarms() -> MutexGuard<'static, Vec<(usize, u64)>> {
    ALARMS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn alarm_count() -> usize {
    alarms().len()
}

pub(super) fn waits() -> u64 {
    WAITS.load(SeqCst)
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().min(u128::from(u64::MAX / 4)) as u64
}

impl ProcessClock for Linux {
    fn stop() {
        interposed::install();
    }

    fn is_stopped() -> bool {
        IS_STOPPED.load(SeqCst)
    }

    fn advance(time: Duration) {
        ELAPSED.fetch_add(nanoseconds(time), SeqCst);
    }

    fn next_alarm() -> Option<Duration> {
        let (alarms, now) = (alarms(), ELAPSED.load(SeqCst));
        for (thread, _) in alarms.iter().filter(|(_, deadline)| *deadline <= now) {
            // SAFETY: a thread that is listed is alive, and cannot leave the list while that is locked.
            unsafe { pthread_kill(*thread, SIGURG) };
        }
        alarms.iter().map(|(_, deadline)| Duration::from_nanos(deadline.saturating_sub(now))).min()
    }

    fn really<T>(work: impl FnOnce() -> T) -> T {
        let outer = IS_REAL.replace(true);
        let result = work();
        IS_REAL.set(outer);
        result
    }
}
