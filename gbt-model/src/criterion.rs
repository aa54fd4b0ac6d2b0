//! The coverage criteria.

use crate::prelude::*;
use core::fmt;
use core::str::FromStr;

/// A way to count coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Criterion {
    /// Each function was entered.
    Function,
    /// On each line, a function or a statement started.
    Line,
    /// Each statement started.
    Statement,
    /// Each block was entered.
    Block,
    /// Each branch was taken.
    Branch,
    /// Each branch was taken; in a public function, with no instrumented caller.
    DirectBranch,
    /// Each loop ran its body 0 times, once and more than once.
    Loop,
    /// Each arm of an `if … else` inside an expression was chosen.
    Conditional,
    /// Each condition was true and was false.
    Condition,
    /// Each condition was effective while true and while false.
    Mcdc,
    /// Each condition has an independence pair.
    McdcUniqueCause,
    /// Each call was reached.
    Call,
    /// Each definition reached each of its uses in a computation.
    CUse,
    /// Each definition reached each of its uses in a predicate, with each outcome.
    PUse,
}

impl Criterion {
    /// Every criterion, in the order that reports show them.
    pub const ALL: [Self; 14] = [
        Self::Function,
        Self::Line,
        Self::Statement,
        Self::Block,
        Self::Branch,
        Self::DirectBranch,
        Self::Loop,
        Self::Conditional,
        Self::Condition,
        Self::Mcdc,
        Self::McdcUniqueCause,
        Self::Call,
        Self::CUse,
        Self::PUse,
    ];

    /// The name in flags and JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Line => "line",
            Self::Statement => "statement",
            Self::Block => "block",
            Self::Branch => "branch",
            Self::DirectBranch => "direct_branch",
            Self::Loop => "loop",
            Self::Conditional => "conditional",
            Self::Condition => "condition",
            Self::Mcdc => "mcdc",
            Self::McdcUniqueCause => "mcdc_unique_cause",
            Self::Call => "call",
            Self::CUse => "c_use",
            Self::PUse => "p_use",
        }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.key())
    }
}

/// A name that is not a criterion. Its message lists those that are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownCriterion(String);

impl fmt::Display for UnknownCriterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let valid = Criterion::ALL.map(Criterion::key).join(", ");
        write!(f, "`{}` is not a criterion; use one of: {valid}", self.0.escape_debug())
    }
}

impl core::error::Error for UnknownCriterion {}

impl FromStr for Criterion {
    type Err = UnknownCriterion;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let key = name.trim().to_ascii_lowercase().replace('-', "_");
        Self::ALL
            .into_iter()
            .find(|criterion| criterion.key() == key)
            .ok_or_else(|| UnknownCriterion(name.to_owned()))
    }
}
