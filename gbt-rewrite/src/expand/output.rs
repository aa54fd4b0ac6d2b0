//! Turning rewritten text back into the compiler's tokens.

use super::Misuse;
use super::input::{COPY, MacroInput, Printed};
use crate::{ByteOrigin, EditId, Edits, ProbeWriter, Rewritten};
use gbt_syntax::{Function, block_range, first_offset};
use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use proc_macro2::TokenTree as Lexed;
use std::collections::HashMap;

/// Edits to a macro's printed input.
#[derive(Default)]
pub(super) struct Expansion {
    pub edits: Edits,
    /// The edits that are probes. The tokens of any other are all gbt's.
    probes: HashMap<EditId, Borrowing>,
}

/// Which tokens of a probe take a span of the user's, and with it the user's edition. Lints pass over the others.
#[derive(Clone, Copy)]
enum Borrowing {
    /// Its braces. A block's edition says when the temporaries of its tail are dropped, and an `if` or a closure
    /// that ends in a brace of gbt's would scope its temporaries, or capture, as gbt's edition does.
    Braces,
    /// All but its variables, as it can start an expression that a panic points at.
    All,
    /// The same, for the labelled block that takes over the statements of the block at this offset. Another macro
    /// may have written that one, so its span is used, and not that of a statement.
    Body(usize),
}

impl Expansion {
    /// Adds the probes of `function`.
    pub(super) fn add_probes(&mut self, function: &Function, probes: &ProbeWriter<'_>) {
        let (first, body) = (self.edits.next_id(), &function.body);
        let located = probes.add(&mut self.edits);
        self.probes.extend((first.0..self.edits.next_id().0).map(|edit| (EditId(edit), Borrowing::Braces)));
        for edit in located {
            let opens_body =
                function.is_function() && self.edits.range(edit) == (first_offset(body)..first_offset(body));
            let borrowing =
                if opens_body { Borrowing::Body(block_range(body).start) } else { Borrowing::All };
            self.probes.insert(edit, borrowing);
        }
    }

    /// `code` in place of the whole input.
    pub(super) fn replacing(printed: &Printed, code: String) -> Self {
        let mut expansion = Self::default();
        expansion.edits.replace(0..printed.source.text().len(), code);
        expansion
    }

    pub(super) fn tokens(&self, input: &MacroInput, printed: &Printed) -> TokenStream {
        let rewritten = self.edits.apply(&printed.source);
        let lexed = rewritten.text.parse().expect("probes keep brackets balanced");
        TokenBuilder { input, printed, rewritten: &rewritten, probes: &self.probes }.stream(lexed)
    }
}

struct TokenBuilder<'a> {
    input: &'a MacroInput,
    printed: &'a Printed,
    rewritten: &'a Rewritten,
    probes: &'a HashMap<EditId, Borrowing>,
}

impl TokenBuilder<'_> {
    fn stream(&self, lexed: proc_macro2::TokenStream) -> TokenStream {
        let (mut built, mut done) = (Vec::new(), 0);
        for token in lexed {
            let range = token.span().byte_range();
            match self.rewritten.origin(range.start) {
                _ if range.start < done => {}
                ByteOrigin::Original(at) => match self.untouched(at, range.start) {
                    Some((original, end)) => {
                        built.push(original.clone());
                        done = end;
                    }
                    None => built.extend(self.regrouped(&token, at)),
                },
                ByteOrigin::Added { edit, at, closing, .. } => {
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
            (self.rewritten.origin(now_at + length - 1) == ByteOrigin::Original(at + length - 1))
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
        let is_brace =
            matches!(token, Lexed::Group(lexed) if lexed.delimiter() == proc_macro2::Delimiter::Brace);
        let span = match self.probes.get(&edit) {
            Some(Borrowing::Body(block)) => self.anchor(*block, false),
            Some(Borrowing::All) => anchor,
            Some(Borrowing::Braces) if is_brace => anchor,
            _ => own,
        };
        let mut new: TokenTree = match token {
            Lexed::Group(lexed) => {
                let delimiter = match lexed.delimiter() {
                    proc_macro2::Delimiter::Brace => Delimiter::Brace,
                    proc_macro2::Delimiter::Bracket => Delimiter::Bracket,
                    _ => Delimiter::Parenthesis,
                };
                let inner = self.stream(lexed.stream());
                let shields = self.probes.contains_key(&edit) && self.holds_one_original(lexed);
                Group::new(delimiter, if shields { shield_arguments(inner) } else { inner }).into()
            }
            Lexed::Ident(word) => {
                let word = word.to_string();
                match word.strip_prefix(COPY) {
                    Some(range) => return self.copy(range, built),
                    None if word.starts_with("__gbt_") && !ends_with(built, '\'') => {
                        return built.push(Ident::new(&word, own).into());
                    }
                    None => Ident::new(&word, span).into(),
                }
            }
            Lexed::Punct(punct) => {
                let is_joint = punct.spacing() == proc_macro2::Spacing::Joint;
                Punct::new(punct.as_char(), if is_joint { Spacing::Joint } else { Spacing::Alone }).into()
            }
            Lexed::Literal(literal) => {
                literal.to_string().parse::<Literal>().expect("it was lexed as a literal").into()
            }
        };
        new.set_span(span);
        built.push(new);
    }

    /// Whether just one of the tokens right inside `group` is the user's, so that every comma there is gbt's.
    fn holds_one_original(&self, group: &proc_macro2::Group) -> bool {
        let origins =
            group.stream().into_iter().map(|token| self.rewritten.origin(token.span().byte_range().start));
        origins.filter(|origin| matches!(origin, ByteOrigin::Original(_))).count() == 1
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

/// Puts parentheses of gbt's around each argument that is one group. The user's brackets in `(*cell)?` are needed,
/// but around a probe's argument a lint would ask for their removal. It looks only at the outermost pair.
fn shield_arguments(arguments: TokenStream) -> TokenStream {
    let tokens: Vec<_> = arguments.into_iter().collect();
    let shield = |argument: &[TokenTree]| {
        let mut argument = argument.to_vec();
        let length = argument.len() - usize::from(ends_with(&argument, ','));
        if let [TokenTree::Group(lone)] = &argument[..length]
            && lone.delimiter() != Delimiter::Bracket
        {
            // Parentheses whose span covers what they hold pass it on, and a panic there would point at the attribute.
            let span = Span::mixed_site().located_at(lone.span().start());
            argument[0] = group(Delimiter::Parenthesis, argument[0].clone().into(), span);
        }
        argument
    };
    tokens.split_inclusive(|token| ends_with(std::slice::from_ref(token), ',')).flat_map(shield).collect()
}

fn ends_with(tokens: &[TokenTree], sign: char) -> bool {
    matches!(tokens.last(), Some(TokenTree::Punct(last)) if *last == sign)
}

fn group(delimiter: Delimiter, stream: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, stream);
    group.set_span(span);
    group.into()
}

impl Misuse {
    /// A call of `compile_error!` that points at the mistake.
    pub(super) fn tokens(&self, input: &MacroInput) -> TokenStream {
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
