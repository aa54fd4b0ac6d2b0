//! Which test a thread works for.
//!
//! libtest names a test's thread after the test, and a thread that a test starts inherits it. If such a thread
//! starts new work after its test has ended, it belongs to a pool that tests share, and is marked as that.

use crate::process::{self, Process};
use crate::sys::{Bank, Local};
use gbt_model::trace::{OwnerKind, RECORD_PREFIX_WORDS, RecordKind};
use std::cell::Cell;

/// In an owner's record: the word that says whether its thread has ended, and the one that holds its kind.
const ENDED: usize = 1;
const KIND: usize = 2;

/// The record that says whom a thread works for.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    record: Bank,
    /// What other records name it by.
    pub(crate) offset: u64,
}

thread_local! {
    static INHERITED: Cell<Option<Owner>> = const { Cell::new(None) };
}

impl Owner {
    /// The owner of the current thread. `None` if nothing is recorded, or the runtime itself is the caller.
    pub(crate) fn of(local: Local) -> Option<Self> {
        local.owner().or_else(|| {
            let owner = local.unless_busy(|| Self::find(local, process::current()?))??;
            local.set_owner(owner);
            Some(owner)
        })
    }

    fn find(local: Local, process: &Process) -> Option<Self> {
        let arena = &process.arena;
        let named =
            |kind: OwnerKind, name: &str| arena.write_text(RecordKind::Owner, 0, kind as u64, &[], name);
        let record = if let Some(test) = &process.test {
            named(OwnerKind::Test, test)?
        } else if let Some(test) = INHERITED.get() {
            local.watch(Some(test.record.skip(ENDED)));
            let name = test.record.skip(RECORD_PREFIX_WORDS);
            let words = 1 + (name.get(0) as usize).div_ceil(8);
            let copy = arena.claim(RecordKind::Owner, 0, OwnerKind::Test as u64, words)?;
            copy.fill((0..words).map(|at| name.get(at)));
            copy.finish_record()
        } else {
            match process
                .has_test_threads
                .then(std::thread::current)
                .as_ref()
                .and_then(|thread| thread.name())
            {
                None | Some("main") => named(OwnerKind::Process, "")?,
                Some(test) => named(OwnerKind::Test, test)?,
            }
        };
        Some(Self { record, offset: arena.offset(record) })
    }

    pub(crate) fn thread_ended(self) {
        self.record.set(ENDED, 1);
    }

    pub(crate) fn mark_shared(self) {
        self.record.set(KIND, OwnerKind::Shared as u64);
    }
}

/// The test that a thread started by the current one would inherit.
#[allow(dead_code, reason = "not every system can follow new threads")]
pub(crate) fn current_test() -> Option<Owner> {
    let own = || Owner::of(Local::current()).filter(|owner| owner.record.get(KIND) == OwnerKind::Test as u64);
    INHERITED.get().or_else(|| process::is_open().then(own)?)
}

/// Makes the current thread, which has just started, work for `test`.
#[allow(dead_code, reason = "not every system can follow new threads")]
pub(crate) fn inherit(test: Owner) {
    INHERITED.set(Some(test));
}
