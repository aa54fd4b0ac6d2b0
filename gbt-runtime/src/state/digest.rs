//! A hash of values that gives up on those that are too large.

use super::State;
use gbt_model::Hasher;

/// The most words that go into one fingerprint.
const MAX_WORDS: usize = 1 << 14;

/// The most pointers and containers that one value may nest. It bounds the stack, and ends cycles.
const MAX_DEPTH: u32 = 100;

/// A fingerprint in the making.
#[derive(Clone, Copy, Default)]
pub struct Digest {
    hasher: Hasher,
    words: usize,
    depth: u32,
}

impl Digest {
    /// Adds a number.
    #[inline(always)]
    pub fn word(&mut self, word: u64) {
        self.words += 1;
        self.hasher.word(word);
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.words = self.words.saturating_add(1 + bytes.len() / 8).min(MAX_WORDS + 1);
        if self.fits() {
            self.hasher.bytes(bytes);
        }
    }

    /// Adds a value that is behind a pointer, or in a container.
    pub(crate) fn nested<T: State + ?Sized>(&mut self, value: &T) {
        if self.depth == MAX_DEPTH {
            self.give_up();
        }
        if self.fits() {
            self.depth += 1;
            value.fingerprint(self);
            self.depth -= 1;
        }
    }

    /// Adds the items of a container, in order.
    pub(crate) fn sequence<T: State>(&mut self, items: impl ExactSizeIterator<Item = T>) {
        if self.length(items.len()) {
            items.for_each(|item| self.nested(&item));
        }
    }

    /// Adds the items of a container whose order means nothing.
    pub(crate) fn unordered<T: State>(&mut self, items: impl ExactSizeIterator<Item = T>) {
        if self.length(items.len()) {
            let (outer, mut sum) = (self.hasher, 0u64);
            for item in items {
                self.hasher = Hasher::new();
                self.nested(&item);
                sum = sum.wrapping_add(self.hasher.finish());
            }
            self.hasher = outer;
            self.word(sum);
        }
    }

    /// Adds the length of a container, and says whether its items may fit.
    fn length(&mut self, length: usize) -> bool {
        self.word(length as u64);
        if length > MAX_WORDS {
            self.give_up();
        }
        self.fits()
    }

    pub(crate) fn give_up(&mut self) {
        self.words = MAX_WORDS + 1;
    }

    #[inline(always)]
    fn fits(&self) -> bool {
        self.words <= MAX_WORDS
    }

    /// How much work it has taken.
    pub(crate) fn words(&self) -> usize {
        self.words
    }

    /// The fingerprint, unless the values were too large.
    pub(crate) fn finish(&self) -> Option<u64> {
        if self.fits() { Some(self.hasher.finish()) } else { None }
    }
}
