//! The impls that are noise: `Debug`, `Hash`, and the text of an error.

use super::Places;
use super::facts::FileFacts;
use gbt_model::noise::{NoiseReach, NoiseRule};
use gbt_syntax::{block_range, mentions, range_of, stmt_range};
use quote::ToTokens;
use syn::{Ident, ImplItem, ItemImpl, Type};

pub fn find(facts: &FileFacts<'_>, found: &mut Places<'_>) {
    for block in &facts.impls {
        let Some((implemented, owner)) =
            names(block).filter(|(name, _)| !facts.defines(name) || *name == "Error")
        else {
            continue;
        };
        let sibling = |wanted: &str| {
            let is_it = |(name, of): (&Ident, &Ident)| name == wanted && of == owner;
            facts.impls.iter().find(|other| names(other).is_some_and(is_it))
        };
        let is_error = || sibling("Error").is_some() || owner.to_string().ends_with("Error");
        for item in &block.items {
            let ImplItem::Fn(method) = item else { continue };
            let whole = range_of(method);
            match (&*implemented.to_string(), &*method.sig.ident.to_string()) {
                ("Debug", "fmt") if !sibling("Display").is_some_and(|shown| shows_debug(shown)) => {
                    found.add(whole, NoiseRule::Debug)
                }
                ("Display", "fmt") if is_error() => found.add(whole, NoiseRule::Message),
                ("Error", "description") => found.add(whole, NoiseRule::Message),
                ("Hash", "hash") if method.sig.inputs.len() != 2 => {}
                // It must agree with that equality. To hash less still does; any other change may not.
                ("Hash", "hash") if sibling("PartialEq").is_some() => {
                    let feeds = method
                        .block
                        .stmts
                        .iter()
                        .filter(|statement| feeds_hasher(statement, &method.sig.inputs[1]));
                    for range in feeds.map(stmt_range).chain([block_range(&method.block)]) {
                        found.add_for(NoiseReach::OwnMutants, range, NoiseRule::Hash);
                    }
                    found.add_for(NoiseReach::OwnGaps, whole, NoiseRule::Hash);
                }
                ("Hash", "hash") => found.add(whole, NoiseRule::Hash),
                _ => {}
            }
        }
    }
}

/// The trait and the type of `block`.
fn names(block: &ItemImpl) -> Option<(&Ident, &Ident)> {
    let Type::Path(owner) = &*block.self_ty else { return None };
    Some((&block.trait_.as_ref()?.0.segments.last()?.ident, &owner.path.segments.last()?.ident))
}

/// Whether an impl of `Display` gives users what `Debug` writes of `self`.
fn shows_debug(display: &ItemImpl) -> bool {
    let text: String = display.items.iter().map(|item| item.to_token_stream().to_string()).collect();
    let text: String = text.split_whitespace().collect();
    ["{self:?}", "?}\",self)", "Debug::fmt(self,", "Debug::fmt(&self,"].iter().any(|way| text.contains(way))
}

fn feeds_hasher(statement: &syn::Stmt, hasher: &syn::FnArg) -> bool {
    let syn::FnArg::Typed(typed) = hasher else { return false };
    matches!(statement, syn::Stmt::Expr(syn::Expr::MethodCall(_) | syn::Expr::Call(_), _))
        && gbt_syntax::bound_names(&typed.pat).iter().any(|name| mentions(statement, &[&name.to_string()]))
}
