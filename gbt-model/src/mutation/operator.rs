//! The kinds of change.

use crate::prelude::*;
use core::fmt;
use core::str::FromStr;

macro_rules! operators {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A kind of change. Its name is stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
        pub enum Operator {
            $($(#[$doc])* $variant,)*
        }

        impl Operator {
            /// Every operator.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in reports and on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

operators! {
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
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Operator {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|operator| operator.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|operator| operator.name()).collect();
            format!("there is no operator `{name}`; the operators are {}", names.join(", "))
        })
    }
}
