//! What each thread keeps for itself: a table of its records, and what is on its stack.
//!
//! Entering a function comes through here, often unoptimised, so that path makes no call that it can avoid.

use super::{Bank, bump, os};
use crate::owner::Owner;
use std::marker::PhantomData;
use std::ptr::with_exposed_provenance_mut as pointer;

const FIRST_ENTRIES: usize = 128;
const RECENT: usize = 1 << 10;

/// The state of the current thread. Only a thread's last destructor frees it, when no frame is left to hold it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Local(*mut Fields, PhantomData<*mut ()>);

#[repr(C)]
pub(super) struct Fields {
    /// The key of the only instrumented function on the stack, or [`Local::EMPTY`] or [`Local::DEEP`].
    top: u64,
    /// An open-addressed table: its address, its size less one, and how much of it is used.
    entries: usize,
    mask: u64,
    used: u64,
    /// A word that stops being 0 when the test that started this thread ends.
    watched: Option<Bank>,
    owner: Option<Owner>,
    busy: bool,
    /// The counters that were last used, by the low bits of their keys. A page of it costs nothing until then.
    recent: [Entry; RECENT],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    key: u64,
    /// 0 if the entry is free.
    bank: usize,
}

/// Reaches a field. No reference outlives the statement, so code that re-enters finds none.
macro_rules! field {
    ($local:expr, $($rest:tt)*) => {
        // SAFETY: a `Local` cannot leave its thread, whose fields stay allocated while it runs any code.
        unsafe { (*$local.0).$($rest)* }
    };
}

impl Local {
    /// No instrumented function is on the stack.
    pub(crate) const EMPTY: u64 = 0;
    /// More than one is.
    pub(crate) const DEEP: u64 = 1;

    #[inline(always)]
    pub(crate) fn current() -> Self {
        os::local().map_or_else(Self::create, |fields| Self(fields, PhantomData))
    }

    #[cold]
    fn create() -> Self {
        let address = os::allocate(size_of::<Fields>());
        let local = Self(pointer(address), PhantomData);
        let entries = os::allocate(FIRST_ENTRIES * size_of::<Entry>());
        field!(local, entries = entries);
        field!(local, mask = FIRST_ENTRIES as u64 - 1);
        // SAFETY: the memory is zeroed, which is valid for every field but these two, which are written here.
        unsafe {
            (&raw mut (*local.0).watched).write(None);
            (&raw mut (*local.0).owner).write(None);
        }
        os::set_local(address);
        local
    }

    /// Frees the state at `address`.
    ///
    /// # Safety
    /// It must be the current thread's, which must hold no frame and must not find it again.
    pub(super) unsafe fn destroy(address: usize) {
        // SAFETY: the caller promises that the state is live and that this is its last use.
        unsafe {
            let fields = &*pointer::<Fields>(address);
            if let Some(owner) = fields.owner {
                owner.thread_ended();
            }
            os::release(fields.entries, (fields.mask as usize + 1) * size_of::<Entry>());
            os::release(address, size_of::<Fields>());
        }
    }

    /// Puts the function `key` on the stack. Returns what was there, and the function's counters for that context:
    /// they are filed under `key` for a direct call, and under `!key` for any other.
    pub(crate) fn push(self, key: u64, slots: usize, is_closure: bool) -> (u64, Bank) {
        let outer = field!(self, top);
        let direct = outer == Self::EMPTY || is_closure && outer == key;
        let filed = if direct { key } else { !key };
        field!(self, top = if direct { key } else { Self::DEEP });
        if direct && field!(self, watched).is_some_and(|ended| ended.get(0) != 0) {
            crate::thread::outlived_its_test(self);
        }
        let bank = self.find(filed).unwrap_or_else(|| crate::thread::new_counters(key, slots, direct));
        // What the runtime's own start-up calls is not counted, and must not decide where later calls go.
        if !field!(self, busy) {
            if self.find(filed).is_none() {
                self.file(filed, bank);
                #[cfg(any(gbt_distance, test))]
                crate::distance::register(key, direct, bank, slots);
            }
            field!(self, recent[filed as usize % RECENT] = Entry { key: filed, bank: bank.0 });
        }
        (outer, bank)
    }

    /// Whether the running function has no instrumented caller.
    #[cfg(any(gbt_distance, test))]
    pub(crate) fn is_direct(self) -> bool {
        field!(self, top) != Self::DEEP
    }

    /// Restores what [`Local::push`] returned.
    #[inline(always)]
    pub(crate) fn pop(self, outer: u64) {
        field!(self, top = outer);
    }

    /// Tells this thread from the others that are running.
    pub(crate) fn id(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn owner(self) -> Option<Owner> {
        field!(self, owner)
    }

    pub(crate) fn set_owner(self, owner: Owner) {
        field!(self, owner = Some(owner));
    }

    pub(crate) fn watch(self, word: Option<Bank>) {
        field!(self, watched = word);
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
        unsafe { self.place(key).write(Entry { key, bank: bank.0 }) };
    }

    /// Forgets every record, so that a forked child does not write to its parent's.
    #[allow(dead_code, reason = "not every system has `fork`")]
    pub(super) fn forget(self) {
        self.resize(FIRST_ENTRIES, false);
        field!(self, recent.fill(Entry { key: 0, bank: 0 }));
    }

    /// The entry that holds `key`, or the free one where it belongs.
    fn place(self, key: u64) -> *mut Entry {
        let (entries, mask) = (pointer::<Entry>(field!(self, entries)), field!(self, mask));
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
        let new = os::allocate(size * size_of::<Entry>());
        field!(self, entries = new);
        field!(self, mask = size as u64 - 1);
        field!(self, used *= u64::from(keep));
        // SAFETY: the old table has `old_size` entries, and nothing refers to it afterwards.
        unsafe {
            let entries = std::slice::from_raw_parts(pointer::<Entry>(old), old_size);
            for entry in entries.iter().filter(|entry| keep && entry.bank != 0) {
                self.place(entry.key).write(*entry);
            }
            os::release(old, old_size * size_of::<Entry>());
        }
    }
}

/// One call of a function or closure. It marks the thread's stack until it is dropped.
#[repr(C)]
pub struct Frame {
    /// The counters of this call.
    pub bank: Bank,
    local: Local,
    outer: u64,
}

/// Does what [`Local::push`] does, without a call if the counters were used recently, and counts in `$slot`.
macro_rules! enter {
    ($key:ident, $slots:ident, $slot:expr, $is_closure:expr) => {{
        if let Some(fields) = os::local() {
            let outer = fields.top;
            let direct = outer == Local::EMPTY || $is_closure && outer == $key;
            let filed = if direct { $key } else { !$key };
            let entry = &fields.recent[filed as usize & const { RECENT - 1 }];
            if entry.key == filed && !(direct && matches!(fields.watched, Some(ended) if ended.get(0) != 0)) {
                let bank = Bank(entry.bank);
                bump!(bank, $slot);
                fields.top = if direct { $key } else { Local::DEEP };
                return Frame { bank, local: Local(fields, PhantomData), outer };
            }
        }
        enter_slowly($key, $slots, $slot)
    }};
}

/// Starts a call of the function `key`, and counts it in slot 0. A key always comes with one number of slots.
#[inline(never)]
pub extern "C" fn enter(key: u64, slots: usize) -> Frame {
    enter!(key, slots, 0usize, false)
}

/// Starts a call of a closure in the function `key`, and counts it in `slot`, which is not 0.
#[inline(never)]
pub extern "C" fn enter_closure(key: u64, slots: usize, slot: usize) -> Frame {
    enter!(key, slots, slot, true)
}

#[cold]
fn enter_slowly(key: u64, slots: usize, slot: usize) -> Frame {
    let local = Local::current();
    let (outer, bank) = local.push(key, slots, slot != 0);
    bank.bump(slot);
    Frame { bank, local, outer }
}

impl Drop for Frame {
    #[cfg_attr(not(gbt_injected), inline(always))]
    #[cfg_attr(gbt_injected, inline(never))]
    fn drop(&mut self) {
        // SAFETY: `top` is the first field of this thread's state. A plain write would be checked in debug builds.
        *unsafe { std::mem::transmute::<Local, &mut u64>(self.local) } = self.outer;
    }
}
