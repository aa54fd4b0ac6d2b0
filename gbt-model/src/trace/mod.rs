//! The layout of a trace: the file that one process records into.
//!
//! A trace is an array of 64-bit words in the machine's byte order. It starts with a header of
//! [`HEADER_WORDS`], and goes on with records, each starting at a multiple of [`ALIGN_WORDS`]. A record is
//! its [head](RecordKind::head), its owner, a key, and a payload. The head is written last, so a process that
//! dies at any moment leaves only whole records, and words that no head claims.
//!
//! The owner is the word offset of an [`Owner`](RecordKind::Owner) record. Text in a payload is as
//! [`text_words`](crate::wire::text_words) gives it.

#[cfg(feature = "serde")]
mod decode;
#[cfg(feature = "serde")]
mod records;

#[cfg(feature = "serde")]
pub use {
    decode::{Trace, TraceOwner},
    records::TraceError,
};

/// The first word of a trace.
pub const MAGIC: u64 = u64::from_le_bytes(*b"gbttrace");

/// The version of the layout that this release writes.
pub const VERSION: u64 = 1;

/// The length of the header.
pub const HEADER_WORDS: usize = 8;

/// Records start at multiples of this, so that two threads never write to one cache line.
pub const ALIGN_WORDS: usize = 8;

/// The words of a record before its payload.
pub const RECORD_PREFIX_WORDS: usize = 3;

/// The positions of the header's fields.
pub mod header {
    /// [`MAGIC`](super::MAGIC).
    pub const MAGIC: usize = 0;
    /// [`VERSION`](super::VERSION).
    pub const VERSION: usize = 1;
    /// How many words have been claimed, the header included.
    pub const CURSOR: usize = 2;
    /// How many words the file has room for.
    pub const RESERVED: usize = 3;
    /// Odd if a record was lost because the file could not grow. The other bits hold the system's error code, or 0.
    pub const OVERFLOWED: usize = 4;
}

/// The top bits of every head, which tell it from the words of a record that was never finished.
const HEAD_TAG: u64 = 0xb7e1_5162 << 32;

/// The most words in one record.
pub const MAX_RECORD_WORDS: usize = (1 << 24) - 1;

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordKind(pub u8);

#[expect(
    non_upper_case_globals,
    reason = "an enum that stays open, so that a reader can pass over other kinds"
)]
impl RecordKind {
    /// The path of the executable, as text.
    pub const Program: Self = Self(1);
    /// Who some threads work for. The key is an [`OwnerKind`], and the payload a name.
    pub const Owner: Self = Self(2);
    /// A function's counters, over the calls with no instrumented caller.
    pub const Direct: Self = Self(3);
    /// A function's counters, over the other calls.
    pub const Indirect: Self = Self(4);
    /// One vector of a function's decision: the decision, evaluated, values, and a count.
    pub const Vector: Self = Self(5);
    /// One call of a function: whether the input is known, the input, the output, then pairs of point and value.
    pub const Observation: Self = Self(6);
    /// A gap in a function's observations: a [`GapCode`], a point, and a type's name.
    pub const Gap: Self = Self(7);
    /// One state of a property: whether it holds, evaluated, values, and a count.
    pub const PropertyState: Self = Self(8);
    /// How often an assumption was false.
    pub const BrokenAssumptions: Self = Self(9);
    /// The text of some values of a call: where they are (0 the input, 1 the output, 2 the first point), their
    /// fingerprint, that of the part of the output that goes before them or 0, and the text.
    pub const Text: Self = Self(10);
    /// A [`LogEntry`](crate::messages::LogEntry). The key stands for the process.
    pub const Message: Self = Self(64);

    /// The first word of a record of this kind that is `words` long, prefix included.
    #[inline]
    pub const fn head(self, words: usize) -> u64 {
        HEAD_TAG | (self.0 as u64) << 24 | words as u64
    }

    #[cfg(feature = "serde")]
    fn from_head(head: u64) -> Option<(Self, usize)> {
        let words = head as usize & MAX_RECORD_WORDS;
        (head >> 32 == HEAD_TAG >> 32 && words >= RECORD_PREFIX_WORDS)
            .then_some((Self((head >> 24) as u8), words))
    }
}

/// The kind of a [`StateGap`](crate::StateGap), as it is written in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the variant of `StateGap` with its name")]
pub enum GapCode {
    OpaqueInput = 0,
    OpaqueOutput = 1,
    OpaquePoint = 2,
    SampleBound = 3,
    SizeBound = 4,
    HiddenReturn = 5,
    CutShort = 6,
    Locked = 7,
    LostArgument = 8,
}

/// What a [`TraceOwner`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OwnerKind {
    /// The process as a whole: a doctest, a binary, or a target without libtest.
    Process = 0,
    /// A test.
    Test = 1,
    /// A thread that a test started, at work after that test ended or for a pool that tests share.
    Shared = 2,
}
