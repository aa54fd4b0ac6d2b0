//! Steps and branch distances. Each function is that of [`crate::distance`] with its name.

#![expect(missing_docs, reason = "the module says what each is")]

use super::{call, in_program};
use crate::distance as ordinary;
pub use ordinary::{Pattern, Test};

in_program! {
    pub fn take_step(_first, _second) {
        ordinary::step();
        0
    }
}

pub const fn step() {
    take_step(0, 0);
}

pub const fn test<A: ?Sized, B: ?Sized>(probe: u64, test: Test, left: &A, right: &B) {
    let record = |(probe, test, left, right)| {
        ordinary::test::<A, B>(probe, test, left, right);
        0
    };
    call(record, (probe, test, left, right));
}

pub const fn place<'a, T: ?Sized>(patterns: &[(u64, Pattern)], place: &'a T) -> &'a T {
    let record = |(patterns, place)| {
        ordinary::place::<T>(patterns, place);
        0
    };
    call(record, (patterns, place));
    place
}

pub const fn value<T>(patterns: &[(u64, Pattern)], value: T) -> T {
    place(patterns, &value);
    value
}
