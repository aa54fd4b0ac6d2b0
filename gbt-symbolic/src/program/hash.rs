//! What the answers about a file depend on.

use gbt_model::ContentHash;
use quote::ToTokens;
use syn::Item;

use super::load::marks_test;
use super::syntax::identifiers;

/// A hash of a file's code that layout, comments, and tests without a property of their own do not change.
pub fn code_hash(text: &str) -> ContentHash {
    let Ok(mut file) = syn::parse_file(text) else { return ContentHash::of(text) };
    drop_tests(&mut file.items);
    ContentHash::of(file.to_token_stream().to_string())
}

fn drop_tests(items: &mut Vec<Item>) {
    items.retain_mut(|item| {
        let is_test = match item {
            Item::Fn(function) => marks_test(&function.attrs),
            Item::Mod(module) => {
                module.content.iter_mut().for_each(|(_, items)| drop_tests(items));
                marks_test(&module.attrs)
            }
            _ => false,
        };
        !is_test || identifiers(item).iter().any(|name| name == "property" || name == "assert_property")
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_layout_do_not_count_but_code_does() {
        let original = code_hash("fn f() -> u8 { 1 }");
        assert_eq!(
            code_hash("fn f() -> u8 {\n 1 // one\n} #[cfg(test)] mod tests { #[test] fn t() {} }"),
            original
        );
        assert_ne!(code_hash("fn f() -> u8 { 2 }"), original);
    }
}
