//! What every walk asks of statements, expressions, patterns, types, names and tokens.

use crate::{block_range, expr_attributes, is_metavariable, macro_name, stmt_range};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, FnArg, Ident, Macro, Pat, ReceiverKind, Stmt, Type};

/// The methods that keep an `impl Visit` to the code that runs when its function does. An item has a body of its
/// own, and the other places are evaluated at compile time, where no probe or switch can go.
#[macro_export]
macro_rules! only_run_time_code {
    () => {
        fn visit_expr_repeat(&mut self, array: &syn::ExprRepeat) {
            self.visit_expr(&array.expr);
        }

        fn visit_pat(&mut self, pattern: &syn::Pat) {
            if let Some(guard) = $crate::split_guard(pattern).1 {
                self.visit_expr(guard);
            }
        }

        fn visit_attribute(&mut self, _: &syn::Attribute) {}
        fn visit_expr_const(&mut self, _: &syn::ExprConst) {}
        fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
        fn visit_item(&mut self, _: &syn::Item) {}
        fn visit_type(&mut self, _: &syn::Type) {}
    };
}

/// The attributes that stand before `stmt`, unless it is an item.
pub fn stmt_attributes(stmt: &Stmt) -> &[Attribute] {
    match stmt {
        Stmt::Local(local) => &local.attrs,
        Stmt::Expr(expr, _) => expr_attributes(expr),
        Stmt::Macro(call) => &call.attrs,
        Stmt::Item(_) => &[],
    }
}

/// Whether `stmt` is an item or a stray semicolon.
pub fn does_nothing(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Expr(Expr::Verbatim(tokens), _) => tokens.is_empty(),
        _ => matches!(stmt, Stmt::Item(_)),
    }
}

/// Where a statement can be put before `stmt`.
pub fn start_with_attributes(stmt: &Stmt) -> usize {
    match (stmt, stmt_attributes(stmt).first()) {
        (_, Some(attr)) => attr.pound_token.span.byte_range().start,
        (Stmt::Expr(_, Some(semicolon)), _) if does_nothing(stmt) => semicolon.span.byte_range().start,
        _ => stmt_range(stmt).start,
    }
}

/// Where a statement can be put at the start of `block`: after its inner attributes.
pub fn first_offset(block: &Block) -> usize {
    block.stmts.first().map_or_else(|| block_range(block).end - 1, start_with_attributes)
}

/// The block that `expr` is, if it has no label and no attribute before it.
pub(crate) fn plain_block(expr: &Expr) -> Option<&Block> {
    match expr {
        Expr::Block(plain) if plain.label.is_none() && expr_attributes(expr).is_empty() => Some(&plain.block),
        _ => None,
    }
}

/// Whether `mac` has the name of a standard macro that always panics.
pub(crate) fn panics(mac: &Macro) -> bool {
    macro_name(mac).is_some_and(|name| ["panic", "unreachable", "todo", "unimplemented"].contains(&&*name))
}

/// A pattern without its guard, and the guard.
pub fn split_guard(pattern: &Pat) -> (&Pat, Option<&Expr>) {
    match pattern {
        Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        other => (other, None),
    }
}

/// Every bare name in `pattern`, though some may be constants or variants.
pub fn pattern_names(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct PatternNames<'a>(Vec<&'a syn::PatIdent>);
    impl<'a> Visit<'a> for PatternNames<'a> {
        fn visit_pat_ident(&mut self, name: &'a syn::PatIdent) {
            self.0.push(name);
            visit::visit_pat_ident(self, name);
        }
        fn visit_expr(&mut self, _: &'a Expr) {}
    }
    let mut names = PatternNames(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// The names that `pattern` may bind, each once. A metavariable among them may stand for any pattern.
pub fn bound_names(pattern: &Pat) -> Vec<&Ident> {
    let mut bound = Vec::new();
    for syn::PatIdent { ident, .. } in pattern_names(pattern) {
        if !is_capitalised(ident) && !bound.contains(&ident) {
            bound.push(ident);
        }
    }
    bound
}

/// Whether `name` is that of a type, a variant or a constant, going by its case.
pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// Whether `name` is that of a variable or a function, going by its case.
pub fn is_variable_name(name: &Ident) -> bool {
    !is_capitalised(name) && !is_metavariable(name)
}

/// The name that `expr` is, if it is a path of one bare segment.
pub fn bare_name(expr: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = expr { path.path.get_ident() } else { None }
}

/// The last name of `expr`, if it is a path.
pub fn last_name(expr: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = expr { path.path.segments.last().map(|last| &last.ident) } else { None }
}

/// The type of a parameter. For a receiver, its own word stands for `Self`.
pub fn parameter_type(input: &FnArg) -> Type {
    let receiver = match input {
        FnArg::Typed(typed) => return (*typed.ty).clone(),
        FnArg::Receiver(receiver) => receiver,
    };
    let own = Type::Verbatim(receiver.self_token.to_token_stream());
    match receiver.kind.clone() {
        ReceiverKind::Reference(and_token, lifetime, mutability) => {
            let elem = Box::new(own);
            Type::Reference(syn::TypeReference { attrs: Vec::new(), and_token, lifetime, mutability, elem })
        }
        ReceiverKind::Typed(_, ty) => *ty,
        _ => own,
    }
}

/// What occurs somewhere in a type.
#[derive(Default)]
pub struct TypeParts {
    /// An `impl Trait`.
    pub impl_trait: bool,
    /// A reference without a lifetime, or `'_`.
    pub elided_lifetime: bool,
    /// Any other lifetime.
    pub named_lifetime: bool,
    /// A `&mut` or a `*mut`.
    pub writable: bool,
}

impl TypeParts {
    /// Looks through `ty`.
    pub fn of(ty: &Type) -> Self {
        let mut parts = Self::default();
        parts.visit_type(ty);
        parts
    }
}

impl Visit<'_> for TypeParts {
    fn visit_type(&mut self, ty: &Type) {
        match ty {
            Type::ImplTrait(_) => self.impl_trait = true,
            Type::Ptr(pointer) => {
                self.writable |= matches!(pointer.mutability, syn::PointerMutability::Mut(_))
            }
            Type::Reference(reference) => {
                self.elided_lifetime |= reference.lifetime.is_none();
                self.writable |= reference.mutability.is_some();
            }
            _ => {}
        }
        visit::visit_type(self, ty);
    }

    fn visit_lifetime(&mut self, lifetime: &syn::Lifetime) {
        self.elided_lifetime |= lifetime.ident == "_";
        self.named_lifetime |= lifetime.ident != "_";
    }
}

/// Whether `op` is one of `==`, `!=`, `<`, `<=`, `>` and `>=`.
pub fn is_comparison(op: BinOp) -> bool {
    matches!(op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_))
}

/// `expr` without the parentheses around it.
pub fn unparenthesized(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(paren) = expr {
        expr = &paren.expr;
    }
    expr
}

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

/// Whether any of `words` is among the tokens of `node`.
pub fn mentions(node: &impl ToTokens, words: &[&str]) -> bool {
    let is_wanted = |name: &Ident| words.iter().any(|word| name == word);
    any_token(node.to_token_stream(), &|token| matches!(token, TokenTree::Ident(name) if is_wanted(name)))
}

/// Whether any of `tokens` is `wanted`, at any depth.
pub fn any_token(tokens: TokenStream, wanted: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => any_token(group.stream(), wanted),
        _ => wanted(&token),
    })
}
