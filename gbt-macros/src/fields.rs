//! Taking `#[gbt::skip]` off fields, where rustc allows no attribute macro.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// `item`, without that attribute in any struct or enum.
pub fn without_skips(item: TokenStream) -> TokenStream {
    stripped(item.clone(), false).unwrap_or(item)
}

/// `None` if nothing changes: a group that is built again loses the spans of its two brackets.
fn stripped(tokens: TokenStream, in_type: bool) -> Option<TokenStream> {
    let (mut kept, mut has_changed, mut after_keyword) = (Vec::new(), false, false);
    for token in tokens {
        match &token {
            TokenTree::Group(group) if in_type && is_skip(group) => {
                kept.pop();
                has_changed = true;
                continue;
            }
            TokenTree::Group(group) => {
                let inner = stripped(group.stream(), in_type || after_keyword);
                after_keyword &= group.delimiter() != Delimiter::Brace;
                if let Some(inner) = inner {
                    let mut changed = Group::new(group.delimiter(), inner);
                    changed.set_span(group.span());
                    kept.push(changed.into());
                    has_changed = true;
                    continue;
                }
            }
            TokenTree::Ident(word) => after_keyword |= matches!(&*word.to_string(), "struct" | "enum"),
            TokenTree::Punct(punct) => after_keyword &= punct.as_char() != ';',
            TokenTree::Literal(_) => {}
        }
        kept.push(token);
    }
    has_changed.then(|| kept.into_iter().collect())
}

fn is_skip(group: &Group) -> bool {
    let text = || group.stream().into_iter().map(|token| token.to_string()).collect::<String>();
    group.delimiter() == Delimiter::Bracket && matches!(&*text(), "gbt::skip" | "::gbt::skip")
}
