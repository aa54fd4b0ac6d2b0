//! The kinds of change.

use crate::prelude::*;
use core::str::FromStr;
use serde::{Deserialize, Serialize};

named! {
    /// A kind of change. Its name is stable.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Operator, by name {
        /// Each of `+ - * / %` by each other.
        Arithmetic = "arithmetic",
        /// A comparison by its opposite, its mirror image or `==`.
        Comparison = "comparison",
        /// `<` and `<=` by each other, and `>` and `>=`.
        Boundary = "boundary",
        /// `&&` and `||` by each other.
        Logical = "logical",
        /// Each of `& | ^` by each other.
        Bit = "bit",
        /// `<<` and `>>` by each other.
        Shift = "shift",
        /// The operator of a compound assignment by the others of its family.
        CompoundAssignment = "compound_assignment",
        /// A `-` or `!` deleted.
        Unary = "unary",
        /// A number by its neighbours, a boolean by its opposite, a string by another.
        Literal = "literal",
        /// The condition of an `if` or `while` by a constant.
        ForcedCondition = "forced_condition",
        /// A match guard by a constant.
        MatchGuard = "match_guard",
        /// A match arm deleted, so that the catch-all arm takes its values.
        ArmDeletion = "arm_deletion",
        /// A call or an assignment deleted.
        StatementDeletion = "statement_deletion",
        /// A field of a struct expression deleted, so that it comes from the base.
        FieldDeletion = "field_deletion",
        /// A function's body by a value of its return type.
        FunctionBody = "function_body",
        /// An alternative of an or-pattern deleted, so that its values go to a later arm or fail to match.
        AlternativeDeletion = "alternative_deletion",
    }
}

impl FromStr for Operator {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|operator| operator.name() == name).ok_or_else(|| {
            format!(
                "there is no operator `{name}`; the operators are {}",
                Self::ALL.map(Self::name).join(", ")
            )
        })
    }
}
