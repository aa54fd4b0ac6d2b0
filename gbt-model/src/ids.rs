//! Identifiers. Keys are stable hashes; ids number the items of one function or one run.

use core::fmt;

macro_rules! keys {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(pub u64);

        wire!(@fields $name: 0);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:016x}", self.0)
            }
        }
    )*};
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// It counts from 0 and is shown counting from 1.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(pub u32);

        wire!(@fields $name: 0);

        impl $name {
            /// The id of the item at `index`.
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            /// The id as an index.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0 + 1)
            }
        }
    )*};
}

keys! {
    /// A function: a hash of its crate, file, path and tokens. Moving it within its file keeps the key.
    FunctionKey;
    /// A property: a hash of its crate, file, name and tokens.
    PropertyKey;
    /// A hash that stands for a value seen at run time.
    Fingerprint;
}

impl Fingerprint {
    /// The output of a function that returns nothing and takes no `&mut`.
    pub const NOTHING: Self = Self(0);
}

ids! {
    /// A counter in a function's record.
    Slot = "#";
    /// A statement of a function.
    StatementId = "S";
    /// A block of a function.
    BlockId = "B";
    /// A condition of a function.
    ConditionId = "E";
    /// A decision of a function.
    DecisionId = "D";
    /// An arithmetic, comparison or logical expression of a function whose value is recorded.
    PointId = "P";
    /// A test of a run.
    TestId = "T";
}
