//! How near one execution came to each goal.

use super::{BranchId, Edge, EdgeKind, Goals};
use crate::Execution;
use gbt_model::generation::Relation;
use gbt_passes::distance::sites::TestedRelation;
use std::hash::{BuildHasherDefault, Hasher};

/// What covers a goal, and what guides the search to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fitness {
    /// Any call covers.
    Branch,
    /// In a function that a test can call, only the test's own calls cover or guide.
    Direct,
    /// Only the test's own calls cover, and all calls guide.
    Hybrid,
    /// Any call covers, and nothing guides.
    Random,
}

impl Fitness {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Branch => "branch",
            Self::Direct => "direct",
            Self::Hybrid => "hybrid",
            Self::Random => "random",
        }
    }
}

/// An approach level and a branch distance, packed so that their order is that of `level + d / (1 + d)`.
/// That sum itself would lose the difference between two large distances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost(u64);

impl Cost {
    pub const COVERED: Self = Self(0);
    /// Taken, but by a candidate that did not return.
    pub const ALMOST: Self = Self(1);
    pub const UNREACHED: Self = Self(u64::MAX);
    const LEVEL_SHIFT: u32 = 56;

    pub fn of_distance(distance: f64) -> Self {
        Self((distance.to_bits() >> (63 - Self::LEVEL_SHIFT)).max(2))
    }

    pub fn level(self) -> u64 {
        self.0 >> Self::LEVEL_SHIFT
    }

    pub fn distance(self) -> f64 {
        f64::from_bits(self.0 << (64 - Self::LEVEL_SHIFT) >> 1)
    }

    fn farther(self, levels: u64) -> Self {
        Self(self.0.saturating_add(levels << Self::LEVEL_SHIFT))
    }
}

/// The least gap that a probe saw on each [`Relation`]; infinite where it saw none.
type Gaps = [f64; 4];

const UNSEEN: Gaps = [f64::INFINITY; 4];

/// The distance from making `relation` come out as `holds`, given that it never did.
pub(crate) fn distance(relation: TestedRelation, holds: bool, gaps: &Gaps) -> Option<f64> {
    let least = gaps.iter().copied().reduce(f64::min).filter(|least| least.is_finite())?;
    Some(match relation {
        TestedRelation::Less
        | TestedRelation::LessOrEqual
        | TestedRelation::Greater
        | TestedRelation::GreaterOrEqual => least + 1.0,
        _ if holds == (relation != TestedRelation::Unequal) && least > 0.0 => least,
        _ => 1.0,
    })
}

/// Scores executions. It keeps its buffers from one to the next.
pub(crate) struct Scorer<'a> {
    goals: &'a Goals,
    fitness: Fitness,
    /// For each probe: in any call, and in direct calls.
    gaps: Vec<[Gaps; 2]>,
    counters: [Vec<u64>; 2],
    costs: [Vec<Cost>; 2],
}

impl<'a> Scorer<'a> {
    pub fn new(goals: &'a Goals, fitness: Fitness) -> Self {
        let gaps = vec![[UNSEEN; 2]; goals.probes.len()];
        Self { goals, fitness, gaps, counters: Default::default(), costs: Default::default() }
    }

    /// The objectives that `execution` came anywhere near, in order, in the functions that are `wanted`.
    /// Whether it returned is left to the caller.
    pub fn score(&mut self, execution: &Execution, wanted: impl Fn(usize) -> bool) -> Vec<(usize, Cost)> {
        let goals = self.goals;
        let probed = || execution.gaps.iter().filter_map(|gap| Some((*goals.probes.get(&gap.probe)?, gap)));
        for (probe, gap) in probed() {
            for bank in &mut self.gaps[probe][..=usize::from(gap.direct)] {
                bank[gap.side as usize] = bank[gap.side as usize].min(gap.size);
            }
        }
        let mut scores = Vec::with_capacity(32);
        for function in self.visited(execution).into_iter().filter(|function| wanted(*function)) {
            self.measure(function, execution);
            for index in goals.functions[function].objectives.clone() {
                let objective = goals.objectives[index];
                let [any, own] =
                    [0, usize::from(objective.direct)].map(|bank| self.costs[bank][objective.edge]);
                // In the hybrid, an indirect call is nearer than none, and farther than any direct one.
                let cost = if self.fitness == Fitness::Hybrid { own.min(any.farther(100)) } else { own };
                scores.extend((cost != Cost::UNREACHED).then_some((index, cost)));
            }
        }
        probed().for_each(|(probe, _)| self.gaps[probe] = [UNSEEN; 2]);
        scores
    }

    /// The objectives that `execution` takes, however it ends.
    pub fn covered(&mut self, execution: &Execution) -> Vec<usize> {
        let scores = self.score(execution, |_| true);
        scores.iter().filter_map(|&(objective, cost)| (cost == Cost::COVERED).then_some(objective)).collect()
    }

    /// The branches of the selected functions that `execution` takes, by any call.
    pub fn branches(&mut self, execution: &Execution) -> Vec<BranchId> {
        let mut taken = Vec::new();
        for function in self.visited(execution) {
            self.measure(function, execution);
            let edges = self.costs[0].iter().enumerate().filter(|(_, cost)| **cost == Cost::COVERED);
            taken.extend(edges.filter_map(|(edge, _)| self.goals.counts(BranchId { function, edge })));
        }
        taken
    }

    fn visited(&self, execution: &Execution) -> Vec<usize> {
        let known =
            execution.visits.iter().filter_map(|visit| self.goals.by_key.get(&visit.function).copied());
        let mut functions: Vec<usize> = known.collect();
        functions.sort_unstable();
        functions.dedup();
        functions
    }

    /// Fills in the cost of every edge of one function, for any call and, where that matters, for direct calls.
    fn measure(&mut self, function: usize, execution: &Execution) {
        let function = &self.goals.functions[function];
        let banks = 1 + usize::from(self.goals.objectives[function.objectives.start].direct);
        for (bank, (counters, costs)) in self.counters.iter_mut().zip(&mut self.costs).take(banks).enumerate()
        {
            counters.clear();
            let visits = execution.visits.iter().filter(|visit| visit.function == function.key);
            for visit in visits.filter(|visit| visit.direct || bank == 0) {
                gbt_model::add_counters(counters, &execution.counters[visit.counters.clone()]);
            }
            costs.clear();
            for edge in &function.edges {
                let own = own_cost(edge, counters, |probe| &self.gaps[probe][bank]);
                let level = u64::from(!matches!(edge.kind, EdgeKind::Decided { .. }));
                let approach =
                    || edge.after.iter().map(|way| costs[*way].farther(level).max(Cost::ALMOST)).min();
                costs.push(own.or_else(approach).unwrap_or(Cost::UNREACHED));
            }
        }
    }
}

/// The cost of `edge`, if control got as far as its fork.
fn own_cost<'a>(edge: &Edge, counters: &[u64], gaps: impl Fn(usize) -> &'a Gaps) -> Option<Cost> {
    let (taken, otherwise, probes, relation, holds) = match &edge.kind {
        EdgeKind::Entry { taken } | EdgeKind::Decided { taken, .. } | EdgeKind::Aimed { taken } => {
            return (taken.of(counters) > 0).then_some(Cost::COVERED);
        }
        EdgeKind::Side { probe, side, .. } if gaps(*probe)[*side as usize].is_finite() => {
            return Some(Cost::COVERED);
        }
        EdgeKind::Side { probe, side, .. } => {
            let relation =
                if *side == Relation::Equal { TestedRelation::Equal } else { TestedRelation::Less };
            return distance(relation, true, gaps(*probe)).map(Cost::of_distance);
        }
        EdgeKind::Chosen { taken, siblings, probes, .. } => {
            (taken, siblings, probes, TestedRelation::Equal, true)
        }
        EdgeKind::Outcome { taken, otherwise, probes, relation, holds } => {
            (taken, otherwise, probes, *relation, *holds)
        }
    };
    if taken.of(counters) > 0 {
        return Some(Cost::COVERED);
    }
    // A tuple's pattern is as far as its fields are together, and a field that matched adds nothing.
    let open = probes
        .iter()
        .map(|probe| gaps(*probe))
        .filter(|seen| probes.len() == 1 || seen[Relation::Equal as usize] > 0.0);
    // A probe that saw nothing that it could measure, such as `None`, is farther than any that did.
    let sum = || open.map(|seen| distance(relation, holds, seen).unwrap_or(f64::MAX)).reduce(|a, b| a + b);
    (otherwise.of(counters) > 0).then(|| Cost::of_distance(sum().unwrap_or(1.0)))
}

/// For keys that are hashes already.
pub(crate) type Unhashed = BuildHasherDefault<PassThrough>;

#[derive(Default)]
pub(crate) struct PassThrough(u64);

impl Hasher for PassThrough {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, byte| hash.rotate_left(8) ^ u64::from(*byte));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = word;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn seen(side: Relation, size: f64) -> Gaps {
        let mut gaps = UNSEEN;
        gaps[side as usize] = size;
        gaps
    }

    /// The table of EvoSuite's `ExecutionTracer`, for a = 3 and b = 10, and for a = b.
    #[test]
    fn distances_follow_the_table() {
        let (apart, equal) = (seen(Relation::Less, 7.0), seen(Relation::Equal, 0.0));
        assert_eq!(distance(TestedRelation::Equal, true, &apart), Some(7.0));
        assert_eq!(distance(TestedRelation::Unequal, false, &apart), Some(7.0));
        assert_eq!(distance(TestedRelation::Equal, false, &equal), Some(1.0));
        assert_eq!(distance(TestedRelation::Unequal, true, &equal), Some(1.0));
        assert_eq!(distance(TestedRelation::Less, false, &apart), Some(8.0));
        assert_eq!(distance(TestedRelation::GreaterOrEqual, true, &apart), Some(8.0));
        assert_eq!(distance(TestedRelation::Less, true, &equal), Some(1.0));
        assert_eq!(distance(TestedRelation::Less, true, &UNSEEN), None);
    }

    proptest! {
        #[test]
        fn costs_are_ordered_as_level_plus_normalised_distance(a in (0..9u64, 1..9999u32), b in (0..9u64, 1..9999u32)) {
            let cost = |(level, d): (u64, u32)| Cost::of_distance(d.into()).farther(level);
            let sum = |(level, d): (u64, u32)| level as f64 + f64::from(d) / (1.0 + f64::from(d));
            prop_assert_eq!(Some(cost(a).cmp(&cost(b))), sum(a).partial_cmp(&sum(b)));
            prop_assert_eq!((cost(a).level(), cost(a).distance()), (a.0, a.1.into()));
        }
    }
}
