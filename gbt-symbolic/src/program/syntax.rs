//! Small questions about `syn` trees.

use std::collections::BTreeSet;

use gbt_model::{Position, Span};
use proc_macro2::{LineColumn, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;

pub(crate) fn position(at: LineColumn) -> Position {
    Position { line: at.line as u32, column: at.column as u32 + 1 }
}

pub(crate) fn span_of(node: &impl Spanned) -> Span {
    let span = node.span();
    Span { start: position(span.start()), end: position(span.end()) }
}

/// Every identifier in a node, those in macro calls included.
pub(crate) fn identifiers(node: &impl ToTokens) -> BTreeSet<String> {
    fn collect(tokens: TokenStream, into: &mut BTreeSet<String>) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => collect(group.stream(), into),
                TokenTree::Ident(ident) => drop(into.insert(ident.to_string())),
                TokenTree::Punct(punct) if punct.as_char() == '?' => drop(into.insert("?".into())),
                _ => {}
            }
        }
    }
    let mut names = BTreeSet::new();
    collect(node.to_token_stream(), &mut names);
    names
}

pub(crate) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

pub(crate) fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// The names of type and const parameters, in order.
pub(crate) fn parameter_names(generics: &syn::Generics) -> impl Iterator<Item = String> {
    generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(parameter) => Some(parameter.ident.to_string()),
        syn::GenericParam::Const(parameter) => Some(parameter.ident.to_string()),
        _ => None,
    })
}

pub(crate) fn attributes(statement: &syn::Stmt) -> &[syn::Attribute] {
    match statement {
        syn::Stmt::Local(local) => &local.attrs,
        syn::Stmt::Macro(call) => &call.attrs,
        syn::Stmt::Item(_) => &[],
        syn::Stmt::Expr(expr, _) => gbt_syntax::expr_attributes(expr),
    }
}
