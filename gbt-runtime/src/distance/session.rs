//! One candidate: the values that the harness reads, and what it sees of the results.

use gbt_model::generation::{Check, Part, Stated};
use gbt_model::wire::Decoder;

/// The state of the harness during one candidate. Each method that reads gives `None` on a malformed request.
#[derive(Default)]
pub struct Session {
    pub(super) request: Vec<u8>,
    pub(super) at: usize,
    /// Whether checks are wanted. Results are formatted either way, since a test would run that code too.
    pub(super) observes: bool,
    pub(super) checks: Vec<Check>,
    /// How many calls have returned.
    pub(super) calls: u32,
    /// Whether the last call gave `Err` or `None`.
    pub(super) refused: bool,
    /// Whether the crate's `Display` or `Debug` is running on a result.
    pub(super) formatting: bool,
}

impl Session {
    fn read<T>(&mut self, read: impl FnOnce(&mut &[u8]) -> Option<T>) -> Option<T> {
        let mut reader = self.request.get(self.at..)?;
        let value = read(&mut reader)?;
        self.at = self.request.len() - reader.len();
        Some(value)
    }

    /// Reads a choice, a count or a `bool`.
    pub fn number(&mut self) -> Option<u64> {
        self.read(|reader| reader.number())
    }

    /// Reads an integer.
    pub fn int(&mut self) -> Option<i128> {
        self.read(|reader| Some(i128::from(reader.word()?) | i128::from(reader.word()?) << 64))
    }

    /// Reads a float.
    pub fn float(&mut self) -> Option<f64> {
        self.read(|reader| reader.word()).map(f64::from_bits)
    }

    /// Reads a character.
    pub fn char(&mut self) -> Option<char> {
        char::from_u32(self.number()?.try_into().ok()?)
    }

    /// Reads a string.
    pub fn text(&mut self) -> Option<String> {
        self.read(|reader| reader.text())
    }

    /// Reads a list, whose items are either all there, or one item to be read again and again.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let head = self.number()?;
        let (first, mut items) = (self.at, Vec::with_capacity((head >> 1) as usize));
        while items.len() < (head >> 1) as usize {
            if head & 1 == 1 {
                self.at = first;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Reads an array.
    pub fn array<T, const N: usize>(&mut self, item: impl FnMut(&mut Self) -> Option<T>) -> Option<[T; N]> {
        self.list(item)?.try_into().ok()
    }

    /// Counts a call that has returned.
    pub fn called(&mut self) {
        self.calls += 1;
    }

    /// Adds what was seen of the last call.
    pub fn check(&mut self, argument: Option<u32>, part: Part, unwraps: bool, seen: Stated) {
        if argument.is_none() {
            self.refused = matches!(part, Part::Err | Part::None);
        }
        if self.observes {
            self.checks.push(Check { call: self.calls - 1, argument, part, unwraps, seen });
        }
    }
}
