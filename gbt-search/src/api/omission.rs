//! The public functions that no test calls, and why.

use gbt_model::FunctionKey;
use std::fmt;

/// A public function that no generated test calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    /// Its file, relative to the workspace root.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// Its path.
    pub name: String,
    /// Why it is not called.
    pub reason: Omission,
    /// Its key.
    pub key: FunctionKey,
}

/// Why a public function is not called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// It is an `unsafe fn`.
    Unsafe,
    /// It can reach the world outside the process, through what is named.
    Effect(String),
    /// It tried that when it was called, and was stopped.
    Escapes,
    /// A macro defines it that is not expanded.
    InMacro,
    /// An attribute or a comment excludes it.
    Excluded,
    /// It implements this trait of another crate.
    ForeignTrait(String),
    /// No path outside the crate leads to it.
    NotExported,
    /// The search cannot make a value of this type.
    Parameter(String),
    /// The compiler refused the call, with this message.
    DoesNotCompile(String),
}

impl Omission {
    /// Whether naming the function lifts the reason.
    pub fn is_precaution(&self) -> bool {
        matches!(self, Self::Unsafe | Self::Effect(_) | Self::Escapes)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsafe => f.write_str("it is an unsafe fn"),
            Self::Effect(what) => write!(f, "it can reach {what}"),
            Self::Escapes => f.write_str(
                "through a dependency, it tried to change a file, use the network or reach another process",
            ),
            Self::InMacro => f.write_str("a macro defines it, in a way that is not followed"),
            Self::Excluded => f.write_str("it is marked to be skipped"),
            Self::ForeignTrait(path) => {
                write!(f, "it is reached only through `{path}`, a trait of another crate")
            }
            Self::NotExported => f.write_str("the crate does not export it"),
            Self::Parameter(ty) => write!(f, "no way is known to make a `{ty}`"),
            Self::DoesNotCompile(message) => write!(f, "the call does not compile: {message}"),
        }
    }
}
