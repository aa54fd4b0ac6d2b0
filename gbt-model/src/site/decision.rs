//! Decisions and their conditions.

use super::Count;
use crate::prelude::*;
use crate::{ConditionId, DecisionId, Span, Vector};

wire! {
    /// A Boolean expression that steers control, or whose root is `&&` or `||`.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Decision {
        pub id: DecisionId,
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
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Condition {
        pub id: ConditionId,
        /// The expression, without any `!` or parentheses around it.
        pub span: Span,
        /// How often its evaluation started.
        pub entered: Count,
        pub when_true: Count,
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

    /// A Boolean expression over numbered leaves.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the variants with no comment speak for themselves")]
    pub enum Formula {
        /// The condition or atom with this index.
        Leaf(u32),
        Not(Box<Formula>),
        And(Box<Formula>, Box<Formula>),
        Or(Box<Formula>, Box<Formula>),
        /// `&`, which evaluates both sides.
        EagerAnd(Box<Formula>, Box<Formula>),
        /// `|`, which evaluates both sides.
        EagerOr(Box<Formula>, Box<Formula>),
        Xor(Box<Formula>, Box<Formula>),
    }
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
                    [true, false]
                        .map(|value| (Vector::default().with(*index as usize, value), value))
                        .to_vec(),
                );
            }
            Self::Not(inner) => {
                return Some(
                    inner.vectors(limit)?.into_iter().map(|(vector, value)| (vector, !value)).collect(),
                );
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
        let shown: Vec<_> = formula
            .vectors(8)
            .unwrap()
            .into_iter()
            .map(|(vector, value)| (vector.letters(3), value))
            .collect();
        let expected = [("T-T", true), ("T-F", false), ("FTT", true), ("FTF", false), ("FF-", false)];
        assert_eq!(shown, expected.map(|(letters, value)| (letters.to_owned(), value)));
        assert_eq!(formula.vectors(4), None);
    }

    /// Catches `replace >= with >` in `Formula::vectors`, and 2 more.
    #[test]
    fn a_condition_past_the_limit_has_no_vectors() {
        assert_eq!(Formula::Leaf(64).vectors(3), None);
        assert_eq!(Formula::Leaf(65).vectors(3), None);
    }
}
