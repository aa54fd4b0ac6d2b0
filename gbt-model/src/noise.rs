//! Code that is seldom worth a test.

use crate::Span;
use crate::prelude::*;
use serde::{Deserialize, Serialize};

named! {
    /// A kind of code whose gaps and survivors are noise. Its name is stable.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum NoiseRule, by name {
        /// The room that a collection reserves.
        Capacity = "capacity",
        /// Logging, and the branches and values that serve nothing else.
        Logging = "logging",
        /// An impl of `Debug`.
        Debug = "debug",
        /// An impl of `Hash`.
        Hash = "hash",
        /// The text of an error or a panic.
        Message = "message",
        /// A sleep, and the delay that is worked out for it.
        Sleep = "sleep",
    }
}

/// What a [`NoisyPlace`] makes noise of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoiseReach {
    /// Each gap and each mutant that lies within it.
    Within,
    /// The mutants that replace just that span.
    OwnMutants,
    /// The gaps that have just that span.
    OwnGaps,
}

/// A place that a rule applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct NoisyPlace {
    pub span: Span,
    pub rule: NoiseRule,
    pub reach: NoiseReach,
}

/// The noise in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileNoise(pub Vec<NoisyPlace>);

impl FileNoise {
    /// The rule by which a mutant that replaces `span` is noise.
    pub fn of_mutant(&self, span: Span) -> Option<NoiseRule> {
        self.rule(span, NoiseReach::OwnMutants)
    }

    /// The rule by which a gap at `span` is noise.
    pub fn of_gap(&self, span: Span) -> Option<NoiseRule> {
        self.rule(span, NoiseReach::OwnGaps)
    }

    fn rule(&self, span: Span, own: NoiseReach) -> Option<NoiseRule> {
        let applies = |place: &&NoisyPlace| match place.reach {
            NoiseReach::Within => place.span.holds(span),
            reach => reach == own && place.span == span,
        };
        self.0.iter().find(applies).map(|place| place.rule)
    }
}
