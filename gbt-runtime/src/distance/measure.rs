//! How far apart two values are.

use crate::state::Seen;
use crate::state::sink::operand::DistanceOperand;
use gbt_model::generation::Relation;

/// The most bytes that one comparison of strings looks at, and the most places where it looks for a part.
const MAX_BYTES: usize = 256;

/// What is asked of two operands.
#[derive(Clone, Copy, Debug)]
pub enum DistanceTest {
    /// Any comparison operator.
    Compare,
    /// Whether the left starts with the right.
    Prefix,
    /// Whether it ends with it.
    Suffix,
    /// Whether it holds it.
    Contains,
}

/// What a literal pattern matches.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// The integers or characters from the first to the second.
    Between(i128, i128),
    /// This string.
    Bytes(&'static [u8]),
}

/// A side and the size of the difference, unless the operands cannot be measured.
pub(super) type Measure = Option<(Relation, f64)>;

impl DistanceTest {
    pub(super) fn between(self, left: &Seen<'_>, right: &Seen<'_>) -> Measure {
        let mut measure = None;
        left.operand(&mut |left| right.operand(&mut |right| measure = self.gap(left, right)));
        measure
    }

    fn gap(self, left: DistanceOperand<'_>, right: DistanceOperand<'_>) -> Measure {
        let mut buffer = [0; 4];
        let (text, part) = match (self, left, right) {
            (Self::Compare, DistanceOperand::Float(left), DistanceOperand::Float(right)) => {
                return Some(floats(left, right));
            }
            (Self::Contains, DistanceOperand::Between(low, high), _) => {
                return Pattern::Between(low, high).gap(right);
            }
            (_, DistanceOperand::Bytes(text), DistanceOperand::Bytes(part)) => (text, part),
            (_, DistanceOperand::Bytes(text), DistanceOperand::Char(part)) => {
                (text, part.encode_utf8(&mut buffer).as_bytes())
            }
            (_, DistanceOperand::Bytes(text), DistanceOperand::Int(byte)) => (text, &[byte as u8][..]),
            (Self::Compare, ..) => {
                let (left, right) = (left.whole()?, right.whole()?);
                return Some((
                    Relation::ALL[(left.cmp(&right) as i8 + 1) as usize],
                    left.abs_diff(right) as f64,
                ));
            }
            _ => return None,
        };
        let from = |at: usize| aligned(text[at..].iter().take(part.len()), part.iter());
        Some(apart(match self {
            Self::Compare => aligned(text.iter(), part.iter()),
            Self::Prefix => from(0),
            Self::Suffix => aligned(text.iter().rev().take(part.len()), part.iter().rev()),
            Self::Contains => {
                let starts = (0..=text.len().saturating_sub(part.len())).take(MAX_BYTES);
                starts.map(from).fold(f64::MAX, f64::min)
            }
        }))
    }
}

impl Pattern {
    pub(super) fn gap(self, value: DistanceOperand<'_>) -> Measure {
        match self {
            Self::Bytes(bytes) => DistanceTest::Compare.gap(value, DistanceOperand::Bytes(bytes)),
            Self::Between(low, high) => {
                let value = value.whole()?;
                Some(apart(value.abs_diff(value.max(low).min(high)) as f64))
            }
        }
    }
}

fn floats(left: f64, right: f64) -> (Relation, f64) {
    match left.partial_cmp(&right) {
        Some(std::cmp::Ordering::Equal) => (Relation::Equal, 0.0),
        Some(order) => (Relation::ALL[(order as i8 + 1) as usize], (left - right).abs().min(f64::MAX)),
        None => (Relation::Apart, f64::MAX),
    }
}

fn apart(size: f64) -> (Relation, f64) {
    (if size == 0.0 { Relation::Equal } else { Relation::Apart }, size)
}

/// 1 for each byte that only one string has, and `d / (1 + d)` for each pair that differs by `d`.
fn aligned<'a>(
    left: impl ExactSizeIterator<Item = &'a u8>,
    right: impl ExactSizeIterator<Item = &'a u8>,
) -> f64 {
    let missing = left.len().abs_diff(right.len()) as f64;
    let differences = left.zip(right).take(MAX_BYTES).map(|(left, right)| f64::from(left.abs_diff(*right)));
    missing + differences.map(|difference| difference / (1.0 + difference)).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gap<A: ?Sized, B: ?Sized>(test: DistanceTest, left: &A, right: &B) -> Measure {
        test.between(&Seen::found(left), &Seen::found(right))
    }

    #[test]
    fn numbers_are_as_far_apart_as_their_difference() {
        assert_eq!(gap(DistanceTest::Compare, &3, &10), Some((Relation::Less, 7.0)));
        assert_eq!(
            gap(DistanceTest::Compare, &i128::MAX, &i128::MIN),
            Some((Relation::Greater, 2f64.powi(128)))
        );
        assert_eq!(gap(DistanceTest::Compare, &'c', &'a'), Some((Relation::Greater, 2.0)));
        assert_eq!(gap(DistanceTest::Compare, &0.5, &0.5), Some((Relation::Equal, 0.0)));
        assert_eq!(gap(DistanceTest::Compare, &f64::NAN, &0.5), Some((Relation::Apart, f64::MAX)));
        assert_eq!(gap(DistanceTest::Contains, &(10..20), &&25), Some((Relation::Apart, 6.0)));
        assert_eq!(gap(DistanceTest::Compare, &Some(&b'a'), &Some(&b'c')), Some((Relation::Less, 2.0)));
        assert_eq!(gap(DistanceTest::Compare, &None::<u8>, &Some(1u8)), None);
        assert_eq!(gap(DistanceTest::Compare, &(1, 2), &(1, 3)), None);
    }

    #[test]
    fn strings_are_compared_byte_by_byte() {
        assert_eq!(gap(DistanceTest::Compare, "abd", "abcx"), Some((Relation::Apart, 1.5)));
        assert_eq!(gap(DistanceTest::Prefix, "abcdef", "abc"), Some((Relation::Equal, 0.0)));
        assert_eq!(gap(DistanceTest::Prefix, &b"abc"[..], &b"ab"), Some((Relation::Equal, 0.0)));
        assert_eq!(gap(DistanceTest::Prefix, "a", "abc"), Some((Relation::Apart, 2.0)));
        assert_eq!(gap(DistanceTest::Suffix, "xxab", "ac"), Some((Relation::Apart, 0.5)));
        assert_eq!(gap(DistanceTest::Contains, "xxadxx", "aa"), Some((Relation::Apart, 0.75)));
        assert_eq!(gap(DistanceTest::Contains, "año", &'ñ'), Some((Relation::Equal, 0.0)));
    }
}
