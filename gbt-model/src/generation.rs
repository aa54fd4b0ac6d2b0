//! What the test generator and its harness say to each other.
//!
//! Both ends are built from one release, so messages carry no version.

use crate::prelude::*;
use crate::wire::{Decoder, Encoder, Wire};
use crate::{FunctionKey, Hasher, Span};

/// The variable that names the file to which a test appends the [`Check`]s that are planted in it.
pub const SHOWN_VAR: &str = "GBT_SHOWN";
/// The variable that, if it is set, gives such a test a date that is far ahead.
pub const AHEAD_VAR: &str = "GBT_AHEAD";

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

    /// How the harness is to run one candidate.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct TrialOrders {
        /// The most steps.
        pub steps: u64,
        /// The switch of the mutant that is on, or [`OBSERVING`](crate::switches::OBSERVING) or [`OFF`](crate::switches::OFF).
        pub switch: u64,
        /// The [home](crate::switches::home_of) of that mutant.
        pub home: u64,
        /// For how many milliseconds its futures may wait.
        pub patience: u32,
        /// Whether a panic comes with its frames, arguments are looked at before a call too, and any `Debug` counts.
        pub is_thorough: bool,
        /// Whether the calendar clock shows a day that is far ahead.
        pub is_ahead: bool,
        /// The only getters to call, if not all.
        pub views: Option<Vec<u32>>,
    }

    /// How a candidate ended. Calls count from 0, in the order in which they are made.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub enum CandidateEnding {
        /// Every call returned.
        #[default]
        Returned,
        /// The call with this number gave no value for a later call to take, as a failed parse does.
        Unbuilt(u32),
        /// An assumption was false.
        Discarded,
        /// A future stayed pending.
        Waiting,
        /// A call panicked.
        Panicked(CallPanic),
        /// It used up its steps.
        OutOfSteps,
        /// It did not answer in time.
        TimedOut,
        /// It tried to reach outside its process, which was sealed.
        Escaped,
        /// Its process died, for this reason.
        Crashed(String),
    }

    /// The panic of one call.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub struct CallPanic {
        /// The call's number.
        pub call: u32,
        /// `file:line`.
        pub place: String,
        /// The panic's message.
        pub message: String,
        /// The functions on the stack, innermost first, if they were asked for.
        pub frames: Vec<String>,
    }

    /// Something that a test can assert about a call.
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    pub struct Check {
        /// The call's number.
        pub call: u32,
        /// What was looked at.
        pub root: CheckRoot,
        /// The way from there to a part of it.
        pub path: Vec<Access>,
        /// What that held.
        pub seen: Stated,
    }

    /// A value that belongs to a call.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub enum CheckRoot {
        /// What it returned.
        #[default]
        Result,
        /// The argument with this index, before the call.
        Before(u32),
        /// The same, afterwards.
        After(u32),
    }

    /// One step into a value.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[expect(missing_docs, reason = "those with no comment are the variants of `Result` and `Option`")]
    pub enum Access {
        Ok,
        Err,
        Some,
        None,
        /// An item of a list.
        Item(u32),
        /// A field of a tuple.
        Part(u32),
        /// The field, the variant or the getter that has this number.
        View(u32),
        /// A clone of what it refers to.
        Cloned,
    }

    /// What is known of a value.
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    pub enum Stated {
        /// Only that the way to it is open.
        Present,
        /// `assert_eq!` takes it.
        Comparable,
        /// It equals the second expression, which has its very type, and the plainer first one.
        Literal(String, String),
        /// It is a string or a list of this length.
        Length(u64),
        /// `Display` shows this.
        Display(String),
        /// `Debug` shows this.
        Debug(String),
    }
}
