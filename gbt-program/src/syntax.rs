//! Small questions about `syn` trees.

use gbt_model::{Position, Span};
use proc_macro2::{LineColumn, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments};

/// `at`, with its column counted from one.
pub fn position(at: LineColumn) -> Position {
    Position { line: at.line as u32, column: at.column as u32 + 1 }
}

/// The lines and columns of `node`.
pub fn span_of(node: &impl Spanned) -> Span {
    let span = node.span();
    Span { start: position(span.start()), end: position(span.end()) }
}

/// Every identifier in `node`, those in macro calls included, and `?` if it has one.
pub fn identifiers(node: &impl ToTokens) -> BTreeSet<String> {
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

/// The last name in `path`.
pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The names in `path`, without generic arguments.
pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// What stands between the angle brackets after the last name in `path`.
pub fn generic_arguments(path: &syn::Path) -> Vec<&GenericArgument> {
    match path.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
        _ => Vec::new(),
    }
}

/// The types among the [`generic_arguments`] of `path`.
pub fn type_arguments(path: &syn::Path) -> Vec<&syn::Type> {
    let types = generic_arguments(path).into_iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    types.collect()
}

/// The names of type and const parameters, in order.
pub fn parameter_names(generics: &syn::Generics) -> impl Iterator<Item = String> {
    generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(parameter) => Some(parameter.ident.to_string()),
        syn::GenericParam::Const(parameter) => Some(parameter.ident.to_string()),
        _ => None,
    })
}

/// The attributes of `item`.
pub(crate) fn item_attributes(item: &syn::Item) -> &[syn::Attribute] {
    macro_rules! attrs_of {
        ($($kind:ident)*) => {
            match item {
                $(syn::Item::$kind(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    attrs_of!(Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct Trait TraitAlias Type Union Use)
}

/// Whether `name` is that of a crate of the standard library.
pub fn is_standard_crate(name: &str) -> bool {
    matches!(name, "std" | "core" | "alloc")
}

/// Whether `path` is `outer`, or lies inside it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}
