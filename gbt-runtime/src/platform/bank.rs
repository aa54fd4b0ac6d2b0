//! Words of memory that are never freed: the counters of a function, or any other record.

use core::sync::atomic::{AtomicU64, Ordering};

/// The address of some words that live as long as the process. One thread at a time writes to them.
///
/// Indices are not checked. The code that names a slot and the code that sizes the bank are generated from one
/// site map, and inside the runtime each record is indexed by the function that claimed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bank(pub(crate) usize);

/// Adds 1 to a word of a bank. It is not a locked instruction, and the optimiser cannot hold it back in a register.
///
/// It is a macro because, unoptimised, even an inlined function copies its arguments to the caller's stack.
macro_rules! bump {
    ($bank:expr, $index:expr) => {{
        #[cfg(all(target_arch = "x86_64", not(gbt_portable)))]
        #[allow(unsafe_code)]
        // SAFETY: the word is inside the bank, which is never freed, and only this thread writes to it.
        unsafe {
            core::arch::asm!("inc qword ptr [{} + {} * 8]", in(reg) $bank.0, in(reg) $index, options(nostack));
        }
        #[cfg(not(all(target_arch = "x86_64", not(gbt_portable))))]
        $bank.set($index, $bank.get($index).wrapping_add(1));
    }};
}
pub(crate) use bump;

impl Bank {
    /// Adds 1 to a word.
    #[inline(always)]
    pub(crate) fn bump(self, index: usize) {
        bump!(self, index);
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> u64 {
        #[cfg(all(target_arch = "x86_64", not(gbt_portable)))]
        // SAFETY: the word is inside the bank, which is never freed. An aligned load is atomic on this machine.
        // Unoptimised, `AtomicU64::load` is several calls.
        unsafe {
            let word;
            core::arch::asm!("mov {}, [{} + {} * 8]", lateout(reg) word, in(reg) self.0, in(reg) index, options(nostack, readonly, preserves_flags));
            word
        }
        #[cfg(not(all(target_arch = "x86_64", not(gbt_portable))))]
        self.atomic(index).load(Ordering::Relaxed)
    }

    pub(crate) fn set(self, index: usize, word: u64) {
        self.atomic(index).store(word, Ordering::Relaxed);
    }

    /// A word that several threads use.
    pub(crate) fn atomic(self, index: usize) -> &'static AtomicU64 {
        // SAFETY: the word is inside the bank, aligned and never freed, and every access to it is atomic.
        unsafe { AtomicU64::from_ptr(core::ptr::with_exposed_provenance_mut(self.skip(index).0)) }
    }

    /// The words after the first `words`.
    pub(crate) fn skip(self, words: usize) -> Self {
        Self(self.0 + words * 8)
    }

    /// How many words after `start` this bank starts.
    pub(crate) fn offset_from(self, start: Self) -> u64 {
        ((self.0 - start.0) / 8) as u64
    }
}
