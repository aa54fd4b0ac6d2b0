//! Pairs the calls of the original with those of a mutant, input by input.

use super::{Cause, InputClass, Measures, PairedInput, Plans};
use gbt_model::propagation::{Print, Site, TracedCall};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// How a mutant's error propagates to the output of its function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Propagation {
    /// Over all inputs that reach its point.
    pub measures: Measures,
    /// For each path that the mutant takes through the point, the least squeezy first.
    pub paths: Vec<PathMeasures>,
    /// The inputs on which either version panicked, did not end, or returned NaN or an infinity.
    pub left_out: u64,
    /// Whether the tests gave further inputs, which a bound kept out.
    pub sampled: bool,
}

/// One path through a point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathMeasures {
    /// Over the inputs that take it.
    pub measures: Measures,
    /// Its first few branches, each as a clause.
    pub branches: Vec<String>,
    /// How many branches it has.
    pub length: u64,
    /// A test that takes it.
    pub test: String,
    /// A call that takes it: one whose error propagates, if there is one.
    pub call: String,
}

/// The distinct calls of one function in the original, in the order in which tests made them.
#[derive(Clone, Debug, Default)]
pub struct Original {
    /// Each call, with the index of the first test that made it.
    calls: Vec<(usize, TracedCall)>,
    inputs: BTreeSet<u64>,
    /// A test on whose calls two runs disagreed.
    varying: Option<usize>,
    /// Whether a bound kept calls out.
    pub sampled: bool,
}

impl Original {
    /// Adds the calls that two runs of `test` agree on, until there are `limit`.
    pub fn add(&mut self, test: usize, first: Vec<TracedCall>, second: &[TracedCall], limit: usize) {
        let again: BTreeMap<u64, &TracedCall> = second.iter().map(|call| (call.input.hash, call)).collect();
        let agrees = |call: &TracedCall| {
            again.get(&call.input.hash).is_some_and(|repeat| {
                (&repeat.states, repeat.path, &repeat.output) == (&call.states, call.path, &call.output)
            })
        };
        if !first.iter().all(agrees) {
            self.varying = Some(test);
            return;
        }
        for call in first {
            if self.calls.len() >= limit {
                self.sampled |= !self.inputs.contains(&call.input.hash);
            } else if self.inputs.insert(call.input.hash) {
                self.calls.push((test, call));
            }
        }
    }
}

/// The inputs that reach one point, and what a mutant did on those that it has met so far.
#[derive(Debug)]
pub struct Pairing<'a> {
    original: &'a Original,
    point: Site,
    reaching: Vec<&'a (usize, TracedCall)>,
    mutant: BTreeMap<u64, TracedCall>,
}

impl<'a> Pairing<'a> {
    /// Starts on `point`, unless a value that the figures need cannot be seen in the original.
    pub fn new(plans: &Plans, original: &'a Original, point: Site) -> Result<Self, Cause> {
        let reaching: Vec<_> =
            original.calls.iter().filter(|(_, call)| state(call, point).is_some()).collect();
        reaching.iter().try_for_each(|(_, call)| check(plans, call, point))?;
        Ok(Self { original, point, reaching, mutant: BTreeMap::new() })
    }

    /// The inputs that the mutant has yet to meet, in order, by the index of their test.
    pub fn missing(&self) -> BTreeMap<usize, Vec<u64>> {
        let mut missing = BTreeMap::<_, Vec<_>>::new();
        for (test, call) in self.reaching.iter().filter(|(_, call)| call.output.is_some()) {
            if !self.mutant.contains_key(&call.input.hash) {
                missing.entry(*test).or_default().push(call.input.hash);
            }
        }
        missing
    }

    /// Takes in one of the mutant's calls.
    pub fn add(&mut self, call: TracedCall) {
        if call.function == self.point.function() && self.original.inputs.contains(&call.input.hash) {
            self.mutant.entry(call.input.hash).or_insert(call);
        }
    }

    /// The figures. `tests` are the names of the tests, by index.
    pub fn finish(&self, plans: &Plans, tests: &[&str]) -> Result<Propagation, Cause> {
        let (mut left_out, mut sampled) = (0, self.original.sampled || self.original.varying.is_some());
        let (mut all, mut paths) = (Vec::new(), BTreeMap::<u64, Vec<_>>::new());
        for (test, original) in &self.reaching {
            let mutant = self.mutant.get(&original.input.hash);
            if mutant.is_none() && original.output.is_some() {
                sampled = true;
            } else if let Some((case, mutant)) =
                mutant.and_then(|mutant| Some((self.case(original, mutant)?, mutant)))
            {
                check(plans, mutant, self.point)?;
                all.push(case);
                paths.entry(mutant.path).or_default().push((case, tests[*test], original, mutant));
            } else {
                left_out += 1;
            }
        }
        if all.is_empty() {
            let varying = self.original.varying.filter(|_| left_out == 0);
            return Err(
                varying.map_or(Cause::NoInputs(left_out), |test| Cause::Varies(tests[test].to_owned()))
            );
        }
        let mut paths: Vec<_> = paths.values().map(|cases| path(plans, cases)).collect();
        let key = |path: &PathMeasures| {
            (path.measures.squeeziness.to_bits(), path.measures.ep == 0, u64::MAX - path.measures.inputs)
        };
        paths.sort_by(|a, b| {
            key(a).cmp(&key(b)).then_with(|| (&a.branches, &a.call).cmp(&(&b.branches, &b.call)))
        });
        Ok(Propagation { measures: Measures::of_point(&all), paths, left_out, sampled })
    }

    fn case(&self, original: &TracedCall, mutant: &TracedCall) -> Option<PairedInput> {
        let (output, mutant_output) = (original.output.as_ref()?.hash, mutant.output.as_ref()?.hash);
        // A mutant that returns from within the point has nothing live but its output.
        let mutant_state = state(mutant, self.point).map_or(mutant_output, |state| state.hash);
        Some(PairedInput { state: state(original, self.point)?.hash, mutant_state, output, mutant_output })
    }
}

fn state(call: &TracedCall, point: Site) -> Option<&Print> {
    call.states.iter().find(|visit| visit.point == point).map(|visit| &visit.state)
}

fn check(plans: &Plans, call: &TracedCall, point: Site) -> Result<(), Cause> {
    let mut prints = [Some(&call.input), state(call, point), call.output.as_ref()].into_iter().flatten();
    prints.find_map(|print| print.gap.as_ref()).map_or(Ok(()), |gap| Err(plans.cause(point, gap)))
}

/// Sums up one path from its cases, each with its test and both calls. There is at least one.
fn path(plans: &Plans, cases: &[(PairedInput, &str, &TracedCall, &TracedCall)]) -> PathMeasures {
    let (_, test, original, mutant) =
        cases.iter().find(|entry| entry.0.class() == InputClass::Ep).unwrap_or(&cases[0]);
    PathMeasures {
        measures: Measures::of_path(&cases.iter().map(|entry| entry.0).collect::<Vec<_>>()),
        branches: mutant.path_start.iter().filter_map(|way| plans.outcome(*way)).map(str::to_owned).collect(),
        length: mutant.path_length,
        test: (*test).to_owned(),
        call: plans.call(original.function, &original.arguments),
    }
}
