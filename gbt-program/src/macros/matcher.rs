//! Matching a call against the rules of a `macro_rules!`.

use gbt_syntax::is_punct;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::ops::Range;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};

/// A part of the left side of a rule.
pub(super) enum Matcher {
    Token(String),
    Group(Delimiter, Vec<Matcher>),
    Fragment { name: String, kind: String },
    Repetition { body: Vec<Matcher>, separator: Vec<Matcher>, at_most_once: bool },
}

/// Some tokens of a call that a rule takes whole.
pub(super) struct Capture {
    pub name: String,
    /// Which round it is of each repetition around it, from the outermost.
    pub rounds: Vec<usize>,
    pub tokens: TokenStream,
    /// Its bytes, which may be none.
    pub range: Range<usize>,
    /// Whether it may hold code.
    pub is_code: bool,
    /// Whether it takes them as tokens, which another macro can still take apart.
    pub is_tokens: bool,
}

impl Matcher {
    pub fn parse(tokens: TokenStream) -> Vec<Self> {
        let (tokens, mut parts) = (Vec::from_iter(tokens), Vec::new());
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            parts.push(match (first, after) {
                (_, [TokenTree::Ident(name), colon, TokenTree::Ident(kind), ..])
                    if is_punct(first, '$') && is_punct(colon, ':') =>
                {
                    rest = &after[3..];
                    Self::Fragment { name: name.to_string(), kind: kind.to_string() }
                }
                (_, [TokenTree::Group(body), tail @ ..])
                    if is_punct(first, '$')
                        && let Some(length) = gbt_syntax::repeater(tail) =>
                {
                    rest = &tail[length..];
                    let separator = Self::parse(tail[..length - 1].iter().cloned().collect());
                    Self::Repetition {
                        body: Self::parse(body.stream()),
                        separator,
                        at_most_once: is_punct(&tail[length - 1], '?'),
                    }
                }
                (TokenTree::Group(group), _) => Self::Group(group.delimiter(), Self::parse(group.stream())),
                _ => Self::Token(first.to_string()),
            });
        }
        parts
    }

    /// What `parts` capture of `tokens`, if they match.
    pub fn captures(parts: &[Self], tokens: TokenStream) -> Option<Vec<Capture>> {
        let whole = |input: ParseStream<'_>| {
            let mut captures = Vec::new();
            sequence(parts, input, &mut captures).map(|()| captures)
        };
        whole.parse2(tokens).ok()
    }

    fn take(&self, input: ParseStream<'_>, captures: &mut Vec<Capture>) -> syn::Result<()> {
        match self {
            Self::Token(text) if input.parse::<TokenTree>()?.to_string() == *text => {}
            Self::Group(delimiter, inner)
                if let TokenTree::Group(group) = input.parse()?
                    && group.delimiter() == *delimiter =>
            {
                captures
                    .extend(Self::captures(inner, group.stream()).ok_or_else(|| input.error("no match"))?);
            }
            Self::Fragment { name, kind } => captures.push(Capture {
                is_code: is_code(kind),
                ..capture(name, input, |input| fragment(kind, input))?
            }),
            Self::Repetition { body, separator, .. }
                if let [Self::Fragment { name, kind }] = &body[..]
                    && separator.is_empty()
                    && kind == "tt" =>
            {
                let all = capture(name, input, |input| input.parse::<TokenStream>().map(drop))?;
                captures.extend((!all.tokens.is_empty()).then_some(Capture {
                    rounds: vec![0],
                    is_tokens: true,
                    ..all
                }));
            }
            Self::Repetition { body, separator, at_most_once } => {
                for round in 0..if *at_most_once { 1 } else { usize::MAX } {
                    let (ahead, mut more) = (input.fork(), Vec::new());
                    let before = if round == 0 { &[] } else { &separator[..] };
                    if sequence(before, &ahead, &mut more)
                        .and_then(|()| sequence(body, &ahead, &mut more))
                        .is_err()
                        || ahead.cursor() == input.cursor()
                    {
                        break;
                    }
                    input.advance_to(&ahead);
                    more.iter_mut().for_each(|capture| capture.rounds.insert(0, round));
                    captures.extend(more);
                }
            }
            _ => return Err(input.error("no match")),
        }
        Ok(())
    }
}

fn sequence(parts: &[Matcher], input: ParseStream<'_>, captures: &mut Vec<Capture>) -> syn::Result<()> {
    parts.iter().try_for_each(|part| part.take(input, captures))
}

fn is_code(kind: &str) -> bool {
    ["block", "expr", "expr_2021", "item", "stmt"].contains(&kind)
}

/// What `take` passes of `input`.
fn capture(
    name: &str,
    input: ParseStream<'_>,
    take: impl FnOnce(ParseStream<'_>) -> syn::Result<()>,
) -> syn::Result<Capture> {
    let (mut cursor, mut tokens) = (input.cursor(), Vec::new());
    take(input)?;
    while cursor != input.cursor()
        && let Some((token, next)) = cursor.token_tree()
    {
        tokens.push(token);
        cursor = next;
    }
    let range = tokens
        .first()
        .zip(tokens.last())
        .map_or(0..0, |(first, last)| first.span().byte_range().start..last.span().byte_range().end);
    Ok(Capture {
        name: name.into(),
        rounds: Vec::new(),
        tokens: tokens.into_iter().collect(),
        range,
        is_code: true,
        is_tokens: false,
    })
}

fn fragment(kind: &str, input: ParseStream<'_>) -> syn::Result<()> {
    match kind {
        "block" => input.parse::<syn::Block>().map(drop),
        "expr" | "expr_2021" => input.parse::<syn::Expr>().map(drop),
        "ident" => input.call(<syn::Ident as syn::ext::IdentExt>::parse_any).map(drop),
        "item" => input.parse::<syn::Item>().map(drop),
        "lifetime" => input.parse::<syn::Lifetime>().map(drop),
        "literal" => input.parse::<syn::Lit>().map(drop),
        "meta" => input.parse::<syn::Meta>().map(drop),
        "pat" => syn::Pat::parse_multi_with_leading_vert(input).map(drop),
        "pat_param" => syn::Pat::parse_single(input).map(drop),
        "path" => input.parse::<syn::Path>().map(drop),
        // Without its semicolon, a `let` reads as a condition does.
        "stmt" => input.parse::<syn::Expr>().map(drop),
        "ty" => input.parse::<syn::Type>().map(drop),
        "vis" => input.parse::<syn::Visibility>().map(drop),
        _ if input.peek(syn::Lifetime) => input.parse::<syn::Lifetime>().map(drop),
        // An operator of several characters is one token.
        _ => loop {
            let is_joined = matches!(input.parse()?, TokenTree::Punct(sign) if sign.spacing() == proc_macro2::Spacing::Joint);
            if !is_joined
                || input.cursor().punct().is_none_or(|(next, _)| !"=<>&|.:".contains(next.as_char()))
            {
                break Ok(());
            }
        },
    }
}
