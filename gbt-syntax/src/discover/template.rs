//! Making parsable what is not quite today's Rust: the bodies of `macro_rules!`, and the 2015 edition.
//!
//! Each stand-in has the span of the text that it stands for, so ranges still point into the real source.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};

const PREFIX: &str = "__gbt_meta_";

/// Whether `ident` stands for a `$name` or a repetition of `macro_rules!`. It may then be any syntax.
pub fn is_metavariable(ident: &Ident) -> bool {
    is_stand_in(&ident.to_string())
}

pub(crate) fn is_stand_in(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Whether `mac` stands for a repetition, or for a statement that does not parse. Its tokens go to no macro.
pub fn is_stand_in_call(mac: &syn::Macro) -> bool {
    mac.path.is_ident(PREFIX)
}

/// The call that stands for `tokens`, of which there is at least one.
pub(super) fn stand_in_call(tokens: Vec<TokenTree>) -> syn::Macro {
    let span = join(&tokens[0], tokens[tokens.len() - 1].span());
    let mut braces = Group::new(Delimiter::Bracket, TokenStream::new());
    braces.set_span(span);
    syn::Macro {
        path: Ident::new(PREFIX, span).into(),
        bang_token: syn::Token![!](span),
        delimiter: syn::MacroDelimiter::Bracket(syn::token::Bracket { span: braces.delim_span() }),
        tokens: tokens.into_iter().collect(),
    }
}

/// Whether `mac` stands for a statement that does not parse, and so holds none that does.
pub(crate) fn is_unparsed_statement(mac: &syn::Macro) -> bool {
    is_stand_in_call(mac) && matches!(mac.delimiter, syn::MacroDelimiter::Bracket(_))
}

/// Replaces each `$name` by an identifier, and each `$(…)*` by a call of a macro.
pub(super) fn fill(tokens: &[TokenTree]) -> TokenStream {
    let mut filled = Vec::new();
    let mut rest = tokens;
    loop {
        rest = match rest {
            [] => return filled.into_iter().collect(),
            [dollar, TokenTree::Ident(name), after @ ..] if is_punct(dollar, '$') => {
                let text = if name == "crate" {
                    name.to_string()
                } else {
                    format!("{PREFIX}{name}").replace('#', "")
                };
                filled.push(Ident::new(&text, join(dollar, name.span())).into());
                after
            }
            [dollar, TokenTree::Group(repeated), after @ ..]
                if is_punct(dollar, '$')
                    && let Some(length) = repeater(after) =>
            {
                let span = join(dollar, after[length - 1].span());
                let mut bang = Punct::new('!', Spacing::Alone);
                bang.set_span(span);
                filled.extend([
                    Ident::new(PREFIX, span).into(),
                    bang.into(),
                    group(Delimiter::Brace, fill(&trees(repeated)), span),
                ]);
                &after[length..]
            }
            [TokenTree::Group(inner), after @ ..] => {
                filled.push(group(inner.delimiter(), fill(&trees(inner)), inner.span()));
                after
            }
            [other, after @ ..] => {
                filled.push(other.clone());
                after
            }
        }
    }
}

/// How many of `tokens` are the separator and the operator of a repetition.
pub fn repeater(tokens: &[TokenTree]) -> Option<usize> {
    let is_operator = |token: &TokenTree| "*+?".chars().any(|operator| is_punct(token, operator));
    match tokens {
        [first, second, ..] if is_operator(first) && is_operator(second) => Some(2),
        _ => tokens.iter().take(4).position(is_operator).map(|at| at + 1),
    }
}

/// Makes raw the identifiers that became keywords in 2018, puts `dyn` before a bare `Fn(…)` type, and names
/// the parameters that a trait leaves unnamed.
pub(super) fn modernize(tokens: TokenStream) -> TokenStream {
    let mut modern: Vec<TokenTree> = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Ident(name) if ["try", "async", "await"].iter().any(|keyword| name == keyword) => {
                modern.push(Ident::new_raw(&name.to_string(), name.span()).into());
            }
            TokenTree::Ident(name)
                if ["Fn", "FnMut", "FnOnce"].iter().any(|callable| name == callable)
                    && awaits_type(&modern) =>
            {
                modern.extend([Ident::new("dyn", name.span()).into(), TokenTree::from(name)]);
            }
            TokenTree::Group(inner)
                if inner.delimiter() == Delimiter::Parenthesis && awaits_parameters(&modern) =>
            {
                modern.push(group(
                    inner.delimiter(),
                    name_parameters(modernize(inner.stream())),
                    inner.span(),
                ));
            }
            TokenTree::Group(inner) => {
                modern.push(group(inner.delimiter(), modernize(inner.stream()), inner.span()))
            }
            other => modern.push(other),
        }
    }
    modern.into_iter().collect()
}

/// Whether `tokens` end in `fn`, a name and perhaps generics.
fn awaits_parameters(tokens: &[TokenTree]) -> bool {
    let since_group = tokens.rsplit(|token| matches!(token, TokenTree::Group(_))).next().unwrap_or_default();
    match since_group.iter().position(|token| is_word(token, "fn")).map(|at| &since_group[at + 1..]) {
        Some([_]) => true,
        Some([_, .., last]) => is_punct(last, '>'),
        _ => false,
    }
}

fn name_parameters(parameters: TokenStream) -> TokenStream {
    let parameter = |input: ParseStream<'_>| match input.fork().parse::<syn::FnArg>() {
        Ok(_) => input.parse::<syn::FnArg>().map(|named| quote!(#named)),
        Err(_) => input.parse::<syn::Type>().map(|unnamed| quote!(_: #unnamed)),
    };
    let list = |input: ParseStream<'_>| input.parse_terminated(parameter, syn::Token![,]);
    list.parse2(parameters.clone()).map_or(parameters, |named| quote!(#named))
}

/// Whether a type, and not a bound, follows `tokens`.
fn awaits_type(tokens: &[TokenTree]) -> bool {
    match tokens {
        [.., and, quote, _] if is_punct(and, '&') && is_punct(quote, '\'') => true,
        [.., last] => {
            "<&=".chars().any(|mark| is_punct(last, mark)) || is_word(last, "mut") || is_word(last, "const")
        }
        [] => true,
    }
}

pub(super) fn trees(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// Whether `token` is the punctuation `character`.
pub fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// Whether `token` is the identifier or keyword `word`.
pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn group(delimiter: Delimiter, stream: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, stream);
    group.set_span(span);
    group.into()
}

fn join(first: &TokenTree, last: Span) -> Span {
    first.span().join(last).unwrap_or(last)
}
