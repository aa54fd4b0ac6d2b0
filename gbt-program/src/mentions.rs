//! The paths and method names among tokens, which need not parse. So those in macros are found like any others.

use gbt_syntax::{Source, is_punct, is_word};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mention {
    /// Each path of an import is given in full.
    Path(Vec<String>),
    Method(String),
    /// An `extern` block or function, or assembly.
    Foreign {
        is_block: bool,
    },
}

/// Where a mention stands.
#[derive(Clone, Copy)]
pub(crate) struct MentionSite {
    /// A token in it, or right after it.
    pub near: proc_macro2::Span,
    /// Whether it is given to a macro, or is part of one, so that its names may be looked up anywhere.
    pub in_macro: bool,
}

pub(crate) fn scan(tokens: TokenStream, found: &mut impl FnMut(Mention, MentionSite)) {
    scan_group(tokens, &[], false, found);
}

/// `prefix` is the path before the braces of an import.
fn scan_group(
    tokens: TokenStream,
    prefix: &[String],
    in_macro: bool,
    found: &mut impl FnMut(Mention, MentionSite),
) {
    let tokens = Vec::from_iter(tokens);
    let mut path: Vec<String> = Vec::new();
    let (mut colons, mut dots) = (0, 0);
    let is_braces =
        |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    for (at, token) in tokens.iter().enumerate() {
        let (continued, site) =
            (colons == 2 && !path.is_empty(), MentionSite { near: token.span(), in_macro });
        match token {
            _ if is_punct(token, ':') => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if continued => path.push(name.to_string()),
            TokenTree::Group(group) if continued && is_braces(token) => {
                scan_group(group.stream(), &path, in_macro, found);
            }
            _ => {
                let has_abi = path == ["extern"] && matches!(token, TokenTree::Literal(_));
                let is_block = has_abi && tokens.get(at + 1).is_some_and(is_braces)
                    || path == ["extern"] && is_braces(token);
                if has_abi || is_block || path == ["asm"] {
                    found(Mention::Foreign { is_block }, site);
                }
                if !path.is_empty() {
                    found(Mention::Path(std::mem::take(&mut path)), site);
                }
                match token {
                    TokenTree::Ident(_)
                        if dots == 1 && !tokens.get(at + 1).is_some_and(may_start_arguments) => {}
                    // After `>::` the qualifier is a type with arguments, which may be any.
                    TokenTree::Ident(name) if dots == 1 || colons == 2 && name != "std" => {
                        found(Mention::Method(name.to_string()), site);
                        path.extend((colons == 2).then(|| name.to_string()));
                    }
                    TokenTree::Ident(name) => path = [prefix, &[name.to_string()]].concat(),
                    TokenTree::Group(group) => {
                        scan_group(group.stream(), &[], in_macro || ends_in_macro(&tokens[..at]), found);
                    }
                    _ => {}
                }
            }
        }
        dots = if is_punct(token, '.') { dots + 1 } else { 0 };
        colons = 0;
    }
    if let Some(last) = tokens.last().filter(|_| !path.is_empty()) {
        found(Mention::Path(path), MentionSite { near: last.span(), in_macro });
    }
}

/// Whether `token`, after a name, can make it that of a method and not of a field.
fn may_start_arguments(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() != Delimiter::Brace)
        || is_punct(token, ':')
        || is_punct(token, '$')
}

/// Whether a group after `tokens` belongs to a macro: it follows `name!` or `macro_rules! name`.
pub(crate) fn ends_in_macro(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., TokenTree::Ident(_), bang] if is_punct(bang, '!'))
        || matches!(tokens, [.., rules, _, _] if is_word(rules, "macro_rules"))
}

/// The tokens of `text`, if it is made of Rust's.
pub(crate) fn lex(text: &str) -> Option<TokenStream> {
    Source::new(text).tokens().ok()
}

/// Whatever in `text` could be an identifier. Text without a word mentions nothing by that name, and need not be
/// parsed. Whether text with it does is for its tokens to say.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// Whatever could be a path in `text` that is not Rust, or not only: documentation, or a file that does not parse.
pub(crate) fn loose_paths(text: &str) -> impl Iterator<Item = Vec<String>> {
    let runs = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != ':');
    // `fs::{…}` and `File::<…>` leave an empty last name, and so count as qualified.
    runs.map(|run| run.split("::").map(|name| name.trim_matches(':').to_owned()).collect())
}

/// Calls `found` with the value of each string literal and doc comment among `tokens`, and whether it is the latter.
pub(crate) fn strings(tokens: TokenStream, found: &mut impl FnMut(String, bool)) {
    let tokens = Vec::from_iter(tokens);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => strings(group.stream(), found),
            TokenTree::Literal(literal) => {
                let is_documentation = matches!(&tokens[..at], [.., name, _] if is_word(name, "doc"));
                match syn::Lit::new(literal.clone()) {
                    syn::Lit::Str(text) => found(text.value(), is_documentation),
                    syn::Lit::ByteStr(bytes) => {
                        found(String::from_utf8_lossy(&bytes.value()).into_owned(), false)
                    }
                    syn::Lit::CStr(bytes) => found(bytes.value().to_string_lossy().into_owned(), false),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
