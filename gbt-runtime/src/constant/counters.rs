//! The probes of coverage. `KEY` is that of the function, and every other constant a slot.
//!
//! In the compiler every bank is 0, and is never read.

use super::{NO_DATA, call, gbt_stub, in_program};
use crate::counters::generated as ordinary;
use crate::counters::{Local, records};
use crate::platform::Bank;
use gbt_model::trace::RecordKind;

in_program! {
    fn bank_of_call(key, slots) {
        ordinary::enter(key, slots as usize).bank.0 as u64
    }
}

in_program! {
    fn bank_of_part(key, slots) {
        ordinary::bank(key, slots as usize).0 as u64
    }
}

in_program! {
    fn push(key, _unused) {
        Local::current().push_caller(key)
    }
}

in_program! {
    fn pop(outer, _unused) {
        Local::current().pop(outer);
        0
    }
}

extern "C" fn bump(bank: u64, slot: u64, _: *const ()) -> u64 {
    Bank(bank as usize).bump(slot as usize);
    0
}

/// Starts a call, and counts it in `SLOT`, which is 0. Nothing could take the function off the thread's stack again, so it
/// is there only while it [calls](calling) another.
#[inline(always)]
pub const fn gbt_mark_enter<const KEY: u64, const SLOT: usize>(slots: usize) -> ConstantCall {
    let bank = bank_of_call(KEY, slots as u64) as usize;
    ConstantCall { bank: Bank(bank), in_compiler: bank == 0 }
}

/// One call of a `const fn`.
#[derive(Clone, Copy)]
pub struct ConstantCall {
    /// Its counters.
    pub bank: Bank,
    /// Whether the compiler runs it. Each call is slow there, so the probes then pass each mark only once.
    pub in_compiler: bool,
}

/// As [`ordinary::bank`].
pub const fn bank(key: u64, slots: usize) -> Bank {
    Bank(bank_of_part(key, slots as u64) as usize)
}

/// Puts the function `key` on the thread's stack, and gives what [`called`] needs to take it off.
pub const fn calling(key: u64) -> u64 {
    push(key, 0)
}

/// Ends what [`calling`] began, once `value` has been computed. Nothing began if the caller knows itself `in_compiler`.
#[inline(always)]
pub const fn called<T>(in_compiler: bool, outer: u64, value: T) -> T {
    if !in_compiler {
        pop(outer, 0);
    }
    value
}

/// Counts in `SLOT`.
#[inline(always)]
pub const fn gbt_mark_hit<const KEY: u64, const SLOT: usize>(bank: Bank) {
    // SAFETY: the errand is a safe function.
    unsafe { gbt_stub::run(bump, bank.0 as u64, SLOT as u64, NO_DATA) };
}

/// Counts in `SLOT`, for code that has no frame.
#[inline(always)]
pub const fn gbt_mark_loose<const KEY: u64, const SLOT: usize>(slots: u64) {
    extern "C" fn bump(key: u64, both: u64, _: *const ()) -> u64 {
        ordinary::bank(key, (both >> 32) as usize).bump(both as u32 as usize);
        0
    }
    // SAFETY: the errand is a safe function.
    unsafe { gbt_stub::run(bump, KEY, slots << 32 | SLOT as u64, NO_DATA) };
}

/// Counts in a slot that is known only now. What the compiler does there is not seen.
pub const fn hit(bank: Bank, slot: usize) {
    // SAFETY: the errand is a safe function.
    unsafe { gbt_stub::run(bump, bank.0 as u64, slot as u64, NO_DATA) };
}

/// As [`ordinary::commit`]. The compiler's evaluations are not seen.
pub const fn commit(value: bool, evaluation: &[u64; 2], key: u64, decision: u64, ends: [bool; 2]) -> bool {
    fn tally((key, what): (u64, [u64; 3])) -> u64 {
        records::tally(RecordKind::Vector, key, &what);
        0
    }
    if ends[value as usize] {
        call(tally, (key, [decision, evaluation[0], evaluation[1]]));
    }
    value
}
