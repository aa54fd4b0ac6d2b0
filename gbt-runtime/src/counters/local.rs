//! What each thread keeps for itself: a table of its records, and what is on its stack.

use super::arena::Arena;
use super::owner::OwnerRecord;
use super::{HostMemory, HostSlot};
use crate::platform::{Bank, RecordMemory, SlotTenant, ThreadSlot, before_main};
use core::marker::PhantomData;
use core::ptr::with_exposed_provenance_mut as pointer;

const FIRST_ENTRIES: usize = 128;
pub(super) const RECENT: usize = 1 << 10;

/// The state of the current thread. Only a thread's last destructor frees it, when no frame is left to hold it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Local(pub(super) *mut LocalFields, pub(super) PhantomData<*mut ()>);

#[repr(C)]
pub(super) struct LocalFields {
    /// The key of the only instrumented function on the stack, or [`Local::EMPTY`] or [`Local::DEEP`].
    pub top: u64,
    /// An open-addressed table: its address, its size less one, and how much of it is used.
    entries: usize,
    mask: u64,
    used: u64,
    /// A word that stops being 0 when the test that started this thread ends.
    pub watched: Option<Bank>,
    pub owner: Option<OwnerRecord>,
    pub busy: bool,
    /// The counters that were last used, by the low bits of their keys. A page of it costs nothing until then.
    pub recent: [FiledBank; RECENT],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct FiledBank {
    pub key: u64,
    /// 0 if the entry is free.
    pub bank: usize,
}

/// Reaches a field. No reference outlives the statement, so code that re-enters finds none.
macro_rules! field {
    ($local:expr, $($rest:tt)*) => {
        // SAFETY: a `Local` cannot leave its thread, whose fields stay allocated while it runs any code.
        unsafe { (*$local.0).$($rest)* }
    };
}
pub(super) use field;

impl Local {
    /// No instrumented function is on the stack.
    pub(crate) const EMPTY: u64 = 0;
    /// More than one is.
    pub(crate) const DEEP: u64 = 1;

    #[inline(always)]
    pub(crate) fn current() -> Self {
        // SAFETY: the slot holds only `LocalFields`, and the reference ends here.
        unsafe { HostSlot::get::<LocalFields>() }
            .map_or_else(Self::create, |fields| Self(fields, PhantomData))
    }

    #[cold]
    fn create() -> Self {
        let address = HostMemory::allocate(size_of::<LocalFields>());
        let local = Self(pointer(address), PhantomData);
        let entries = HostMemory::allocate(FIRST_ENTRIES * size_of::<FiledBank>());
        field!(local, entries = entries);
        field!(local, mask = FIRST_ENTRIES as u64 - 1);
        // SAFETY: the memory is zeroed, which is valid for every field but these two, which are written here.
        unsafe {
            (&raw mut (*local.0).watched).write(None);
            (&raw mut (*local.0).owner).write(None);
        }
        HostSlot::set(local.0);
        local
    }

    /// Whether the running function has no instrumented caller.
    #[cfg(any(gbt_distance, test))]
    pub(crate) fn is_direct(self) -> bool {
        field!(self, top) != Self::DEEP
    }

    /// Tells this thread from the others that are running.
    pub(crate) fn id(self) -> usize {
        self.0 as usize
    }

    /// The owner of this thread. `None` if nothing is recorded, or the runtime itself is the caller.
    pub(super) fn owner(self) -> Option<OwnerRecord> {
        field!(self, owner).or_else(|| {
            let find = |arena| Some((OwnerRecord::find(arena)?, OwnerRecord::end_of_inherited(arena)));
            let (owner, watched) = self.unless_busy(|| Arena::current().and_then(find))??;
            field!(self, owner = Some(owner));
            field!(self, watched = watched);
            Some(owner)
        })
    }

    /// Runs `work`, which may use the heap, unless the thread is already inside such work.
    pub(crate) fn unless_busy<T>(self, work: impl FnOnce() -> T) -> Option<T> {
        if field!(self, busy) {
            return None;
        }
        field!(self, busy = true);
        let result = work();
        field!(self, busy = false);
        Some(result)
    }

    pub(crate) fn find(self, key: u64) -> Option<Bank> {
        // SAFETY: `place` points into the live table.
        let entry = unsafe { self.place(key).read() };
        (entry.bank != 0).then_some(Bank(entry.bank))
    }

    pub(crate) fn file(self, key: u64, bank: Bank) {
        if field!(self, used) * 4 > field!(self, mask) {
            self.resize((field!(self, mask) as usize + 1) * 4, true);
        }
        field!(self, used += 1);
        // SAFETY: `place` points into the live table.
        unsafe { self.place(key).write(FiledBank { key, bank: bank.0 }) };
    }

    /// Forgets every record, so that a forked child does not write to its parent's.
    fn forget(self) {
        self.resize(FIRST_ENTRIES, false);
        field!(self, recent.fill(FiledBank { key: 0, bank: 0 }));
    }

    /// The entry that holds `key`, or the free one where it belongs.
    fn place(self, key: u64) -> *mut FiledBank {
        let (entries, mask) = (pointer::<FiledBank>(field!(self, entries)), field!(self, mask));
        let mut index = key & mask;
        // SAFETY: the mask keeps the index inside the table. The table is never full, so the search ends.
        unsafe {
            while (*entries.add(index as usize)).bank != 0 && (*entries.add(index as usize)).key != key {
                index = (index + 1) & mask;
            }
            entries.add(index as usize)
        }
    }

    fn resize(self, size: usize, keep: bool) {
        let (old, old_size) = (field!(self, entries), field!(self, mask) as usize + 1);
        let new = HostMemory::allocate(size * size_of::<FiledBank>());
        field!(self, entries = new);
        field!(self, mask = size as u64 - 1);
        field!(self, used *= u64::from(keep));
        // SAFETY: the old table has `old_size` entries, and nothing refers to it afterwards.
        unsafe {
            let entries = core::slice::from_raw_parts(pointer::<FiledBank>(old), old_size);
            for entry in entries.iter().filter(|entry| keep && entry.bank != 0) {
                self.place(entry.key).write(*entry);
            }
            HostMemory::release(old, old_size * size_of::<FiledBank>());
        }
    }
}

impl SlotTenant for LocalFields {
    unsafe fn evict(address: usize) {
        // SAFETY: the caller promises that the state is live and that this is its last use.
        unsafe {
            let fields = &*pointer::<Self>(address);
            if let Some(owner) = fields.owner {
                owner.thread_ended();
            }
            HostMemory::release(fields.entries, (fields.mask as usize + 1) * size_of::<FiledBank>());
            HostMemory::release(address, size_of::<Self>());
        }
    }

    fn forked() {
        Local::current().forget();
    }

    fn bequest() -> Option<Bank> {
        Arena::is_open().then(|| Local::current().owner()?.as_test())?
    }

    fn uncounted(work: fn()) {
        Local::current().unless_busy(work);
    }
}

before_main!(start, gbt_model::store::EARLY_TRACE_MARK);

/// Opens the trace before `main`, so that a run in which nothing is called is still a run, and so that no test
/// sees the allocations.
extern "C" fn start() {
    HostSlot::prepare::<LocalFields>();
    if HostMemory::is_expected() {
        Local::current().unless_busy(Arena::current);
    }
}
