//! A macro's input as text.

use gbt_model::{Position, Span};
use gbt_syntax::Source;
use proc_macro::{Delimiter, Spacing, TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::ops::Range;

/// The start of an identifier that stands for a copy of some of the input: `__gbt_copy_START_END`.
pub(super) const COPY: &str = "__gbt_copy_";

/// The compiler's tokens, by where they are in the printed text. They cannot leave the macro's thread.
#[derive(Default)]
pub(super) struct MacroInput {
    /// Each token and group, by its first byte, with the byte after its last.
    pub tokens: BTreeMap<usize, (TokenTree, usize)>,
    text: String,
    origins: Vec<(Range<usize>, Span)>,
    invisible: Vec<Range<usize>>,
    /// Whether the last token may not touch the next one, if that is a word, and if it is punctuation.
    repels: (bool, bool),
    is_joint: bool,
}

/// The printed text.
pub(super) struct Printed {
    /// The text, with a space for each invisible bracket, such as those around a `$e:expr`.
    pub source: Source,
    /// The ranges of the invisible groups.
    pub invisible: Vec<Range<usize>>,
}

impl MacroInput {
    pub(super) fn print(tokens: TokenStream) -> (Self, Printed) {
        // Only proc-macro2's own lexer gives byte ranges. This crate never hands it a token of the compiler's.
        proc_macro2::fallback::force();
        let mut input = Self::default();
        input.stream(tokens);
        let source = Source::printed(std::mem::take(&mut input.text), std::mem::take(&mut input.origins));
        let invisible = std::mem::take(&mut input.invisible);
        (input, Printed { source, invisible })
    }

    fn stream(&mut self, tokens: TokenStream) {
        for token in tokens {
            let start = match &token {
                TokenTree::Group(group) => self.group(group),
                TokenTree::Ident(word) => self.word(word.to_string().trim_start_matches('$'), word.span()),
                TokenTree::Literal(literal) => self.word(&literal.to_string(), literal.span()),
                TokenTree::Punct(punct) => {
                    // Two marks could read as one operator, which a lifetime's cannot be part of.
                    let is_repelled = self.repels.1 && punct.as_char() != '\'';
                    let start = self.put(punct.as_char().encode_utf8(&mut [0; 4]), punct.span(), is_repelled);
                    self.is_joint = punct.spacing() == Spacing::Joint;
                    self.repels = (false, !self.is_joint);
                    start
                }
            };
            self.tokens.insert(start, (token, self.text.len()));
        }
    }

    fn group(&mut self, group: &proc_macro::Group) -> usize {
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Brace => ("{", "}"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::None => (" ", " "),
        };
        let start = self.put(open, group.span_open(), false);
        self.stream(group.stream());
        self.put(close, group.span_close(), false);
        if group.delimiter() == Delimiter::None {
            self.invisible.push(start..self.text.len());
        }
        start
    }

    fn word(&mut self, text: &str, span: proc_macro::Span) -> usize {
        let start = self.put(text, span, self.repels.0);
        self.repels = (true, false);
        start
    }

    /// Appends a token, with a space before it unless it touched the last one in the source and may do so here.
    fn put(&mut self, text: &str, span: proc_macro::Span, is_repelled: bool) -> usize {
        let span = model_span(span);
        let touches =
            self.origins.last().is_none_or(|(_, last)| last.end == span.start && last.start != last.end);
        if !std::mem::take(&mut self.is_joint) && (is_repelled || !touches) {
            self.text.push(' ');
        }
        let start = self.text.len();
        self.text.push_str(text);
        self.origins.push((start..self.text.len(), span));
        self.repels = (false, false);
        start
    }
}

pub(super) fn model_span(span: proc_macro::Span) -> Span {
    let position = |at: proc_macro::Span| Position { line: at.line() as u32, column: at.column() as u32 };
    Span { start: position(span), end: position(span.end()) }
}

impl Printed {
    /// The text as tokens that have byte ranges, with its invisible groups.
    pub(super) fn tokens(&self) -> Option<proc_macro2::TokenStream> {
        let mut text = self.source.text().to_owned();
        for group in &self.invisible {
            text.replace_range(group.start..=group.start, "(");
            text.replace_range(group.end - 1..group.end, ")");
        }
        let tokens = Source::new(text).tokens().ok()?;
        Some(if self.invisible.is_empty() { tokens } else { self.hide_brackets(tokens) })
    }

    fn hide_brackets(&self, tokens: proc_macro2::TokenStream) -> proc_macro2::TokenStream {
        let hide = |token| {
            let proc_macro2::TokenTree::Group(group) = token else { return token };
            let is_invisible = self.source.text()[group.span().byte_range()].starts_with(' ');
            let delimiter = if is_invisible { proc_macro2::Delimiter::None } else { group.delimiter() };
            let mut hidden = proc_macro2::Group::new(delimiter, self.hide_brackets(group.stream()));
            hidden.set_span(group.span());
            hidden.into()
        };
        tokens.into_iter().map(hide).collect()
    }
}

/// Text that stands for a copy of the tokens in `range` of the printed input.
pub(super) fn copy(range: Range<usize>) -> String {
    format!(" {COPY}{}_{} ", range.start, range.end)
}
