//! Decisions, their conditions, and the vectors of truth values that they are evaluated on.

use super::Count;
use crate::{ConditionId, DecisionId, Span};

/// A Boolean expression that steers control, or whose root is `&&` or `||`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Decision {
    /// Its id.
    pub id: DecisionId,
    /// The whole expression.
    pub span: Span,
    /// How its conditions combine; a leaf is an index into `conditions`.
    pub formula: Formula,
    /// Its conditions, in source order.
    pub conditions: Vec<Condition>,
    /// Where its complete evaluations are found.
    pub vectors: Vectors,
}

/// A leaf of a decision. Its abrupt completions are the entries that gave neither value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Condition {
    /// Its id.
    pub id: ConditionId,
    /// The expression, without any `!` or parentheses around it.
    pub span: Span,
    /// How often its evaluation started.
    pub entered: Count,
    /// How often it was true.
    pub when_true: Count,
    /// How often it was false.
    pub when_false: Count,
}

/// Where the evaluations of a decision are recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Vectors {
    /// Every possible vector, each with its count.
    Counted(Vec<(Vector, Count)>),
    /// In [`FunctionRecording::vectors`](crate::FunctionRecording::vectors): there are too many to list.
    Recorded,
    /// Nowhere: the decision has more than [`Vector::MAX_CONDITIONS`] conditions, so it has no MC/DC items.
    TooWide,
}

/// The truth values of one evaluation. Bit `i` stands for condition or atom `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Vector {
    /// Which conditions have a value.
    pub evaluated: u64,
    /// Which of those were true.
    pub values: u64,
}

impl Vector {
    /// The most conditions that a vector can hold.
    pub const MAX_CONDITIONS: usize = 64;

    /// The value of condition `index`, if it has one.
    pub fn get(self, index: usize) -> Option<bool> {
        (index < Self::MAX_CONDITIONS && self.evaluated >> index & 1 == 1)
            .then(|| self.values >> index & 1 == 1)
    }

    /// This vector, with a value for condition `index`.
    #[must_use]
    pub fn with(self, index: usize, value: bool) -> Self {
        let bit = 1 << index;
        Self { evaluated: self.evaluated | bit, values: self.values & !bit | u64::from(value) << index }
    }

    /// The first `width` values as `T`, `F` and, where there is none, `-`.
    pub fn letters(self, width: usize) -> String {
        let letter = |index| match self.get(index) {
            Some(true) => 'T',
            Some(false) => 'F',
            None => '-',
        };
        (0..width).map(letter).collect()
    }
}

/// A Boolean expression over numbered leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Formula {
    /// The condition or atom with this index.
    Leaf(u32),
    /// `!`
    Not(Box<Formula>),
    /// `&&`
    And(Box<Formula>, Box<Formula>),
    /// `||`
    Or(Box<Formula>, Box<Formula>),
    /// `&`, which evaluates both sides.
    EagerAnd(Box<Formula>, Box<Formula>),
    /// `|`, which evaluates both sides.
    EagerOr(Box<Formula>, Box<Formula>),
    /// `^`
    Xor(Box<Formula>, Box<Formula>),
}

impl Formula {
    /// The value on `vector`, or `None` if it lacks a leaf that evaluation needs.
    pub fn value(&self, vector: Vector) -> Option<bool> {
        Some(match self {
            Self::Leaf(index) => vector.get(*index as usize)?,
            Self::Not(inner) => !inner.value(vector)?,
            Self::And(left, right) => left.value(vector)? && right.value(vector)?,
            Self::Or(left, right) => left.value(vector)? || right.value(vector)?,
            Self::EagerAnd(left, right) => left.value(vector)? & right.value(vector)?,
            Self::EagerOr(left, right) => left.value(vector)? | right.value(vector)?,
            Self::Xor(left, right) => left.value(vector)? ^ right.value(vector)?,
        })
    }

    /// Every vector that an evaluation can produce, with its outcome; `None` if there are more than `limit`.
    pub fn vectors(&self, limit: usize) -> Option<Vec<(Vector, bool)>> {
        let (left, right, ends_on) = match self {
            Self::Leaf(index) if *index as usize >= Vector::MAX_CONDITIONS => return None,
            Self::Leaf(index) => {
                return Some(
                    [true, false].map(|it| (Vector::default().with(*index as usize, it), it)).to_vec(),
                );
            }
            Self::Not(inner) => {
                return Some(inner.vectors(limit)?.into_iter().map(|(v, it)| (v, !it)).collect());
            }
            Self::And(left, right) => (left, right, Some(false)),
            Self::Or(left, right) => (left, right, Some(true)),
            Self::EagerAnd(left, right) | Self::EagerOr(left, right) | Self::Xor(left, right) => {
                (left, right, None)
            }
        };
        let seconds = right.vectors(limit)?;
        let mut all = Vec::new();
        for (first, value) in left.vectors(limit)? {
            if ends_on == Some(value) {
                all.push((first, value));
            } else {
                for (second, _) in &seconds {
                    let both = Vector {
                        evaluated: first.evaluated | second.evaluated,
                        values: first.values | second.values,
                    };
                    all.push((both, self.value(both)?));
                }
            }
            if all.len() > limit {
                return None;
            }
        }
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_circuit_leaves_later_conditions_without_a_value() {
        let leaf = |index| Box::new(Formula::Leaf(index));
        let formula = Formula::And(Box::new(Formula::Or(leaf(0), leaf(1))), leaf(2));
        let shown: Vec<_> =
            formula.vectors(8).unwrap().into_iter().map(|(v, it)| (v.letters(3), it)).collect();
        let expected = [("T-T", true), ("T-F", false), ("FTT", true), ("FTF", false), ("FF-", false)];
        assert_eq!(shown, expected.map(|(letters, it)| (letters.to_owned(), it)));
        assert_eq!(formula.vectors(4), None);
    }
}
