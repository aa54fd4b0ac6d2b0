//! Logs what an unmutated run learns, each fact once.

use crate::platform::{Host, Outlet, Platform};
use gbt_model::switches::{ADOPTED, HEARD, LOG_VAR, STEPS, THREADS};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

const SLOTS: usize = 1 << 14;
const PROBES: usize = 32;

/// Sites with the flags that the log already has. A site that finds no slot is logged at each visit.
static LOGGED: [[AtomicU64; 2]; SLOTS] = [const { [AtomicU64::new(0), AtomicU64::new(0)] }; SLOTS];

static LOG: OnceLock<<Host as Platform>::Outlet> = OnceLock::new();

/// Opens the log, and says whether the run has one.
pub fn open_log() -> bool {
    let has_log = Host::order(LOG_VAR, Outlet::open).is_some_and(|log| LOG.set(log).is_ok());
    log([if Host::has_adopted_orders() { ADOPTED } else { HEARD }, 1]);
    has_log
}

fn log(entry: [u64; 2]) {
    if let Some(log) = LOG.get() {
        log.send(entry.map(u64::to_le_bytes).as_flattened());
    }
}

/// Notes `flags` for `site`, and returns the original's arm.
pub fn site(site: u64, flags: u64) -> u8 {
    note_thread();
    note(site, flags);
    0
}

/// Notes that the process has taken `count` steps.
pub fn steps(count: u64) {
    log([STEPS, count]);
}

/// Whether the log has all of `flags` for `site`.
pub fn knows(site: u64, flags: u64) -> bool {
    logged(site).is_some_and(|logged| logged.load(Relaxed) & flags == flags)
}

fn note(key: u64, flags: u64) {
    if !knows(key, flags) {
        log([key, flags]);
        logged(key).inspect(|logged| _ = logged.fetch_or(flags, Relaxed));
    }
}

#[inline(always)]
fn logged(key: u64) -> Option<&'static AtomicU64> {
    let mut slots = (0..PROBES).map(|probe| &LOGGED[(key as usize).wrapping_add(probe) % SLOTS]);
    let slot = slots.find(|[owner, _]| match owner.load(Relaxed) {
        0 => owner.compare_exchange(0, key, Relaxed, Relaxed).is_ok(),
        owner => owner == key,
    });
    slot.map(|[_, logged]| logged)
}

fn note_thread() {
    static FIRST: AtomicUsize = AtomicUsize::new(0);
    // Without a destructor, this can be reached at any point of a thread's life.
    thread_local!(static MARK: u8 = const { 0 });
    let thread = MARK.with(|mark| std::ptr::from_ref(mark).addr());
    match FIRST.load(Relaxed) {
        0 => FIRST.store(thread, Relaxed),
        first if first != thread => note(THREADS, 1),
        _ => {}
    }
}
