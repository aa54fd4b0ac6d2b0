//! Property coverage: which states of a property's atoms the tests reached, out of those that can be.

use crate::{Run, SelectedTests};
use gbt_model::{Formula, PropertyKey, PropertyMap, PropertyState, TestId, Vector};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The most missing states that are listed for a property whose feasibility is assumed.
pub const MAX_ASSUMED_MISSING: usize = 1024;

/// The most infeasible states that are listed for a property.
pub const MAX_INFEASIBLE: usize = 256;

/// How the feasible states are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feasibility {
    /// No solver has run, and every state counts. The scores are lower bounds.
    Assumed,
    /// Some states could not be decided, and count. The scores are lower bounds.
    OverApproximate,
    /// Decided for inputs and loops up to a bound. A state that is not found within it counts, unless it is ruled out
    /// for all inputs.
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
    /// Whether all other states are infeasible, for all inputs. If not, every state counts.
    pub is_complete: bool,
    /// The bounds within which inputs were looked for, in words.
    pub limits: Vec<String>,
    /// What kept the solver from an exact answer, in words.
    pub notes: Vec<String>,
}

impl Feasible {
    /// What is left once a real run has reached the state with these `letters`, which the solver ruled out.
    #[must_use]
    pub fn refuted_by(self, letters: &str) -> Self {
        let cause = "a test broke an `assume!` or calls a private function, or else this is a bug in gbt";
        let note = format!(
            "gbt's model of this code is wrong, so feasibility is assumed: a run reached state {letters}, \
             which the solver ruled out; {cause}"
        );
        Self { feasibility: Feasibility::Assumed, is_complete: false, notes: vec![note], ..self }
    }
}

/// A number of states in which a property holds, and of those in which it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct StateCounts {
    pub holding: u64,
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
    /// How many are feasible. A solver that ruled out a state that some test reached is not believed.
    pub feasible: StateCounts,
    /// How that is known.
    pub feasibility: Feasibility,
    /// The feasible states that are not covered, with a call that reaches each if one is known.
    /// If feasibility is assumed, at most [`MAX_ASSUMED_MISSING`] of them.
    pub missing: Vec<(PropertyState, Option<String>)>,
    /// Whether a solver has looked at it.
    pub is_solved: bool,
    /// The first [`MAX_INFEASIBLE`] assignments to the atoms that are proved infeasible.
    pub infeasible: Vec<PropertyState>,
    /// How many such assignments there are.
    pub infeasible_count: u64,
    /// The bounds of that proof, and what kept the solver from an exact answer, in words.
    pub notes: Vec<String>,
}

impl<'a> PropertyCoverage<'a> {
    /// The coverage of each property of `run` by the selected tests.
    pub fn all(
        run: &'a Run,
        selection: &SelectedTests,
        solved: &BTreeMap<PropertyKey, Feasible>,
    ) -> Vec<Self> {
        run.sites.properties.iter().map(|map| Self::new(map, run, selection, solved.get(&map.key))).collect()
    }

    fn new(map: &'a PropertyMap, run: &Run, selection: &SelectedTests, solved: Option<&Feasible>) -> Self {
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
        let solved = solved.cloned().map(|solved| {
            match reached.iter().find(|state| solved.is_complete && !solved.states.contains_key(state)) {
                Some(state) => solved.refuted_by(&state.atoms.letters(map.atoms.len())),
                None => solved,
            }
        });
        let known = solved.as_ref().map(|solved| solved.states.clone()).unwrap_or_default();
        let proof = solved.as_ref().filter(|solved| solved.is_complete);
        let mut listed: Vec<_> = known.clone().into_iter().collect();
        let (mut feasible, mut limit) = (StateCounts::default().plus(known.keys()), usize::MAX);
        if proof.is_none() {
            reached.extend(known.keys());
            let (counts, all) = assumed(map, reached, states.len() + MAX_ASSUMED_MISSING);
            listed.extend(all.into_iter().filter(|(state, _)| !known.contains_key(state)));
            (feasible, limit) = (counts, MAX_ASSUMED_MISSING.max(known.len()));
        }
        let missing =
            listed.into_iter().filter(|(state, _)| !states.contains_key(state)).take(limit).collect();
        let (infeasible_count, infeasible) = proof.map(|proof| infeasible(map, proof)).unwrap_or_default();
        let limited = solved
            .as_ref()
            .filter(|solved| !solved.limits.is_empty() && solved.feasibility != Feasibility::Assumed);
        let bounds = limited.map(|solved| format!("searched within {}", solved.limits.join(", ")));
        Self {
            map,
            covered: StateCounts::default().plus(states.keys()),
            states,
            feasible,
            feasibility: solved.as_ref().map_or(Feasibility::Assumed, |solved| solved.feasibility),
            missing,
            is_solved: solved.is_some(),
            infeasible,
            infeasible_count,
            notes: bounds.into_iter().chain(solved.into_iter().flat_map(|solved| solved.notes)).collect(),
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

    /// The score if only the states count that were found within the bounds, as in the paper. It can be too high.
    pub fn pbcov_within_bounds(&self) -> Option<f64> {
        let found = self.missing.iter().filter(|(_, input)| input.is_some()).map(|(state, _)| state);
        pbcov(self.covered, self.covered.plus(found)).filter(|_| self.feasibility == Feasibility::Bounded)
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

/// How many assignments to the atoms a solver ruled out, and the first of them.
fn infeasible(map: &PropertyMap, solved: &Feasible) -> (u64, Vec<PropertyState>) {
    let (all, first) =
        assumed(map, solved.states.keys().copied().collect(), solved.states.len() + MAX_INFEASIBLE);
    let ruled_out =
        first.into_iter().map(|(state, _)| state).filter(|state| !solved.states.contains_key(state));
    (all.total().saturating_sub(solved.states.len() as u64), ruled_out.take(MAX_INFEASIBLE).collect())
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
