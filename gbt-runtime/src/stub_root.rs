//! The root of the stub: a function that is `const` to the compiler, and real to the linker.
//!
//! The compiler evaluates a `const fn` from its library's metadata, but a program calls it by its symbol. The command
//! line throws away this crate's machine code, and the runtime's `constant` module defines the same symbol.

#![cfg_attr(gbt_injected, no_std)]

/// What a program does, and the compiler leaves undone.
pub type Errand = unsafe extern "C" fn(u64, u64, *const ()) -> u64;

/// In the compiler it gives 0. In a program it gives what `errand` makes of the other arguments.
///
/// # Safety
/// The arguments must be ones that `errand` can take.
#[cfg_attr(gbt_injected, unsafe(export_name = env!("GBT_STUB_SYMBOL")))]
#[inline(never)]
pub const unsafe extern "C" fn run(_errand: Errand, _first: u64, _second: u64, _data: *const ()) -> u64 {
    0
}
