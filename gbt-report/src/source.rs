//! The text of the files that a report is about.

use gbt_model::{Position, Span};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most characters of source that a sentence quotes.
const EXCERPT_LIMIT: usize = 60;

/// Source files by their path from the workspace root.
#[derive(Debug)]
pub struct Sources {
    files: BTreeMap<String, SourceText>,
    absent: SourceText,
}

impl Sources {
    /// The text of a file; empty if it could not be read.
    pub fn get(&self, path: &str) -> &SourceText {
        self.files.get(path).unwrap_or(&self.absent)
    }
}

impl FromIterator<(String, String)> for Sources {
    fn from_iter<Files: IntoIterator<Item = (String, String)>>(files: Files) -> Self {
        let files = files.into_iter().map(|(path, text)| (path, SourceText::new(text))).collect();
        Self { files, absent: SourceText::default() }
    }
}

/// The text of one file, without a byte-order mark. A place beyond its end is taken to be the end.
#[derive(Debug, Default)]
pub struct SourceText {
    text: String,
    line_starts: Vec<usize>,
    /// The bytes of the mark, if the file has one.
    pub(crate) mark: usize,
}

impl SourceText {
    fn new(mut text: String) -> Self {
        let mark = if text.starts_with('\u{feff}') { text.remove(0).len_utf8() } else { 0 };
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts, mark }
    }

    /// All of it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// One line, without its line end.
    pub fn line(&self, line: u32) -> &str {
        self.text[self.line_start(line)..].lines().next().unwrap_or_default()
    }

    /// The bytes of `span`.
    pub fn range(&self, span: Span) -> Range<usize> {
        let start = self.offset(span.start);
        start..self.offset(span.end).max(start)
    }

    /// The text of `span` on one line, shortened to fit in a sentence.
    pub fn excerpt(&self, span: Span) -> String {
        let lines = self.text[self.range(span)].lines().map(str::trim).take(EXCERPT_LIMIT);
        let joined = lines.fold(String::new(), |all, line| {
            let glue =
                if all.is_empty() || line.starts_with(['.', ')']) || all.ends_with('(') { "" } else { " " };
            all + glue + line
        });
        match joined.char_indices().nth(EXCERPT_LIMIT) {
            Some((cut, _)) => format!("{}…", joined[..cut].trim_end()),
            None if joined.is_empty() => format!("the code at {}", span.start),
            None => joined,
        }
    }

    /// The part of `span` that is on its first line.
    pub fn first_line_of(&self, span: Span) -> Span {
        Span { start: span.start, end: span.end.min(self.end_of_line(span.start.line)) }
    }

    /// The place after the last character of `line` that is no space.
    pub fn end_of_line(&self, line: u32) -> Position {
        Position { line, column: self.line(line).trim_end().chars().count() as u32 + 1 }
    }

    fn line_start(&self, line: u32) -> usize {
        self.line_starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len())
    }

    fn offset(&self, position: Position) -> usize {
        let line = self.line(position.line);
        let within = line.char_indices().nth(position.column.saturating_sub(1) as usize);
        self.line_start(position.line) + within.map_or(line.len(), |(at, _)| at)
    }
}
