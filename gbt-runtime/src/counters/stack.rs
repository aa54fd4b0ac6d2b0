//! Entering and leaving a function.
//!
//! Each call comes through here, often unoptimised, so the path makes no call that it can avoid.

use super::local::{FiledBank, Local, LocalFields, RECENT, field};
use super::{HostSlot, records};
use crate::platform::{Bank, ThreadSlot, bump};
use core::marker::PhantomData;

impl Local {
    /// Puts the function `key` on the stack. Returns what was there, and the function's counters for that context:
    /// they are filed under `key` for a direct call, and under `!key` for any other.
    pub(super) fn push(self, key: u64, slots: usize, is_closure: bool) -> (u64, Bank) {
        let outer = field!(self, top);
        let direct = outer == Self::EMPTY || is_closure && outer == key;
        let filed = if direct { key } else { !key };
        field!(self, top = if direct { key } else { Self::DEEP });
        if direct && field!(self, watched).is_some_and(|ended| ended.get(0) != 0) {
            self.outlived_its_test();
        }
        let bank = self.find(filed).unwrap_or_else(|| records::new_counters(key, slots, direct));
        // What the runtime's own start-up calls is not counted, and must not decide where later calls go.
        if !field!(self, busy) {
            if self.find(filed).is_none() {
                self.file(filed, bank);
                #[cfg(any(gbt_distance, test))]
                super::registry::register(key, direct, bank, slots);
            }
            field!(self, recent[filed as usize % RECENT] = FiledBank { key: filed, bank: bank.0 });
        }
        (outer, bank)
    }

    /// Puts the function `key` on the stack, only to be seen as a caller. Returns what was there.
    #[cfg(any(gbt_constant, test))]
    pub(crate) fn push_caller(self, key: u64) -> u64 {
        let outer = field!(self, top);
        field!(self, top = if outer == Self::EMPTY { key } else { Self::DEEP });
        outer
    }

    /// Restores what [`Local::push`] returned.
    #[inline(always)]
    pub(crate) fn pop(self, outer: u64) {
        field!(self, top = outer);
    }

    #[cold]
    fn outlived_its_test(self) {
        field!(self, watched = None);
        if let Some(owner) = field!(self, owner) {
            owner.mark_shared();
        }
    }
}

/// One call of a function or closure. It marks the thread's stack until it is dropped.
#[repr(C)]
pub struct CountedCall {
    /// The counters of this call.
    pub bank: Bank,
    local: Local,
    outer: u64,
}

/// Does what [`Local::push`] does, without a call if the counters were used recently, and counts in `$slot`.
macro_rules! enter {
    ($key:ident, $slots:ident, $slot:expr, $is_closure:expr) => {{
        // SAFETY: the slot holds only `LocalFields`, and nothing else runs while the reference lasts.
        if let Some(fields) = unsafe { HostSlot::get::<LocalFields>() } {
            let outer = fields.top;
            let direct = outer == Local::EMPTY || $is_closure && outer == $key;
            let filed = if direct { $key } else { !$key };
            let entry = &fields.recent[filed as usize & const { RECENT - 1 }];
            if entry.key == filed && !(direct && matches!(fields.watched, Some(ended) if ended.get(0) != 0)) {
                let bank = Bank(entry.bank);
                bump!(bank, $slot);
                fields.top = if direct { $key } else { Local::DEEP };
                return CountedCall { bank, local: Local(fields, PhantomData), outer };
            }
        }
        enter_slowly($key, $slots, $slot)
    }};
}

/// Starts a call of the function `key`, and counts it in slot 0. A key always comes with one number of slots.
#[inline(never)]
pub extern "C" fn enter(key: u64, slots: usize) -> CountedCall {
    enter!(key, slots, 0usize, false)
}

/// Starts a call of a closure in the function `key`, and counts it in `slot`, which is not 0.
#[inline(never)]
pub extern "C" fn enter_closure(key: u64, slots: usize, slot: usize) -> CountedCall {
    enter!(key, slots, slot, true)
}

/// The counters of the function `key`, for a part of it that has no frame to ask. It is as direct as a closure would be.
#[inline(never)]
pub extern "C" fn bank(key: u64, slots: usize) -> Bank {
    let local = Local::current();
    let (outer, bank) = local.push(key, slots, true);
    local.pop(outer);
    bank
}

#[cold]
fn enter_slowly(key: u64, slots: usize, slot: usize) -> CountedCall {
    let local = Local::current();
    let (outer, bank) = local.push(key, slots, slot != 0);
    bank.bump(slot);
    CountedCall { bank, local, outer }
}

impl Drop for CountedCall {
    #[cfg_attr(not(gbt_injected), inline(always))]
    #[cfg_attr(gbt_injected, inline(never))]
    fn drop(&mut self) {
        // SAFETY: `top` is the first field of this thread's state. A plain write would be checked in debug builds.
        *unsafe { core::mem::transmute::<Local, &mut u64>(self.local) } = self.outer;
    }
}
