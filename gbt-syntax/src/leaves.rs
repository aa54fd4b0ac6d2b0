//! Splitting a decision into its conditions, or a property into its atoms.

use crate::{is_comparison, unparenthesized};
use gbt_model::Formula;
use syn::{BinOp, Expr, UnOp};

/// A Boolean expression, taken apart at `&&`, `||`, `!` and parentheses, and at `&`, `|` and `^` between
/// comparisons or other compounds.
#[derive(Clone)]
pub struct Leaves<'a> {
    /// How the leaves combine.
    pub formula: Formula,
    /// The leaves, in source order.
    pub leaves: Vec<DecisionLeaf<'a>>,
}

/// A condition or an atom.
#[derive(Clone, Copy)]
pub struct DecisionLeaf<'a> {
    /// The expression, without parentheses.
    pub expr: &'a Expr,
    /// The `!` expression right around it, if any. Only that is sure to be a `bool`: the leaf may be a `&bool`.
    pub negation: Option<&'a Expr>,
}

impl<'a> Leaves<'a> {
    /// Takes `expr` apart.
    pub fn of(expr: &'a Expr) -> Self {
        let mut leaves = Vec::new();
        Self { formula: split(expr, None, true, &mut leaves), leaves }
    }

    /// Takes `expr` apart, but not at `&`, `|` and `^`.
    pub(crate) fn short_circuiting(expr: &'a Expr) -> Self {
        let mut leaves = Vec::new();
        Self { formula: split(expr, None, false, &mut leaves), leaves }
    }
}

impl<'a> DecisionLeaf<'a> {
    /// The expression that a probe stands around: the leaf, or its negation if it has one.
    pub fn probed(&self) -> &'a Expr {
        self.negation.unwrap_or(self.expr)
    }
}

fn split<'a>(
    expr: &'a Expr,
    negation: Option<&'a Expr>,
    eager: bool,
    leaves: &mut Vec<DecisionLeaf<'a>>,
) -> Formula {
    let expr = unparenthesized(expr);
    match expr {
        Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
            Formula::Not(Box::new(split(&not.expr, Some(expr), eager, leaves)))
        }
        Expr::Binary(binary)
            if let Some(combine) = connective(binary)
                && (eager || matches!(binary.op, BinOp::And(_) | BinOp::Or(_))) =>
        {
            let left = split(&binary.left, None, eager, leaves);
            combine(Box::new(left), Box::new(split(&binary.right, None, eager, leaves)))
        }
        _ => {
            leaves.push(DecisionLeaf { expr, negation });
            Formula::Leaf(leaves.len() as u32 - 1)
        }
    }
}

type Connective = fn(Box<Formula>, Box<Formula>) -> Formula;

fn connective(binary: &syn::ExprBinary) -> Option<Connective> {
    let eager: Connective = match binary.op {
        BinOp::And(_) => return Some(Formula::And),
        BinOp::Or(_) => return Some(Formula::Or),
        BinOp::BitAnd(_) => Formula::EagerAnd,
        BinOp::BitOr(_) => Formula::EagerOr,
        BinOp::BitXor(_) => Formula::Xor,
        _ => return None,
    };
    (is_surely_bool(&binary.right) && is_surely_bool(&binary.left)).then_some(eager)
}

/// Whether `binary` is a compound of a decision that has no short circuit.
#[cfg(feature = "body")]
pub(crate) fn is_eager_compound(binary: &syn::ExprBinary) -> bool {
    !matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) && connective(binary).is_some()
}

fn is_surely_bool(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Unary(not) => matches!(not.op, UnOp::Not(_)) && is_surely_bool(&not.expr),
        Expr::Binary(binary) => is_comparison(binary.op) || connective(binary).is_some(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaves(text: &str) -> Vec<&str> {
        Leaves::of(&syn::parse_str(text).unwrap())
            .leaves
            .iter()
            .map(|leaf| &text[crate::expr_range(leaf.expr)])
            .collect()
    }

    #[test]
    fn a_decision_inside_a_leaf_stays_whole() {
        assert_eq!(leaves("!(a || (b)) && f(c && d)"), ["a", "b", "f(c && d)"]);
    }

    #[test]
    fn bit_operators_are_compound_only_between_comparisons() {
        assert_eq!(leaves("(a < b) ^ !(c == d) || x & y"), ["a < b", "c == d", "x & y"]);
    }
}
