//! Reading the operands of a comparison, whose types the rewriter cannot know.

use super::erased::type_id;
use std::any::TypeId;
use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

/// A value, as far as a distance can be taken from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand<'a> {
    Int(i128),
    Char(char),
    Float(f64),
    Bytes(&'a [u8]),
    Between(i128, i128),
    Opaque,
}

/// `value` as an operand. This part is compiled into the user's code, often unoptimised, so it only hands over.
#[inline(always)]
pub(crate) fn operand<T: ?Sized>(value: &T) -> Operand<'_> {
    // SAFETY: the id, the address and the size are all those of `value`, which the result borrows.
    unsafe { read(type_id::<T>(), std::ptr::from_ref(value).cast(), size_of_val(value)) }
}

/// # Safety
/// `address` and `size` must be those of a value that lives for `'a`, of the type `id` but for lifetimes.
#[inline(never)]
unsafe fn read<'a>(id: TypeId, address: *const u8, size: usize) -> Operand<'a> {
    macro_rules! first_of {
        ($($type:ty),*) => {$(
            if id == const { TypeId::of::<$type>() } {
                // SAFETY: the caller promises a value of this type, and the result does not outlive it.
                return unsafe { &*address.cast::<$type>() }.operand();
            }
        )*};
    }
    macro_rules! with_wrappers {
        ($($type:ty),*) => {
            first_of!($($type),*);
            first_of!($(&'static $type, Option<$type>, Option<&'static $type>),*);
        };
    }
    with_wrappers!(
        usize,
        i32,
        u8,
        char,
        u64,
        u32,
        i64,
        f64,
        &'static str,
        isize,
        u16,
        i16,
        i8,
        f32,
        u128,
        i128
    );
    if id == TypeId::of::<str>() || id == TypeId::of::<[u8]>() {
        // SAFETY: a value of either type is `size` initialised bytes.
        return Operand::Bytes(unsafe { std::slice::from_raw_parts(address, size) });
    }
    with_wrappers!(String, &'static [u8], Vec<u8>, Cow<'static, str>, Duration);
    with_wrappers!([u8; 1], [u8; 2], [u8; 3], [u8; 4], [u8; 5], [u8; 6], [u8; 7], [u8; 8]);
    first_of!(
        Range<usize>,
        Range<i32>,
        Range<u8>,
        Range<u32>,
        Range<u64>,
        Range<i64>,
        Range<u16>,
        Range<char>
    );
    first_of!(RangeInclusive<usize>, RangeInclusive<i32>, RangeInclusive<u8>, RangeInclusive<u32>);
    first_of!(RangeInclusive<u64>, RangeInclusive<i64>, RangeInclusive<u16>, RangeInclusive<char>);
    Operand::Opaque
}

trait Measured {
    fn operand(&self) -> Operand<'_>;
}

macro_rules! measured {
    ($($($type:ty),+ => |$value:ident| $operand:expr;)*) => {$($(
        impl Measured for $type {
            fn operand(&self) -> Operand<'_> {
                let $value = self;
                $operand
            }
        }
    )+)*};
}

measured! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |it| Operand::Int(*it as i128);
    i128 => |it| Operand::Int(*it);
    u128 => |it| Operand::Int(i128::try_from(*it).unwrap_or(i128::MAX));
    f32 => |it| Operand::Float((*it).into());
    f64 => |it| Operand::Float(*it);
    char => |it| Operand::Char(*it);
    Duration => |it| Operand::Int(it.as_nanos() as i128);
    str, String, Cow<'_, str> => |it| Operand::Bytes(it.as_bytes());
    [u8], Vec<u8> => |it| Operand::Bytes(it);
}

impl<const N: usize> Measured for [u8; N] {
    fn operand(&self) -> Operand<'_> {
        Operand::Bytes(self)
    }
}

impl<T: Measured + ?Sized> Measured for &T {
    fn operand(&self) -> Operand<'_> {
        (**self).operand()
    }
}

impl<T: Measured> Measured for Option<T> {
    fn operand(&self) -> Operand<'_> {
        self.as_ref().map_or(Operand::Opaque, T::operand)
    }
}

impl<T: Measured> Measured for Range<T> {
    fn operand(&self) -> Operand<'_> {
        between(&self.start, &self.end, 1)
    }
}

impl<T: Measured> Measured for RangeInclusive<T> {
    fn operand(&self) -> Operand<'_> {
        between(self.start(), self.end(), 0)
    }
}

fn between(start: &impl Measured, end: &impl Measured, short: i128) -> Operand<'static> {
    let ends = start.operand().whole().zip(end.operand().whole());
    ends.map_or(Operand::Opaque, |(low, high)| Operand::Between(low, high - short))
}

impl Operand<'_> {
    /// The number of an integer or a character.
    pub(crate) fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Char(value) => Some(u32::from(value).into()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_seen_through_references_and_options() {
        let text = String::from("ab");
        assert_eq!(operand(&-3i8), Operand::Int(-3));
        assert_eq!(operand(&Some(&b'a')), Operand::Int(97));
        assert_eq!(operand(&text[..]), Operand::Bytes(b"ab"));
        assert_eq!(operand(&&text[..]), Operand::Bytes(b"ab"));
        assert_eq!(operand(&(1..5)), Operand::Between(1, 4));
        assert_eq!(operand(&None::<u8>), Operand::Opaque);
        assert_eq!(operand(&(1, 2)), Operand::Opaque);
    }
}
