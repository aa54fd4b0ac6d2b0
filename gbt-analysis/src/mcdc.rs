//! The two MC/DC rules, and the evaluations that would satisfy them.
//!
//! Each condition is one leaf of its formula, so the operands of a node are independent. That is what lets
//! the functions here build a vector without a search.

use gbt_model::{Formula, Vector};

/// The conditions that were effective in one evaluation, as a bit mask: the masking rule.
pub fn effective(formula: &Formula, vector: Vector) -> u64 {
    let (left, right) = match formula {
        Formula::Leaf(index) => return vector.evaluated & bit(*index as usize),
        Formula::Not(inner) => return effective(inner, vector),
        Formula::And(l, r)
        | Formula::Or(l, r)
        | Formula::EagerAnd(l, r)
        | Formula::EagerOr(l, r)
        | Formula::Xor(l, r) => (l, r),
    };
    // An operand is masked when the other one has the value that settles the result alone.
    let settles = settling_value(formula);
    let unless_masked = |operand: &Formula, other: &Formula| {
        if settles.is_some() && other.value(vector) == settles { 0 } else { effective(operand, vector) }
    };
    unless_masked(left, right) | unless_masked(right, left)
}

/// The condition for which two evaluations with different outcomes are an independence pair: the unique-cause rule.
///
/// They differ in just that one of the conditions that both evaluated.
fn independent(a: Vector, b: Vector) -> Option<usize> {
    let differ = (a.values ^ b.values) & a.evaluated & b.evaluated;
    differ.is_power_of_two().then(|| differ.trailing_zeros() as usize)
}

/// Every independence pair among `seen`: the condition, and the two evaluations.
pub fn pairs(formula: &Formula, seen: impl IntoIterator<Item = Vector>) -> Vec<(usize, [Vector; 2])> {
    let outcomes = seen.into_iter().filter_map(|vector| Some((vector, formula.value(vector)?)));
    let (trues, falses): (Vec<_>, Vec<_>) = outcomes.partition(|(_, outcome)| *outcome);
    let with_each_false =
        |(a, _)| falses.iter().filter_map(move |&(b, _)| Some((independent(a, b)?, [a, b])));
    trues.into_iter().flat_map(with_each_false).collect()
}

/// An evaluation in which `condition` is effective with `value`.
pub fn making_effective(formula: &Formula, condition: usize, value: bool) -> Option<Vector> {
    let (left, right) = match formula {
        Formula::Leaf(index) => {
            return (*index as usize == condition).then(|| Vector::default().with(condition, value));
        }
        Formula::Not(inner) => return making_effective(inner, condition, value),
        Formula::And(l, r)
        | Formula::Or(l, r)
        | Formula::EagerAnd(l, r)
        | Formula::EagerOr(l, r)
        | Formula::Xor(l, r) => (l, r),
    };
    let neutral = settling_value(formula) == Some(false);
    let neutral = |operand| completions(operand, Vector::default())[usize::from(neutral)];
    match making_effective(left, condition, value) {
        Some(first) if ends_early(formula, left.value(first)?) => Some(first),
        Some(first) => Some(union(first, neutral(right)?)),
        None => Some(union(making_effective(right, condition, value)?, neutral(left)?)),
    }
}

/// The fewest evaluations to add to `seen` so that `condition` has an independence pair: one or two.
pub fn making_independent(formula: &Formula, condition: usize, seen: &[Vector]) -> Vec<Vector> {
    let partner = |vector: Vector| {
        let flipped = vector.with(condition, !vector.get(condition)?);
        completions(formula, flipped)[usize::from(!formula.value(vector)?)]
    };
    if let Some(one) = seen.iter().copied().find_map(partner) {
        return vec![one];
    }
    let first = making_effective(formula, condition, true);
    first.into_iter().chain(first.and_then(partner)).collect()
}

/// For the outcomes false and true, an evaluation that agrees with `fixed` wherever both have a value.
fn completions(formula: &Formula, fixed: Vector) -> [Option<Vector>; 2] {
    let (left, right) = match formula {
        Formula::Leaf(index) => {
            let index = *index as usize;
            let allowed = |value: bool| bit(index) != 0 && fixed.get(index) != Some(!value);
            return [false, true].map(|value| allowed(value).then(|| Vector::default().with(index, value)));
        }
        Formula::Not(inner) => {
            let [when_false, when_true] = completions(inner, fixed);
            return [when_true, when_false];
        }
        Formula::And(l, r)
        | Formula::Or(l, r)
        | Formula::EagerAnd(l, r)
        | Formula::EagerOr(l, r)
        | Formula::Xor(l, r) => (completions(l, fixed), completions(r, fixed)),
    };
    let possible = |operand: [Option<Vector>; 2]| {
        [false, true].into_iter().zip(operand).filter_map(|(value, vector)| Some((value, vector?)))
    };
    let mut found = [None, None];
    for (a, first) in possible(left) {
        if ends_early(formula, a) {
            found[usize::from(a)].get_or_insert(first);
            continue;
        }
        for (b, second) in possible(right) {
            let outcome = match settling_value(formula) {
                Some(true) => a | b,
                Some(false) => a & b,
                None => a ^ b,
            };
            found[usize::from(outcome)].get_or_insert(union(first, second));
        }
    }
    found
}

/// The value with which one operand settles the result of a binary node.
fn settling_value(node: &Formula) -> Option<bool> {
    match node {
        Formula::And(..) | Formula::EagerAnd(..) => Some(false),
        Formula::Or(..) | Formula::EagerOr(..) => Some(true),
        _ => None,
    }
}

fn ends_early(node: &Formula, left: bool) -> bool {
    matches!((node, left), (Formula::And(..), false) | (Formula::Or(..), true))
}

fn union(a: Vector, b: Vector) -> Vector {
    Vector { evaluated: a.evaluated | b.evaluated, values: a.values | b.values }
}

fn bit(index: usize) -> u64 {
    1u64.checked_shl(index as u32).unwrap_or(0)
}
