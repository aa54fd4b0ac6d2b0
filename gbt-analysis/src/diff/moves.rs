//! Code that a change has only moved, or indented.

use gbt_model::ContentHash;
use std::collections::BTreeSet;

/// So many lines in a row, with so many letters and digits, are no chance likeness.
const LINES: usize = 3;
const LETTERS: usize = 20;

/// The runs of lines that a change deleted, wherever they were.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Deleted(pub BTreeSet<ContentHash>);

impl Deleted {
    /// Adds `lines`, which one hunk deletes.
    pub fn add(&mut self, lines: &[&str]) {
        self.0.extend(runs((0..).zip(lines.iter().copied())).into_iter().map(|(_, hash)| hash));
    }

    /// The numbers of those of the `added` lines that are in a run that was deleted.
    pub fn among<'a>(&self, added: impl Iterator<Item = (u32, &'a str)>) -> BTreeSet<u32> {
        runs(added)
            .into_iter()
            .filter(|(_, hash)| self.0.contains(hash))
            .flat_map(|(numbers, _)| numbers)
            .collect()
    }
}

/// Each run of `lines` that are not blank: their numbers, and a hash of their text.
fn runs<'a>(lines: impl Iterator<Item = (u32, &'a str)>) -> Vec<([u32; LINES], ContentHash)> {
    let lines = Vec::from_iter(
        lines.map(|(number, text)| (number, text.trim())).filter(|(_, text)| !text.is_empty()),
    );
    let run = |window: &[(u32, &str); LINES]| {
        let text = window.map(|(_, text)| text).join("\n");
        let is_telling = text.chars().filter(|letter| letter.is_alphanumeric()).count() >= LETTERS;
        is_telling.then(|| (window.map(|(number, _)| number), ContentHash::of(text)))
    };
    lines.array_windows().filter_map(run).collect()
}
