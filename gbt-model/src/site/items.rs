//! The countable items of a function, other than decisions.

use super::Count;
use crate::prelude::*;
use crate::{BlockId, DecisionId, PointId, Span, StatementId};

wire! {
    /// Why an item does not count unless it runs.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Exemption {
        /// A block that holds only `unreachable!(…)`, with its statement and branch. Exempt by default.
        Unreachable,
        /// The error side of `write!(…)?` in a formatting impl. Exempt on request.
        FormatError,
        /// The compiler runs it, to compute a constant.
        CompileTime,
    }

    /// A `let`, an expression statement, a macro statement or a tail expression.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Statement {
        pub id: StatementId,
        /// Where it is, without its attributes.
        pub span: Span,
        /// How often it started.
        pub entered: Count,
        /// How often it ended normally; the other entries were abrupt. Unknown where no probe can follow it.
        pub completed: Option<Count>,
        pub exemption: Option<Exemption>,
    }

    /// A block that control chooses to enter.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Block {
        pub id: BlockId,
        pub kind: BlockKind,
        /// Where it is. An added `else` has the span of its `if` keyword.
        pub span: Span,
        pub entered: Count,
        /// How often it ended normally, where that is known.
        pub completed: Option<Count>,
        pub exemption: Option<Exemption>,
    }

    /// What a [`Block`] is part of.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the variants with no comment speak for themselves")]
    pub enum BlockKind {
        Body,
        /// The first block of an `if`.
        Then,
        Else,
        /// The empty `else` of an `if` that has none.
        AddedElse,
        LoopBody,
        Arm,
        LetElse,
        Closure,
        Async,
        /// Statements that a macro is given, or that it expands to.
        InMacro,
    }

    /// A place where control goes one of several ways.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Fork {
        /// What kind it is.
        pub kind: ForkKind,
        /// The part that chooses: the condition, the iterator, the scrutinee, the pattern of a `let`, or the `?`.
        pub span: Span,
        /// The decision of an `if` or a `while`.
        pub decision: Option<DecisionId>,
        /// The ways, in the order given by [`ForkKind`].
        pub branches: Vec<Branch>,
    }

    /// What a [`Fork`] is, and the order of its branches.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum ForkKind {
        /// An `if` that is a statement or a tail expression, or has no `else`: then, else.
        If,
        /// Any other `if … else`, which also counts for the `conditional` criterion: then, else.
        Conditional,
        /// Into the body; out because the condition failed.
        While,
        /// Into the body; out because the iterator ended.
        For,
        /// One branch for each arm.
        Match,
        /// The pattern matched; it did not.
        LetElse,
        /// `?` went on; it returned.
        Try,
        /// `catch_unwind` gave the closure's value; it caught a panic.
        Unwind,
        /// One branch for each alternative of an or-pattern. They are items of `pattern`, and not of `branch`.
        Alternatives,
    }

    /// One way out of a [`Fork`].
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Branch {
        /// The pattern of an arm, or an alternative; for other forks, the fork's own span.
        pub span: Span,
        pub taken: Count,
        pub exemption: Option<Exemption>,
    }

    /// A loop, and how often one entry started its body 0 times, once, and more than once.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Loop {
        /// Its head, from the keyword to the body.
        pub span: Span,
        /// Entries that never started the body. A `loop` has no such item.
        pub zero: Option<Count>,
        /// Entries that started it once.
        pub once: Count,
        /// Entries that started it more than once.
        pub many: Count,
    }

    /// A call or a method call.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Call {
        /// The callee, or the method's name.
        pub span: Span,
        /// How often it was reached.
        pub reached: Count,
    }

    /// A definition of a local or a parameter, and a use that it can reach.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct DefUse {
        pub variable: String,
        pub definition: Span,
        pub usage: Span,
        pub kind: UseKind,
        /// How often the use saw that definition.
        pub seen: Count,
    }

    /// How a variable is used.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum UseKind {
        /// In a computation: an item of `c_use`.
        Computation,
        /// In a condition that had this outcome: an item of `p_use`.
        Condition(bool),
        /// In what a `match` chooses by, which took the arm with this index: an item of `p_use`.
        Branch(u32),
    }

    /// An arithmetic, comparison or logical expression whose value is recorded.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "its fields speak for themselves")]
    pub struct Point {
        pub id: PointId,
        pub span: Span,
    }
}
