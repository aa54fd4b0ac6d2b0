//! Property coverage: which states of a property's atoms the tests reached, out of those that can be.

use crate::{Run, Selection};
use gbt_model::{Formula, PropertyKey, PropertyMap, PropertyState, TestId, Vector};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The most missing states that are listed for a property whose feasibility is assumed.
pub const MAX_ASSUMED_MISSING: usize = 1024;

/// How the feasible states are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feasibility {
    /// No solver has run, and every state counts. The scores are lower bounds.
    Assumed,
    /// Some states could not be decided, and count. The scores are lower bounds.
    OverApproximate,
    /// Decided for inputs and loops up to a bound.
    Bounded,
    /// Decided for all inputs.
    Exact,
}

/// What a solver found out about one property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feasible {
    /// How far it can be trusted.
    pub feasibility: Feasibility,
    /// The states that count, each with a call that reaches it if one is known.
    pub states: BTreeMap<PropertyState, Option<String>>,
}

/// A number of states in which a property holds, and of those in which it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StateCounts {
    /// The true states.
    pub holding: u64,
    /// The false states.
    pub violating: u64,
}

impl StateCounts {
    /// Both kinds together.
    pub fn total(self) -> u64 {
        self.holding.saturating_add(self.violating)
    }

    fn plus<'a>(mut self, states: impl IntoIterator<Item = &'a PropertyState>) -> Self {
        for state in states {
            let count = if state.holds { &mut self.holding } else { &mut self.violating };
            *count = count.saturating_add(1);
        }
        self
    }
}

/// ln(1 + covered) / ln(1 + feasible), over both kinds of state. With no feasible state there is none.
pub fn pbcov(covered: StateCounts, feasible: StateCounts) -> Option<f64> {
    log_ratio(covered.total(), feasible.total())
}

/// The score if no false state can be reached. A covered false state refutes that, and leaves no score.
pub fn pbcov_optimistic(covered: StateCounts, feasible: StateCounts) -> Option<f64> {
    log_ratio(covered.holding, feasible.holding).filter(|_| covered.violating == 0)
}

fn log_ratio(covered: u64, feasible: u64) -> Option<f64> {
    (feasible > 0).then(|| (covered as f64).ln_1p() / (feasible as f64).ln_1p())
}

/// The coverage of one property.
#[derive(Clone, Debug)]
pub struct PropertyCoverage<'a> {
    /// The property.
    pub map: &'a PropertyMap,
    /// Each covered state, with the selected tests that reached it and how often.
    pub states: BTreeMap<PropertyState, Vec<(TestId, u64)>>,
    /// How many states are covered.
    pub covered: StateCounts,
    /// How many are feasible. A state that any test reached is, whatever a solver said.
    pub feasible: StateCounts,
    /// How that is known.
    pub feasibility: Feasibility,
    /// The feasible states that are not covered, with a call that reaches each if one is known.
    /// If feasibility is assumed, at most [`MAX_ASSUMED_MISSING`] of them.
    pub missing: Vec<(PropertyState, Option<String>)>,
}

impl<'a> PropertyCoverage<'a> {
    /// The coverage of each property of `run` by the selected tests.
    pub fn all(run: &'a Run, selection: &Selection, solved: &BTreeMap<PropertyKey, Feasible>) -> Vec<Self> {
        run.sites.properties.iter().map(|map| Self::new(map, run, selection, solved.get(&map.key))).collect()
    }

    fn new(map: &'a PropertyMap, run: &Run, selection: &Selection, solved: Option<&Feasible>) -> Self {
        let mut reached = BTreeSet::new();
        let mut states: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (test, _, recording) in run.iter() {
            for (state, count) in recording.properties.get(&map.key).into_iter().flatten() {
                reached.insert(*state);
                if selection.contains(test) {
                    states.entry(*state).or_default().push((test, *count));
                }
            }
        }
        let (feasible, listed) = match solved {
            Some(solved) => {
                let mut all = solved.states.clone();
                reached.into_iter().for_each(|state| _ = all.entry(state).or_default());
                (StateCounts::default().plus(all.keys()), all.into_iter().collect())
            }
            None => assumed(map, reached, states.len() + MAX_ASSUMED_MISSING),
        };
        let limit = if solved.is_some() { usize::MAX } else { MAX_ASSUMED_MISSING };
        let missing =
            listed.into_iter().filter(|(state, _)| !states.contains_key(state)).take(limit).collect();
        Self {
            map,
            covered: StateCounts::default().plus(states.keys()),
            states,
            feasible,
            feasibility: solved.map_or(Feasibility::Assumed, |it| it.feasibility),
            missing,
        }
    }

    /// See [`pbcov`].
    pub fn pbcov(&self) -> Option<f64> {
        pbcov(self.covered, self.feasible)
    }

    /// See [`pbcov_optimistic`].
    pub fn pbcov_optimistic(&self) -> Option<f64> {
        pbcov_optimistic(self.covered, self.feasible)
    }

    /// The covered states in which the property does not hold, with their tests.
    pub fn violations(&self) -> impl Iterator<Item = (&PropertyState, &Vec<(TestId, u64)>)> {
        self.states.iter().filter(|(state, _)| !state.holds)
    }

    /// `state` as one letter for each atom: `T`, `F`, or `-` for one without a value.
    pub fn letters(&self, state: &PropertyState) -> String {
        state.atoms.letters(self.map.atoms.len())
    }
}

/// Counts every assignment to the atoms, and the `reached` states in which some atom has no value.
/// Lists the latter, and the first `limit` of the former.
fn assumed(
    map: &PropertyMap,
    mut reached: BTreeSet<PropertyState>,
    limit: usize,
) -> (StateCounts, Vec<(PropertyState, Option<String>)>) {
    let width = map.atoms.len().clamp(1, Vector::MAX_CONDITIONS);
    let evaluated = u64::MAX >> (Vector::MAX_CONDITIONS - width);
    reached.retain(|state| state.atoms.evaluated != evaluated);
    let [violating, holding] = assignments(&map.formula);
    // From all true to all false, with the last atom changing fastest, as in a truth table.
    let row = |row: u64| {
        let atoms = Vector { evaluated, values: (!row).reverse_bits() >> (Vector::MAX_CONDITIONS - width) };
        Some(PropertyState { atoms, holds: map.formula.value(atoms)? })
    };
    let listed = reached.iter().copied().chain((0..=evaluated).take(limit).filter_map(row));
    (StateCounts { holding, violating }.plus(&reached), listed.map(|state| (state, None)).collect())
}

/// How many assignments to its leaves make `formula` false, and how many true.
fn assignments(formula: &Formula) -> [u64; 2] {
    let (left, right, operator): (_, _, fn(usize, usize) -> usize) = match formula {
        Formula::Leaf(_) => return [1, 1],
        Formula::Not(inner) => {
            let [when_false, when_true] = assignments(inner);
            return [when_true, when_false];
        }
        Formula::And(l, r) | Formula::EagerAnd(l, r) => (l, r, |a, b| a & b),
        Formula::Or(l, r) | Formula::EagerOr(l, r) => (l, r, |a, b| a | b),
        Formula::Xor(l, r) => (l, r, |a, b| a ^ b),
    };
    let (left, right) = (assignments(left), assignments(right));
    let mut counts = [0u64; 2];
    for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let count = &mut counts[operator(a, b)];
        *count = count.saturating_add(left[a].saturating_mul(right[b]));
    }
    counts
}
