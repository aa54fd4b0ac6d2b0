//! A value as the operand of an operator, from which a distance can be worked out.

use super::{Group, GroupShape, Sequence, Sink, Through, Unseen, ValueLeaf};
use crate::state::Seen;
use gbt_model::value::{Primitive, Scalar};

/// A value, as far as a distance can be taken from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DistanceOperand<'a> {
    Int(i128),
    Char(char),
    Float(f64),
    Bytes(&'a [u8]),
    /// The integers or characters from the first to the second.
    Between(i128, i128),
}

impl DistanceOperand<'_> {
    /// The number of an integer or a character.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Char(value) => Some(u32::from(value).into()),
            _ => None,
        }
    }

    fn of(scalar: Scalar) -> Option<Self> {
        Some(match scalar.primitive {
            Primitive::Bool => return None,
            Primitive::Char => Self::Char(char::from_u32(scalar.low as u32)?),
            Primitive::Float(_) => Self::Float(scalar.float()),
            Primitive::Unsigned(_) if scalar.integer() < 0 => Self::Int(i128::MAX),
            Primitive::Signed(_) | Primitive::Unsigned(_) => Self::Int(scalar.integer()),
        })
    }
}

impl Seen<'_> {
    /// Gives `take` the operand that the value is, also behind pointers and `Some`, if it is one.
    pub(crate) fn operand(&self, take: &mut dyn FnMut(DistanceOperand<'_>)) {
        self.walk(&mut OperandSink { take, scalar: None, range: None }, usize::MAX / 16);
    }
}

struct OperandSink<'a> {
    take: &'a mut dyn FnMut(DistanceOperand<'_>),
    /// The last that was met.
    scalar: Option<Scalar>,
    /// Inside a range, how far its end lies past its last value.
    range: Option<i128>,
}

impl Sink for OperandSink<'_> {
    fn leaf(&mut self, leaf: ValueLeaf<'_>) {
        let operand = match (leaf, self.range) {
            (ValueLeaf::Scalar(scalar), None) => {
                self.scalar = Some(scalar);
                DistanceOperand::of(scalar)
            }
            (ValueLeaf::Scalar(end), Some(past)) => self.scalar.replace(end).and_then(|start| {
                Some(DistanceOperand::Between(
                    DistanceOperand::of(start)?.whole()?,
                    DistanceOperand::of(end)?.whole()?.saturating_sub(past),
                ))
            }),
            (ValueLeaf::Text(text, _), None) => Some(DistanceOperand::Bytes(text.as_bytes())),
            (ValueLeaf::Duration(value), None) => Some(DistanceOperand::Int(value.as_nanos() as i128)),
            _ => None,
        };
        operand.into_iter().for_each(&mut *self.take);
    }

    fn bytes(&mut self, _: Sequence, bytes: &[u8], _: usize) {
        (self.take)(DistanceOperand::Bytes(bytes));
    }

    fn through(&mut self, _: Through) {}

    fn open(&mut self, group: &mut Group) {
        if let GroupShape::Range(operator) = group.shape {
            self.range = Some((operator == "..").into());
        }
    }

    fn part(&mut self, group: &mut Group, _: &'static str) -> bool {
        matches!(group.shape, GroupShape::Range(_) | GroupShape::Standard("Some"))
    }

    fn close(&mut self, _: &Group) {}

    fn unseen(&mut self, _: Unseen) {}
}
