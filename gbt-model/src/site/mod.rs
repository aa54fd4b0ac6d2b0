//! The site map: everything that can be counted in some source, and which counter holds each count.

mod count;
mod decision;
mod function;
mod items;

use crate::prelude::*;

pub use count::Count;
pub use decision::{Condition, Decision, Formula, Vectors};
pub use function::{CfgRegion, FunctionMap};
pub use items::*;

use crate::{FunctionKey, PropertyKey, Span};
use alloc::collections::BTreeMap;
use core::fmt;

/// The measured functions of some crates, those left out, and their properties.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SiteMap {
    /// The measured functions.
    pub functions: Vec<FunctionMap>,
    /// What could not be measured, or was asked not to be.
    pub skipped: Vec<Skipped>,
    /// The properties, also those in test code.
    pub properties: Vec<PropertyMap>,
    /// The counters of what the compiler ran of each function, to compute constants.
    pub evaluated: BTreeMap<FunctionKey, Vec<u64>>,
}

impl SiteMap {
    /// Puts the map in source order, with each entry once. Code that is live in any copy of a function
    /// (its test and non-test builds, or two feature sets) stays live.
    pub fn normalize(&mut self) {
        self.functions.sort_by(|a, b| (&a.file, a.span, a.key).cmp(&(&b.file, b.span, b.key)));
        self.functions.dedup_by(|copy, kept| {
            let same = copy.key == kept.key;
            if same {
                kept.revive(copy);
            }
            same
        });
        self.skipped.sort();
        self.skipped.dedup();
        self.properties.sort_by(|a, b| (&a.file, a.span, a.key).cmp(&(&b.file, b.span, b.key)));
        // A crate that links another sees its properties where probes have pushed them: further right.
        let mut seen = alloc::collections::BTreeSet::new();
        self.properties.retain(|property| seen.insert(property.key));
    }

    /// Adds everything in `other`. Call [`SiteMap::normalize`] after the last addition.
    pub fn append(&mut self, other: SiteMap) {
        self.functions.extend(other.functions);
        self.skipped.extend(other.skipped);
        self.properties.extend(other.properties);
        for (function, counters) in other.evaluated {
            counters
                .into_iter()
                .enumerate()
                .for_each(|(slot, count)| self.note_evaluated(function, slot, count));
        }
    }

    /// Adds `count` to what the compiler has counted in a `slot` of `function`.
    pub fn note_evaluated(&mut self, function: FunctionKey, slot: usize, count: u64) {
        let counters = self.evaluated.entry(function).or_default();
        counters.resize(counters.len().max(slot + 1), 0);
        counters[slot] = counters[slot].saturating_add(count);
    }
}

wire! {
    /// A function, a part of one or a file that is not measured.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Skipped {
        /// The file, relative to the workspace root, with `/` between folders.
        pub file: String,
        pub span: Span,
        /// The function's path, or the file's module.
        pub name: String,
        pub reason: SkipReason,
    }

    /// Why something is not measured.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum SkipReason {
        /// It is a `const fn`, which only the command line can measure, and only with a toolchain that passes its check.
        ConstFn,
        /// Its body is assembly alone.
        Naked,
        /// It has `#[gbt::skip]`, or is inside an item that has.
        Attribute,
        /// A `// gbt: skip` or `// gbt: off` comment covers it.
        Comment,
        /// A setting excludes it.
        Setting,
        /// It carries the attribute, but test code counts nowhere.
        TestCode,
        /// It is inside a macro, in a form that cannot be parsed before expansion.
        InMacro,
        /// It nests deeper than the limit given.
        TooDeep(u32),
        /// It cannot be parsed; the parser's message.
        Unparsable(String),
        /// It does not compile with probes; the compiler's message.
        DoesNotCompile(String),
        /// Its source changed after the tests ran.
        Stale,
        /// Another reason, in words.
        Other(String),
        /// It is a part of a function that is otherwise measured. The reason, in words.
        Part(String),
        /// Only the compiler runs it, so no switch can reach it.
        CompileTime,
    }
}

impl SkipReason {
    /// Whether gbt cannot measure the code, though it is the product's and the user has not left it out.
    pub fn is_blind_spot(&self) -> bool {
        !matches!(
            self,
            Self::Attribute
                | Self::Comment
                | Self::Setting
                | Self::TestCode
                | Self::CompileTime
                | Self::Stale
        )
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConstFn => f.write_str("const fn"),
            Self::Naked => f.write_str("naked fn"),
            Self::Attribute => f.write_str("excluded by an attribute"),
            Self::Comment => f.write_str("excluded by a comment"),
            Self::Setting => f.write_str("excluded by a setting"),
            Self::TestCode => f.write_str("test code"),
            Self::InMacro => f.write_str("inside a macro whose text cannot be parsed"),
            Self::TooDeep(limit) => write!(f, "nested more than {limit} levels deep"),
            Self::Unparsable(message) => write!(f, "cannot be parsed: {message}"),
            Self::DoesNotCompile(message) => write!(f, "does not compile with probes: {message}"),
            Self::Stale => f.write_str("changed since the tests ran"),
            Self::Other(reason) | Self::Part(reason) => f.write_str(reason),
            Self::CompileTime => f.write_str("only the compiler runs it"),
        }
    }
}

wire! {
    /// One `property!` or `assert_property!`.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct PropertyMap {
        /// Its key in traces.
        pub key: PropertyKey,
        /// The name that the user gave it.
        pub name: String,
        /// The file, relative to the workspace root, with `/` between folders.
        pub file: String,
        /// The hash of that file when it was compiled, if it could be read.
        pub file_hash: Option<crate::ContentHash>,
        /// The macro call.
        pub span: Span,
        /// The text of each atom, in source order.
        pub atoms: Vec<String>,
        /// How the atoms combine.
        pub formula: Formula,
        /// Whether a violation panics.
        pub asserts: bool,
    }
}

/// The macros whose conditions can be taken as properties.
pub const ASSERTING_MACROS: [&str; 3] = ["assert", "debug_assert", "ensure"];

impl PropertyMap {
    /// Whether it is the condition of one of the [`ASSERTING_MACROS`], with which its name then starts.
    pub fn is_assertion(&self) -> bool {
        self.name.split_once("! ").is_some_and(|(name, _)| ASSERTING_MACROS.contains(&name))
    }
}
