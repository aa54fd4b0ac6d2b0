//! Local search for parsers: a text is cut where the code stops reading it, and goes on with the words that this code knows.

use super::{EvolutionarySearch, Individual};
use crate::candidate::Value;
use crate::values::bytes;
use std::io;

/// The most texts of one candidate that are completed, and the most places at which one is cut.
const MOST: (usize, usize) = (2, 48);

/// What a parser may want that its code does not spell out.
const PLAIN_WORDS: [&str; 4] = ["a", "1", " ", "\n"];

impl EvolutionarySearch<'_, '_, '_> {
    /// Adds to the population the texts of `from`, completed in each way that could take it to `objective`.
    pub(super) fn complete_texts(&mut self, from: &Individual, objective: usize) -> io::Result<()> {
        let slots = from.candidate.slots(self.api);
        let mut texts =
            Vec::from_iter(slots.iter().enumerate().filter_map(|(at, slot)| Some((at, slot.text()?))));
        texts.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let words = self.api.words_near.get(&self.archive.function_of(objective)).into_iter().flatten();
        let words = Vec::from_iter(words.map(String::as_str).chain(PLAIN_WORDS));
        for (at, text) in texts.into_iter().take(MOST.0) {
            let with = |text: &str| {
                from.candidate.with(
                    at,
                    if slots[at].ty.is_list() { bytes(text.as_bytes()) } else { Value::Text(text.into()) },
                )
            };
            let mut cuts = Vec::from_iter(text.char_indices().map(|(end, _)| &text[..end]));
            cuts.drain(..cuts.len().saturating_sub(MOST.1));
            let tried = self.evaluate(cuts.iter().map(|cut| with(cut)).collect())?;
            let is_as_near = |one: &Individual| one.cost(objective).level() == 0;
            let stem = tried.iter().position(is_as_near).map_or(&*text, |index| cuts[index]);
            // The code may have had to see the letter that it refused.
            let stems = [stem, &stem[..stem.floor_char_boundary(stem.len().saturating_sub(1))]];
            let completed =
                stems.iter().flat_map(|stem| words.iter().map(move |word| format!("{stem}{word}")));
            let offspring = self.evaluate(completed.map(|text| with(&text)).collect())?;
            self.population.extend(offspring);
        }
        Ok(())
    }
}
