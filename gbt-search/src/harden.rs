//! Tests for mutants that have survived, and for nothing else.
//!
//! The calls that the existing tests were seen to make come first. Then each round may go further than the last: through the public
//! functions, to the private ones, and to private fields.

use crate::api::Intrusion;
use crate::budget::WorkMeter;
use crate::candidate::PlannedCall;
use crate::discretion::Discreet;
use crate::hunt::{Hunt, Killer, Pursuit};
use crate::inputs::Unguided;
use crate::search::EvolutionarySearch;
use crate::suspects::{self, Symptom};
use crate::values::Breeder;
use crate::{Api, Candidate, Evaluator, FoundTest, Quarry, Quest, SearchOptions, Suspect};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, Instant};

/// The rounds, each with its weight in what is left of the budget.
const ROUNDS: [(Intrusion, u64); 3] = [(Intrusion::None, 5), (Intrusion::Private, 3), (Intrusion::Forged, 2)];

/// The percent of the budget for all rounds.
const SEARCHING: u64 = 90;

/// Where the parts of a round end, in percent of it: a hunt from the seeds, a search for branches, and a hunt from what that has found.
const PARTS: [u64; 3] = [25, 50, 100];

/// The most work of a round for each mutant that lives. One more is counted, for the way there.
const PER_MUTANT: Duration = Duration::from_millis(1200);

/// However late it is, each part of a round gets so much work.
const LEAST: Duration = Duration::from_millis(300);

/// A recorded call that is larger than this is shrunk like any other.
const MOST_RECORDED: u64 = 36_000;

/// The most panics that are looked into, and the most crashes and hangs, each of which may take seconds.
const MOST_SYMPTOMS: [usize; 2] = [24, 1];

/// Who works on the same mutants meanwhile.
pub trait Accomplice {
    /// Hears that the quarry with this index needs no more work.
    fn killed(&mut self, quarry: usize);

    /// Calls that may kill the quarries with these indices, as Rust expressions. It may wait for them.
    fn calls_for(&mut self, quarries: &[usize]) -> Vec<String>;
}

/// What came of a hunt for survivors.
#[derive(Debug, Default)]
pub struct Hardening {
    /// A few tests that kill all that could be killed.
    pub tests: Vec<FoundTest>,
    /// The inputs on which the original panicked, crashed or did not finish.
    pub suspects: Vec<Suspect>,
    /// How near each quarry came to being killed.
    pub pursuits: Vec<Pursuit>,
    /// Whether the clock ended some work before the budget did.
    pub hurried: bool,
}

impl Quest<'_> {
    /// Searches for tests that kill the quarries, by the `deadline`. `recorded` are calls that the existing tests make, at any depth.
    /// Only if it `may_intrude` do the tests use what is private.
    pub fn harden(
        &self,
        evaluator: &mut dyn Evaluator,
        accomplice: &mut dyn Accomplice,
        recorded: &[String],
        (may_intrude, deadline): (bool, Option<Instant>),
    ) -> io::Result<Hardening> {
        let Self { api, goals, options, quarries, seeds } = *self;
        let furthest = if may_intrude { Intrusion::Forged } else { Intrusion::None };
        let most = Cell::new(furthest);
        let mut evaluator = Discreet { api, most: &most, inner: evaluator };
        evaluator.set_date(true);
        let mut chase = Chase {
            quest: self,
            meter: WorkMeter::new(&mut evaluator, options.time).until(deadline),
            accomplice,
            live: quarries.to_vec(),
            killers: Vec::new(),
            pursuits: vec![Pursuit::default(); quarries.len()],
            corpus: seeds
                .iter()
                .cloned()
                .chain(recorded.iter().flat_map(|call| api.seeds_in(call)))
                .collect(),
            symptoms: BTreeMap::new(),
        };
        // Zeros and empty texts are where most functions panic, if they do.
        let holders = BTreeSet::from_iter(quarries.iter().map(|quarry| quarry.mutant.function_key));
        let direct = api.targets().filter(|id| api[*id].key().is_some_and(|key| holders.contains(&key)));
        chase.corpus.extend(direct.filter_map(|id| PlannedCall::plainest(api, id)).map(Candidate::of));
        chase.meter.stage(SEARCHING, LEAST);
        chase.replay(&api.up_to(furthest), recorded)?;
        let mut rounds = Vec::from_iter(
            ROUNDS
                .iter()
                .filter(|(most, _)| *most <= furthest)
                .map(|&(most, weight)| (most, weight, api.up_to(most))),
        );
        rounds.retain(|(most, _, own)| {
            own.targets().next().is_some()
                && (*most == Intrusion::None || api.ids().any(|id| api[id].intrusion == *most))
        });
        for (at, (furthest, weight, api)) in rounds.iter().enumerate() {
            most.set(*furthest);
            let later = rounds[at + 1..].iter().map(|(_, weight, _)| weight).sum::<u64>();
            let (alive, left) = (chase.alive(), SEARCHING.saturating_sub(chase.meter.percent()));
            // What this round cannot reach is left its time for a later one.
            let reachable =
                alive.iter().filter(|index| later == 0 || api.may_run(quarries[**index].mutant.function_key));
            chase.round(
                api,
                left * weight * (reachable.count() as u64 + 1)
                    / ((weight + later) * (alive.len() as u64 + 1)),
            )?;
        }
        let solved = chase.accomplice.calls_for(&chase.alive());
        let solved = Vec::from_iter(solved.iter().flat_map(|call| api.seeds_in(call)));
        for (furthest, _, api) in &rounds {
            most.set(*furthest);
            chase.meter.stage(SEARCHING, 3 * LEAST);
            let once = SearchOptions { evaluations: Some(0), ..options };
            chase.hunt(api, &mut Breeder::new(api, options.seed), &solved, once)?;
        }
        most.set(furthest);
        let Chase { mut meter, killers, pursuits, symptoms, .. } = chase;
        let hurried = meter.was_cut || meter.is_late;
        meter.stage(0, 3 * LEAST);
        let (suspects, _) =
            suspects::examine(api, goals, &mut meter, &symptoms, &|key| holders.contains(key))?;
        Ok(Hardening { tests: self.tests_of(meter, killers)?, suspects, pursuits, hurried })
    }
}

struct Chase<'a, 'm> {
    quest: &'a Quest<'a>,
    meter: WorkMeter<'m>,
    accomplice: &'a mut dyn Accomplice,
    /// The quarries, of which those that live are aims.
    live: Vec<Quarry>,
    killers: Vec<Killer>,
    pursuits: Vec<Pursuit>,
    /// What the next round starts from.
    corpus: Vec<Candidate>,
    symptoms: BTreeMap<Symptom, Candidate>,
}

impl Chase<'_, '_> {
    fn alive(&self) -> Vec<usize> {
        (0..self.live.len()).filter(|at| self.live[*at].is_aim).collect()
    }

    fn keep(&mut self, killer: Killer) {
        for &index in &killer.kills {
            self.live[index].is_aim = false;
            self.accomplice.killed(index);
        }
        self.killers.push(killer);
    }

    /// A private function may well panic on what it is never given. So only where nothing is public does that count.
    fn note(&mut self, symptoms: BTreeMap<Symptom, Candidate>) {
        let api = self.quest.api;
        let is_program = api.targets().all(|id| api[id].intrusion > Intrusion::None);
        let is_forged = |input: &Candidate| {
            input.all_calls().iter().any(|call| api[call.callable].intrusion == Intrusion::Forged)
        };
        for (symptom, input) in symptoms.into_iter().filter(|(symptom, input)| {
            symptom.is_in_product(api, input) && (!api.intrudes(input) || is_program && !is_forged(input))
        }) {
            let alike = self.symptoms.keys().filter(|known| known.is_panic() == symptom.is_panic()).count();
            if alike < MOST_SYMPTOMS[usize::from(!symptom.is_panic())] {
                self.symptoms.entry(symptom).or_insert(input);
            }
        }
    }

    /// Makes the `recorded` calls as they are, in order.
    fn replay(&mut self, api: &Api, recorded: &[String]) -> io::Result<()> {
        let mut calls = Vec::from_iter(recorded.iter().filter_map(|call| api.recorded_in(call)));
        calls.retain(|call| call.size() <= MOST_RECORDED);
        let (live, mut breeder) = (self.live.clone(), Breeder::new(api, self.quest.options.seed));
        let mut hunt = Hunt::new(api, &live);
        hunt.is_hardening = true;
        for candidate in calls {
            let kills = hunt.count_in(&mut self.meter, &mut breeder, &candidate)?;
            if !kills.is_empty() {
                self.keep(Killer { candidate, kills, is_made_up: false });
            }
        }
        Ok(())
    }

    /// Searches through `api`, for at most so many `percent` of the budget.
    fn round(&mut self, api: &Api, percent: u64) -> io::Result<()> {
        let (Quest { goals, options, .. }, start) = (*self.quest, self.meter.percent());
        let work = PER_MUTANT * (self.alive().len() as u32 + 1);
        let end = |meter: &mut WorkMeter<'_>, part: usize, first: u64| {
            meter.stage(start + percent * PARTS[part] / 100, LEAST);
            meter.limit = meter.limit.min(
                meter.spent.max(first + work.as_nanos() as u64 / 100 * PARTS[part]) + LEAST.as_nanos() as u64,
            );
        };
        let (first, mut seeds) = (self.meter.spent, self.corpus.clone());
        seeds.retain(|seed| api.can_make(seed));
        end(&mut self.meter, 0, first);
        let mut breeder = Breeder::new(api, options.seed);
        seeds.iter().for_each(|seed| breeder.learn(seed, false));
        self.hunt(api, &mut breeder, &seeds, options)?;
        let functions = self.alive().into_iter().map(|index| self.live[index].mutant.function_key);
        let functions = BTreeSet::from_iter(functions);
        if functions.is_empty() {
            return Ok(());
        }
        end(&mut self.meter, 1, first);
        let (archive, mut breeder, _) =
            EvolutionarySearch::new(api, goals, options, &mut self.meter, &mut Unguided)
                .towards(functions)
                .run(&seeds)?;
        self.note(archive.suspects.clone());
        let found = Vec::from_iter(archive.kept().iter().map(|kept| kept.candidate.clone()));
        self.corpus.extend(found.iter().filter(|candidate| !seeds.contains(candidate)).cloned());
        seeds.extend(found);
        end(&mut self.meter, 2, first);
        self.hunt(api, &mut breeder, &seeds, options)
    }

    fn hunt(
        &mut self,
        api: &Api,
        breeder: &mut Breeder<'_>,
        corpus: &[Candidate],
        options: SearchOptions,
    ) -> io::Result<()> {
        if self.alive().is_empty() {
            return Ok(());
        }
        let live = self.live.clone();
        let mut hunt = Hunt::new(api, &live);
        hunt.is_hardening = true;
        let corpus = corpus.iter().filter(|candidate| api.can_make(candidate)).collect();
        for (candidate, kills) in hunt.run(&mut self.meter, breeder, corpus, options, &mut |_| {})? {
            self.corpus.push(candidate.clone());
            self.keep(Killer { is_made_up: api.intrudes(&candidate), candidate, kills });
        }
        for (index, pursuit) in self.pursuits.iter_mut().enumerate() {
            pursuit.absorb(hunt.pursuit(index));
        }
        self.corpus.extend(hunt.leads());
        self.note(hunt.symptoms);
        Ok(())
    }
}
