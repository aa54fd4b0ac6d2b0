//! What one test did, decoded from traces.

use crate::prelude::*;
use crate::{DecisionId, Fingerprint, FunctionKey, PointId, PropertyKey, Vector};
use alloc::collections::{BTreeMap, BTreeSet};
use serde::{Deserialize, Serialize};

/// Everything that one test recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    /// The functions that it ran.
    pub functions: BTreeMap<FunctionKey, FunctionRecording>,
    /// The states of each property that it reached, with how often it saw them.
    pub properties: BTreeMap<PropertyKey, BTreeMap<PropertyState, u64>>,
    /// How often an `assume!` was false.
    pub broken_assumptions: u64,
    /// What its threads did with channels and locks.
    pub messages: crate::messages::Log,
}

/// What one test did in one function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// What some of the fingerprints stand for. A store keeps these apart, once for all tests.
    #[serde(skip)]
    pub texts: Texts,
}

/// Values as people read them, by where they were seen and their fingerprints.
pub type Texts = BTreeMap<(Side, Fingerprint), String>;

/// Where in a call a value is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    /// The arguments.
    Input,
    /// The return value, and what `&mut` arguments held afterwards.
    Output,
    /// The first value of a point.
    Point(PointId),
}

/// One call that returned.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Observation {
    /// The arguments, unless nothing of them is seen.
    pub input: Option<Fingerprint>,
    /// The return value, and what `&mut` arguments held afterwards.
    pub output: Fingerprint,
    /// The value of each point on its first visit, in the order of the ids.
    pub points: Vec<(PointId, Fingerprint)>,
}

impl Observation {
    /// Each of its fingerprints, with where it was seen.
    pub fn values(&self) -> impl Iterator<Item = (Side, Fingerprint)> {
        let points = self.points.iter().map(|(point, value)| (Side::Point(*point), *value));
        self.input
            .map(|input| (Side::Input, input))
            .into_iter()
            .chain([(Side::Output, self.output)])
            .chain(points)
    }
}

/// Why observations are missing or incomplete. Stores number the variants, so a new one goes last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum StateGap {
    /// An argument holds this type, which is unseen.
    OpaqueInput(String),
    /// The output holds this type, which is unseen.
    OpaqueOutput(String),
    /// A point's value holds this type, which is unseen.
    OpaquePoint(PointId, String),
    /// Sampling stopped at its bound; later calls were not observed.
    SampleBound,
    /// A value was larger than the bound; such calls were not observed. Only format 1 has it.
    SizeBound,
    /// A call returned from inside a macro, where its value cannot be seen; such calls were not observed.
    HiddenReturn,
    /// A value was larger or deeper than the bound, and only its start is seen.
    CutShort,
    /// A lock or a cell of this type was in use, so what it held is unseen.
    Locked(String),
    /// What the `&mut` argument with this name held afterwards is unseen.
    LostArgument(String),
}

/// The values of a property's atoms at one evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
        self.messages.absorb(other.messages);
    }
}

impl FunctionRecording {
    /// Adds another recording of the same function.
    pub fn absorb(&mut self, mut other: FunctionRecording) {
        // Only the smaller set is sorted in again.
        if self.observations.len() < other.observations.len() {
            core::mem::swap(&mut self.observations, &mut other.observations);
        }
        add_counters(&mut self.counters, &other.counters);
        add_counters(&mut self.direct, &other.direct);
        add_counts(&mut self.vectors, other.vectors);
        self.observations.extend(other.observations);
        self.gaps.extend(other.gaps);
        self.texts.extend(other.texts);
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
