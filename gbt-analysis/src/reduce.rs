//! Test suite reduction: a few tests that cover what all of them do.

use crate::{Coverage, FunctionCoverage, Goal, Run, evaluations, mcdc};
use gbt_model::{Criterion, Outcome, TestId};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

/// The names of some tests that together cover every item of `criterion` that `coverage` does, in order.
///
/// None of them can be dropped without losing an item. Tests of one name are kept or dropped together,
/// since a test filter cannot tell them apart.
pub fn reduce<'a>(run: &'a Run, coverage: &Coverage, criterion: Criterion) -> Vec<&'a str> {
    let problem = Problem::new(coverage, criterion);
    let mut by_name: BTreeMap<&str, Contender> = BTreeMap::new();
    for (test, facts) in &problem.facts_of {
        let test = &run.tests[test.index()];
        let candidate = by_name.entry(&test.name).or_default();
        candidate.facts.extend(facts);
        candidate.failed |= test.outcome == Outcome::Failed;
    }
    let (names, mut candidates): (Vec<_>, Vec<_>) = by_name.into_iter().unzip();
    for candidate in &mut candidates {
        candidate.facts.sort_unstable();
        candidate.facts.dedup();
    }
    let mut kept = problem.drop_redundant(&candidates, problem.choose_greedily(&candidates));
    kept.sort_unstable();
    kept.into_iter().map(|index| names[index]).collect()
}

/// Something that one test can do alone: cover an item, or evaluate a decision on one vector.
type FactIndex = usize;

#[derive(Default)]
struct Contender {
    facts: Vec<FactIndex>,
    failed: bool,
}

#[derive(Default)]
struct Problem {
    facts: usize,
    facts_of: BTreeMap<TestId, Vec<FactIndex>>,
    /// For each covered item, the pairs of facts that would each cover it. Most items need one fact, twice.
    needs: Vec<Vec<[FactIndex; 2]>>,
}

impl Problem {
    fn new(coverage: &Coverage, criterion: Criterion) -> Self {
        let mut problem = Self::default();
        for file in &coverage.files {
            let mut known = HashMap::new();
            for (index, function) in file.functions.iter().enumerate() {
                if criterion == Criterion::McdcUniqueCause {
                    problem.add_pairs(function);
                    continue;
                }
                for (test, visit) in &function.visits {
                    let items = function.candidates(visit);
                    let covered: Vec<_> = if criterion == Criterion::Line {
                        let lines = function.lines_of(&items).into_iter();
                        lines.filter(|(_, count)| *count > 0).map(|(line, _)| (0, line as usize)).collect()
                    } else {
                        let mine = items.iter().filter(|item| item.criterion == criterion).enumerate();
                        mine.filter(|(_, item)| item.is_covered()).map(|(item, _)| (index, item)).collect()
                    };
                    for item in covered {
                        let fact = *known.entry(item).or_insert_with(|| problem.needed_fact());
                        problem.facts_of.entry(*test).or_default().push(fact);
                    }
                }
            }
        }
        problem
    }

    fn new_fact(&mut self) -> FactIndex {
        self.facts += 1;
        self.facts - 1
    }

    fn needed_fact(&mut self) -> FactIndex {
        let fact = self.new_fact();
        self.needs.push(vec![[fact, fact]]);
        fact
    }

    /// An independence pair can come from two tests, so its facts are the evaluations.
    fn add_pairs(&mut self, function: &FunctionCoverage) {
        let mut facts = HashMap::new();
        for (test, visit) in &function.visits {
            for decision in &function.map.decisions {
                for (vector, _) in evaluations(decision, visit) {
                    let fact = *facts.entry((decision.id, vector)).or_insert_with(|| self.new_fact());
                    self.facts_of.entry(*test).or_default().push(fact);
                }
            }
        }
        for item in function.items().iter().filter(|item| item.is_covered()) {
            let Goal::Independent(decision, condition) = item.goal else { continue };
            let seen = function.vectors(decision);
            let fact = |vector| facts.get(&(decision.id, vector)).copied();
            let pairs =
                mcdc::pairs(&decision.formula, seen).into_iter().filter(|(paired, _)| *paired == condition);
            self.needs.push(pairs.filter_map(|(_, [a, b])| Some([fact(a)?, fact(b)?])).collect());
        }
    }

    /// Takes the candidate with the most wanted facts until none is left; on a tie, one that passed.
    fn choose_greedily(&self, candidates: &[Contender]) -> Vec<usize> {
        let mut wanted = vec![false; self.facts];
        self.needs.iter().filter_map(|ways| ways.first()).flatten().for_each(|fact| wanted[*fact] = true);
        let rank = |index: usize, wanted: &[bool]| {
            let Contender { facts, failed } = &candidates[index];
            (facts.iter().filter(|fact| wanted[**fact]).count(), !failed, Reverse(index))
        };
        let mut queue: BinaryHeap<_> = (0..candidates.len()).map(|index| rank(index, &wanted)).collect();
        let mut chosen = Vec::new();
        // A gain can only shrink, so a candidate whose rank is still current is the best.
        while let Some(queued @ (1.., _, Reverse(index))) = queue.pop() {
            let current = rank(index, &wanted);
            if current == queued {
                candidates[index].facts.iter().for_each(|fact| wanted[*fact] = false);
                chosen.push(index);
            } else {
                queue.push(current);
            }
        }
        chosen
    }

    /// Later choices can make an earlier one useless.
    fn drop_redundant(&self, candidates: &[Contender], mut chosen: Vec<usize>) -> Vec<usize> {
        let mut holders = vec![0usize; self.facts];
        chosen.iter().flat_map(|index| &candidates[*index].facts).for_each(|fact| holders[*fact] += 1);
        let mut needed_by = vec![Vec::new(); self.facts];
        for ways in &self.needs {
            ways.iter().flatten().for_each(|fact| needed_by[*fact].push(ways));
        }
        chosen.reverse();
        chosen.retain(|index| {
            let facts = &candidates[*index].facts;
            facts.iter().for_each(|fact| holders[*fact] -= 1);
            let met =
                |ways: &Vec<[FactIndex; 2]>| ways.iter().any(|way| way.iter().all(|fact| holders[*fact] > 0));
            let needed = !facts.iter().flat_map(|fact| &needed_by[*fact]).all(|ways| met(ways));
            if needed {
                facts.iter().for_each(|fact| holders[*fact] += 1);
            }
            needed
        });
        chosen
    }
}
