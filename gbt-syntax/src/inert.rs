//! Which expressions can be evaluated twice.

use crate::unparenthesized;
use syn::{BinOp, Expr};

/// Whether evaluating `expr` once more changes nothing.
pub fn is_inert(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(field) => is_inert(&field.base),
        Expr::Unary(unary) => is_inert(&unary.expr),
        Expr::Cast(cast) => is_inert(&cast.expr),
        Expr::Index(index) => is_inert(&index.expr) && is_inert(&index.index),
        Expr::Binary(binary) => !assigns(binary.op) && is_inert(&binary.left) && is_inert(&binary.right),
        _ => false,
    }
}

/// Whether `op` is a compound assignment, such as `+=`.
pub fn assigns(op: BinOp) -> bool {
    use BinOp::*;
    let is_arithmetic =
        matches!(op, AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_));
    is_arithmetic
        || matches!(op, BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_) | ShlAssign(_) | ShrAssign(_))
}
