//! The traits through which a crate's calls reach the runtime, written from the table in `adapters.rs.in`.

use gbt_model::messages::CALL_PREFIX;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::ops::Range;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

const TABLE: &str = include_str!("adapters.rs.in");

/// What the module of the adapters begins with.
pub(super) const PRELUDE: &str = "extern crate __gbt as gbt_runtime; use self::gbt_runtime::sync::direct::*; \
    use ::std::future::Future; use ::std::time::{Duration, Instant};";

/// The name and the number of arguments by which a call is taken for one of a method.
pub(super) type Signature = (String, usize);

/// An item of the module. It is left out if it does not compile.
pub(super) struct Adapter {
    pub group: String,
    /// The method that it watches, unless it is an import.
    pub method: Option<Signature>,
    pub text: String,
}

/// The adapters for a crate that has these `words`.
pub(super) fn adapters(words: &BTreeSet<String>) -> Vec<Adapter> {
    let table = syn::parse_file(TABLE).expect("the table is Rust");
    let mut all = Vec::new();
    for item in &table.items {
        let syn::Item::Mod(syn::ItemMod { attrs, ident, content: Some((_, items)), .. }) = item else {
            continue;
        };
        let triggers = rows(attrs);
        if !(attrs.is_empty() || triggers.iter().any(|(word, _)| words.contains(*word))) {
            continue;
        }
        for item in items {
            let found = match item {
                syn::Item::Impl(block) => methods(block, all.len(), words),
                import => vec![(None, source(import).to_owned())],
            };
            all.extend(found.into_iter().map(|(method, text)| Adapter {
                group: ident.to_string(),
                method,
                text,
            }));
        }
    }
    all
}

fn source(node: &impl Spanned) -> &'static str {
    &TABLE[node.span().byte_range()]
}

/// What the first of `attributes` lists: some text, and more after `=`. Without one there is one empty row.
fn rows(attributes: &[syn::Attribute]) -> Vec<(&'static str, &'static str)> {
    let Some(syn::Meta::List(list)) = attributes.first().map(|attribute| &attribute.meta) else {
        return vec![("", "")];
    };
    let Range { start, end } = list.delimiter.span().join().byte_range();
    let rows = TABLE[start + 1..end - 1].split(',').map(|row| row.split_once('=').unwrap_or((row, "")));
    rows.map(|(this, that)| (this.trim(), that.trim())).filter(|(this, _)| !this.is_empty()).collect()
}

/// A trait and its implementation for each type and method of `block`, numbered from `first`.
fn methods(
    block: &syn::ItemImpl,
    first: usize,
    words: &BTreeSet<String>,
) -> Vec<(Option<Signature>, String)> {
    let functions = block
        .items
        .iter()
        .filter_map(|item| if let syn::ImplItem::Fn(function) = item { Some(function) } else { None });
    let functions =
        functions.flat_map(|function| rows(&function.attrs).into_iter().map(move |row| (function, row)));
    let mut found = Vec::new();
    for (function, (method, detail)) in functions {
        let written = function.sig.ident.to_string();
        let name = if method.is_empty() { function.sig.ident.unraw().to_string() } else { method.to_owned() };
        for (this, that) in rows(&block.attrs)
            .into_iter()
            .filter(|(this, _)| words.contains(&name) && is_wanted(this, &name, words))
        {
            let signature = source(&function.sig).replacen(
                &format!("fn {written}"),
                &format!("fn {CALL_PREFIX}{name}"),
                1,
            );
            let implied = if this.contains("<T>") { "T" } else { "" };
            let generic = block.generics.type_params().next();
            let (declared, parameter) =
                generic.map_or((implied, implied), |generic| (source(generic), source(&generic.ident)));
            let (bare, owner, body) =
                (signature.replace("mut value", "value"), source(&block.self_ty), source(&function.block));
            let named = format!("GbtCall{}", first + found.len());
            let text = format!(
                "pub trait {named}<{declared}> {{ {bare}; }} \
                 impl<{declared}> {named}<{parameter}> for {owner} {{ #[track_caller] {signature} {body} }}"
            );
            let text = text
                .replace("This", this)
                .replace("That", that)
                .replace("this", method)
                .replace("that", detail);
            found.push((Some((name.clone(), function.sig.inputs.len() - 1)), text));
        }
    }
    found
}

/// Whether the type `owner` may have the `method` in a crate with these `words`. To try one that has not costs a compilation.
fn is_wanted(owner: &str, method: &str, words: &BTreeSet<String>) -> bool {
    match owner {
        "AtomicBool" => !matches!(method, "fetch_add" | "fetch_sub" | "fetch_max" | "fetch_min"),
        "AtomicPtr<T>" => !method.starts_with("fetch_") || method == "fetch_update",
        _ => !owner.contains("tokio_util") || words.contains("TaskTracker"),
    }
}

/// Adds each word of `tokens` to `words`.
pub(super) fn collect_words(tokens: TokenStream, words: &mut BTreeSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_words(group.stream(), words),
            TokenTree::Ident(word) => _ = words.insert(word.to_string()),
            _ => {}
        }
    }
}
