//! What a traced process is asked, and what it answers.

use super::{Print, Scalar, Site};
use crate::prelude::*;
use alloc::borrow::Cow;

wire! {
    /// What a process is to record.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Request {
        /// The kind of record.
        pub pass: Watching,
        /// The points to watch, in order.
        pub points: Vec<Site>,
        /// Whether to record text for people too, and not only fingerprints.
        pub describe: bool,
        /// Whether the process runs several tests, each on a thread of its name and with no other threads.
        pub by_test: bool,
        /// Whether `Debug` may stand in for a missing fingerprint. It runs the user's code.
        pub use_debug: bool,
    }

    /// One way of watching a test.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum Watching {
        /// Every statement and branch that runs, as [`TracedEvent::Reached`].
        Reach,
        /// Up to this many calls from test code, as [`TracedEvent::Direct`] and [`TracedEvent::Sample`].
        Survey(u64),
        /// The call from test code with this ordinal, as [`TracedEvent::Detail`].
        Zoom(u64),
        /// Up to this many distinct inputs of each function with a watched point, as [`TracedEvent::Call`].
        Calls(u64),
        /// These calls, each in a copy of the process with its mutant on, as [`TracedEvent::Replayed`].
        Replay(Vec<Replay>),
    }

    /// One record of a traced process.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum TracedEvent {
        /// This site ran.
        Reached(Site),
        /// A call from test code ended.
        Direct(DirectCall),
        /// A point saw these values.
        Sample(Sample),
        /// One step of the call that is zoomed in on.
        Detail(Detail),
        /// A function with a watched point was called with a new input.
        Call(TracedCall),
        /// A replay ended.
        Replayed(Replayed),
        /// A bound was reached, for this function or, with the default site, for the process.
        Cut(Site),
        /// The events that follow belong to this test.
        Test(Cow<'static, str>),
    }

    /// What a [`Detail`] records.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum DetailKind {
        /// A call starts, with its arguments.
        Enter,
        /// A statement starts or a block ends, with the live variables.
        Step,
        /// A watched point ran, with its value if that is a primitive.
        Point,
        /// A call ends, with its outputs.
        Leave,
    }

    /// A call with no instrumented function above it.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct DirectCall {
        /// How many such calls started before it.
        pub ordinal: u64,
        pub function: Site,
        /// Whether its caller may be something other than test code: it ran on one thread while another was
        /// inside the product, or it is a closure that outlived its function.
        pub detached: bool,
        pub input: Print,
        /// The return value, and what `&mut` arguments held afterwards.
        pub output: Print,
        /// The watched points that ran during it.
        pub points: Vec<Visits>,
    }

    /// All visits to one point during one [`DirectCall`].
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub struct Visits {
        /// The point.
        pub point: Site,
        /// The values that it produced, if all were primitives.
        pub values: Option<u64>,
        /// The live variables after its statement.
        pub states: Print,
        /// For each depth of the stack that every visit lay beneath, outermost first, the calls at that depth.
        pub levels: Vec<Level>,
    }

    /// The calls at one depth of the stack during which a point ran.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub struct Level {
        /// The function of the first.
        pub function: Site,
        /// Their outputs.
        pub outputs: Print,
    }

    /// One visit to a point.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Sample {
        pub point: Site,
        pub left: Option<Scalar>,
        pub right: Option<Scalar>,
        pub value: Option<Scalar>,
        /// The arguments of the call, for the first few visits.
        pub arguments: Option<Cow<'static, str>>,
    }

    /// One step of a call.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[expect(missing_docs, reason = "its fields speak for themselves")]
    pub struct Detail {
        pub kind: DetailKind,
        pub site: Site,
        pub values: Vec<Shown>,
    }

    /// A value with its name and its text.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Shown {
        /// The variable; empty for a return value or a point's value.
        pub name: Cow<'static, str>,
        /// Its fingerprint.
        pub print: Print,
        /// How it reads, shortened if it is long.
        pub text: Cow<'static, str>,
    }

    /// One call of a function, as a test case of the function.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct TracedCall {
        pub function: Site,
        pub input: Print,
        /// The arguments as text, if they are described.
        pub arguments: Cow<'static, str>,
        /// The state after each watched point that ran.
        pub states: Vec<PointState>,
        /// The hash of the branches taken, in order.
        pub path: u64,
        /// How many branches were taken.
        pub path_length: u64,
        /// The first few of them.
        pub path_start: Vec<Site>,
        /// The output, unless the call panicked, or returned NaN or an infinity.
        pub output: Option<Print>,
    }

    /// The live variables after the first execution of a point's statement.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[expect(missing_docs, reason = "its fields speak for themselves")]
    pub struct PointState {
        pub point: Site,
        pub state: Print,
    }

    /// A call to be made with a mutant on.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Replay {
        /// The mutant's point.
        pub point: Site,
        /// The number that switches the mutant on.
        pub mutant: u64,
        /// The hashes of the inputs, in order.
        pub inputs: Vec<u64>,
    }

    /// What became of one input of a [`Replay`].
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Replayed {
        /// The number of the mutant.
        pub mutant: u64,
        /// The call. It has no output if it crashed or did not end.
        pub call: TracedCall,
    }
}
