// The model of the standard library. The files of this folder are joined and read by the interpreter; no
// compiler sees them. Values carry their types, so bounds, `where` clauses and most type arguments are left
// out, `_` stands for any type, and a `&T` is the same as a `T`. `intrinsic::…` is the interpreter's own.
// What is missing here is an unknown value, so leaving a method out is always safe.

pub mod prelude {
    pub use crate::Option::{self, None, Some};
    pub use crate::Result::{self, Err, Ok};
    pub use crate::mem::drop;
    pub use crate::{Clone, Default, From, Into, IntoIterator, Iterator, Ord, PartialOrd};
}

pub mod option {
    pub use crate::Option;
}

pub mod result {
    pub use crate::Result;
}

pub mod default {
    pub use crate::Default;
}

pub mod ops {
    pub use crate::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
}

pub mod convert {
    pub use crate::{From, Into};

    pub fn identity(value: _) -> _ { value }
}

pub mod hint {
    pub fn black_box(value: _) -> _ { value }
}

pub mod mem {
    pub fn drop(value: _) {}
    pub fn take(place: _) -> _ { replace(place, intrinsic::default_like(&*place)) }

    pub fn replace(place: _, new: _) -> _ {
        let old = *place;
        *place = new;
        old
    }

    pub fn swap(a: _, b: _) {
        let old = *a;
        *a = *b;
        *b = old;
    }
}

pub mod cmp {
    pub use crate::{Ord, Ordering, PartialOrd};

    pub fn max(a: _, b: _) -> _ { if b < a { a } else { b } }
    pub fn min(a: _, b: _) -> _ { if b < a { b } else { a } }
}

pub trait Clone {}
pub trait Default {}
pub trait From {}
pub trait Into {}
pub trait IntoIterator {}
pub trait Ord {}
pub trait PartialOrd {}

#[derive(PartialEq, PartialOrd)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

impl Ordering {
    pub fn is_eq(self) -> bool { matches!(self, Self::Equal) }
    pub fn is_ne(self) -> bool { !self.is_eq() }
    pub fn is_lt(self) -> bool { matches!(self, Self::Less) }
    pub fn is_gt(self) -> bool { matches!(self, Self::Greater) }
    pub fn is_le(self) -> bool { !self.is_gt() }
    pub fn is_ge(self) -> bool { !self.is_lt() }
    pub fn then(self, next: _) -> _ { if self.is_eq() { next } else { self } }
    pub fn then_with(self, next: _) -> _ { if self.is_eq() { next() } else { self } }
    pub fn reverse(self) -> _ { if self.is_lt() { Self::Greater } else if self.is_gt() { Self::Less } else { self } }
}

// What derives and blanket impls give to every type. A user's own impl comes first.
impl<T> Clone for T {
    fn clone(&self) -> _ { intrinsic::clone(self); self }
    fn to_owned(&self) -> _ { self }
    fn into_iter(self) -> _ { self }
    fn as_ref(&self) -> _ { self }
    fn as_mut(&mut self) -> _ { self }
    fn default() -> _ { intrinsic::default() }
    fn from(value: _) -> _ { intrinsic::convert(value) }
    fn into<Target>(self) -> Target { intrinsic::convert(self) }
    fn ne(&self, other: _) -> bool { self != other }
    fn lt(&self, other: _) -> bool { self < other }
    fn le(&self, other: _) -> bool { self <= other }
    fn gt(&self, other: _) -> bool { self > other }
    fn ge(&self, other: _) -> bool { self >= other }
    fn eq(&self, other: _) -> bool { intrinsic::derived_eq(self, other) }
    fn partial_cmp(&self, other: _) -> _ { intrinsic::compare(self, other) }
    fn cmp(&self, other: _) -> _ { intrinsic::compare(self, other).unwrap() }
    fn max(self, other: _) -> _ { cmp::max(self, other) }
    fn min(self, other: _) -> _ { cmp::min(self, other) }

    fn clamp(self, low: _, high: _) -> _ {
        assert!(low <= high);
        if self < low { low } else if self > high { high } else { self }
    }
}

impl bool {
    pub fn then(self, f: _) -> _ { if self { Some(f()) } else { None } }
    pub fn then_some(self, value: _) -> _ { if self { Some(value) } else { None } }
}

