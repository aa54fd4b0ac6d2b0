//! The switches of mutants. Each function is that of [`crate::mutation`] with its name, and takes the original's arm in
//! the compiler.

#![expect(missing_docs, reason = "the module says what each is")]

pub use super::in_compiler;
use super::{call, in_program};
use crate::mutation as ordinary;

/// Gives `SITE`, and shows that the compiler has passed it, if it has. It is a function's key if `IS_ENTRY` is 1.
#[inline(always)]
pub const fn gbt_mark_site<const SITE: u64, const IS_ENTRY: u64>() -> u64 {
    SITE
}

/// Defines switches that take only their site, and whose result a word can hold.
macro_rules! switches {
    ($($name:ident -> $result:ty: |$word:ident| $back:expr;)*) => {$(
        pub const fn $name(site: u64) -> $result {
            let $word = call(|site| ordinary::$name(site).into(), site);
            $back
        }
    )*};
}

switches! {
    pick -> u8: |arm| arm as u8;
    constant -> u8: |arm| arm as u8;
    condition -> u64: |ticket| ticket;
    on -> bool: |is_on| is_on != 0;
}

in_program! {
    fn take_step(_first, _second) {
        ordinary::step();
        0
    }
}

in_program! {
    fn take_entry(mark, _second) {
        ordinary::enter(mark);
        0
    }
}

pub const fn enter(mark: u64) {
    take_entry(mark, 0);
}

pub const fn step() {
    take_step(0, 0);
}

pub const fn lazy(site: u64, left: bool) -> bool {
    left != on(site)
}

pub const fn never() -> bool {
    call(|()| ordinary::never().into(), ()) != 0
}

#[inline(always)]
pub const fn arithmetic<L: ?Sized, R: ?Sized>(site: u64, operators: u64, left: &L, right: &R) -> u8 {
    let choose =
        |(site, operators, left, right)| ordinary::arithmetic::<L, R>(site, operators, left, right).into();
    call(choose, (site, operators, left, right)) as u8
}

#[inline(always)]
pub const fn comparison<L: ?Sized, R: ?Sized>(site: u64, operators: u64, left: &L, right: &R) -> u8 {
    let choose =
        |(site, operators, left, right)| ordinary::comparison::<L, R>(site, operators, left, right).into();
    call(choose, (site, operators, left, right)) as u8
}

#[inline(always)]
pub const fn negation<T>(site: u64, operand: &T) -> u8 {
    call(|(site, operand)| ordinary::negation::<T>(site, operand).into(), (site, operand)) as u8
}

pub const fn evaluated(site: u64, ticket: u64, pure: bool, value: bool) -> bool {
    let note = |(site, ticket, pure, value)| ordinary::evaluated(site, ticket, pure, value).into();
    call(note, (site, ticket, pure, value));
    value
}

pub const fn matched(site: u64, group: u32) -> bool {
    call(|(site, group)| ordinary::matched(site, group).into(), (site, group));
    false
}

pub const fn is_dropped() -> bool {
    call(|()| ordinary::is_dropped().into(), ()) != 0
}
