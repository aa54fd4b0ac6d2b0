//! The values that tests gave a mutant that never differed, and one that would.

use super::{Difference, NotInfected, Plans, SeenValues, Wanted};
use gbt_model::mutation::{Mutant, Operator};
use gbt_model::propagation::{Binary, MutatedPoint, Primitive, Sample, Scalar};
use std::cmp::Ordering;

/// How many calls are named.
const CALLS_SHOWN: usize = 3;

/// What a mutant does to its expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    /// It puts this operator in place of the original's.
    Operator(&'a str),
    /// It forces a condition to this value.
    Forced(bool),
    /// Something else.
    Other,
}

impl<'a> Change<'a> {
    /// What `mutant` does.
    pub fn of(mutant: &'a Mutant) -> Self {
        let last_word = mutant.description.rsplit(' ').next().unwrap_or_default();
        let is_operator =
            !last_word.is_empty() && last_word.chars().all(|sign| "+-*/%&|^<>=!".contains(sign));
        match mutant.replacement.parse() {
            Ok(value) if matches!(mutant.operator, Operator::ForcedCondition | Operator::MatchGuard) => {
                Self::Forced(value)
            }
            _ if is_operator && mutant.description.starts_with("replace ") => Self::Operator(last_word),
            _ => Self::Other,
        }
    }
}

/// Sums up `samples` of `point`, on all of which `change` made no difference.
pub fn not_infected(
    plans: &Plans,
    point: &MutatedPoint,
    change: Change<'_>,
    samples: &[Sample],
) -> NotInfected {
    let observed = |expression: Option<&String>, part: fn(&Sample) -> Option<Scalar>| {
        let mut values: Vec<Scalar> = samples.iter().filter_map(part).collect();
        values.sort_by(|a, b| a.float().total_cmp(&b.float()).then(a.integer().cmp(&b.integer())));
        values.dedup();
        let values: Vec<String> = values.iter().map(Scalar::to_string).collect();
        (!values.is_empty()).then(|| SeenValues { expression: expression.cloned(), values })
    };
    let mut seen = Vec::new();
    if let Some(Binary { left, right, .. }) = &point.binary {
        seen.extend(observed(Some(&left.text), |sample| sample.left).filter(|_| !left.constant));
        seen.extend(observed(Some(&right.text), |sample| sample.right).filter(|_| !right.constant));
    }
    if seen.is_empty() {
        seen.extend(observed(None, |sample| sample.value));
    }
    let mut calls = Vec::new();
    for call in samples.iter().filter_map(|sample| Some(plans.call(point.site, sample.arguments.as_ref()?))) {
        if calls.len() < CALLS_SHOWN && !calls.contains(&call) {
            calls.push(call);
        }
    }
    let wanted = match (point.binary.as_ref().and_then(|binary| operands(binary, change, samples)), change) {
        (Some(wanted), _) => wanted,
        (None, Change::Forced(value)) => Wanted::Condition(!value),
        (None, _) => Wanted::Unknown,
    };
    NotInfected { seen, calls, wanted }
}

/// Operands, near those seen, on which the original gives a value and the mutant does not give the same.
fn operands(binary: &Binary, change: Change<'_>, samples: &[Sample]) -> Option<Wanted> {
    let Binary { left, operator, right } = binary;
    if matches!((operator.as_str(), change), ("&&" | "||", Change::Operator(_))) {
        return Some(Wanted::Values(vec![
            (left.text.clone(), "true".into()),
            (right.text.clone(), "false".into()),
        ]));
    }
    let differs = |&(a, b): &(Scalar, Scalar)| match (apply(operator, a, b), change) {
        (None, _) | (_, Change::Other) => false,
        (original, Change::Operator(mutant)) => apply(mutant, a, b) != original,
        (original, Change::Forced(value)) => original != Some(boolean(value)),
    };
    let pairs: Vec<(Scalar, Scalar)> =
        samples.iter().filter_map(|sample| sample.left.zip(sample.right)).collect();
    let is_comparison = pairs.first().is_some_and(|&(a, b)| compare(operator, a, b).is_some());
    let mut candidates = pairs.iter().flat_map(|&(a, b)| {
        // What matters to a comparison is the boundary, and to arithmetic only that the value is another.
        let (left_aim, right_aim) = if is_comparison { (b, a) } else { (a, b) };
        let (lefts, rights) = (near(a, left_aim, left.constant), near(b, right_aim, right.constant));
        let one_changed = lefts.iter().map(|&value| (value, b)).chain(rights.iter().map(|&value| (a, value)));
        let both_changed = lefts.iter().flat_map(|&x| rights.iter().map(move |&y| (x, y)));
        one_changed.chain(both_changed).map(|pair| (pair, (a, b))).collect::<Vec<_>>()
    });
    if let Some(((a, b), seen)) = candidates.find(|(pair, seen)| pair != seen && differs(pair)) {
        let values = [(left, a, seen.0), (right, b, seen.1)].into_iter();
        let values =
            values.filter(|(operand, value, seen)| !operand.constant && (is_comparison || value != seen));
        return Some(Wanted::Values(
            values.map(|(operand, value, _)| (operand.text.clone(), value.to_string())).collect(),
        ));
    }
    // Below, at and above the other operand is all that a comparison of integers can tell apart.
    let of_integers = pairs.first().is_some_and(|(a, _)| a.primitive.range().is_some());
    (is_comparison && of_integers && change != Change::Other).then_some(Wanted::Nothing)
}

/// The value that tells `comparison` from the same with its literal changed as in `literal`.
pub(super) fn between(comparison: &Binary, literal: &Difference) -> Option<Wanted> {
    let Binary { left, operator, right } = comparison;
    let number = |text: &str| {
        let integer = text.parse().map(|number| Scalar::of_integer(Primitive::Signed(128), number));
        integer.or_else(|_| text.parse().map(|number| Scalar::of_float(Primitive::Float(64), number))).ok()
    };
    let (original, mutant) = (number(&literal.original)?, number(&literal.mutant)?);
    let holds = |value, literal| {
        if right.constant { compare(operator, value, literal) } else { compare(operator, literal, value) }
    };
    let value =
        [original, mutant].into_iter().find(|value| holds(*value, original) != holds(*value, mutant))?;
    let other = [left, right].into_iter().find(|operand| !operand.constant)?;
    Some(Wanted::Values(vec![(other.text.clone(), value.to_string())]))
}

/// The values to try in place of `value`, the boundary at `other` first.
fn near(value: Scalar, other: Scalar, constant: bool) -> Vec<Scalar> {
    let primitive = value.primitive;
    match primitive.range() {
        _ if constant => Vec::new(),
        Some(range) => {
            let around = |middle: i128| [middle, middle.saturating_add(1), middle.saturating_sub(1)];
            let all = [around(other.integer()), around(value.integer()), [3, 2, 5]].into_iter().flatten();
            let valid = |candidate: &i128| {
                range.contains(candidate)
                    && (primitive != Primitive::Char || char::from_u32(*candidate as u32).is_some())
            };
            all.filter(valid).map(|candidate| Scalar::of_integer(primitive, candidate)).collect()
        }
        None => {
            let (value, other) = (value.float(), other.float());
            let step = other.abs().max(1.0);
            [other, other + step, other - step, value + 1.0, 3.0]
                .map(|candidate| Scalar::of_float(primitive, candidate))
                .into()
        }
    }
}

fn boolean(value: bool) -> Scalar {
    Scalar::of_integer(Primitive::Bool, value.into())
}

fn compare(operator: &str, a: Scalar, b: Scalar) -> Option<bool> {
    let order = match a.primitive {
        Primitive::Float(_) => a.float().partial_cmp(&b.float()),
        _ => Some(a.integer().cmp(&b.integer())),
    };
    Some(match operator {
        "==" => order.is_some_and(Ordering::is_eq),
        "!=" => !order.is_some_and(Ordering::is_eq),
        "<" => order.is_some_and(Ordering::is_lt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">" => order.is_some_and(Ordering::is_gt),
        ">=" => order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}

/// The value of `a OPERATOR b`, or `None` if that panics.
fn apply(operator: &str, a: Scalar, b: Scalar) -> Option<Scalar> {
    if let Some(holds) = compare(operator, a, b) {
        return Some(boolean(holds));
    }
    let operator = operator.trim_end_matches('=');
    let Some(range) = a.primitive.range() else {
        let (x, y) = (a.float(), b.float());
        let results = [("+", x + y), ("-", x - y), ("*", x * y), ("/", x / y), ("%", x % y)];
        return results
            .iter()
            .find(|result| result.0 == operator)
            .map(|result| Scalar::of_float(a.primitive, result.1));
    };
    let (x, y) = (a.integer(), b.integer());
    let result = match operator {
        "+" => x.checked_add(y),
        "-" => x.checked_sub(y),
        "*" => x.checked_mul(y),
        "/" => x.checked_div(y),
        "%" => x.checked_rem(y),
        "&" => Some(x & y),
        "|" => Some(x | y),
        "^" => Some(x ^ y),
        "<<" => x.checked_shl(y.try_into().ok()?),
        ">>" => x.checked_shr(y.try_into().ok()?),
        _ => None,
    };
    result.filter(|result| range.contains(result)).map(|result| Scalar::of_integer(a.primitive, result))
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_model::propagation::{Operand, Site};

    /// `expression` is `left OPERATOR right`, over `u8`; a numeral is a constant.
    fn explain(expression: &str, change: Change<'_>, seen: &[(u8, u8)]) -> NotInfected {
        let [left, operator, right] = expression.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
        let operand = |text: &str| Operand { text: text.into(), constant: text.parse::<u8>().is_ok() };
        let binary = Some(Binary { left: operand(left), operator: operator.into(), right: operand(right) });
        let point = MutatedPoint {
            site: Site(1),
            span: Default::default(),
            binary,
            compared: None,
            acts_elsewhere: false,
        };
        let scalar = |value: u8| Some(Scalar::of_integer(Primitive::Unsigned(8), value.into()));
        let samples: Vec<_> = seen
            .iter()
            .map(|&(a, b)| Sample { left: scalar(a), right: scalar(b), ..Sample::default() })
            .collect();
        not_infected(&Plans::default(), &point, change, &samples)
    }

    fn values(pairs: &[(&str, &str)]) -> Wanted {
        Wanted::Values(pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect())
    }

    #[test]
    fn a_boundary_asks_for_the_constant() {
        let found = explain("age >= 18", Change::Operator(">"), &[(20, 18), (17, 18), (20, 18)]);
        assert_eq!(
            found.seen,
            [SeenValues { expression: Some("age".into()), values: vec!["17".into(), "20".into()] }]
        );
        assert_eq!(found.wanted, values(&[("age", "18")]));
    }

    #[test]
    fn a_changed_limit_asks_for_the_value_between_the_two() {
        let ask = |left: &str, operator: &str, right: &str, mutant: &str| {
            let operand = |text: &str| Operand { text: text.into(), constant: text == "50" };
            let comparison = Binary { left: operand(left), operator: operator.into(), right: operand(right) };
            between(&comparison, &Difference { variable: None, original: "50".into(), mutant: mutant.into() })
        };
        assert_eq!(ask("n", ">=", "50", "51"), Some(values(&[("n", "50")])));
        assert_eq!(ask("n", ">=", "50", "49"), Some(values(&[("n", "49")])));
        assert_eq!(ask("50", "<", "n", "51"), Some(values(&[("n", "51")])));
    }

    #[test]
    fn two_variables_are_both_given() {
        assert_eq!(
            explain("a < b", Change::Operator("<="), &[(1, 7)]).wanted,
            values(&[("a", "7"), ("b", "7")])
        );
    }

    #[test]
    fn arithmetic_leaves_the_value_on_which_operators_agree() {
        assert_eq!(explain("x + 2", Change::Operator("*"), &[(2, 2)]).wanted, values(&[("x", "3")]));
        assert_eq!(explain("sum += n", Change::Operator("-="), &[(9, 0)]).wanted, values(&[("n", "1")]));
        assert_eq!(explain("x * 1", Change::Operator("/"), &[(4, 1)]).wanted, Wanted::Unknown);
    }

    #[test]
    fn a_forced_condition_asks_for_its_other_outcome() {
        assert_eq!(explain("n <= 9", Change::Forced(true), &[(3, 9)]).wanted, values(&[("n", "10")]));
        assert_eq!(explain("a && b", Change::Forced(true), &[]).wanted, Wanted::Condition(false));
    }

    #[test]
    fn nothing_is_asked_for_that_the_type_cannot_hold() {
        assert_eq!(explain("n > 0", Change::Operator("!="), &[(3, 0)]).wanted, Wanted::Nothing);
        assert_eq!(explain("n == 255", Change::Operator(">="), &[(3, 255)]).wanted, Wanted::Nothing);
    }
}
