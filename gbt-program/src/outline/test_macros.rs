//! The macros that make nothing but tests, named by their arguments. A call of one touches no other test.

use crate::Program;
use gbt_syntax::{is_punct, is_word, mentions};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;
use syn::visit::Visit;

/// The names that `program` gives only to such macros.
pub(super) fn names(program: &Program) -> BTreeSet<String> {
    let mut found = MacroDefinitions::default();
    program.files.iter().for_each(|file| found.visit_file(&file.ast));
    &found.of_tests - &found.others
}

#[derive(Default)]
struct MacroDefinitions {
    of_tests: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl Visit<'_> for MacroDefinitions {
    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        let Some(name) = item.ident.as_ref().map(ToString::to_string) else { return };
        let tokens = Vec::from_iter(item.mac.tokens.clone());
        let mut templates = tokens.windows(2).filter(|pair| is_punct(&pair[0], '>'));
        let is_of_tests = !mentions(&item.mac.tokens, &["impl"])
            && templates
                .all(|pair| matches!(&pair[1], TokenTree::Group(rule) if only_tests(rule.stream(), &name)));
        if is_of_tests { &mut self.of_tests } else { &mut self.others }.insert(name);
    }
}

/// Whether `template` holds only `#[test] fn $name`, `mod $name`, calls of the macro `own`, and repetitions of those.
fn only_tests(template: TokenStream, own: &str) -> bool {
    let (mut tokens, mut is_test) = (template.into_iter().peekable(), false);
    let is_braces =
        |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    while let Some(token) = tokens.next() {
        if is_word(&token, "mod") || is_word(&token, "fn") && std::mem::take(&mut is_test) {
            if !tokens.next().is_some_and(|next| is_punct(&next, '$')) || !tokens.any(|next| is_braces(&next))
            {
                return false;
            }
        } else if is_word(&token, own) {
            tokens.nth(1);
        } else if let TokenTree::Group(group) = &token {
            match group.delimiter() {
                Delimiter::Bracket => {
                    is_test |= group.stream().into_iter().any(|word| is_word(&word, "test"))
                }
                _ if only_tests(group.stream(), own) => {}
                _ => return false,
            }
        } else if !matches!(token, TokenTree::Punct(_)) && !is_word(&token, "async") {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::Cfg;

    #[test]
    fn a_macro_that_may_declare_anything_else_is_not_among_them() {
        let text = "macro_rules! case { ($n:ident) => { case!($n, 1); }; ($n:ident, $v:expr) => { #[test] fn $n() { f($v) } } }
            macro_rules! cases { ($($(#[$a:meta])* $n:ident),*) => { $( $(#[$a])* #[tokio::test] async fn $n() {} )* } }
            macro_rules! suite { ($n:ident) => { mod $n { use super::*; #[test] fn works() {} } } }
            macro_rules! helper { ($n:ident) => { #[test] fn $n() {} fn $n() {} } }
            macro_rules! fixed { () => { #[test] fn works() {} } }
            macro_rules! any { ($i:item) => { $i } }
            macro_rules! implements { ($n:ident) => { mod $n { impl A for B {} } } }";
        let found = names(&Program::from_text(text, &Cfg::unknown()));
        assert_eq!(Vec::from_iter(found), ["case", "cases", "suite"]);
    }
}
