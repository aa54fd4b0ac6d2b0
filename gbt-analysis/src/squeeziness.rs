//! Squeeziness: how much of what went into a function, or passed a point in it, its output forgets.

use crate::{FunctionCoverage, entropy};
use gbt_model::{Fingerprint, Point, PointId, StateGap};
use std::collections::{BTreeMap, BTreeSet};

/// H(value | output) over some distinct pairs of a value and an output, each weighted equally.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// The distinct pairs. The loss is at most their logarithm, so few of them say little.
    pub observations: usize,
    /// The distinct values: as many as the pairs, if the value alone decides the output.
    pub values: usize,
    /// The distinct outputs.
    pub outputs: usize,
    /// The loss.
    pub bits: f64,
}

impl Loss {
    fn of(mut pairs: Vec<(Fingerprint, Fingerprint)>) -> Option<Self> {
        pairs.sort_unstable();
        pairs.dedup();
        let values = pairs.chunk_by(|a, b| a.0 == b.0).count();
        let outputs = pairs.iter().map(|(_, output)| output).collect::<BTreeSet<_>>().len();
        let observations = pairs.len();
        (observations > 0).then(|| Self { observations, values, outputs, bits: entropy::conditional(pairs) })
    }

    /// The loss as a share of the most that these observations could show.
    pub fn share(&self) -> f64 {
        if self.observations > 1 { self.bits / (self.observations as f64).log2() } else { 0.0 }
    }
}

/// The squeeziness of one function and of its points.
#[derive(Clone, Debug)]
pub struct Squeeziness<'a> {
    /// H(input | output), if a call was observed whose input and output can be fingerprinted.
    pub function: Option<Loss>,
    /// Each point, with H(value | output) if it was observed.
    pub points: Vec<(&'a Point, Option<Loss>)>,
    /// Why observations are missing.
    pub gaps: BTreeSet<&'a StateGap>,
}

impl<'a> Squeeziness<'a> {
    /// What the selected tests show, unless the function's states were not recorded.
    pub fn of(function: &'a FunctionCoverage) -> Option<Self> {
        let points = function.map.points.as_ref()?;
        let mut calls = Vec::new();
        let mut values: BTreeMap<PointId, Vec<_>> = BTreeMap::new();
        for observation in function.visits.iter().flat_map(|(_, visit)| &visit.observations) {
            calls.extend(observation.input.map(|input| (input, observation.output)));
            for (point, value) in &observation.points {
                values.entry(*point).or_default().push((*value, observation.output));
            }
        }
        Some(Self {
            function: Loss::of(calls),
            points: points.iter().map(|it| (it, values.remove(&it.id).and_then(Loss::of))).collect(),
            gaps: function.visits.iter().flat_map(|(_, visit)| &visit.gaps).collect(),
        })
    }

    /// Whether some calls were not observed because a bound on their number or size was hit.
    pub fn is_bounded(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, StateGap::SampleBound | StateGap::SizeBound))
    }

    /// The types that kept observations from the function's figure or, if one is given, from a point's.
    pub fn opaque_types(&self, point: Option<PointId>) -> BTreeSet<&'a str> {
        let name = |gap: &'a StateGap| match gap {
            StateGap::OpaqueOutput(name) => Some(name.as_str()),
            StateGap::OpaqueInput(name) if point.is_none() => Some(name.as_str()),
            StateGap::OpaquePoint(id, name) if point == Some(*id) => Some(name.as_str()),
            _ => None,
        };
        // It is the type behind a reference that lacks a fingerprint.
        self.gaps
            .iter()
            .copied()
            .filter_map(name)
            .map(|it| it.trim_start_matches("&mut ").trim_start_matches('&'))
            .collect()
    }
}
