//! What every runtime says of the values that it looks at: their primitives, and why a part is unseen.

use core::fmt;
use core::ops::RangeInclusive;

wire! {
    /// Why a part of a value is unseen.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
    pub enum GapKind {
        /// The type has no fingerprint.
        Opaque,
        /// The type holds an address.
        Address,
        /// The value is larger or deeper than the bound.
        TooLarge,
        /// The variable is moved, borrowed or shadowed where the probe stands.
        Unreadable,
        /// The function's result cannot be captured.
        Uncaptured,
        /// An `async fn` was suspended.
        Suspended,
        /// The process had used up its budget for fingerprints.
        Budget,
    }

    /// The type of a [`Scalar`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[expect(missing_docs, reason = "the variants with no comment speak for themselves")]
    pub enum Primitive {
        Bool,
        Char,
        /// A signed integer of this many bits.
        Signed(u64),
        /// An unsigned integer of this many bits.
        Unsigned(u64),
        /// A float of this many bits.
        Float(u64),
    }

    /// A value of a primitive type. Integers are extended to 128 bits, and floats to an `f64`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[expect(missing_docs, reason = "its fields speak for themselves")]
    pub struct Scalar {
        pub primitive: Primitive,
        pub low: u64,
        pub high: u64,
    }
}

impl Primitive {
    /// The values of a type other than a float, as far as an `i128` holds them.
    #[inline]
    pub fn range(self) -> Option<RangeInclusive<i128>> {
        let below = |bits: u64| i128::MAX >> 127u64.saturating_sub(bits);
        match self {
            Self::Bool => Some(0..=1),
            Self::Char => Some(0..=char::MAX as i128),
            Self::Signed(bits) => Some(!below(bits.saturating_sub(1))..=below(bits.saturating_sub(1))),
            Self::Unsigned(bits) => Some(0..=below(bits)),
            Self::Float(_) => None,
        }
    }
}

impl Scalar {
    /// The value `integer` of a type other than a float.
    #[inline]
    pub fn of_integer(primitive: Primitive, integer: i128) -> Self {
        Self { primitive, low: integer as u64, high: (integer >> 64) as u64 }
    }

    /// The value `float` of a float type. All NaNs are one value.
    #[inline]
    pub fn of_float(primitive: Primitive, float: f64) -> Self {
        Self { primitive, low: if float.is_nan() { f64::NAN } else { float }.to_bits(), high: 0 }
    }

    /// The value, if it is not a float. A `u128` above `i128::MAX` wraps.
    #[inline]
    pub fn integer(self) -> i128 {
        i128::from(self.high) << 64 | i128::from(self.low)
    }

    /// The value of a float, or the nearest float to an integer.
    #[inline]
    pub fn float(self) -> f64 {
        match self.primitive {
            Primitive::Float(_) => f64::from_bits(self.low),
            _ => self.integer() as f64,
        }
    }
}

impl fmt::Display for Scalar {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.primitive {
            Primitive::Bool => write!(f, "{}", self.low != 0),
            Primitive::Char => write!(f, "{:?}", char::from_u32(self.low as u32).unwrap_or('\u{fffd}')),
            Primitive::Signed(_) => write!(f, "{}", self.integer()),
            Primitive::Unsigned(_) => write!(f, "{}", self.integer() as u128),
            Primitive::Float(32) => write!(f, "{:?}", self.float() as f32),
            Primitive::Float(_) => write!(f, "{:?}", self.float()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;

    #[test]
    fn ranges_are_those_of_the_types() {
        assert_eq!(Primitive::Signed(8).range(), Some(-128..=127));
        assert_eq!(Primitive::Unsigned(64).range(), Some(0..=u64::MAX.into()));
        assert_eq!(Primitive::Signed(128).range(), Some(i128::MIN..=i128::MAX));
        assert_eq!(Primitive::Unsigned(128).range(), Some(0..=i128::MAX));
    }

    #[test]
    fn values_read_as_rust_literals() {
        assert_eq!(Scalar::of_integer(Primitive::Signed(32), -7).to_string(), "-7");
        assert_eq!(Scalar::of_integer(Primitive::Char, 'a' as i128).to_string(), "'a'");
        assert_eq!(Scalar::of_float(Primitive::Float(32), f64::from(0.1f32)).to_string(), "0.1");
    }

    /// Catches `replace 0 with 1` in `Primitive::range`, and 3 more.
    #[test]
    fn primitive_range_edge_cases() {
        assert_eq!(Primitive::Bool.range(), Some(0..=1));
        assert_eq!(Primitive::Char.range(), Some(0..=1114111));
    }
}
