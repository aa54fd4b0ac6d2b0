//! The records of the current thread.

use super::HostMemory;
use super::arena::{Arena, DraftRecord};
use super::local::Local;
use crate::platform::{Bank, RecordMemory};
use gbt_model::Hasher;
use gbt_model::trace::RecordKind;

/// Claims a record for the current thread's test. `None` if there is no trace, or no room in it.
pub(crate) fn claim(kind: RecordKind, key: u64, words: usize) -> Option<DraftRecord> {
    let owner = Local::current().owner()?;
    Arena::current()?.claim(kind, owner.offset, key, words)
}

/// Writes a finished record for the current thread's test.
#[cfg(gbt_messages)]
pub(crate) fn record(kind: RecordKind, key: u64, payload: &[u64]) {
    if let Some(draft) = claim(kind, key, payload.len()) {
        draft.fill(payload.iter().copied());
        draft.finish();
    }
}

/// Writes a finished record whose payload is `numbers`, then `text`.
pub(crate) fn record_text(kind: RecordKind, key: u64, numbers: &[u64], text: &str) {
    if let Some(owner) = Local::current().owner()
        && let Some(arena) = Arena::current()
    {
        arena.write_text(kind, owner.offset, key, numbers, text);
    }
}

/// Counts one occurrence of `what`, in a record whose payload is `what`, then the count.
pub(crate) fn tally(kind: RecordKind, key: u64, what: &[u64]) {
    let (local, filed) = (Local::current(), identity(kind, key, what));
    let payload = local.find(filed).or_else(|| {
        let draft = claim(kind, key, what.len() + 1)?;
        draft.fill(what.iter().copied());
        let payload = draft.finish();
        local.file(filed, payload);
        Some(payload)
    });
    if let Some(payload) = payload {
        payload.bump(what.len());
    }
}

/// Whether this thread asks about `identity` for the first time. `any` is a bank to file it under.
pub(crate) fn is_new(identity: u64, any: Bank) -> bool {
    let local = Local::current();
    let new = local.find(identity).is_none();
    if new {
        local.file(identity, any);
    }
    new
}

/// A hash that stands for a record's content.
pub(crate) fn identity(kind: RecordKind, key: u64, what: &[u64]) -> u64 {
    what.iter()
        .fold(*Hasher::new().word(kind.0.into()).word(key), |mut hasher, word| *hasher.word(*word))
        .finish()
}

/// Counters for the direct or the indirect calls of a function on this thread.
pub(crate) fn new_counters(key: u64, slots: usize, direct: bool) -> Bank {
    let kind = if direct { RecordKind::Direct } else { RecordKind::Indirect };
    // Counts that have no room in the trace still need somewhere to go.
    claim(kind, key, slots).map_or_else(|| Bank(HostMemory::allocate(slots.max(1) * 8)), DraftRecord::finish)
}
