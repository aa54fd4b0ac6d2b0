//! Telling which atoms of a property must not be evaluated out of turn.

use crate::{any_token, is_punct, mentions};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

/// Whether the byte at `offset` is inside an `unsafe` block or the body of an `unsafe fn`.
pub fn stands_in_unsafe(tokens: TokenStream, offset: usize) -> bool {
    let mut head: Vec<String> = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) if group.span().byte_range().contains(&offset) => {
                let has = |word| head.iter().any(|other| other == word);
                let is_unsafe =
                    head.last().is_some_and(|last| last == "unsafe") || has("unsafe") && has("fn");
                return is_unsafe && group.delimiter() == Delimiter::Brace
                    || stands_in_unsafe(group.stream(), offset);
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => head.clear(),
            TokenTree::Punct(punct) if punct.as_char() == ';' => head.clear(),
            TokenTree::Ident(word) => head.push(word.to_string()),
            _ => {}
        }
    }
    false
}

/// Whether `expr` holds `unsafe`, `?`, `.await` or a jump, so that it cannot be tried in a closure.
pub fn has_effects_on_control(expr: &syn::Expr) -> bool {
    mentions(expr, &["unsafe", "await", "return", "break", "continue"])
        || any_token(expr.to_token_stream(), &|token| is_punct(token, '?'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsafe_code_is_a_block_or_a_function_and_not_an_impl() {
        let text = "unsafe impl T for S { fn a() { one; unsafe { (two) } three } unsafe fn b() -> u8 { if x { four } } }";
        let stands = |word| stands_in_unsafe(text.parse().unwrap(), text.find(word).unwrap());
        assert_eq!(["one", "two", "three", "four"].map(stands), [false, true, false, true]);
    }
}
