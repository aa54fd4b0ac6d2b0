//! What one test did, decoded from traces.

use crate::{DecisionId, Fingerprint, FunctionKey, PointId, PropertyKey, Vector};
use std::collections::{BTreeMap, BTreeSet};

/// Everything that one test recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Recording {
    /// The functions that it ran.
    pub functions: BTreeMap<FunctionKey, FunctionRecording>,
    /// The states of each property that it reached, with how often it saw them.
    pub properties: BTreeMap<PropertyKey, BTreeMap<PropertyState, u64>>,
    /// How often an `assume!` was false.
    pub broken_assumptions: u64,
    /// What its threads did with channels and locks.
    #[cfg(any(gbt_messages, not(gbt_injected)))]
    pub messages: crate::messages::Log,
}

/// What one test did in one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FunctionRecording {
    /// The counters over all calls.
    pub counters: Vec<u64>,
    /// The counters over the calls with no instrumented function above them. Empty if there were none.
    pub direct: Vec<u64>,
    /// The evaluations of decisions whose vectors are [recorded](crate::Vectors::Recorded), with their counts.
    pub vectors: BTreeMap<(DecisionId, Vector), u64>,
    /// The distinct calls that returned, if states are recorded.
    pub observations: BTreeSet<Observation>,
    /// What kept values or calls out of the observations.
    pub gaps: BTreeSet<StateGap>,
}

/// One call that returned.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Observation {
    /// The arguments, unless one of them is opaque.
    pub input: Option<Fingerprint>,
    /// The return value, and what `&mut` arguments held afterwards.
    pub output: Fingerprint,
    /// The value of each point on its first visit, in the order of the ids.
    pub points: Vec<(PointId, Fingerprint)>,
}

/// Why observations are missing or incomplete.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum StateGap {
    /// An argument has this type, which cannot be fingerprinted.
    OpaqueInput(String),
    /// The output has this type, which cannot be fingerprinted. No call is observed.
    OpaqueOutput(String),
    /// A point's value has this type, which cannot be fingerprinted.
    OpaquePoint(PointId, String),
    /// Sampling stopped at its bound; later calls were not observed.
    SampleBound,
    /// A value was larger than the bound; such calls were not observed.
    SizeBound,
    /// A call returned from inside a macro, where its value cannot be seen; such calls were not observed.
    HiddenReturn,
}

/// The values of a property's atoms at one evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PropertyState {
    /// The atoms. One that was passed over, and panicked or could not be evaluated, has no value.
    pub atoms: Vector,
    /// Whether the property held.
    pub holds: bool,
}

impl Recording {
    /// Adds what another thread, process or run of the same test recorded.
    pub fn absorb(&mut self, other: Recording) {
        for (key, function) in other.functions {
            self.functions.entry(key).or_default().absorb(function);
        }
        for (key, states) in other.properties {
            add_counts(self.properties.entry(key).or_default(), states);
        }
        self.broken_assumptions = self.broken_assumptions.saturating_add(other.broken_assumptions);
        #[cfg(any(gbt_messages, not(gbt_injected)))]
        self.messages.absorb(other.messages);
    }
}

impl FunctionRecording {
    /// Adds another recording of the same function.
    pub fn absorb(&mut self, other: FunctionRecording) {
        add_counters(&mut self.counters, &other.counters);
        add_counters(&mut self.direct, &other.direct);
        add_counts(&mut self.vectors, other.vectors);
        self.observations.extend(other.observations);
        self.gaps.extend(other.gaps);
    }
}

/// Adds `more` to `sum`, counter by counter, lengthening `sum` as needed.
pub fn add_counters(sum: &mut Vec<u64>, more: &[u64]) {
    if sum.len() < more.len() {
        sum.resize(more.len(), 0);
    }
    for (sum, more) in sum.iter_mut().zip(more) {
        *sum = sum.saturating_add(*more);
    }
}

pub(crate) fn add_counts<K: Ord>(sum: &mut BTreeMap<K, u64>, more: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in more {
        let sum = sum.entry(key).or_default();
        *sum = sum.saturating_add(count);
    }
}
