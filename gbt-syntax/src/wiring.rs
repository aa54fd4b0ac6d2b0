//! Where evaluation goes after each part of a decision.

use crate::{Leaves, unparenthesized};
use gbt_model::Formula;
use syn::Expr;

/// A part of a decision that has no short circuit at its root: a condition with any `!` right around it, or a
/// compound of `&`, `|` or `^`.
pub(crate) struct DecisionUnit<'a> {
    pub expr: &'a Expr,
    /// What follows when it is false, and when it is true.
    pub next: [NextUnit; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NextUnit {
    /// The unit with this index.
    At(usize),
    /// The end of the decision, with this outcome.
    End(bool),
}

/// The units of `expr`, which `leaves` takes apart, in source order.
pub(crate) fn wire<'a>(expr: &'a Expr, leaves: &Leaves<'a>) -> Vec<DecisionUnit<'a>> {
    // A unit is known only after those that follow it, so the list is built backwards.
    let mut units = Vec::new();
    prepend(expr, &leaves.formula, [NextUnit::End(false), NextUnit::End(true)], &mut units);
    let last = units.len() - 1;
    units.reverse();
    for next in units.iter_mut().flat_map(|unit| &mut unit.next) {
        if let NextUnit::At(index) = next {
            *index = last - *index;
        }
    }
    units
}

/// Adds the units of `expr`, last first, and returns the way into them.
fn prepend<'a>(
    expr: &'a Expr,
    formula: &Formula,
    [if_false, if_true]: [NextUnit; 2],
    units: &mut Vec<DecisionUnit<'a>>,
) -> NextUnit {
    let expr = unparenthesized(expr);
    match (expr, formula) {
        (Expr::Binary(binary), Formula::And(left, right)) => {
            let rest = prepend(&binary.right, right, [if_false, if_true], units);
            prepend(&binary.left, left, [if_false, rest], units)
        }
        (Expr::Binary(binary), Formula::Or(left, right)) => {
            let rest = prepend(&binary.right, right, [if_false, if_true], units);
            prepend(&binary.left, left, [rest, if_true], units)
        }
        (Expr::Unary(not), Formula::Not(inner)) if !matches!(**inner, Formula::Leaf(_)) => {
            prepend(&not.expr, inner, [if_true, if_false], units)
        }
        _ => {
            units.push(DecisionUnit { expr, next: [if_false, if_true] });
            NextUnit::At(units.len() - 1)
        }
    }
}
