//! The tests that take turns within their process: by a `static` lock that guards no data, or by `#[serial]`.

use gbt_syntax::{Cfg, FileContext, SourceFile, any_meta, with_stack};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};

/// The names of the functions in `texts` that may take turns, among those of the locks, types and macros that lead
/// there. Names are compared without their paths, so there can be too many.
pub fn turn_takers(texts: &[String]) -> BTreeSet<String> {
    // Most workspaces hold neither, and need not be parsed.
    if !texts.iter().any(|text| {
        text.contains("serial]")
            || text.contains("serial(")
            || text.contains("Mutex<()>")
            || text.contains("Lock<()>")
    }) {
        return BTreeSet::new();
    }
    let mut found = Found::default();
    with_stack(|| {
        let context = FileContext::new("", "", Cfg::unknown());
        texts
            .iter()
            .filter_map(|text| SourceFile::parse(text, &context).ok())
            .for_each(|file| found.visit_file(&file.ast));
    });
    let Found { mut takers, mut users } = found;
    let mut pending = Vec::from_iter(takers.clone());
    while let Some(name) = pending.pop() {
        pending.extend(users.remove(&name).into_iter().flatten().filter(|user| takers.insert(user.clone())));
    }
    takers
}

#[derive(Default)]
struct Found {
    takers: BTreeSet<String>,
    /// Each name, with the functions, types and macros whose code holds it.
    users: BTreeMap<String, Vec<String>>,
}

impl Found {
    fn define(&mut self, name: &syn::Ident, code: &impl ToTokens) {
        let mut names = BTreeSet::new();
        add_names(code.to_token_stream(), &mut names);
        names.into_iter().for_each(|used| self.users.entry(used).or_default().push(name.to_string()));
    }

    /// Notes the locks that `tokens` declare. `lazy_static!` has a syntax of its own for them.
    fn find_locks(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let is = |token: &TokenTree, word: &str| matches!(token, TokenTree::Ident(name) if name == word);
        let is_mark = |token: &TokenTree, mark: char| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
        let is_bare_lock = |three: &[TokenTree]| {
            let is_unit = matches!(&three[2], TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis && group.stream().is_empty());
            (is(&three[0], "Mutex") || is(&three[0], "RwLock")) && is_mark(&three[1], '<') && is_unit
        };
        for declaration in tokens.split(|token| is_mark(token, ';')) {
            let mut rest = declaration.iter().skip_while(|token| !is(token, "static")).skip(1);
            if declaration.windows(3).any(is_bare_lock) {
                self.takers.extend(
                    rest.find(|token| !is(token, "ref") && !is(token, "mut")).map(ToString::to_string),
                );
            }
        }
    }
}

impl Visit<'_> for Found {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(function) => {
                if is_serial(&function.attrs) {
                    self.takers.insert(function.sig.ident.to_string());
                }
                self.define(&function.sig.ident, &function.block);
            }
            syn::Item::Mod(module) if is_serial(&module.attrs) => {
                _ = self.takers.insert(module.ident.to_string())
            }
            // A method goes by its type, since `new` would stand for every type.
            syn::Item::Impl(block) => {
                if let syn::Type::Path(own) = &*block.self_ty {
                    own.path.segments.last().into_iter().for_each(|name| self.define(&name.ident, block));
                }
            }
            syn::Item::Static(lock) => self.find_locks(lock.to_token_stream()),
            syn::Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) => self.define(name, &mac.tokens),
            syn::Item::Macro(call) => self.find_locks(call.mac.tokens.clone()),
            _ => {}
        }
        visit::visit_item(self, item);
    }
}

fn is_serial(attributes: &[syn::Attribute]) -> bool {
    any_meta(attributes, &|meta| meta.path().segments.last().is_some_and(|name| name.ident == "serial"))
}

fn add_names(tokens: TokenStream, names: &mut BTreeSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(name) => _ = names.insert(name.to_string()),
            TokenTree::Group(group) => add_names(group.stream(), names),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lock_is_followed_through_helpers_types_and_macros() {
        let helpers = "static TURN: LazyLock<Mutex<()>> = LazyLock::new(Mutex::default);
            lazy_static! { static ref CACHE: Mutex<Vec<u8>> = make(); pub static ref PORT: RwLock<()> = make(); }
            impl Fixture { fn new() -> Self { Self(TURN.lock()) } }
            macro_rules! listen { () => { PORT.write() } }";
        let tests = "fn a() { Fixture::new(); } fn b() { listen!(); } #[serial_test::serial(db)] fn c() {}
            fn d() { Other::new(); CACHE.lock(); }";
        let takers = super::turn_takers(&[helpers.into(), tests.into()]);
        assert_eq!(["a", "b", "c", "d"].map(|test| takers.contains(test)), [true, true, true, false]);
    }
}
