//! Small questions about tokens.

use proc_macro2::TokenTree;

pub(super) fn last_two(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    tokens.get(tokens.len().checked_sub(2)?..)
}

pub(super) fn is_separator(tokens: Option<&[TokenTree]>) -> bool {
    matches!(tokens, Some([TokenTree::Punct(first), second])
        if first.as_char() == ':' && first.spacing() == proc_macro2::Spacing::Joint && is(second, &[":"]))
}

pub(super) fn is(token: &TokenTree, texts: &[&str]) -> bool {
    match token {
        TokenTree::Ident(name) => texts.iter().any(|text| name == text),
        TokenTree::Punct(punct) => texts.iter().any(|text| text.chars().eq([punct.as_char()])),
        _ => false,
    }
}
