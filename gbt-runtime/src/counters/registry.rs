//! All the counters of the process, for a harness that reads and clears them after each candidate.

use crate::platform::Bank;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most banks of counters: two for each function, on each thread.
const MAX_BANKS: usize = 1 << 15;

static BANKS: [OnceLock<RegisteredBank>; MAX_BANKS] = [const { OnceLock::new() }; MAX_BANKS];
static BANK_COUNT: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct RegisteredBank {
    pub function: u64,
    pub direct: bool,
    pub bank: Bank,
    pub slots: usize,
}

/// Takes note of new counters.
pub(super) fn register(function: u64, direct: bool, bank: Bank, slots: usize) {
    if let Some(entry) = BANKS.get(BANK_COUNT.fetch_add(1, Relaxed)) {
        _ = entry.set(RegisteredBank { function, direct, bank, slots });
    }
}

/// The counters so far.
pub(crate) fn all() -> impl Iterator<Item = &'static RegisteredBank> {
    BANKS[..BANK_COUNT.load(Relaxed).min(MAX_BANKS)].iter().filter_map(OnceLock::get)
}

/// Whether so many threads have come and gone that a new process would be quicker.
pub(crate) fn is_crowded() -> bool {
    BANK_COUNT.load(Relaxed) > MAX_BANKS / 2
}
