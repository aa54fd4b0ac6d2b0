//! What the answers about a file depend on.

use crate::syntax::{identifiers, last_name};
use gbt_model::ContentHash;
use quote::ToTokens;
use syn::{Attribute, Item};

/// A hash of a file's code that layout, comments, and tests without a property of their own do not change.
///
/// Stores hold these values, so it keeps a reading of attributes of its own, which must never follow `Cfg`'s.
pub fn code_hash(text: &str) -> ContentHash {
    let Ok(mut file) = syn::parse_file(text) else { return ContentHash::of(text) };
    drop_tests(&mut file.items);
    ContentHash::of(file.to_token_stream().to_string())
}

fn drop_tests(items: &mut Vec<Item>) {
    items.retain_mut(|item| {
        let is_test = match item {
            Item::Fn(function) => looks_like_test(&function.attrs),
            Item::Mod(module) => {
                module.content.iter_mut().for_each(|(_, items)| drop_tests(items));
                looks_like_test(&module.attrs)
            }
            _ => false,
        };
        !is_test || identifiers(item).iter().any(|name| name == "property" || name == "assert_property")
    });
}

fn looks_like_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let only_in_tests = || {
            let names = identifiers(attribute);
            names.contains("test") && !names.contains("not") && !names.contains("any")
        };
        last_name(attribute.path()) == "test" || attribute.path().is_ident("cfg") && only_in_tests()
    })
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

    #[test]
    fn the_stored_value_is_that_of_the_spaced_tokens() {
        assert_eq!(code_hash("fn f()->u8{1} #[test] fn t() {}"), ContentHash::of("fn f () -> u8 { 1 }"));
    }
}
