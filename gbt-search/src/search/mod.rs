//! The search: DynaMOSA, with local search between generations.
//!
//! Every open goal is an objective of its own, and becomes active once some candidate has got as far as its fork.

mod archive;
mod completion;
mod local;
mod ranking;

pub(crate) use archive::Archive;

use crate::api::CallableId;
use crate::budget::WorkMeter;
use crate::goals::{Cost, Scorer};
use crate::values::Breeder;
use crate::{Api, Candidate, Execution, Fitness, Goals, Scrutiny};
use gbt_model::generation::CandidateEnding;
use gbt_model::{Count, FunctionKey};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, Instant};

const POPULATION: usize = 50;

/// How strongly the selection of parents prefers a good rank.
const RANK_BIAS: f64 = 1.7;

/// How many evaluations the search goes on for with nothing found: once all is found that must be, and otherwise.
const PATIENCE: [u64; 2] = [8000, 400_000];

/// After so many evaluations with nothing found, the solver is asked.
const STALL: u64 = 30_000;

/// The most work that it gets.
const SOLVING: Duration = Duration::from_secs(5);

/// A callable is no longer called once it has so many strikes. It gets one for a try to escape, and half of them for stopping the clock.
const MAX_STRIKES: u32 = 40;

/// How a search runs.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    /// What guides it. The goals must have been made for the same.
    pub fitness: Fitness,
    /// The seed of all its choices.
    pub seed: u64,
    /// The most work to do, as the time that an ordinary machine takes for it.
    pub time: Option<Duration>,
    /// The most candidates to run in the search for branches, and then in that for mutants.
    pub evaluations: Option<u64>,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchTally {
    /// The candidates run so far.
    pub evaluations: u64,
    /// The time spent so far.
    pub elapsed: Duration,
    /// The share of the budget of work that is spent.
    pub spent: f64,
    /// The branches covered, those of the existing tests included.
    pub branches: usize,
}

/// An evaluated candidate.
pub(crate) struct Individual {
    candidate: Candidate,
    size: u64,
    bulk: u32,
    /// Its cost on each open, active objective that it came near, in the order of the objectives.
    costs: Vec<(usize, Cost)>,
}

/// Who hears of a search, and helps it.
pub trait SearchGuide {
    /// Takes note of how far it has come.
    fn report(&mut self, _: SearchTally) {}

    /// Calls that may take the branches with these counts, as Rust expressions. It deducts what it does from the work that it is given.
    fn solve(&mut self, _: &[(FunctionKey, Count)], _: &mut Duration) -> Vec<String> {
        Vec::new()
    }
}

pub(crate) struct EvolutionarySearch<'a, 'b, 'm> {
    api: &'a Api,
    options: SearchOptions,
    meter: &'b mut WorkMeter<'m>,
    guide: &'b mut dyn SearchGuide,
    /// Whether it goes on for states and kills that may not exist.
    is_open_ended: bool,
    /// The functions that are worth running, beside those in which something is open.
    wanted: BTreeSet<FunctionKey>,
    scorer: Scorer<'a>,
    breeder: Breeder<'a>,
    archive: Archive<'a>,
    /// Best first.
    population: Vec<Individual>,
    /// Candidates to try next, whatever the selection says.
    pending: Vec<Candidate>,
    strikes: BTreeMap<CallableId, u32>,
    local: local::History,
    started: Instant,
    evaluations: u64,
    last_find: u64,
}

impl<'a, 'b, 'm> EvolutionarySearch<'a, 'b, 'm> {
    pub fn new(
        api: &'a Api,
        goals: &'a Goals,
        options: SearchOptions,
        meter: &'b mut WorkMeter<'m>,
        guide: &'b mut dyn SearchGuide,
    ) -> Self {
        Self {
            api,
            options,
            meter,
            guide,
            is_open_ended: !goals.states.is_empty(),
            wanted: BTreeSet::new(),
            scorer: Scorer::new(goals, options.fitness),
            breeder: Breeder::new(api, options.seed),
            archive: Archive::new(api, goals),
            population: Vec::new(),
            pending: Vec::new(),
            strikes: BTreeMap::new(),
            local: local::History::default(),
            started: Instant::now(),
            evaluations: 0,
            last_find: 0,
        }
    }

    /// Has it run `functions` in as many ways as it can.
    pub fn towards(self, functions: BTreeSet<FunctionKey>) -> Self {
        Self { is_open_ended: true, wanted: functions, ..self }
    }

    /// Searches, starting with `seeds`. The breeder knows the values that were of use.
    pub fn run(mut self, seeds: &[Candidate]) -> io::Result<(Archive<'a>, Breeder<'a>, SearchTally)> {
        let (guided, mut has_asked) = (self.options.fitness != Fitness::Random, false);
        self.pending.extend(seeds.iter().rev().filter(|_| guided).cloned());
        for generation in 0u64.. {
            if generation % 32 == 0 {
                self.choose_targets();
            }
            let is_late = self.meter.shares()[0] > 0.6
                || self.options.evaluations.is_some_and(|limit| self.evaluations * 5 > limit * 3);
            if guided && !has_asked && (is_late || self.evaluations - self.last_find > STALL) {
                has_asked = true;
                let (mut stalled, allowed) = (
                    self.archive.stalled(),
                    self.options.time.map_or(SOLVING, |time| SOLVING.min(time / 12)),
                );
                let mut left = allowed;
                // The solver can call only what the test can, and a branch in such a function is the likeliest to give way.
                let callable = self.api.target_functions();
                stalled.sort_by_cached_key(|(function, _)| {
                    (!callable.contains(function), self.breeder.random.word())
                });
                let calls = self.guide.solve(&stalled, &mut left);
                self.meter.spent += (allowed - left).as_nanos() as u64;
                self.pending.extend(calls.iter().flat_map(|call| self.api.seeds_in(call)));
            }
            if self.is_over() {
                break;
            }
            let candidates = (0..POPULATION).map(|_| self.offspring()).collect();
            let offspring = self.evaluate(candidates)?;
            if self.options.fitness != Fitness::Random {
                self.population.extend(offspring);
                ranking::select(&mut self.population, &self.archive, &mut self.breeder.random);
                self.search_locally()?;
            }
            let progress = self.progress();
            self.guide.report(progress);
        }
        let progress = self.progress();
        Ok((self.archive, self.breeder, progress))
    }

    fn progress(&self) -> SearchTally {
        SearchTally {
            evaluations: self.evaluations,
            elapsed: self.started.elapsed(),
            spent: self.meter.shares()[1],
            branches: self.archive.branches(),
        }
    }

    fn is_over(&self) -> bool {
        let patience = PATIENCE[usize::from(self.is_open_ended || !self.archive.is_complete())];
        self.breeder.targets.is_empty()
            || self.evaluations - self.last_find > patience
                && (self.options.evaluations.is_none() || patience == PATIENCE[0])
            || self.options.evaluations.is_some_and(|limit| self.evaluations >= limit)
            || self.meter.is_spent()
    }

    /// Keeps to the callables that may run a function with something left to cover.
    fn choose_targets(&mut self) {
        let open = &self.archive.open_functions() | &self.wanted;
        let all: Vec<CallableId> = self.api.targets().filter(|id| !self.is_banned(*id)).collect();
        let is_useful = |id: &CallableId| self.api[*id].reaches.iter().any(|reached| open.contains(reached));
        let useful: Vec<CallableId> = all.iter().copied().filter(is_useful).collect();
        // The call graph goes by names and can miss a way, so every fourth choice is of all.
        let narrow = !useful.is_empty() && (self.evaluations == 0 || self.breeder.random.chance(0.75));
        self.breeder.targets = if narrow { useful } else { all };
    }

    fn is_banned(&self, id: CallableId) -> bool {
        self.strikes.get(&id).is_some_and(|count| *count >= MAX_STRIKES)
    }

    fn offspring(&mut self) -> Candidate {
        if let Some(candidate) = self.pending.pop() {
            return candidate;
        }
        let guided = self.options.fitness != Fitness::Random && self.breeder.random.chance(0.88);
        let Some(mother) = guided.then(|| self.parent()).flatten() else { return self.breeder.candidate() };
        if self.breeder.random.chance(0.12)
            && let Some(child) = self.parent().and_then(|father| self.breeder.cross(&mother, &father))
        {
            return child;
        }
        self.breeder.mutate(&mother)
    }

    /// A candidate from the population, by rank, or from the archive. Bulky ones are passed over in proportion to
    /// what their offspring would cost, and so are most that call no target.
    fn parent(&mut self) -> Option<Candidate> {
        let random = &mut self.breeder.random;
        for _ in 0..5 {
            let (candidate, bulk) = if random.chance(0.35) || self.population.is_empty() {
                random.pick(self.archive.kept()).map(|kept| (&kept.candidate, kept.bulk))?
            } else {
                let root = (RANK_BIAS * RANK_BIAS - 4.0 * (RANK_BIAS - 1.0) * random.fraction()).sqrt();
                let rank = self.population.len() as f64 * (RANK_BIAS - root) / (2.0 * (RANK_BIAS - 1.0));
                self.population
                    .get(rank as usize)
                    .map(|individual| (&individual.candidate, individual.bulk))?
            };
            let is_of_use =
                self.breeder.targets.binary_search(&candidate.last().callable).is_ok() || random.chance(0.1);
            if is_of_use && random.below(1 << bulk.min(6)) == 0 {
                return Some(candidate.clone());
            }
        }
        None
    }

    /// Runs as many of `candidates` as the budget allows, and archives what they find.
    fn evaluate(&mut self, mut candidates: Vec<Candidate>) -> io::Result<Vec<Individual>> {
        if self.strikes.values().any(|count| *count >= MAX_STRIKES) {
            candidates
                .retain(|candidate| !candidate.all_calls().iter().any(|call| self.is_banned(call.callable)));
            // A generation of nothing but banned candidates must still use up a budget.
            self.evaluations += u64::from(candidates.is_empty());
        }
        let left = self.options.evaluations.map_or(u64::MAX, |limit| limit.saturating_sub(self.evaluations));
        candidates.truncate(usize::try_from(left).unwrap_or(usize::MAX));
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let executions = self
            .meter
            .run(&Vec::from_iter(candidates.iter().map(|candidate| (candidate, Scrutiny::Cover))))?;
        Ok(candidates
            .into_iter()
            .zip(executions)
            .map(|(candidate, execution)| self.judge(candidate, &execution))
            .collect())
    }

    fn judge(&mut self, candidate: Candidate, execution: &Execution) -> Individual {
        self.evaluations += 1;
        let mut costs = self.scorer.score(execution, |function| self.archive.is_open_function(function));
        let guided = self.options.fitness != Fitness::Random;
        let news = self.archive.record(&candidate, execution, &mut costs);
        match execution.ending {
            CandidateEnding::Returned if news => {
                self.last_find = self.evaluations;
                if guided {
                    self.breeder.learn(&candidate, execution.refused);
                }
            }
            // The call that failed to make an argument is a test by itself.
            CandidateEnding::Unbuilt(call) if news => {
                self.pending.extend(candidate.ending_at(self.api, call))
            }
            CandidateEnding::TimedOut | CandidateEnding::Escaped => {
                let strikes = if execution.ending == CandidateEnding::Escaped { 1 } else { MAX_STRIKES / 2 };
                *self.strikes.entry(candidate.last().callable).or_default() += strikes;
                costs.clear();
            }
            // Breeding from these would spend the budget on more of the same.
            CandidateEnding::OutOfSteps | CandidateEnding::Crashed(_) | CandidateEnding::Waiting => {
                costs.clear()
            }
            _ => {}
        }
        let size = candidate.size();
        Individual { candidate, size, bulk: bulk(size, execution), costs }
    }
}

/// 0 for an ordinary candidate, and 1 more for each doubling of its size or of the work that it makes.
fn bulk(size: u64, execution: &Execution) -> u32 {
    (size / 24_000).max(execution.work() / 1000).max(1).ilog2()
}

impl Individual {
    fn cost(&self, objective: usize) -> Cost {
        self.costs
            .binary_search_by_key(&objective, |(other, _)| *other)
            .map_or(Cost::UNREACHED, |at| self.costs[at].1)
    }
}
