//! Turning rewritten text back into the compiler's tokens.

use super::Misuse;
use super::input::{COPY, Input, Printed};
use crate::{EditId, Edits, Origin, Rewritten};
use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use proc_macro2::TokenTree as Lexed;
use std::collections::HashSet;

/// Edits to a macro's printed input.
#[derive(Default)]
pub(super) struct Expansion {
    pub edits: Edits,
    /// The edits whose tokens count as the user's own. Lints pass over all others.
    pub located: HashSet<EditId>,
}

impl Expansion {
    /// `code` in place of the whole input.
    pub(super) fn replacing(printed: &Printed, code: String) -> Self {
        let mut expansion = Self::default();
        expansion.edits.replace(0..printed.source.text().len(), code);
        expansion
    }

    pub(super) fn tokens(&self, input: &Input, printed: &Printed) -> TokenStream {
        let rewritten = self.edits.apply(&printed.source);
        let lexed = rewritten.text.parse().expect("probes keep brackets balanced");
        Builder { input, printed, rewritten: &rewritten, located: &self.located }.stream(lexed)
    }
}

struct Builder<'a> {
    input: &'a Input,
    printed: &'a Printed,
    rewritten: &'a Rewritten,
    located: &'a HashSet<EditId>,
}

impl Builder<'_> {
    fn stream(&self, lexed: proc_macro2::TokenStream) -> TokenStream {
        let (mut built, mut done) = (Vec::new(), 0);
        for token in lexed {
            let range = token.span().byte_range();
            match self.rewritten.origin(range.start) {
                _ if range.start < done => {}
                Origin::Original(at) => match self.untouched(at, range.start) {
                    Some((original, end)) => {
                        built.push(original.clone());
                        done = end;
                    }
                    None => built.extend(self.regrouped(&token, at)),
                },
                Origin::Added { edit, at, closing, .. } => {
                    self.added(&token, edit, self.anchor(at, closing), &mut built)
                }
            }
        }
        built.into_iter().collect()
    }

    /// The largest token or invisible group that starts at `at` and holds no edit, with its end in the new text.
    fn untouched(&self, at: usize, now_at: usize) -> Option<(&TokenTree, usize)> {
        let text = self.printed.source.text();
        let blank = text[..at].trim_end().len();
        self.input.tokens.range(blank..=at).filter(|(_, (_, end))| *end > at).find_map(|(_, (token, end))| {
            let length = text[at..*end].trim_end().len();
            (self.rewritten.origin(now_at + length - 1) == Origin::Original(at + length - 1))
                .then_some((token, now_at + length))
        })
    }

    /// One of the user's groups, with edits inside.
    fn regrouped(&self, token: &Lexed, at: usize) -> Option<TokenTree> {
        let (Lexed::Group(lexed), (TokenTree::Group(original), _)) = (token, self.input.tokens.get(&at)?)
        else {
            return None;
        };
        Some(group(original.delimiter(), self.stream(lexed.stream()), original.span()))
    }

    /// The span of the user's token beside an edit.
    fn anchor(&self, at: usize, closing: bool) -> Span {
        let (before, after) =
            (self.input.tokens.range(..at).next_back(), self.input.tokens.range(at..).next());
        let nearest = if closing { before.or(after) } else { after.or(before) };
        nearest.map_or_else(Span::call_site, |(_, (token, _))| token.span())
    }

    fn added(&self, token: &Lexed, edit: EditId, anchor: Span, built: &mut Vec<TokenTree>) {
        let own = Span::mixed_site().located_at(anchor);
        let span = if self.located.contains(&edit) { anchor } else { own };
        let mut new: TokenTree = match token {
            Lexed::Group(lexed) => {
                let delimiter = match lexed.delimiter() {
                    proc_macro2::Delimiter::Brace => Delimiter::Brace,
                    proc_macro2::Delimiter::Bracket => Delimiter::Bracket,
                    _ => Delimiter::Parenthesis,
                };
                Group::new(delimiter, self.stream(lexed.stream())).into()
            }
            Lexed::Ident(word) => {
                let word = word.to_string();
                match word.strip_prefix(COPY) {
                    Some(range) => return self.copy(range, built),
                    None if word.starts_with("__gbt_") => return built.push(Ident::new(&word, own).into()),
                    None => Ident::new(&word, span).into(),
                }
            }
            Lexed::Punct(punct) => {
                let is_joint = punct.spacing() == proc_macro2::Spacing::Joint;
                let mut new =
                    Punct::new(punct.as_char(), if is_joint { Spacing::Joint } else { Spacing::Alone });
                new.set_span(if punct.as_char() == '\'' { own } else { span });
                return built.push(new.into());
            }
            Lexed::Literal(literal) => {
                literal.to_string().parse::<Literal>().expect("it was lexed as a literal").into()
            }
        };
        new.set_span(span);
        built.push(new);
    }

    /// Copies the user's tokens in `range`, which is `START_END`.
    fn copy(&self, range: &str, built: &mut Vec<TokenTree>) {
        let mut bounds = range.split('_').filter_map(|bound| bound.parse::<usize>().ok());
        let (Some(mut at), Some(end)) = (bounds.next(), bounds.next()) else { return };
        while let Some((_, (token, after))) = self.input.tokens.range(at..end.max(at)).next() {
            built.push(token.clone());
            at = *after;
        }
    }
}

fn group(delimiter: Delimiter, stream: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, stream);
    group.set_span(span);
    group.into()
}

impl Misuse {
    /// A call of `compile_error!` that points at the mistake.
    pub(super) fn tokens(&self, input: &Input) -> TokenStream {
        let Self(range, message) = self;
        let span_of = |(_, (token, _)): (_, &(TokenTree, usize))| token.span();
        let first = input.tokens.range(range.clone()).next().map_or_else(Span::call_site, span_of);
        let last =
            input.tokens.range(range.clone()).find(|(_, (_, end))| *end >= range.end).map_or(first, span_of);
        let body = TokenTree::from(Literal::string(message)).into();
        let mut bang = Punct::new('!', Spacing::Alone);
        bang.set_span(first);
        [Ident::new("compile_error", first).into(), bang.into(), group(Delimiter::Brace, body, last)]
            .into_iter()
            .collect()
    }
}
