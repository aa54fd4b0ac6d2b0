//! What can be told about an expression from its syntax alone. Each answer errs on the side that is safe.

use gbt_syntax::{
    Piece, bare_name, is_capitalised, is_comparison, is_metavariable, is_variable_name, last_name,
    pattern_names, unparenthesized,
};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Ident, Lit, Local, Pat, UnOp};

/// What is known about the variables of a function, by name. Which mutants there are follows from it, and users keep
/// their ids, so variables that share a name stay one.
#[derive(Clone, Default)]
pub(super) struct Locals {
    /// Declared without a value.
    uninitialised: HashSet<Ident>,
    /// Declared without a type, and with a value that may not settle it, such as `Vec::new()`.
    untyped: HashSet<Ident>,
    /// Declared without a type, as a number without a suffix.
    numbers: HashSet<Ident>,
    /// Immutable and set to a constant, which the compiler's lints follow.
    constants: Vec<Constant>,
    /// Used as a divisor, an index, the amount of a shift, or in arithmetic with other constants.
    checked: HashSet<Ident>,
    uses: HashMap<Ident, usize>,
}

#[derive(Clone)]
struct Constant {
    name: Ident,
    value: Expr,
    /// The bytes of its `let`.
    declaration: Range<usize>,
}

impl Locals {
    pub fn of(body: &Block) -> Self {
        let mut locals = Self::default();
        locals.visit_block(body);
        locals
    }

    /// Adds those of a piece of code in a macro.
    pub fn add_piece(&mut self, piece: &Piece) {
        match piece {
            Piece::Statements(block) => self.visit_block(block),
            Piece::Arm(expr) | Piece::Value(expr) => self.visit_expr(expr),
        }
    }

    /// Whether `expr` is made of literals and constants by arithmetic and casts.
    pub fn is_constant(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Lit(_) => true,
            Expr::Path(_) => {
                last_name(expr).is_some_and(|name| is_upper_case(name) || self.constant(name).is_some())
            }
            Expr::Paren(paren) => self.is_constant(&paren.expr),
            Expr::Cast(cast) => self.is_constant(&cast.expr),
            Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && self.is_constant(&unary.expr),
            Expr::Binary(binary) => {
                is_arithmetic(binary.op) && self.is_constant(&binary.right) && self.is_constant(&binary.left)
            }
            _ => false,
        }
    }

    fn constant(&self, name: &Ident) -> Option<&Constant> {
        self.constants.iter().find(|constant| constant.name == *name)
    }

    /// The bytes of the `let`s of the constant variables that `expr` depends on, in source order.
    pub fn declarations(&self, expr: &Expr) -> Vec<Range<usize>> {
        let start = gbt_syntax::expr_range(expr).start;
        let mut needed: Vec<&Constant> = Vec::new();
        for constant in self.constants.iter().rev().filter(|constant| constant.declaration.end <= start) {
            let mentions = |expr: &Expr| any(expr, |part| bare_name(part) == Some(&constant.name));
            if mentions(expr) || needed.iter().any(|needed| mentions(&needed.value)) {
                needed.push(constant);
            }
        }
        needed.iter().rev().map(|constant| constant.declaration.clone()).collect()
    }

    /// Whether `expr` is the integer 0, or a constant variable that is.
    pub fn is_zero(&self, expr: &Expr) -> bool {
        let value = bare_name(unparenthesized(expr))
            .and_then(|name| self.constant(name))
            .map_or(expr, |constant| &constant.value);
        matches!(unparenthesized(value), Expr::Lit(syn::ExprLit { lit: Lit::Int(integer), .. }) if integer.base10_digits() == "0")
    }

    /// Whether another value for `local` could make the compiler reject a later use of it.
    pub fn is_checked_constant(&self, local: &Local) -> bool {
        binding(&local.pat)
            .is_some_and(|name| self.constant(&name.ident).is_some() && self.checked.contains(&name.ident))
    }

    /// Whether assigning to `place` may give a variable its first value.
    pub fn is_initialised_by(&self, place: &Expr) -> bool {
        any(place, |part| bare_name(part).is_some_and(|name| self.uninitialised.contains(name)))
    }

    /// Whether a variable's type might be unknown, or another, without `expr`.
    pub fn may_infer_type(&self, expr: &Expr) -> bool {
        let named =
            |expr: &Expr, names: &HashSet<Ident>| bare_name(expr).is_some_and(|name| names.contains(name));
        let untyped = |expr: &Expr| any(expr, |part| named(part, &self.untyped));
        any(expr, |part| match part {
            Expr::MethodCall(call) => !call.args.is_empty() && untyped(part),
            Expr::Call(_) | Expr::Assign(_) => untyped(part),
            _ => {
                named(part, &self.numbers)
                    && bare_name(part).is_some_and(|name| self.uses.get(name) == Some(&1))
            }
        })
    }
}

impl Visit<'_> for Locals {
    fn visit_local(&mut self, local: &Local) {
        match (&local.init, binding(&local.pat)) {
            (None, _) => {
                self.uninitialised.extend(pattern_names(&local.pat).iter().map(|name| name.ident.clone()))
            }
            (Some(init), Some(name)) if name.mutability.is_none() && self.is_constant(&init.expr) => {
                let declaration =
                    local.let_token.span.byte_range().start..local.semi_token.span.byte_range().end;
                self.constants.push(Constant {
                    name: name.ident.clone(),
                    value: (*init.expr).clone(),
                    declaration,
                });
            }
            _ => {}
        }
        match (local.init.as_ref().map(|init| &*init.expr), &local.pat) {
            (None, _) | (_, Pat::Type(_)) => {}
            (Some(Expr::Lit(literal)), Pat::Ident(name)) if is_bare_number(&literal.lit) => {
                _ = self.numbers.insert(name.ident.clone())
            }
            (Some(value), pattern) if self.leaves_type_open(value, matches!(pattern, Pat::Ident(_))) => {
                self.untyped.extend(pattern_names(pattern).iter().map(|name| name.ident.clone()));
            }
            _ => {}
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        use BinOp::{Div, DivAssign, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign};
        let checked = match expr {
            Expr::Index(index) => bare_name(&index.index),
            Expr::Binary(binary) => match binary.op {
                Div(_) | DivAssign(_) | Rem(_) | RemAssign(_) => bare_name(&binary.right),
                Shl(_) | ShlAssign(_) | Shr(_) | ShrAssign(_) => bare_name(&binary.right),
                _ => None,
            },
            _ => None,
        };
        self.checked.extend(checked.cloned());
        if let Expr::Binary(binary) = expr
            && self.is_constant(expr)
        {
            self.checked.extend(
                [&binary.left, &binary.right].into_iter().filter_map(|side| bare_name(side)).cloned(),
            );
        }
        if let Some(name) = bare_name(expr) {
            *self.uses.entry(name.clone()).or_default() += 1;
        }
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn binding(pattern: &Pat) -> Option<&syn::PatIdent> {
    match pattern {
        Pat::Ident(name) => Some(name),
        Pat::Type(typed) => binding(&typed.pat),
        _ => None,
    }
}

fn is_bare_number(literal: &Lit) -> bool {
    matches!(literal, Lit::Int(_) | Lit::Float(_)) && literal.suffix().is_empty()
}

impl Locals {
    /// Whether the type of `value` may be settled only by how it is used, as a `whole` or in parts.
    fn leaves_type_open(&self, value: &Expr, whole: bool) -> bool {
        const MAKERS: &[&str] =
            &["new", "default", "with_capacity", "with_hasher", "uninit", "null", "null_mut"];
        const CONVERTERS: [&str; 8] =
            ["collect", "parse", "into", "try_into", "sum", "product", "unzip", "cast"];
        let is_open = |part: &Expr| self.leaves_type_open(part, true);
        match value {
            Expr::Call(call) => {
                let typed = matches!(&*call.func, Expr::Path(path) if path.path.segments.iter().any(|segment| {
                    !segment.arguments.is_none() || segment.ident == "String" || segment.ident == "Self"
                }));
                // A function that is given no value has none to take a type from, as with `channel()`.
                let is_given_nothing = (call.args.is_empty() || !whole)
                    && call.args.iter().all(|argument| self.is_constant(argument));
                !typed && (is_named(&call.func, MAKERS) || is_given_nothing || call.args.iter().any(is_open))
            }
            Expr::MethodCall(call) => {
                call.turbofish.is_none() && CONVERTERS.iter().any(|name| call.method == name)
                    || is_open(&call.receiver)
            }
            Expr::Macro(call) => {
                call.mac.tokens.is_empty()
                    || call
                        .mac
                        .tokens
                        .clone()
                        .into_iter()
                        .next()
                        .is_some_and(|first| gbt_syntax::is_word(&first, "None"))
            }
            Expr::Closure(closure) => closure.inputs.iter().any(|input| !matches!(input, Pat::Type(_))),
            Expr::Tuple(tuple) => tuple.elems.iter().any(is_open),
            Expr::Repeat(syn::ExprRepeat { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. }) => is_open(expr),
            _ => {
                is_named(value, &["None"]) || bare_name(value).is_some_and(|name| self.untyped.contains(name))
            }
        }
    }
}

/// Whether `expr`, or any expression inside it, is `wanted`.
fn any(expr: &Expr, wanted: impl Fn(&Expr) -> bool) -> bool {
    struct ExprSearch<'a>(&'a dyn Fn(&Expr) -> bool, bool);
    impl Visit<'_> for ExprSearch<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 = self.1 || self.0(expr);
            if !self.1 {
                visit::visit_expr(self, expr);
            }
        }
    }
    let mut search = ExprSearch(&wanted, false);
    search.visit_expr(expr);
    search.1
}

/// Whether `expr` is a path that ends in one of `names`.
pub(super) fn is_named(expr: &Expr, names: &[&str]) -> bool {
    last_name(expr).is_some_and(|last| names.iter().any(|name| last == name))
}

fn is_upper_case(name: &Ident) -> bool {
    is_capitalised(name) && !name.to_string().contains(char::is_lowercase)
}

pub(super) fn is_output_macro(name: &str) -> bool {
    ["print", "println", "eprint", "eprintln", "write", "writeln"].contains(&name)
}

fn is_arithmetic(operator: BinOp) -> bool {
    use BinOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
    matches!(
        operator,
        Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_)
    )
}

/// Whether a borrow of `expr` may be promoted to `'static`.
pub(super) fn is_promotable(expr: &Expr) -> bool {
    !any(expr, |part| match part {
        Expr::Path(_) => bare_name(part).is_some_and(is_variable_name),
        Expr::Call(call) => !last_name(&call.func).is_some_and(is_capitalised),
        Expr::MethodCall(_) | Expr::Closure(_) => true,
        _ => false,
    })
}

/// Whether `condition` gives a variable a value that the code after it may rely on.
pub(super) fn binds_or_assigns(condition: &Expr) -> bool {
    fn binds(expr: &Expr) -> bool {
        match expr {
            Expr::Binary(binary) => binds(&binary.right) || binds(&binary.left),
            _ => matches!(expr, Expr::Let(_)),
        }
    }
    binds(condition)
        || any(
            condition,
            |part| matches!(part, Expr::Assign(assignment) if bare_name(&assignment.left).is_some()),
        )
}

/// Whether `expr` can neither panic nor change anything, unless it calls the workspace's own code.
pub(super) fn is_pure(expr: &Expr) -> bool {
    const QUERIES: [&str; 7] = ["len", "is_empty", "is_some", "is_none", "is_ok", "is_err", "is_nan"];
    !any(expr, |part| match part {
        Expr::Lit(_) | Expr::Paren(_) | Expr::Field(_) | Expr::Cast(_) | Expr::Reference(_) => false,
        Expr::Path(_) => bare_name(part).is_some_and(is_metavariable),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && !matches!(*unary.expr, Expr::Lit(_)),
        Expr::Binary(binary) => {
            !is_comparison(binary.op) && !matches!(binary.op, BinOp::And(_) | BinOp::Or(_))
        }
        Expr::MethodCall(call) => !call.args.is_empty() || !QUERIES.iter().any(|name| call.method == name),
        _ => true,
    })
}

/// Whether `expr` is a literal, a variable or a field of one.
pub(super) fn is_plain(expr: &Expr) -> bool {
    match expr {
        // Read on its own, a number without a suffix is an `i32`.
        Expr::Lit(syn::ExprLit { lit: Lit::Int(integer), .. }) => integer.base10_parse::<i32>().is_ok(),
        Expr::Lit(_) => true,
        Expr::Path(path) => path.path.get_ident().is_some_and(|name| !is_metavariable(name)),
        Expr::Field(field) => is_plain(&field.base),
        _ => false,
    }
}

/// Whether `expr` may be a place that is reached through a raw pointer or a `static mut`.
pub(super) fn is_shared_place(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        path @ Expr::Path(_) => last_name(path).is_some_and(is_upper_case),
        Expr::Field(field) => is_shared_place(&field.base),
        Expr::Index(index) => is_shared_place(&index.expr),
        _ => false,
    }
}

/// Whether a copy of `expr` in code that never runs leaves the function as it was.
pub(super) fn can_be_repeated(expr: &Expr) -> bool {
    !any(expr, |part| {
        matches!(part, Expr::Closure(_) | Expr::Await(_) | Expr::Block(_) | Expr::If(_) | Expr::Match(_))
    })
}
