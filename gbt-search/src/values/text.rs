//! Strings, built from the source's constants, numbers and single characters.

use super::{Breeder, MAX_TEXT, number};
use crate::api::{CallableId, Int};

impl Breeder<'_> {
    pub(super) fn text(&mut self, taker: CallableId) -> String {
        match self.random.below(10) {
            0..=2 if let Some(known) = self.known_text(taker) => known,
            0..=3 => self.token(taker),
            _ => (0..self.random.streak(0.8, 24)).map(|_| self.token(taker)).collect(),
        }
    }

    pub(super) fn mutate_text(&mut self, text: &str, taker: CallableId) -> String {
        let mut chars: Vec<char> = text.chars().collect();
        let start = self.random.below(chars.len() + 1);
        let end = chars.len().min(start + 1 + self.random.streak(0.5, 16));
        let next = chars.len().min(start + 1);
        let (replaced, new): (_, String) = match self.random.below(16) {
            0..=2 => (start..start, self.token(taker)),
            3 | 4 => (chars.len()..chars.len(), self.token(taker)),
            5 | 6 => (start..end, String::new()),
            7 => (start..end, self.token(taker)),
            8 => (start..next, self.character(taker).into()),
            9 => {
                let nudged = chars.get(start).map(|letter| number::nudge_char(&mut self.random, *letter));
                (start..next, String::from_iter(nudged))
            }
            10 | 11 => {
                let run = run_around(&chars, start);
                let digits = chars.get(run.start).is_some_and(char::is_ascii_digit);
                let new = if digits { self.digits_like(run.len(), taker) } else { self.token(taker) };
                (run, new)
            }
            12 => {
                let times = if self.random.chance(0.85) { 1 } else { self.length(taker, MAX_TEXT) };
                (start..start, chars[start..end].iter().collect::<String>().repeat(times))
            }
            13 => {
                let other: Vec<char> = self.text(taker).chars().collect();
                let from = if self.random.chance(0.5) {
                    start.min(other.len())
                } else {
                    self.random.below(other.len())
                };
                (start..chars.len(), other[from..].iter().collect())
            }
            14 => (start..end, chars[start..end].iter().rev().collect()),
            _ => (start..chars.len(), String::new()),
        };
        chars.splice(replaced, new.chars());
        let mut text: String = chars.into_iter().collect();
        text.truncate(text.floor_char_boundary(MAX_TEXT));
        text
    }

    /// `text` with `number` in place of some digits, or else made so long.
    pub(super) fn text_with_number(&mut self, text: &str, number: usize) -> Option<String> {
        let mut chars = Vec::from_iter(text.chars());
        let digits = Vec::from_iter((0..chars.len()).filter(|at| chars[*at].is_ascii_digit()));
        match self.random.pick(&digits).copied().filter(|_| self.random.chance(0.8)) {
            Some(at) => {
                let run = run_around(&chars, at);
                drop(chars.splice(run.clone(), format!("{number:0width$}", width = run.len()).chars()));
            }
            None if number > MAX_TEXT => return None,
            None => {
                let at = self.random.below(chars.len());
                let filler = vec![chars.get(at).copied().unwrap_or('a'); number.saturating_sub(chars.len())];
                drop(chars.splice(at..at, filler));
                chars.truncate(number);
            }
        }
        Some(String::from_iter(chars))
    }

    /// A length of at most `limit`, often one that the source mentions.
    pub(super) fn length(&mut self, taker: CallableId, limit: usize) -> usize {
        let constants = self.constants(taker);
        match self.random.pick(&constants.ints).and_then(|int| usize::try_from(*int).ok()) {
            Some(constant) if constant < limit && self.random.chance(0.6) => constant + self.random.below(2),
            _ => self.random.below(40),
        }
    }

    pub(super) fn character(&mut self, taker: CallableId) -> char {
        let constants = self.constants(taker);
        number::character(&mut self.random, constants)
    }

    fn known_text(&mut self, taker: CallableId) -> Option<String> {
        let taker = if self.random.chance(0.7) { taker } else { *self.random.pick(&self.targets)? };
        self.random.pick(&self.texts[taker.0]).cloned()
    }

    fn token(&mut self, taker: CallableId) -> String {
        let constants = self.constants(taker);
        match self.random.below(10) {
            0..=2 if let Some(text) = self.random.pick(&constants.texts) => text.clone(),
            3 => self.digits(taker),
            _ => self.character(taker).into(),
        }
    }

    fn digits(&mut self, taker: CallableId) -> String {
        let constants = self.constants(taker);
        let max = self.random.among([u64::MAX.into(), u64::MAX.into(), u32::MAX.into(), 1 << 70]);
        number::int(&mut self.random, constants, Int { name: "u128", min: 0, max }).to_string()
    }

    /// A number to stand where one of `width` digits stood: in a fixed layout it must be as wide.
    fn digits_like(&mut self, width: usize, taker: CallableId) -> String {
        let digits = self.digits(taker);
        if self.random.chance(0.5) {
            return digits;
        }
        let padded = format!("{digits:0>width$}");
        padded[padded.len() - width..].to_owned()
    }
}

/// The run of digits, or of letters, that holds `at`.
fn run_around(chars: &[char], at: usize) -> std::ops::Range<usize> {
    let Some(middle) = chars.get(at) else { return at..at };
    let alike = |other: &&char| other.is_alphanumeric() && other.is_ascii_digit() == middle.is_ascii_digit();
    if !alike(&middle) {
        return at..at + 1;
    }
    at - chars[..at].iter().rev().take_while(alike).count()..at + chars[at..].iter().take_while(alike).count()
}
