//! The information that a function's output loses of its input, and of the values at its points.

use crate::{TestVisits, entropy};
use gbt_model::{Fingerprint, PointId};
use std::collections::BTreeMap;

/// H(value | output) over some distinct pairs of a value and an output, each weighted equally.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InformationLoss {
    /// The distinct pairs. The loss is at most their logarithm, so few of them say little.
    pub observations: usize,
    /// The distinct values: as many as the pairs, if the value alone decides the output.
    pub values: usize,
    /// The distinct outputs.
    pub outputs: usize,
    /// The loss.
    pub bits: f64,
    /// H(value): all that there was to lose.
    pub information: f64,
}

impl InformationLoss {
    fn of(mut pairs: Vec<(Fingerprint, Fingerprint)>) -> Option<Self> {
        pairs.sort_unstable();
        pairs.dedup();
        let values = pairs.chunk_by(|a, b| a.0 == b.0).count();
        let observations = pairs.len();
        let information = entropy::of(pairs.iter().map(|(value, _)| value));
        pairs.sort_unstable_by_key(|&(value, output)| (output, value));
        let outputs = pairs.chunk_by(|a, b| a.1 == b.1).count();
        (observations > 0).then(|| Self {
            observations,
            values,
            outputs,
            information,
            bits: entropy::conditional(pairs),
        })
    }

    /// The loss as a share of the information that there was.
    pub fn share(&self) -> f64 {
        if self.values > 1 { self.bits / self.information } else { 0.0 }
    }
}

/// The figures of one function. Several parts of a report ask for them, and they can rest on a million calls.
#[derive(Debug)]
pub(crate) struct Losses {
    pub function: Option<InformationLoss>,
    pub points: BTreeMap<PointId, InformationLoss>,
}

impl Losses {
    pub fn of(visits: &TestVisits) -> Self {
        let mut calls = Vec::new();
        let mut values: BTreeMap<PointId, Vec<_>> = BTreeMap::new();
        for observation in visits.iter().flat_map(|(_, visit)| &visit.observations) {
            calls.extend(observation.input.map(|input| (input, observation.output)));
            for (point, value) in &observation.points {
                values.entry(*point).or_default().push((*value, observation.output));
            }
        }
        let points =
            values.into_iter().filter_map(|(point, pairs)| Some((point, InformationLoss::of(pairs)?)));
        Self { function: InformationLoss::of(calls), points: points.collect() }
    }
}
