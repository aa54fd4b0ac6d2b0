//! Code that belongs to no function: initialisers, what item macros are given, and what `macro_rules!` expands to.
//!
//! Each is recorded as a [`Function`] of its own kind, with a body that only holds its syntax.

use super::finder::{FunctionParts, ItemFinder};
use super::template::{fill, is_punct, is_word};
use super::{CodeKind, Function, Role};
use crate::pieces::{may_be_pattern, pieces_of_template};
use crate::{Piece, expr_range, range_of};
use gbt_model::SkipReason;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Macro, Stmt};

impl Function {
    /// Whether it is a `fn`.
    pub fn is_function(&self) -> bool {
        matches!(self.kind, CodeKind::Function | CodeKind::ConstFunction)
    }

    /// Whether the compiler may run it, so that it can hold only such probes as a `const fn` can.
    pub fn may_be_constant(&self) -> bool {
        !matches!(self.kind, CodeKind::Function | CodeKind::LazyInitialiser)
    }
}

/// The closures and async blocks of a constant, which run with the program, and the calls of macros that may hold some.
pub(crate) fn deferred_code(constant: &Expr) -> Vec<Piece> {
    struct Deferred(Vec<Piece>);
    impl Visit<'_> for Deferred {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Closure(_) | Expr::Async(_) | Expr::Macro(_) => {
                    self.0.extend(Some(Piece::Value(expr.clone())).filter(Piece::has_statements));
                }
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut deferred = Deferred(Vec::new());
    deferred.visit_expr(constant);
    deferred.0
}

impl ItemFinder<'_> {
    /// Records the `value` of a `const` or a `static` that starts at `start`, and looks for items in it.
    pub(super) fn initialiser(
        &mut self,
        attrs: &[Attribute],
        start: usize,
        name: Range<usize>,
        value: &Expr,
        kind: CodeKind,
    ) {
        let whole = Piece::Value(value.clone());
        if self.scope.role == Role::Product && (kind == CodeKind::LazyInitialiser || whole.has_statements()) {
            let pieces = if kind == CodeKind::LazyInitialiser {
                vec![Piece::Arm(value.clone())]
            } else {
                deferred_code(value)
            };
            let (outer, range) = (self.scope.clone(), start..expr_range(value).end);
            self.enter_name(self.source.slice(name.clone()));
            self.loose(attrs, range, name, Stmt::Expr(value.clone(), None), kind, pieces);
            self.scope = outer;
        }
        (self.scope.owner, self.scope.in_trait) = (None, false);
        self.visit_expr(value);
    }

    /// Records the initialiser that these tokens of a macro are, and says whether they are one.
    pub(super) fn scan_initialiser(&mut self, attrs: &[Attribute], item: &[TokenTree]) -> bool {
        let Some((keyword, name)) = initialiser_name(item) else { return false };
        let item =
            if item.last().is_some_and(|last| is_punct(last, ';')) { &item[..item.len() - 1] } else { item };
        // The type can hold a `=` too.
        let signs = (name..item.len()).filter(|at| is_punct(&item[*at], '='));
        let Some(value) = signs.filter_map(|sign| syn::parse2::<Expr>(fill(&item[sign + 1..])).ok()).next()
        else {
            return false;
        };
        // The macro may put off what looks like a constant until it is first used.
        let is_lazy = is_word(&item[keyword + 1], "ref") || self.scope.host.ends_with("_local");
        let computes = !matches!(value, Expr::Const(_) | Expr::Lit(_) | Expr::Path(_));
        let kind = if is_lazy && computes { CodeKind::LazyInitialiser } else { CodeKind::Initialiser };
        let first = if is_punct(&item[name - 1], '$') { name - 1 } else { name };
        let name = item[first].span().byte_range().start..item[name].span().byte_range().end;
        self.initialiser(attrs, item[keyword].span().byte_range().start, name, &value, kind);
        true
    }

    /// Records the code in a call of a macro that stands where an item does.
    pub(super) fn loose_call(&mut self, attrs: &[Attribute], mac: &Macro) {
        let call = Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: mac.clone() });
        let piece = Piece::Value(call.clone());
        if self.scope.role == Role::Product && piece.has_statements() {
            let (outer, name) = (self.scope.clone(), range_of(&mac.path));
            self.enter_name(&format!("{}!(…)", crate::called_name(mac)));
            self.loose(
                attrs,
                expr_range(&call),
                name,
                Stmt::Expr(call, None),
                CodeKind::MacroCall,
                vec![piece],
            );
            self.scope = outer;
        }
    }

    /// Records the code in the `templates` of the current macro, which is defined in `range`.
    pub(super) fn loose_templates(
        &mut self,
        attrs: &[Attribute],
        range: Range<usize>,
        name: Range<usize>,
        templates: &[&Group],
    ) {
        if self.scope.role != Role::Product {
            return;
        }
        let filled = Vec::from_iter(templates.iter().map(|template| {
            let mut filled = Group::new(Delimiter::Brace, fill(&Vec::from_iter(template.stream())));
            filled.set_span(template.span());
            filled
        }));
        let mut pieces = Vec::from_iter(filled.iter().flat_map(pieces_of_template));
        // Other crates expand an exported macro, and a probe that does not compile there cannot be taken back.
        let is_risky = |piece: &Piece| matches!(piece, Piece::Value(value) if !matches!(value, Expr::Macro(_)) && may_be_pattern(value));
        pieces.retain(|piece| !(self.scope.is_exported && is_risky(piece)));
        if !pieces.is_empty() {
            let (outer, syntax) = (self.scope.clone(), filled.into_iter().map(TokenTree::from).collect());
            self.loose(
                attrs,
                range,
                name,
                Stmt::Expr(Expr::Verbatim(syntax), None),
                CodeKind::Template,
                pieces,
            );
            if self.scope.is_exported && templates.iter().any(|template| joins_statements(template)) {
                let reason =
                    SkipReason::Other("an exported macro that joins its tokens to a statement".into());
                self.found.functions.last_mut().map(|function| function.skip.get_or_insert(reason));
            }
            self.scope = outer;
        }
    }

    fn loose(
        &mut self,
        attrs: &[Attribute],
        range: Range<usize>,
        name_range: Range<usize>,
        syntax: Stmt,
        kind: CodeKind,
        pieces: Vec<Piece>,
    ) {
        let body = &Block { brace_token: syn::token::Brace(Span::call_site()), stmts: vec![syntax] };
        self.apply_comments(attrs, range.start, name_range.end, range.end);
        (self.scope.owner, self.scope.in_trait) = (None, false);
        let parts =
            FunctionParts { attrs, range, name_range, signature: None, head: TokenStream::new(), body };
        let function = Function { kind, pieces, ..self.describe(parts) };
        self.found.functions.push(function);
    }
}

/// Whether a statement in `template` starts with repeated tokens, which may be its first words, as in `$($keyword)* x = 1;`.
fn joins_statements(template: &Group) -> bool {
    let tokens = Vec::from_iter(template.stream());
    let starts_with_repetition = |statement: &[TokenTree]| match statement {
        [dollar, TokenTree::Group(repeated), _, TokenTree::Ident(_), ..] => {
            is_punct(dollar, '$') && repeated.stream().into_iter().count() == 2
        }
        _ => false,
    };
    tokens.split(|token| is_punct(token, ';')).any(starts_with_repetition)
        || tokens.iter().any(|token| matches!(token, TokenTree::Group(inner) if joins_statements(inner)))
}

/// The positions of the keyword and the name, if `item` starts as a `const` or a `static` does.
pub(super) fn initialiser_name(item: &[TokenTree]) -> Option<(usize, usize)> {
    let keyword =
        item.iter().take(8).position(|token| is_word(token, "static") || is_word(token, "const"))?;
    let is_modifier =
        |token: &&TokenTree| is_word(token, "ref") || is_word(token, "mut") || is_punct(token, '$');
    let name = keyword + 1 + item[keyword + 1..].iter().take_while(is_modifier).count();
    // The word is also in `'static`, in `*const` and among generic parameters.
    let is_first = item[..keyword].iter().all(|token| !"'<,:=".chars().any(|sign| is_punct(token, sign)));
    let is_typed = matches!(item.get(name..), Some([TokenTree::Ident(_), colon, ..]) if is_punct(colon, ':'));
    (is_first && is_typed).then_some((keyword, name))
}
