//! Wording that warnings and reports share.

use crate::prelude::*;
use core::fmt::Display;

/// A number and a noun with a regular plural: `1 test`, `2 tests`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first `limit` of `names`, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, limit: usize) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match names.split_at_checked(limit) {
        Some((listed, more @ [_, ..])) => format!("{}, and {} more", listed.join(", "), more.len()),
        _ => names.join(", "),
    }
}

/// `text` as code in a sentence: between more backticks than it has in a row, as in CommonMark. [`phrases`] reads it back.
pub fn code(text: impl Display) -> String {
    let text = text.to_string();
    let fence = "`".repeat(text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0) + 1);
    let needs_room = text.is_empty() || text.starts_with('`') || text.ends_with('`') || is_padded(&text);
    let room = if needs_room { " " } else { "" };
    format!("{fence}{room}{text}{room}{fence}")
}

fn is_padded(text: &str) -> bool {
    text.len() >= 2 && text.starts_with(' ') && text.ends_with(' ')
}

/// A part of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phrase<'a> {
    /// Words.
    Prose(&'a str),
    /// What was given to [`code`].
    Code(&'a str),
}

/// The parts of `sentence`. Backticks that nothing closes are words.
pub fn phrases(sentence: &str) -> Vec<Phrase<'_>> {
    let mut fences: Vec<core::ops::Range<usize>> = Vec::new();
    for (at, _) in sentence.match_indices('`') {
        match fences.last_mut() {
            Some(fence) if fence.end == at => fence.end += 1,
            _ => fences.push(at..at + 1),
        }
    }
    let (mut parts, mut done) = (Vec::new(), 0);
    for (index, open) in fences.iter().enumerate() {
        let close = fences[index + 1..].iter().find(|close| close.len() == open.len());
        let Some(close) = close.filter(|_| open.start >= done) else { continue };
        let text = &sentence[open.end..close.start];
        parts.push(Phrase::Prose(&sentence[done..open.start]));
        parts.push(Phrase::Code(if is_padded(text) { &text[1..text.len() - 1] } else { text }));
        done = close.end;
    }
    parts.push(Phrase::Prose(&sentence[done..]));
    parts.retain(|part| *part != Phrase::Prose(""));
    parts
}
