//! The parts that an injected runtime is put together from.

use alloc::collections::BTreeSet;

/// The crate of derives that the command line compiles.
pub const DERIVE_CRATE: &str = "__gbt_derive";

/// What the rewritten code of one build asks of the runtime.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuntimeNeeds {
    /// The parts that it calls. Each brings its [base](RuntimePart::base) along.
    pub parts: BTreeSet<RuntimePart>,
    /// The source of the derive of `State`, if it puts that on the workspace's types.
    pub derive_source: Option<&'static str>,
    /// Whether it has probes in a `const fn`, where the toolchain allows.
    pub constants: bool,
}

/// A part of the runtime, which a build asks for if its rewritten code calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RuntimePart {
    /// Counts, states and properties.
    Counters,
    /// The stand-ins for channels, locks and threads, and their scheduler.
    Messages,
    /// Branch distances, and the harness of generated calls.
    Distance,
    /// The switches of mutants.
    Mutation,
    /// The probes that follow a mutant's error, with switches of their own.
    Propagation,
}

impl RuntimePart {
    /// Every part.
    pub const ALL: [Self; 5] =
        [Self::Counters, Self::Messages, Self::Distance, Self::Mutation, Self::Propagation];

    /// The name by which rewritten code knows the crate that holds it.
    pub const fn crate_name(self) -> &'static str {
        match self {
            Self::Counters | Self::Messages | Self::Distance => "__gbt",
            Self::Mutation => "__gbt_mutation",
            Self::Propagation => "__gbt_propagation",
        }
    }

    /// The `cfg` that puts it into that crate.
    pub const fn cfg(self) -> &'static str {
        match self {
            Self::Counters => "gbt_counters",
            Self::Messages => "gbt_messages",
            Self::Distance => "gbt_distance",
            Self::Mutation => "gbt_mutation",
            Self::Propagation => "gbt_propagation",
        }
    }

    /// The part that it is built on, which its crate holds too.
    pub const fn base(self) -> Option<Self> {
        match self {
            Self::Counters | Self::Mutation => None,
            Self::Messages | Self::Distance => Some(Self::Counters),
            Self::Propagation => Some(Self::Mutation),
        }
    }
}
