//! The one hash behind keys and fingerprints.
//!
//! Its values are stored, and it runs inside the tested process, where no other crate may be linked and
//! std's hashers promise no stability. It guards against accidents, not against an adversary.

use core::fmt;

wire! {
    /// A hash of some text or file.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct ContentHash(pub u64);
}

impl ContentHash {
    /// The hash of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Hasher::new().bytes(bytes.as_ref()).finish())
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A 64-bit hash of a sequence of words, the same on every platform and in every release.
#[derive(Clone, Copy, Debug)]
pub struct Hasher(u64);

impl Default for Hasher {
    fn default() -> Self {
        Self::new()
    }
}

impl Hasher {
    /// A hasher that has seen nothing.
    #[inline(always)]
    pub const fn new() -> Self {
        Self(0x243f_6a88_85a3_08d3)
    }

    /// Adds a word. Each step is a bijection, so sequences that differ in one word never collide.
    #[inline(always)]
    pub fn word(&mut self, word: u64) -> &mut Self {
        let mut x = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.0 = x ^ (x >> 31);
        self
    }

    /// Adds some bytes and their length.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.word(bytes.len() as u64);
        let (words, rest) = bytes.as_chunks::<8>();
        for word in words {
            self.word(u64::from_le_bytes(*word));
        }
        self.word(rest.iter().fold(0, |last, byte| last << 8 | u64::from(*byte)))
    }

    /// Adds some text and its length.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// The hash so far.
    #[inline(always)]
    pub fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_mixed_as_splitmix64_does() {
        // The first output of SplitMix64 from the seed 0.
        assert_eq!(Hasher(0).word(0).finish(), 0xe220_a839_7b1d_cdaf);
    }

    #[test]
    fn the_boundary_between_texts_matters() {
        assert_ne!(Hasher::new().text("ab").text("c").finish(), Hasher::new().text("a").text("bc").finish());
        assert_ne!(ContentHash::of("\0a"), ContentHash::of("a"));
    }
}
