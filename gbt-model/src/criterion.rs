//! The coverage criteria.

use crate::prelude::*;
use core::fmt;
use core::str::FromStr;
use serde::{Deserialize, Serialize};

named! {
    /// A way to count coverage. Reports show them in this order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Criterion, by key {
        /// Each function was entered.
        Function = "function",
        /// On each line, a function or a statement started.
        Line = "line",
        /// Each statement started.
        Statement = "statement",
        /// Each block was entered.
        Block = "block",
        /// Each branch was taken.
        Branch = "branch",
        /// Each branch was taken; in a public function, with no instrumented caller.
        DirectBranch = "direct_branch",
        /// Each loop ran its body 0 times, once and more than once.
        Loop = "loop",
        /// Each arm of an `if … else` inside an expression was chosen.
        Conditional = "conditional",
        /// Each condition was true and was false.
        Condition = "condition",
        /// Each condition was effective while true and while false.
        Mcdc = "mcdc",
        /// Each condition has an independence pair.
        McdcUniqueCause = "mcdc_unique_cause",
        /// Each call was reached.
        Call = "call",
        /// Each definition reached each of its uses in a computation.
        CUse = "c_use",
        /// Each definition reached each of its uses in a predicate, with each outcome.
        PUse = "p_use",
        /// Each alternative of an or-pattern was the one that matched.
        Pattern = "pattern",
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
