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
    /// It assigns to the `place` with this text, which can be read again without an effect. If it is `compound`,
    /// the old value goes into the new one.
    Assignment { place: String, compound: bool },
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
        Expr::Assign(plain) => assignment(&plain.left, false),
        Expr::Binary(binary) if assigns(binary.op) => assignment(&binary.left, true),
        Expr::Binary(_) | Expr::Lit(_) => PointWatch::Value,
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => PointWatch::Value,
        _ if is_condition => PointWatch::Value,
        _ => PointWatch::Statement,
    }
}

/// The parts of `expr`, if it is a binary expression.
pub(super) fn binary(source: &Source, expr: &Expr) -> Option<(Binary, Operands)> {
    let Expr::Binary(operation) = unparenthesized(expr) else { return None };
    let operand =
        |side: &Expr| Operand { text: source.one_line(expr_range(side)), constant: is_constant(side) };
    let operator = operation.op.to_token_stream().to_string();
    let operands = Operands {
        left: (!assigns(operation.op)).then(|| expr_range(&operation.left)),
        right: Some(expr_range(&operation.right)),
        borrowed: is_comparison(operation.op),
    };
    let binary = Binary { left: operand(&operation.left), operator, right: operand(&operation.right) };
    Some((binary, if holds_let(expr) { Operands::default() } else { operands }))
}

/// Whether `expr` is a `let`, or a chain with one in it.
pub(super) fn holds_let(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(binary) => {
            matches!(binary.op, BinOp::And(_)) && (holds_let(&binary.left) || holds_let(&binary.right))
        }
        _ => false,
    }
}

/// Whether `expr` is a call that can change no variable, because it is given none other than by value.
pub(super) fn acts_elsewhere(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Call(call) => call.args.iter().all(is_constant),
        Expr::MethodCall(call) => {
            (is_constant(&call.receiver) || acts_elsewhere(&call.receiver))
                && call.args.iter().all(is_constant)
        }
        Expr::Try(tried) => acts_elsewhere(&tried.expr),
        _ => false,
    }
}

fn is_constant(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Lit(_) => true,
        path @ Expr::Path(_) => last_name(path).is_some_and(is_capitalised),
        Expr::Unary(unary) => is_constant(&unary.expr),
        Expr::Cast(cast) => is_constant(&cast.expr),
        Expr::Binary(binary) => is_constant(&binary.left) && is_constant(&binary.right),
        _ => false,
    }
}
