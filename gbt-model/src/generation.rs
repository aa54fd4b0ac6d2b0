//! What the test generator and its harness say to each other.
//!
//! Both ends are built from one release, so messages carry no version.

use crate::prelude::*;
use crate::wire::{Decoder, Encoder, Wire};
use crate::{FunctionKey, Hasher, Span};

/// A distance probe: a comparison, a test on a string, or a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProbeId(pub u64);

impl ProbeId {
    /// The probe on the expression or pattern at `span` in `function`.
    pub fn new(function: FunctionKey, span: Span) -> Self {
        let mut hasher = Hasher::new();
        for position in [span.start, span.end] {
            hasher.word(u64::from(position.line) << 32 | u64::from(position.column));
        }
        Self(hasher.word(function.0).finish())
    }
}

/// A search reads millions of these hashes, and a whole word is quicker to read than a number of ten bytes.
impl Wire for ProbeId {
    fn put(&self, out: &mut impl Encoder) {
        out.word(self.0);
    }

    fn take(input: &mut impl Decoder) -> Option<Self> {
        input.word().map(Self)
    }
}

wire! {
    /// How the left operand of a probe stood to the right one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Relation {
        /// A smaller number.
        Less,
        /// The same value, or a match.
        Equal,
        /// A greater number.
        Greater,
        /// Different, and not two ordered numbers.
        Apart,
    }
}

impl Relation {
    /// Every side, each at the index that is its value as a number.
    pub const ALL: [Self; 4] = [Self::Less, Self::Equal, Self::Greater, Self::Apart];
}

wire! {
    /// The least difference that one probe saw on one side, during one candidate.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct ProbeGap {
        pub probe: ProbeId,
        /// Whether no instrumented function was above the probe's own.
        pub direct: bool,
        pub side: Relation,
        pub size: f64,
    }

    /// How a candidate ended.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub enum CandidateEnding {
        /// Every call returned.
        #[default]
        Returned,
        /// The call with this number gave no value for a later call to take, as a failed parse does.
        Unbuilt(u32),
        /// An assumption was false, or a result could not be observed.
        Discarded,
        /// A call panicked.
        Panicked {
            /// `file:line`.
            place: String,
            /// The panic's message.
            message: String,
        },
        /// It used up its steps.
        OutOfSteps,
        /// It did not answer in time.
        TimedOut,
        /// Its process died, for this reason.
        Crashed(String),
    }

    /// Something that a test can assert about a call.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Check {
        /// The call's number. Calls count from 0, in the order in which they are made.
        pub call: u32,
        /// The `&mut` argument that was looked at afterwards, or `None` for the result.
        pub argument: Option<u32>,
        /// The part of that value that was looked at.
        pub part: Part,
        /// Whether `unwrap` and `unwrap_err` compile on the value.
        pub unwraps: bool,
        /// What it held.
        pub seen: Stated,
    }

    /// A part of a value.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[expect(missing_docs, reason = "all but the first are the variants of `Result` and `Option`")]
    pub enum Part {
        Whole,
        Ok,
        Err,
        Some,
        None,
    }

    /// A value, in the best form in which a test can state it.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum Stated {
        /// As a Rust expression.
        Literal(String),
        /// A string or list too long to write out, by its length.
        Length(u64),
        /// As `Display` shows it.
        Display(String),
        /// As `Debug` shows it.
        Debug(String),
        /// In no form.
        Opaque,
    }
}
