//! Statements that are not all Rust until a macro has been expanded.

use super::template::{is_punct, stand_in_call};
use proc_macro2::{Delimiter, TokenTree};
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::{Block, Stmt, Token};

/// Parses the inside of a block. A statement that does not parse becomes a [call](super::is_stand_in_call) with its tokens.
pub(crate) fn lenient_statements(input: ParseStream<'_>) -> syn::Result<Vec<Stmt>> {
    let mut stmts = Vec::new();
    while !input.is_empty() {
        let (rest, next) = (input.fork(), input.fork());
        // Only the end of a block may lack its semicolon.
        if let Ok(all) = Block::parse_within(&rest) {
            input.advance_to(&rest);
            stmts.extend(all);
        } else if let Ok(stmt) = next.parse() {
            input.advance_to(&next);
            stmts.push(stmt);
        } else {
            stmts.push(unparsed(input)?);
        }
    }
    Ok(stmts)
}

fn unparsed(input: ParseStream<'_>) -> syn::Result<Stmt> {
    let head = input.fork();
    _ = (head.call(syn::Attribute::parse_outer), head.parse::<syn::Visibility>());
    // A `$vis` or a repetition of attributes may come first.
    let is_item = !input.peek(Token![let])
        && (0..4).any(|skipped| (skipped == 0 || head.parse::<TokenTree>().is_ok()) && starts_item(&head));
    let ends_with_braces = is_item && !input.peek(Token![static])
        || [
            input.peek(Token![if]),
            input.peek(Token![match]),
            input.peek(Token![for]),
            input.peek(Token![while]),
        ]
        .contains(&true)
        || [input.peek(Token![loop]), input.peek(Token![unsafe]), input.peek(syn::token::Brace)]
            .contains(&true);
    let mut tokens = Vec::new();
    while !input.is_empty() {
        let token: TokenTree = input.parse()?;
        let is_braces = matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let starts_next = input.peek(syn::Ident)
            || input.peek(Token![let])
            || input.peek(Token![if])
            || input.peek(Token![match]);
        let is_last = is_punct(&token, ';') || is_braces && ends_with_braces && starts_next;
        tokens.push(token);
        if is_last {
            break;
        }
    }
    let (attrs, mac) = (Vec::new(), stand_in_call(tokens));
    Ok(match is_item {
        true => Stmt::Item(syn::Item::Macro(syn::ItemMacro { attrs, ident: None, mac, semi_token: None })),
        false => Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token: None }),
    })
}

/// Whether the keyword of an item comes next.
pub(crate) fn starts_item(input: ParseStream<'_>) -> bool {
    const KEYWORDS: [&str; 11] =
        ["const", "enum", "extern", "fn", "impl", "macro_rules", "mod", "static", "struct", "trait", "use"];
    let Some((word, rest)) = input.cursor().ident() else { return false };
    // `fn(u8)` is a type.
    let is_named = rest.group(Delimiter::Parenthesis).is_none();
    is_named && (KEYWORDS.iter().any(|keyword| word == keyword) || word == "type" && rest.ident().is_some())
}
