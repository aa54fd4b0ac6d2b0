//! The probes that a plan can ask for. `gbt-rewrite` has the code of each.

use crate::{MatchForm, PatternText};
use gbt_model::{DecisionId, PointId, Slot};
use std::ops::Range;

/// Something to add to a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoverageProbe {
    /// The bytes that it stands around, or the place at which it stands.
    pub range: Range<usize>,
    /// Of two probes around one range, the deeper is the inner.
    pub depth: u32,
    /// How it finds its counters.
    pub counting: Counting,
    /// The index of the innermost [part](super::PlannedPart) that it lies in.
    pub part: Option<usize>,
    /// What it does.
    pub action: Action,
}

/// How a probe finds its counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counting {
    /// In the frame of a function or a closure.
    #[default]
    Frame,
    /// In the frame of a future, which can change thread.
    Future,
    /// In the frame of a `const fn`.
    Constant,
    /// It asks the thread for them each time.
    Loose,
    /// The same, where the compiler may run it.
    ConstantLoose,
}

impl Counting {
    /// Whether the compiler may run the probe.
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Constant | Self::ConstantLoose)
    }

    pub(crate) fn of_frame(is_async: bool) -> Self {
        if is_async { Self::Future } else { Self::Frame }
    }
}

/// What a [`CoverageProbe`] does. Decisions number their scratch variables by how deeply they nest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum Action {
    /// At the start of a function, closure or async block: makes its frame, with the `scratch` variables that
    /// its decisions need, and counts the entry. The `slot` of the function itself is 0.
    Enter { slot: Slot, scratch: Scratch },
    /// Where a statement can stand: counts. `attrs` are those of the next statement that must hold for it too.
    Hit { slot: Slot, attrs: Vec<Range<usize>> },
    /// At the start of a bare expression, before any other probe there: opens a block.
    OpenBrace,
    /// Around that expression: closes the block.
    CloseBrace,
    /// Around an `if` with no `else`: adds one that counts.
    AddElse(Slot),
    /// Around a value: counts once it has been computed, in `slot` plus twice the value of any `path` variable.
    After { slot: Slot, path: Option<u32> },
    /// Around a value: counts before it is computed.
    Before(Slot),
    /// Before a `let` condition in a chain: counts.
    BeforeLet(Slot),
    /// Around a condition, or after one that `is_let` in its chain: counts it in `slot` if false, and in the next if
    /// true. With a `step`, each path through its decision that reaches it has two slots.
    Condition { slot: Slot, is_let: bool, step: Option<PathStep> },
    /// Around a condition that may never return, as in `ok || die()`: keeps rustc from calling its probe unreachable.
    HideDivergence,
    /// Around the condition with this `index` in its decision, or around its negation if `negated`: adds it to the
    /// evaluation in a scratch `variable`.
    Note { variable: u32, index: u32, negated: bool },
    /// Around a part of a decision that can end it: records the evaluation in `variable` if it does. `ends` says
    /// whether false ends it, and whether true does.
    Commit { variable: u32, decision: DecisionId, ends: [bool; 2] },
    /// Around a loop: gives it a count of its turns, and may count its normal end.
    Loop(Option<Slot>),
    /// At the start of a loop's body: counts the first turn in this slot, the second in the next, and others after.
    Turn(Slot),
    /// Around the iterator of a `for`: counts its end.
    Each(Slot),
    /// In place of the keyword `while`: opens a `loop` with an `if`, and counts each test of the condition.
    WhileHead(Slot, Vec<FlowStep>),
    /// Around a `while`: closes that `loop`, and counts the failure of the condition.
    WhileTail(Slot),
    /// Around the operand of `?`: counts in `slot` if it goes on, and in the next if it returns. If it `observes`,
    /// it also records what the function returns.
    Try { slot: Slot, observes: bool },
    /// Around the operand of `.await`.
    Await,
    /// Before a statement with a macro that may suspend the future.
    Leave,
    /// At the start of a function: samples the call.
    Observe(Observed),
    /// At the start of a function whose return type cannot be named: says so, with the sampling slot and the type.
    Unobservable(Slot, Range<usize>),
    /// Before that: runs the rest with a stand-in for the `Formatter` at these bytes, while this slot says to sample.
    Formatting(Slot, Range<usize>),
    /// At the end of such a function.
    FormattingEnd,
    /// In place of the parameter `_`: a name, so that it can be read.
    Name(u32),
    /// At the start and at the `end` of a function's body: passes its value through the sample.
    Body { end: bool },
    /// Around the operand of `return`.
    Return,
    /// Around a `return` with no operand.
    ReturnNothing,
    /// Around a `$e:expr` in a macro's input, whose invisible brackets rustc would forget, and around a closure's
    /// body that would be read otherwise as a statement.
    Parentheses,
    /// Around a point.
    Value(PointId),
    /// Around a condition that can end a logical point: the point's value when it is false, and when it is true.
    Outcome(PointId, [Option<bool>; 2]),
    /// Counts def-use pairs.
    Flow(Anchor, Vec<FlowStep>),
    /// At the start of a part, or around one that is a value: declares its scratch variables, if it has any.
    Declare(Scratch),
    /// Around a call in a `const fn`: puts the function on the thread's stack meanwhile.
    Calling,
    /// Puts arms before a pattern that note which alternatives match. It counts them too, unless the pattern is an arm's.
    Match(MatchForm, Vec<CountedAlternatives>),
    /// At the start of an arm's body: counts the alternatives that were noted.
    Matched(Vec<CountedAlternatives>),
    /// Before a `let`: matches the place in these bytes, and counts the alternatives.
    Retest(Retest, Range<usize>, Vec<CountedAlternatives>),
}

/// One or-pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CountedAlternatives {
    /// The slot of its first alternative, which the others follow.
    pub slot: Slot,
    /// The scratch variable that holds the number of the first that matches.
    pub variable: u32,
    /// See [`OrPattern::narrowed`](crate::OrPattern::narrowed).
    pub narrowed: Vec<PatternText>,
    /// The pattern `_`, if the whole can match without this or-pattern, so that an earlier note must be forgotten.
    pub forgets: Option<PatternText>,
}

/// What the `let` after an [`Action::Retest`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Retest {
    /// A statement, with those of its attributes that the probe needs too.
    Statement(Vec<Range<usize>>),
    /// The first condition of an `if` or a `while`.
    First,
    /// Any other link of a chain.
    Link,
}

/// How a probe of data flow stands to its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// As statements.
    Statement,
    /// As statements, in braces that are put around a bare expression.
    Braces,
    /// Before a Boolean condition.
    Before,
    /// Before a guard or a `let` condition, as one more link of its chain.
    BeforeLet,
    /// After a value.
    After,
    /// After a Boolean condition, whose value it sees.
    Condition,
    /// In the `loop` that a `while` becomes, before its condition.
    WhileHead,
}

/// One thing that a probe of data flow does. A shadow holds the number of its variable's last definition;
/// a variable with one definition has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum FlowStep {
    /// Declares a shadow.
    Declare(u32),
    /// Sets `shadow` to `index`.
    Define { shadow: u32, index: u32 },
    /// Counts in `slot` plus the shadow.
    Count { slot: Slot, shadow: Option<u32> },
    /// Counts in `slot` plus twice the shadow, plus 1 if the condition is true.
    CountOutcome { slot: Slot, shadow: Option<u32> },
}

/// One condition's part in numbering the paths through a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathStep {
    /// The path variable.
    pub variable: u32,
    /// Whether only one path reaches the condition, so that the variable is not read.
    pub first: bool,
    /// What is added to the variable when the condition is false, and when it is true.
    pub offsets: [u32; 2],
}

/// How many scratch variables of each kind a frame needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scratch {
    /// Numbers of paths.
    pub paths: u32,
    /// Evaluations.
    pub evaluations: u32,
    /// Numbers of alternatives.
    pub alternatives: u32,
}

/// What is sampled of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct Observed {
    /// The first of the sampling slots.
    pub slot: Slot,
    pub returns: SampledResult,
    pub points: u32,
    pub parameters: Vec<SampledParameter>,
}

/// What a function returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SampledResult {
    /// Nothing, wherever it returns.
    Nothing,
    /// Nothing, but it may also be cancelled, so its returns have probes.
    NothingOrCancelled,
    /// A value of the type at these bytes.
    Type(Range<usize>),
}

/// A variable that a function's parameters bind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampledParameter {
    /// How the sample gets at it.
    pub name: ParameterName,
    /// Its `cfg` attributes.
    pub attrs: Vec<Range<usize>>,
    /// What it adds to the output.
    pub afterwards: Afterwards,
}

/// How a sample gets at a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterName {
    /// By the name in these bytes.
    Written(Range<usize>),
    /// By the number that [`Action::Name`] gave it.
    Given(u32),
    /// Not at all. These bytes hold its type.
    Unread(Range<usize>),
}

/// What a sample must leave alone, since another macro would then make other code of the function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spared {
    /// The parameters at these positions.
    Parameters(Vec<u32>),
    /// The whole call, because of the type in these bytes.
    Call(Range<usize>),
}

/// What a parameter adds to the output of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Afterwards {
    /// Nothing: it is no `&mut`.
    Nothing,
    /// What its target holds when the function has returned.
    Watched,
    /// A part that is unseen, since its target cannot be read then.
    Lost,
}
