//! How the value of a mutated expression, and of its operands, can be seen.

use gbt_model::propagation::{Binary, Operand};
use gbt_syntax::{
    Source, assigns, expr_range, is_capitalised, is_comparison, is_inert, last_name, unparenthesized,
};
use quote::ToTokens;
use std::ops::Range;
use syn::{BinOp, Expr, UnOp};

/// How a point is watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PointWatch {
    /// It is an expression whose value can pass through a function.
    Value,
    /// It assigns to this place, which can be read again without an effect.
    Assignment {
        /// The place's text.
        place: String,
        /// Whether the old value goes into the new one.
        compound: bool,
    },
    /// Only the state after its statement shows what it did. The probe stands before that statement.
    Statement,
    /// It is the function's whole body.
    Body,
}

/// The operands of a point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operands {
    /// The bytes of the left one, if it can be wrapped.
    pub left: Option<Range<usize>>,
    /// The bytes of the right one, if it can be wrapped.
    pub right: Option<Range<usize>>,
    /// Whether the operator only borrows them.
    pub borrowed: bool,
}

/// How `expr` is watched. A condition is a `bool`, whatever its form.
pub(super) fn watch(source: &Source, expr: &Expr, is_condition: bool) -> PointWatch {
    let assignment = |place: &Expr, compound| match is_inert(place) {
        true => PointWatch::Assignment { place: source.one_line(expr_range(place)), compound },
        false => PointWatch::Statement,
    };
    match unparenthesized(expr) {
        _ if holds_let(expr) => PointWatch::Statement,
        Expr::Assign(it) => assignment(&it.left, false),
        Expr::Binary(it) if assigns(it.op) => assignment(&it.left, true),
        Expr::Binary(_) | Expr::Lit(_) => PointWatch::Value,
        Expr::Unary(it) if !matches!(it.op, UnOp::Deref(_)) => PointWatch::Value,
        _ if is_condition => PointWatch::Value,
        _ => PointWatch::Statement,
    }
}

/// The parts of `expr`, if it is a binary expression.
pub(super) fn binary(source: &Source, expr: &Expr) -> Option<(Binary, Operands)> {
    let Expr::Binary(it) = unparenthesized(expr) else { return None };
    let operand =
        |side: &Expr| Operand { text: source.one_line(expr_range(side)), constant: is_constant(side) };
    let operator = it.op.to_token_stream().to_string();
    let operands = Operands {
        left: (!assigns(it.op)).then(|| expr_range(&it.left)),
        right: Some(expr_range(&it.right)),
        borrowed: is_comparison(it.op),
    };
    let binary = Binary { left: operand(&it.left), operator, right: operand(&it.right) };
    Some((binary, if holds_let(expr) { Operands::default() } else { operands }))
}

/// Whether `expr` is a `let`, or a chain with one in it.
pub(super) fn holds_let(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(it) => matches!(it.op, BinOp::And(_)) && (holds_let(&it.left) || holds_let(&it.right)),
        _ => false,
    }
}

/// Whether `expr` is a call that can change no variable, because it is given none other than by value.
pub(super) fn acts_elsewhere(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Call(it) => it.args.iter().all(is_constant),
        Expr::MethodCall(it) => {
            (is_constant(&it.receiver) || acts_elsewhere(&it.receiver)) && it.args.iter().all(is_constant)
        }
        Expr::Try(it) => acts_elsewhere(&it.expr),
        _ => false,
    }
}

fn is_constant(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Lit(_) => true,
        path @ Expr::Path(_) => last_name(path).is_some_and(is_capitalised),
        Expr::Unary(it) => is_constant(&it.expr),
        Expr::Cast(it) => is_constant(&it.expr),
        Expr::Binary(it) => is_constant(&it.left) && is_constant(&it.right),
        _ => false,
    }
}
