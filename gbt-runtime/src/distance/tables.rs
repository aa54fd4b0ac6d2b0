//! What the candidate in hand has done so far. The tables are fixed, so that probes never use the heap.
//!
//! If a candidate's threads race for one probe, a gap can be lost. That costs guidance, never coverage.

use super::measure::Measure;
use crate::counters::Local;
use crate::counters::registry::{self, RegisteredBank};
use gbt_model::Vector;
use gbt_model::generation::{ProbeGap, ProbeId, Relation};
use gbt_model::wire::Encoder;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most probes that one candidate can pass. The table has twice the room, to keep its chains short.
const MAX_PROBES: usize = 1 << 11;

static RUNNING: AtomicBool = AtomicBool::new(false);
static STEPS: AtomicU64 = AtomicU64::new(0);
static OUT_OF_STEPS: AtomicBool = AtomicBool::new(false);
static BROKEN_ASSUMPTION: AtomicBool = AtomicBool::new(false);

static PROBES: [ProbeGaps; 2 * MAX_PROBES] = [const { ProbeGaps::new() }; 2 * MAX_PROBES];
/// The indices of the entries of [`PROBES`] that are in use.
static PASSED: [AtomicUsize; MAX_PROBES] = [const { AtomicUsize::new(0) }; MAX_PROBES];
static PASSED_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Each property's key, with whether it held and its atoms. It never outgrows the room that [`start`] gives it.
static STATES: Mutex<Vec<(u64, (bool, Vector))>> = Mutex::new(Vec::new());

struct ProbeGaps {
    /// 0 while the entry is free.
    id: AtomicU64,
    /// For indirect and direct calls, and each side: the inverted bits of the least gap, so that 0 is none.
    gaps: [AtomicU64; 8],
}

/// Why a candidate was stopped.
pub(super) struct Stops {
    pub out_of_steps: bool,
    pub broken_assumption: bool,
}

impl ProbeGaps {
    const fn new() -> Self {
        Self { id: AtomicU64::new(0), gaps: [const { AtomicU64::new(0) }; 8] }
    }
}

/// Counts the start of a function or of a loop's body, and unwinds if the candidate has had all of its steps.
#[inline(never)]
pub fn step() {
    match STEPS.load(Relaxed) {
        0 if is_running() => stop(&OUT_OF_STEPS),
        0 => {}
        left => STEPS.store(left - 1, Relaxed),
    }
}

/// Gives up on a candidate that does not meet an assumption.
pub(crate) fn break_assumption() {
    if is_running() {
        stop(&BROKEN_ASSUMPTION);
    }
}

#[cold]
fn stop(reason: &AtomicBool) {
    reason.store(true, Relaxed);
    // Unwinding from a destructor that an unwind is running would abort.
    if !std::thread::panicking() {
        std::panic::resume_unwind(Box::new(()));
    }
}

pub(super) fn is_running() -> bool {
    RUNNING.load(Relaxed)
}

/// Notes a state of the property `key`.
pub(crate) fn note_state(key: u64, holds: bool, atoms: Vector) {
    let (mut states, state) = (states(), (key, (holds, atoms)));
    if states.len() < states.capacity() && !states.contains(&state) {
        states.push(state);
    }
}

pub(super) fn states() -> MutexGuard<'static, Vec<(u64, (bool, Vector))>> {
    STATES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn start(steps: u64) {
    states().clear();
    states().reserve(256);
    STEPS.store(steps, Relaxed);
    RUNNING.store(true, Relaxed);
}

pub(super) fn finish() -> Stops {
    RUNNING.store(false, Relaxed);
    Stops {
        out_of_steps: OUT_OF_STEPS.swap(false, Relaxed),
        broken_assumption: BROKEN_ASSUMPTION.swap(false, Relaxed),
    }
}

pub(super) fn record(id: u64, measure: Measure) {
    let Some(((side, size), probe)) = measure.and_then(|measure| Some((measure, find(id)?))) else { return };
    let least = &probe.gaps[usize::from(Local::current().is_direct()) * 4 + side as usize];
    least.store(least.load(Relaxed).max(!size.to_bits()), Relaxed);
}

fn find(id: u64) -> Option<&'static ProbeGaps> {
    for index in (0..PROBES.len()).map(|offset| (id as usize).wrapping_add(offset) % PROBES.len()) {
        match PROBES[index].id.load(Relaxed) {
            0 => {
                let count = PASSED_COUNT.load(Relaxed);
                PASSED.get(count)?.store(index, Relaxed);
                PASSED_COUNT.store(count + 1, Relaxed);
                PROBES[index].id.store(id, Relaxed);
            }
            found if found != id => continue,
            _ => {}
        }
        return Some(&PROBES[index]);
    }
    None
}

/// Writes and clears the counters of every function that ran.
pub(super) fn drain_counters(out: &mut Vec<u8>) {
    for RegisteredBank { function, direct, bank, slots } in registry::all() {
        // A closure can run without its function, so the entry count alone does not tell.
        if (0..*slots).any(|slot| bank.get(slot) != 0) {
            out.number((*slots as u64) << 1 | u64::from(*direct));
            out.word(*function);
            for slot in 0..*slots {
                out.number(bank.get(slot));
                bank.set(slot, 0);
            }
        }
    }
    out.number(0);
}

/// Moves the gaps into `gaps`.
pub(super) fn drain_gaps(gaps: &mut Vec<ProbeGap>) {
    for index in &PASSED[..PASSED_COUNT.swap(0, Relaxed)] {
        let entry = &PROBES[index.load(Relaxed)];
        let probe = ProbeId(entry.id.load(Relaxed));
        entry.id.store(0, Relaxed);
        for (at, least) in entry.gaps.iter().enumerate().filter(|(_, least)| least.load(Relaxed) != 0) {
            gaps.push(ProbeGap {
                probe,
                direct: at >= 4,
                side: Relation::ALL[at % 4],
                size: f64::from_bits(!least.load(Relaxed)),
            });
            least.store(0, Relaxed);
        }
    }
}
