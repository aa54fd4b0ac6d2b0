//! The probes of coverage. `gbt_syntax::Action` says where each one stands.

use super::records;
use crate::platform::{Bank, bump};
use gbt_model::trace::RecordKind;

/// The conditions that a decision has evaluated so far, and which of them were true.
pub type PartialVector = [u64; 2];

/// Defines probes that are inlined into the user's code or called, whichever is quicker.
///
/// Cargo's dev profile compiles this crate without optimisation, where a call costs more than a probe.
/// The injected runtime is always optimised, and inlining it into unoptimised code would undo that.
macro_rules! probes {
    ($($(#[$attr:meta])* pub fn $name:ident($($arg:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block)*) => {$(
        $(#[$attr])*
        #[cfg(not(gbt_injected))]
        #[inline(always)]
        pub fn $name($($arg: $type),*) $(-> $output)? $body

        $(#[$attr])*
        #[cfg(gbt_injected)]
        #[inline(never)]
        #[allow(improper_ctypes_definitions, reason = "the ABI only tells the caller that nothing unwinds")]
        pub extern "C" fn $name($($arg: $type),*) $(-> $output)? $body
    )*};
}

probes! {
    /// Counts in `slot`.
    pub fn hit(bank: Bank, slot: usize) {
        bump!(bank, slot);
    }

    /// Whether the function whose sampling slots start at `slot` is still sampled.
    pub fn is_sampled(bank: Bank, slot: usize) -> bool {
        bank.get(slot) == 0
    }

    /// Counts in `slot`, as a condition that always holds.
    pub fn pass(bank: Bank, slot: usize) -> bool {
        bump!(bank, slot);
        true
    }

    /// Counts a condition: in `slot` if it is false, and in the next if it is true.
    pub fn condition(value: bool, bank: Bank, slot: usize) -> bool {
        bump!(bank, slot + value as usize);
        value
    }

    /// Counts a condition as [`condition`] does, and extends the number of the path through its decision.
    pub fn step(value: bool, bank: Bank, slot: usize, from: usize, path: &mut usize, if_false: usize, if_true: usize) -> bool {
        bump!(bank, slot + 2 * from + value as usize);
        *path = from + if value { if_true } else { if_false };
        value
    }

    /// Counts a start of a loop's body, after `earlier` others: in `slot` for the first, then in the next two.
    /// Returns the new number of starts, which stops at 2.
    pub fn turn(bank: Bank, slot: usize, earlier: usize) -> usize {
        bump!(bank, slot + earlier);
        if earlier == 0 { 1 } else { 2 }
    }
}

/// Counts in `slot` once `value` has been computed.
#[inline(always)]
pub fn after<T>(value: T, bank: Bank, slot: usize) -> T {
    #[cfg(gbt_injected)]
    hit(bank, slot);
    #[cfg(not(gbt_injected))]
    bump!(bank, slot);
    value
}

/// Gives `value`, once the second argument has been evaluated too.
#[inline(always)]
pub const fn then<T>(value: T, (): ()) -> T {
    value
}

/// Gives `value`, once the first argument has been evaluated before it.
#[inline(always)]
pub const fn second<T>((): (), value: T) -> T {
    value
}

/// Adds condition `index` to an evaluation. `value` is the condition's own, or its negation if `negated`.
pub const fn note(value: bool, evaluation: &mut PartialVector, index: u32, negated: bool) -> bool {
    if index == 0 {
        *evaluation = [0, 0];
    }
    evaluation[0] |= 1 << index;
    evaluation[1] |= ((value != negated) as u64) << index;
    value
}

/// Records an evaluation, if `value` is one that `ends` the decision: the first flag is for false.
pub fn commit(value: bool, evaluation: &PartialVector, key: u64, decision: u64, ends: [bool; 2]) -> bool {
    if ends[usize::from(value)] {
        records::tally(RecordKind::Vector, key, &[decision, evaluation[0], evaluation[1]]);
    }
    value
}
