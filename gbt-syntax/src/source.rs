//! The text of a file, and the way from byte offsets to lines and columns.

use crate::stack::{MAX_FILE_DEPTH, brackets_exceed};
use gbt_model::{ContentHash, Position, SkipReason, Span};
use proc_macro2::TokenStream;
use std::ops::Range;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Source text. Offsets count bytes of the text as it is on disk.
#[derive(Clone, Debug)]
pub struct Source {
    text: String,
    line_starts: Vec<usize>,
    /// For text printed from a macro's input: where each token is in the text, and where it came from.
    origins: Vec<(Range<usize>, Span)>,
}

impl Source {
    /// The text of a file.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        let line_starts = [first].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts, origins: Vec::new() }
    }

    /// Text printed from tokens. `origins` has the range of each token, in order, and its span in its file.
    pub fn printed(text: String, origins: Vec<(Range<usize>, Span)>) -> Self {
        Self { origins, ..Self::new(text) }
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The hash of the whole text.
    pub fn hash(&self) -> ContentHash {
        ContentHash::of(&self.text)
    }

    /// Part of the text.
    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    /// Part of the text, with each run of white space made one space.
    pub fn one_line(&self, range: Range<usize>) -> String {
        self.slice(range).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The lines and columns of `range`.
    pub fn span(&self, range: Range<usize>) -> Span {
        if self.origins.is_empty() {
            return Span { start: self.position(range.start), end: self.position(range.end) };
        }
        let last = self.origins.len() - 1;
        let first = self.origins.partition_point(|(token, _)| token.end <= range.start).min(last);
        let after = self.origins.partition_point(|(token, _)| token.start < range.end).max(first + 1);
        let (first, last) = (self.origins[first].1, self.origins[after - 1].1);
        // Tokens that a macro put together may come from anywhere.
        Span { start: first.start, end: last.end.max(first.end) }
    }

    /// The line and column of `offset` in this text.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|start| *start <= offset).max(1);
        let column = self.slice(self.line_starts[line - 1]..offset).chars().count() + 1;
        Position { line: line as u32, column: column as u32 }
    }

    /// The offset of `position` in this text, if it has such a place.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let line = self.line_range(position.line)?;
        let starts = self.slice(line.clone()).char_indices().map(|(at, _)| line.start + at);
        starts.chain([line.end]).nth((position.column as usize).checked_sub(1)?)
    }

    /// The bytes of `line`, with its line break.
    pub fn line_range(&self, line: u32) -> Option<Range<usize>> {
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
        Some(start..self.line_starts.get(line as usize).copied().unwrap_or(self.text.len()))
    }

    /// The tokens of the text. Their byte ranges are offsets into it.
    pub fn tokens(&self) -> Result<TokenStream, SkipReason> {
        let ignored = self.preamble();
        let blanked = " ".repeat(ignored) + &self.text[ignored..];
        let tokens: TokenStream = blanked.parse().map_err(|error: proc_macro2::LexError| {
            SkipReason::Unparsable(format!("{error} at line {}", error.span().start().line))
        })?;
        if brackets_exceed(&tokens, MAX_FILE_DEPTH) {
            Err(SkipReason::TooDeep(MAX_FILE_DEPTH))
        } else {
            Ok(tokens)
        }
    }

    /// The length of the byte-order mark and the shebang line, which are not Rust.
    fn preamble(&self) -> usize {
        let start = self.line_starts[0];
        match self.text[start..].strip_prefix("#!") {
            Some(rest) if !rest.trim_start().starts_with('[') => {
                self.text.find('\n').unwrap_or(self.text.len())
            }
            _ => start,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_not_the_byte_order_mark() {
        let source = Source::new("\u{feff}let é = 1;\r\nlet 幅 = 2;");
        let position = |needle| source.position(source.text().find(needle).unwrap());
        assert_eq!(position('1'), Position { line: 1, column: 9 });
        assert_eq!(position('2'), Position { line: 2, column: 9 });
        assert_eq!(source.offset(position('2')), source.text().find('2'));
    }

    #[test]
    fn tokens_keep_their_offsets_after_a_shebang() {
        let source = Source::new("\u{feff}#!/usr/bin/env é\nfn größe() {}");
        let name = source.tokens().unwrap().into_iter().nth(1).unwrap();
        assert_eq!(source.slice(name.span().byte_range()), "größe");
    }
}
