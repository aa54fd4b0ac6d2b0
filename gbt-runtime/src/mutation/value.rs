//! Works out, for primitive operands, which mutants of an operator would give another value.

use crate::primitive::Operand;
use gbt_model::value::Primitive;
use std::cmp::Ordering;

/// The value of a primitive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer, a `char` or a `bool`, with the width and signedness of its type.
    Integer {
        value: i128,
        bits: u32,
        signed: bool,
    },
    Single(f32),
    Double(f64),
}

/// The value of an operand that is a primitive, and fits.
fn read(operand: Operand<'_>) -> Option<Number> {
    let scalar = operand.scalar()?;
    let integer = |bits: u64, signed| {
        let value = Some(scalar.integer()).filter(|value| signed || *value >= 0)?;
        Some(Number::Integer { value, bits: bits as u32, signed })
    };
    match scalar.primitive {
        Primitive::Bool => integer(8, false),
        Primitive::Char => integer(32, false),
        Primitive::Signed(bits) => integer(bits, true),
        Primitive::Unsigned(bits) => integer(bits, false),
        Primitive::Float(32) => Some(Number::Single(scalar.float() as f32)),
        Primitive::Float(_) => Some(Number::Double(scalar.float())),
    }
}

/// The arms, as bits, whose operator is one for which `differs` holds.
#[inline(always)]
pub fn arms(operators: u64, differs: impl Fn(u8) -> bool) -> u64 {
    let operators = operators.to_le_bytes();
    (1..8).filter(|&arm| operators[arm] != 0 && differs(operators[arm])).map(|arm| 1 << arm).sum()
}

/// The arms of an arithmetic, bit or shift switch that differ. A panic counts as differing from anything,
/// even from another panic, whose message may not be the same.
pub fn arithmetic(operators: u64, left: Operand<'_>, right: Operand<'_>) -> Option<u64> {
    let (left, right) = (read(left)?, read(right)?);
    // The operands of a compound assignment are seen apart, so a literal may have another type than in place.
    if std::mem::discriminant(&left) != std::mem::discriminant(&right) {
        return None;
    }
    let original = apply(operators as u8, left, right);
    Some(arms(operators, |operator| original.is_none() || apply(operator, left, right) != original))
}

/// The bits of the result, or `None` for an overflow or a division by zero.
#[inline(never)]
fn apply(operator: u8, left: Number, right: Number) -> Option<i128> {
    macro_rules! float {
        ($left:expr, $right:expr) => {
            match operator {
                b'+' => $left + $right,
                b'-' => $left - $right,
                b'*' => $left * $right,
                b'/' => $left / $right,
                _ => $left % $right,
            }
        };
    }
    match (left, right) {
        (Number::Integer { value, bits, signed }, Number::Integer { value: right, .. }) => {
            integer(operator, value, right, bits, signed)
        }
        (Number::Single(left), Number::Single(right)) => Some(float!(left, right).to_bits().into()),
        (Number::Double(left), Number::Double(right)) => Some(float!(left, right).to_bits().into()),
        _ => None,
    }
}

fn integer(operator: u8, left: i128, right: i128, bits: u32, signed: bool) -> Option<i128> {
    let spare = 128 - bits;
    let wrap = |n: i128| if signed { n << spare >> spare } else { ((n as u128) << spare >> spare) as i128 };
    let fits = |n: &i128| wrap(*n) == *n && (signed || *n >= 0);
    let shift = u32::try_from(right).ok().filter(|amount| *amount < bits);
    let result = match operator {
        b'+' => left.checked_add(right),
        b'-' => left.checked_sub(right),
        b'*' => left.checked_mul(right),
        b'/' => left.checked_div(right),
        b'%' => left.checked_div(right).filter(fits).map(|quotient| left - quotient * right),
        b'&' => Some(left & right),
        b'|' => Some(left | right),
        b'^' => Some(left ^ right),
        b'<' => shift.map(|amount| wrap(left << amount)),
        _ => shift.map(|amount| left >> amount),
    };
    result.filter(fits)
}

/// The arms of a comparison switch that differ.
#[inline(never)]
pub fn comparison(operators: u64, left: Operand<'_>, right: Operand<'_>) -> Option<u64> {
    let ordering = match (read(left)?, read(right)?) {
        (Number::Integer { value: left, .. }, Number::Integer { value: right, .. }) => Some(left.cmp(&right)),
        (Number::Single(left), Number::Single(right)) => left.partial_cmp(&right),
        (Number::Double(left), Number::Double(right)) => left.partial_cmp(&right),
        _ => return None,
    };
    let bit = match ordering {
        Some(Ordering::Less) => 1,
        Some(Ordering::Equal) => 2,
        Some(Ordering::Greater) => 4,
        None => 8,
    };
    Some(arms(operators, |operator| (operator ^ operators as u8) & bit != 0))
}

/// Whether deleting a minus sign differs. It does even for a float's zero, which has a sign.
#[inline(never)]
pub fn negation(operand: Operand<'_>) -> Option<u64> {
    Some(if matches!(read(operand)?, Number::Integer { value: 0, .. }) { 0 } else { 1 << 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differing<L: ?Sized, R: ?Sized>(operators: &[u8], left: &L, right: &R) -> Option<u64> {
        let operators = operators.iter().rev().fold(0, |all, operator| all << 8 | u64::from(*operator));
        arithmetic(operators, Operand::of(left), Operand::of(right))
    }

    macro_rules! agrees_with_std_on_every_pair {
        ($type:ty) => {
            for (a, b) in
                (<$type>::MIN..=<$type>::MAX).flat_map(|a| (<$type>::MIN..=<$type>::MAX).map(move |b| (a, b)))
            {
                let shift = u32::try_from(b).unwrap_or(u32::MAX);
                let expected = [
                    (b'+', a.checked_add(b)),
                    (b'-', a.checked_sub(b)),
                    (b'*', a.checked_mul(b)),
                    (b'/', a.checked_div(b)),
                    (b'%', a.checked_rem(b)),
                    (b'^', Some(a ^ b)),
                    (b'<', a.checked_shl(shift)),
                    (b'>', a.checked_shr(shift)),
                ];
                let [left, right] = [&a, &b].map(|operand| read(Operand::of(operand)).unwrap());
                for (operator, result) in expected {
                    assert_eq!(
                        apply(operator, left, right),
                        result.map(i128::from),
                        "{a} {} {b}",
                        operator as char
                    );
                }
            }
        };
    }

    #[test]
    fn integers_behave_as_checked_arithmetic_does() {
        agrees_with_std_on_every_pair!(i8);
        agrees_with_std_on_every_pair!(u8);
    }

    #[test]
    fn only_arms_with_another_value_differ() {
        assert_eq!(differing(b"+-*", &2u32, &&2u32), Some(0b010));
        assert_eq!(differing(b"*/", &-3.5f64, &1.0f64), Some(0));
        assert_eq!(differing(b"+-", &-0.0f32, &0.0f32), Some(0b10));
        assert_eq!(differing(b"/%", &1u8, &0u8), Some(0b10));
    }

    #[test]
    fn other_types_are_not_read() {
        #[expect(non_camel_case_types)]
        struct u8;
        assert_eq!(differing(b"+-", &u8, &u8), None);
        assert_eq!(differing(b"+-", "text", &[1u16][..]), None);
        assert_eq!(differing(b"+-", &u128::MAX, &0u128), None);
    }

    #[test]
    fn a_boundary_differs_only_at_equality_and_a_negation_not_for_nan() {
        let (less, at_most, at_least) = (1, 3, 6);
        let operators = less | at_most << 8 | at_least << 16;
        let differing = |left: f64| comparison(operators, Operand::of(&left), Operand::of(&18.0));
        assert_eq!([17.0, 18.0, f64::NAN].map(differing), [Some(0b100), Some(0b110), Some(0)]);
    }
}
