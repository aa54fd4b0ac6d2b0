//! Hashing code so that layout, comments and documentation make no difference.

use gbt_model::Hasher;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Adds `tokens` to `hasher`, without their documentation.
pub fn hash_tokens(tokens: TokenStream, hasher: &mut Hasher) {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Punct(hash) if hash.as_char() == '#' && tokens.next_if(is_documentation).is_some() => {
            }
            TokenTree::Group(group) => {
                hasher.word(group.delimiter() as u64);
                hash_tokens(group.stream(), hasher);
                hasher.word(u64::MAX);
            }
            TokenTree::Punct(punct) => {
                hasher.word(u64::from(punct.as_char()) << 1 | u64::from(punct.spacing() == Spacing::Joint));
            }
            TokenTree::Ident(ident) => _ = hasher.text(&ident.to_string()),
            TokenTree::Literal(literal) => _ = hasher.text(&literal.to_string().replace("\r\n", "\n")),
        }
    }
}

fn is_documentation(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    group.delimiter() == Delimiter::Bracket
        && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(name)) if name == "doc")
}
