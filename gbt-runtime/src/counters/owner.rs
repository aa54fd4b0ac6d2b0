//! Which test a thread works for.
//!
//! libtest names a test's thread after the test, and a thread that a test starts inherits it. If such a thread
//! starts new work after its test has ended, it belongs to a pool that tests share, and is marked as that.

use super::HostSlot;
use super::arena::Arena;
use crate::platform::{Bank, ThreadSlot};
use gbt_model::trace::{OwnerKind, RECORD_PREFIX_WORDS, RecordKind};

/// In an owner's record: the word that says whether its thread has ended, and the one that holds its kind.
const ENDED: usize = 1;
const KIND: usize = 2;

/// The record that says whom a thread works for.
#[derive(Clone, Copy)]
pub(super) struct OwnerRecord {
    record: Bank,
    /// What other records name it by.
    pub(super) offset: u64,
}

impl OwnerRecord {
    /// Writes the record of the current thread, which has none. It may use the heap.
    pub(super) fn find(arena: &Arena) -> Option<Self> {
        let named =
            |kind: OwnerKind, name: &str| arena.write_text(RecordKind::Owner, 0, kind as u64, &[], name);
        let record = if let Some(test) = &arena.test {
            named(OwnerKind::Test, test)?
        } else if let Some(test) = HostSlot::inherited() {
            let name = test.skip(RECORD_PREFIX_WORDS);
            let words = 1 + (name.get(0) as usize).div_ceil(8);
            let copy = arena.claim(RecordKind::Owner, 0, OwnerKind::Test as u64, words)?;
            copy.fill((0..words).map(|at| name.get(at)));
            copy.finish_record()
        } else {
            match arena.has_test_threads.then(std::thread::current).as_ref().and_then(|thread| thread.name())
            {
                None | Some("main") => named(OwnerKind::Process, "")?,
                Some(test) => named(OwnerKind::Test, test)?,
            }
        };
        Some(Self { record, offset: arena.offset(record) })
    }

    /// A word that stops being 0 when the test ends that this thread has inherited.
    pub(super) fn end_of_inherited(arena: &Arena) -> Option<Bank> {
        HostSlot::inherited().filter(|_| arena.test.is_none()).map(|test| test.skip(ENDED))
    }

    /// The record, if it is a test's, for new threads to inherit.
    pub(super) fn as_test(self) -> Option<Bank> {
        (self.record.get(KIND) == OwnerKind::Test as u64).then_some(self.record)
    }

    pub(super) fn thread_ended(self) {
        self.record.set(ENDED, 1);
    }

    pub(super) fn mark_shared(self) {
        self.record.set(KIND, OwnerKind::Shared as u64);
    }
}
