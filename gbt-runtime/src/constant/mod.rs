//! Probes and switches that can stand in a `const fn`.
//!
//! In a program they do what the ordinary ones do, by way of the stub. In the compiler they do nothing, but rustc can log
//! the name of each function that it evaluates. So a function whose name starts with `gbt_mark` has its site in its
//! constant arguments, and the command line reads from the log which sites the compiler has passed.

#[cfg(gbt_counters)]
mod counters;
#[cfg(any(gbt_distance, test))]
pub mod distance;
#[cfg(not(gbt_injected))]
#[path = "../stub_root.rs"]
mod gbt_stub;
#[cfg(any(gbt_mutation, test))]
pub mod mutation;
#[cfg(gbt_injected)]
extern crate gbt_stub;

#[cfg(gbt_counters)]
pub use counters::*;

use gbt_stub::Errand;

/// To call `null` would cost the compiler four frames each time.
const NO_DATA: *const () = core::ptr::null();

/// What a program calls in the stub's place.
#[cfg(gbt_injected)]
#[unsafe(export_name = env!("GBT_STUB_SYMBOL"))]
#[inline(never)]
unsafe extern "C" fn run(errand: Errand, first: u64, second: u64, data: *const ()) -> u64 {
    // SAFETY: the stub asks the same of its callers.
    unsafe { errand(first, second, data) }
}

/// Defines a `const fn` that runs its body in a program, and gives 0 in the compiler.
macro_rules! in_program {
    ($(#[$attr:meta])* $vis:vis fn $name:ident($first:ident, $second:ident) $body:block) => {
        $(#[$attr])*
        $vis const fn $name(first: u64, second: u64) -> u64 {
            extern "C" fn errand($first: u64, $second: u64, _: *const ()) -> u64 $body
            // SAFETY: the errand is a safe function.
            unsafe { super::gbt_stub::run(errand, first, second, super::NO_DATA) }
        }
    };
}
use in_program;

/// Calls `function` with `argument` in a program. In the compiler it gives 0.
#[inline(always)]
const fn call<A: Copy>(function: fn(A) -> u64, argument: A) -> u64 {
    unsafe extern "C" fn errand<A: Copy>(_: u64, _: u64, data: *const ()) -> u64 {
        // SAFETY: `call` passes a pointer to such a pair.
        let (function, argument) = unsafe { *data.cast::<(fn(A) -> u64, A)>() };
        function(argument)
    }
    let pair = (function, argument);
    // SAFETY: the pair has the type that the errand expects, and outlives the call.
    unsafe { gbt_stub::run(errand::<A>, 0, 0, (&raw const pair).cast()) }
}

/// Whether the caller runs in a program. The command line checks each toolchain with it.
pub const fn gbt_mark_check<const FIRST: u64, const SECOND: u64>() -> bool {
    !in_compiler()
}

/// Whether the compiler runs the caller.
#[inline(always)]
pub const fn in_compiler() -> bool {
    extern "C" fn yes(_: u64, _: u64, _: *const ()) -> u64 {
        1
    }
    const YES: Errand = yes;
    // SAFETY: the errand is a safe function.
    unsafe { gbt_stub::run(YES, 0, 0, NO_DATA) == 0 }
}
