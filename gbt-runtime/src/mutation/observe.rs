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

/// The slots that have flags, for as many as there is room.
static FLAGGED: [AtomicUsize; SLOTS] = [const { AtomicUsize::new(0) }; SLOTS];
static FLAGGED_COUNT: AtomicUsize = AtomicUsize::new(0);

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
    slot_of(site).is_some_and(|slot| LOGGED[slot][1].load(Relaxed) & flags == flags)
}

/// Gives `found` each site with its flags, and starts anew.
pub fn forget(found: &mut dyn FnMut(u64, u64)) {
    for slot in &FLAGGED[..FLAGGED_COUNT.swap(0, Relaxed).min(SLOTS)] {
        let [site, flags] = &LOGGED[slot.load(Relaxed)];
        found(site.load(Relaxed), flags.swap(0, Relaxed));
    }
}

fn note(key: u64, flags: u64) {
    if !knows(key, flags) {
        log([key, flags]);
        if let Some(slot) = slot_of(key).filter(|slot| LOGGED[*slot][1].fetch_or(flags, Relaxed) == 0) {
            FLAGGED.get(FLAGGED_COUNT.fetch_add(1, Relaxed)).inspect(|entry| entry.store(slot, Relaxed));
        }
    }
}

#[inline(always)]
fn slot_of(key: u64) -> Option<usize> {
    let mut slots = (0..PROBES).map(|probe| (key as usize).wrapping_add(probe) % SLOTS);
    slots.find(|slot| match LOGGED[*slot][0].load(Relaxed) {
        0 => LOGGED[*slot][0].compare_exchange(0, key, Relaxed, Relaxed).is_ok(),
        owner => owner == key,
    })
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
