//! Whether code does more than give a value, as far as its text tells.

use super::is_among;
use gbt_syntax::{assigns, called_name, is_capitalised, is_punct};
use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::Expr;

const READING: &str = "abs bytes chars clamp clone contains contains_key count display div_ceil duration_since elapsed ends_with \
                       enumerate first get into iter keys kind last len map max min mul_f32 mul_f64 next_power_of_two pow powf \
                       powi size_hint starts_with sum unwrap_or values";

const READING_PREFIXES: [&str; 7] = ["as_", "checked_", "has_", "is_", "saturating_", "to_", "wrapping_"];

const ACTING: &str = "abort await bail break clear continue drain exit insert mut next panic pop push recv remove replace return \
                      send set store swap take write";

const ACTING_PREFIXES: [&str; 6] = ["fetch_", "next_", "pop_", "push_", "set_", "try_"];

/// Whether `expr` is made only of what is known to change nothing.
pub fn is_pure(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => !assigns(binary.op) && is_pure(&binary.left) && is_pure(&binary.right),
        Expr::Reference(reference) => reference.mutability.is_none() && is_pure(&reference.expr),
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Let(syn::ExprLet { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. })
        | Expr::Closure(syn::ExprClosure { body: expr, .. }) => is_pure(expr),
        Expr::Index(index) => is_pure(&index.expr) && is_pure(&index.index),
        Expr::Range(range) => [&range.start, &range.end].into_iter().flatten().all(|end| is_pure(end)),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_pure),
        Expr::If(choice) => {
            is_pure(&choice.cond)
                && is_pure_block(&choice.then_branch)
                && choice.else_branch.iter().all(|(_, other)| is_pure(other))
        }
        Expr::Block(braced) => is_pure_block(&braced.block),
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            (is_among(&name, READING) || READING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
                && is_pure(&call.receiver)
                && call.args.iter().all(is_pure)
        }
        Expr::Call(call) => is_pure_function(&call.func) && call.args.iter().all(is_pure),
        Expr::Macro(call) => {
            is_among(&called_name(&call.mac), "cfg enabled format log_enabled matches")
                && !has_evident_effect(call.mac.tokens.clone())
        }
        _ => false,
    }
}

fn is_pure_block(block: &syn::Block) -> bool {
    matches!(&block.stmts[..], [syn::Stmt::Expr(value, None)] if is_pure(value))
}

fn is_pure_function(function: &Expr) -> bool {
    let Expr::Path(named) = function else { return false };
    let mut names = named.path.segments.iter().map(|segment| &segment.ident).rev();
    names.next().is_some_and(|last| is_capitalised(last) || is_among(last, "from max min now size_of"))
        || names.next().is_some_and(|owner| owner == "Duration")
}

/// Whether `tokens` plainly change something, or leave the function. Any other call is taken for a getter.
pub fn has_evident_effect(tokens: TokenStream) -> bool {
    let tokens = Vec::from_iter(tokens);
    let acts = |(index, token): (usize, &TokenTree)| {
        let (before, after) = (index.checked_sub(1).map(|at| &tokens[at]), tokens.get(index + 1));
        match token {
            TokenTree::Group(group) => has_evident_effect(group.stream()),
            TokenTree::Ident(name) => {
                let name = name.to_string();
                let is_call = matches!(after, Some(TokenTree::Group(_)))
                    || after.is_some_and(|next| is_punct(next, '!'));
                let is_listed =
                    is_among(&name, ACTING) || ACTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
                is_listed && (is_call || is_among(&name, "await break continue mut return"))
            }
            // A field of `tracing` can have a `?` before it, and a repetition in a macro after it.
            TokenTree::Punct(sign) if sign.as_char() == '?' => {
                matches!(before, Some(TokenTree::Group(_)))
                    && !(index > 1 && is_punct(&tokens[index - 2], '$'))
            }
            TokenTree::Punct(sign) => {
                "+-*/|&^".contains(sign.as_char())
                    && sign.spacing() == Spacing::Joint
                    && after.is_some_and(|next| is_punct(next, '='))
            }
            TokenTree::Literal(_) => false,
        }
    };
    tokens.iter().enumerate().any(acts)
}
