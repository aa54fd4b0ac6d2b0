//! Changes to source text that keep every line where it was.

use gbt_syntax::Source;
use std::cmp::Reverse;
use std::ops::Range;

/// A list of changes to one file. The text that they add must hold no line break.
///
/// Changes at one offset nest as the syntax does: first the wraps that end there close, inner before outer;
/// then come insertions; then the wraps that start there open, outer before inner; last comes a replacement.
/// Of two wraps of one range, the one with the lower depth is the outer, or else the one added first.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    edits: Vec<Edit>,
}

/// One of some [`Edits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditId(pub usize);

#[derive(Clone, Debug)]
struct Edit {
    range: Range<usize>,
    depth: u32,
    before: String,
    /// `None` if `before` takes the place of the range.
    after: Option<String>,
}

/// The text after [`Edits::apply`].
#[derive(Clone, Debug)]
pub struct Rewritten {
    /// The new text.
    pub text: String,
    /// Where each piece of the new text starts, and where its first byte came from.
    pieces: Vec<(usize, ByteOrigin)>,
}

/// Where a byte of rewritten text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum ByteOrigin {
    /// From this offset of the original.
    Original(usize),
    /// From so far `within` the text that `edit` added `at` an offset of the original. That text may be the
    /// `closing` one of a wrap.
    Added { edit: EditId, at: usize, within: usize, closing: bool },
}

impl ByteOrigin {
    /// The offset in the original at which the byte stands, or was added.
    pub fn offset(self) -> usize {
        match self {
            Self::Original(at) | Self::Added { at, .. } => at,
        }
    }
}

/// The order of the texts that are added at one offset.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Close(Reverse<(usize, u32, EditId)>),
    Insert(u32, EditId),
    Open(Reverse<usize>, u32, EditId),
    Replace(EditId),
}

impl Edits {
    /// Whether there are no changes.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The id that the next change will get.
    pub fn next_id(&self) -> EditId {
        EditId(self.edits.len())
    }

    /// Puts `before` and `after` around `range`.
    pub fn wrap(
        &mut self,
        range: Range<usize>,
        depth: u32,
        before: impl Into<String>,
        after: impl Into<String>,
    ) -> EditId {
        self.edits.push(Edit { range, depth, before: before.into(), after: Some(after.into()) });
        EditId(self.edits.len() - 1)
    }

    /// Adds `text` at `offset`, outside every wrap that starts or ends there.
    pub fn insert(&mut self, offset: usize, text: impl Into<String>) -> EditId {
        self.wrap(offset..offset, 0, text, "")
    }

    /// Puts `text` in place of `range`, followed by the line breaks that were in it. Edits inside it are dropped.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) -> EditId {
        self.edits.push(Edit { range, depth: 0, before: text.into(), after: None });
        EditId(self.edits.len() - 1)
    }

    /// The range of the original that `edit` wraps or replaces.
    pub fn range(&self, edit: EditId) -> Range<usize> {
        self.edits[edit.0].range.clone()
    }

    /// Makes the changes.
    pub fn apply(&self, source: &Source) -> Rewritten {
        let original = source.text();
        let mut new = Rewritten { text: String::with_capacity(original.len() * 2), pieces: Vec::new() };
        let mut done = 0;
        let mut dropped = vec![false; self.edits.len()];
        for (at, turn, id) in self.schedule() {
            let (edit, closing) = (&self.edits[id.0], matches!(turn, Turn::Close(_)));
            dropped[id.0] |= at < done;
            if dropped[id.0] {
                continue;
            }
            new.push(&original[done..at], ByteOrigin::Original(done));
            done = at;
            let added = ByteOrigin::Added { edit: id, at, within: 0, closing };
            let after = edit.after.as_deref().unwrap_or_default();
            match turn {
                Turn::Close(_) => new.push(after, added),
                Turn::Insert(..) => new.push(&(edit.before.clone() + after), added),
                Turn::Open(..) => new.push(&edit.before, added),
                Turn::Replace(_) => {
                    let breaks = "\n".repeat(source.slice(edit.range.clone()).matches('\n').count());
                    new.push(&(edit.before.clone() + &breaks), added);
                    done = edit.range.end;
                }
            }
        }
        new.push(&original[done..], ByteOrigin::Original(done));
        new
    }

    fn schedule(&self) -> Vec<(usize, Turn, EditId)> {
        let mut turns = Vec::with_capacity(self.edits.len() * 2);
        for (index, edit) in self.edits.iter().enumerate() {
            let (id, Range { start, end }) = (EditId(index), edit.range.clone());
            match edit.after {
                None => turns.push((start, Turn::Replace(id), id)),
                Some(_) if start == end => turns.push((start, Turn::Insert(edit.depth, id), id)),
                Some(_) => turns.extend([
                    (start, Turn::Open(Reverse(end), edit.depth, id), id),
                    (end, Turn::Close(Reverse((start, edit.depth, id))), id),
                ]),
            }
        }
        turns.sort_unstable();
        turns
    }
}

impl Rewritten {
    /// Where the byte at `offset` of the new text came from.
    pub fn origin(&self, offset: usize) -> ByteOrigin {
        let index = self.pieces.partition_point(|(start, _)| *start <= offset).saturating_sub(1);
        let (start, origin) = self.pieces.get(index).copied().unwrap_or((0, ByteOrigin::Original(0)));
        let within = offset.saturating_sub(start);
        match origin {
            ByteOrigin::Original(at) => ByteOrigin::Original(at + within),
            ByteOrigin::Added { edit, at, closing, .. } => ByteOrigin::Added { edit, at, within, closing },
        }
    }

    /// Appends `text`, with a space before it where two words would otherwise run together.
    fn push(&mut self, text: &str, origin: ByteOrigin) {
        let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '"' | '\'');
        if self.text.ends_with(is_word) && text.starts_with(is_word) {
            self.text.push(' ');
        }
        if !text.is_empty() {
            self.pieces.push((self.text.len(), origin));
            self.text.push_str(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_nest_whatever_the_order_in_which_they_were_added() {
        let mut edits = Edits::default();
        edits.wrap(0..1, 0, "a(", ")");
        edits.wrap(0..5, 2, "inner[", "]");
        edits.wrap(4..5, 0, "b{", "}");
        edits.wrap(0..5, 1, "outer<", ">");
        edits.insert(0, "first;");
        edits.insert(5, ";last");
        assert_eq!(edits.apply(&Source::new("x + y")).text, "first;outer<inner[a(x) + b{y}]>;last");
    }

    #[test]
    fn a_replacement_keeps_the_lines_and_drops_the_edits_inside_it() {
        let mut edits = Edits::default();
        edits.wrap(3..4, 0, "lost(", ")");
        let replaced = edits.replace(1..4, "-");
        let new = edits.apply(&Source::new("(a\nb) c"));
        assert_eq!(new.text, "(-\n) c");
        assert_eq!(new.origin(1), ByteOrigin::Added { edit: replaced, at: 1, within: 0, closing: false });
        assert_eq!(new.origin(5), ByteOrigin::Original(6));
    }

    #[test]
    fn added_words_stay_apart_from_a_keyword() {
        let mut edits = Edits::default();
        edits.wrap(2..4, 0, "probe(", ")");
        assert_eq!(edits.apply(&Source::new("if!x {}")).text, "if probe(!x) {}");
    }
}
