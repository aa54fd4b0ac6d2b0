//! The search for candidates that kill mutants.
//!
//! A candidate kills one if it ends otherwise, or if something that a test could assert no longer holds. Each mutant that
//! lives keeps a few of the candidates that have infected it, or else reached it, and their offspring are tried on it.

use crate::budget::WorkMeter;
use crate::goals::Unhashed;
use crate::minimise::Minimiser;
use crate::suspects::Symptom;
use crate::values::Breeder;
use crate::{Api, Candidate, Execution, Fitness, Scrutiny, SearchOptions};
use gbt_model::generation::{CandidateEnding, Check};
use gbt_model::mutation::Mutant;
use gbt_model::mutation::observation::{Infection, OFF, home_of};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::rc::Rc;

/// How many candidates are kept for one mutant.
const LEADS: usize = 6;

/// How many mutants on each side of one lend it their killers.
const NEIGHBOURS: usize = 6;

/// A mutant that has been tried so often is passed over by every other candidate that was not bred for it.
const HALF_LIFE: usize = 12;

/// The most mutants that minimising must go on killing.
const MOST_KEPT: usize = 10;

/// The hunt ends once so many candidates, for each mutant that lives and is reached, have killed nothing.
const PATIENCE: usize = 1500;

/// The steps of the original.
const MAX_STEPS: u64 = 2_000_000;

/// A mutant that a test might kill.
#[derive(Clone, Debug)]
pub struct Quarry {
    /// The mutant.
    pub mutant: Mutant,
    /// Whether it is worth a test of its own. Any other only chooses among assertions.
    pub is_aim: bool,
}

#[derive(Clone, Default)]
struct QuarryState {
    is_killed: bool,
    pursuit: Pursuit,
    /// The candidates that came nearest to killing it.
    leads: Vec<Rc<Candidate>>,
    /// The candidate that killed it, if this hunt has found one.
    killer: Option<Rc<Candidate>>,
}

/// How near candidates have come to killing a mutant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pursuit {
    /// How many have run on it.
    pub tries: usize,
    /// The most that any did to it, if one reached it.
    pub nearest: Option<Infection>,
}

impl Pursuit {
    pub(crate) fn absorb(&mut self, other: Self) {
        *self = Self { tries: self.tries + other.tries, nearest: self.nearest.max(other.nearest) };
    }
}

/// A candidate, with the quarries that it was the first to kill.
pub(crate) struct Killer {
    pub candidate: Candidate,
    pub kills: Vec<usize>,
    /// Whether it gives private code an input that no test was seen to.
    pub is_made_up: bool,
}

/// What a candidate does on the original.
pub(crate) struct Original<'c> {
    candidate: &'c Candidate,
    pub checks: Vec<Check>,
    /// Whether those that vary by themselves have been taken out.
    is_steady: bool,
    steps: u64,
    /// The message with which it is refused, if it is.
    pub panic: Option<String>,
    /// The mutants that it reaches.
    reached: Vec<(usize, Infection)>,
}

/// How a test would notice a mutant.
pub(crate) enum Noticed {
    /// It would not get to its end, and ends so.
    Ending(CandidateEnding),
    /// The checks at these indices would fail. The mutant gives these.
    Checks(Vec<usize>, Vec<Check>),
}

pub(crate) struct Hunt<'a> {
    api: &'a Api,
    pub quarries: &'a [Quarry],
    by_site: HashMap<u64, Vec<usize>, Unhashed>,
    states: Vec<QuarryState>,
    /// Whether some check has been seen to vary by itself.
    has_noise: bool,
    /// Whether its killers are all the tests that there will be. They then get telling values, and one may end in a panic that the crate means.
    pub is_hardening: bool,
    /// The first candidate that ended badly on the original in each way.
    pub symptoms: BTreeMap<Symptom, Candidate>,
}

impl<'a> Hunt<'a> {
    pub fn new(api: &'a Api, quarries: &'a [Quarry]) -> Self {
        let mut by_site = HashMap::<_, Vec<_>, _>::default();
        for (index, quarry) in quarries.iter().enumerate() {
            by_site.entry(quarry.mutant.switch.site.wrapping_mul(SPREAD)).or_default().push(index);
        }
        Self {
            api,
            quarries,
            by_site,
            states: vec![QuarryState::default(); quarries.len()],
            has_noise: false,
            is_hardening: false,
            symptoms: BTreeMap::new(),
        }
    }

    /// Runs `candidate` on the original. With `notes`, it learns which mutants that reaches.
    pub fn original<'c>(
        &mut self,
        meter: &mut WorkMeter<'_>,
        candidate: &'c Candidate,
        notes: bool,
    ) -> io::Result<Option<Original<'c>>> {
        let execution = meter.run_one(candidate, if notes { Scrutiny::Observe } else { unmutated() })?;
        if let Some(symptom) = Symptom::of(self.api, candidate, &execution.ending) {
            self.symptoms.entry(symptom).or_insert_with(|| candidate.clone());
        }
        let mut reached = Vec::new();
        for (site, flags) in &execution.sites {
            let at_site = self.by_site.get(&site.wrapping_mul(SPREAD)).into_iter().flatten();
            reached.extend(
                at_site.map(|index| (*index, Infection::of(*flags, self.quarries[*index].mutant.switch.arm))),
            );
        }
        let Execution { ending, checks, steps, .. } = execution;
        let panic = match &ending {
            CandidateEnding::Panicked(panic)
                if self.is_hardening && self.api.refusals.contains(&panic.place) =>
            {
                Some(panic.message.clone())
            }
            _ => None,
        };
        Ok((ending == CandidateEnding::Returned || panic.is_some()).then_some(Original {
            candidate,
            panic,
            checks,
            is_steady: false,
            steps,
            reached,
        }))
    }

    /// Those of the mutants `tried` that `original` kills, each with how.
    pub fn kills(
        &mut self,
        meter: &mut WorkMeter<'_>,
        original: &mut Original<'_>,
        tried: &[usize],
    ) -> io::Result<Vec<(usize, Noticed)>> {
        let how = |index: &usize| {
            let Mutant { switch, function, .. } = &self.quarries[*index].mutant;
            Scrutiny::Mutated {
                switch: switch.number(),
                home: home_of(function).into(),
                steps: original.steps * 30 + 100_000,
            }
        };
        let (trials, mut runs) =
            (Vec::from_iter(tried.iter().map(|index| (original.candidate, how(index)))), Vec::new());
        while runs.len() < trials.len() {
            runs.extend(meter.run(&trials[runs.len()..])?);
        }
        if original.panic.is_none() && runs.iter().any(|run| run.returned() && run.checks != original.checks)
        {
            self.steady(meter, original)?;
        }
        let notice = |run: Execution| match run.ending {
            CandidateEnding::Discarded | CandidateEnding::Escaped => None,
            ending if original.panic.is_some() => {
                (ending == CandidateEnding::Returned).then_some(Noticed::Ending(ending))
            }
            CandidateEnding::Returned if run.checks == original.checks => None,
            CandidateEnding::Returned => {
                let held = HashSet::<&Check>::from_iter(&run.checks);
                let failed = Vec::from_iter(
                    (0..original.checks.len()).filter(|at| !held.contains(&original.checks[*at])),
                );
                (!failed.is_empty()).then_some(Noticed::Checks(failed, run.checks))
            }
            ending => Some(Noticed::Ending(ending)),
        };
        Ok(tried.iter().zip(runs).filter_map(|(index, run)| Some((*index, notice(run)?))).collect())
    }

    /// Takes out the checks that vary by themselves, as the order of a hash map does.
    fn steady(&mut self, meter: &mut WorkMeter<'_>, original: &mut Original<'_>) -> io::Result<()> {
        if !std::mem::replace(&mut original.is_steady, true) {
            for run in
                meter.run(&vec![(original.candidate, unmutated()); if self.has_noise { 7 } else { 1 }])?
            {
                if run.checks != original.checks {
                    self.has_noise = true;
                    original.checks.retain(|check| run.checks.contains(check));
                }
            }
        }
        Ok(())
    }

    /// Tries `candidate` on the aims that live, and returns those that it kills. One that is often infected is not always tried.
    fn sweep(
        &mut self,
        meter: &mut WorkMeter<'_>,
        breeder: &mut Breeder<'_>,
        candidate: &Candidate,
        is_always_tried: &dyn Fn(usize) -> bool,
    ) -> io::Result<Vec<usize>> {
        let Some(mut original) = self.original(meter, candidate, true)? else { return Ok(Vec::new()) };
        let (shared, size, mut tried) =
            (Rc::new(candidate.clone()), candidate.size() + original.steps * 8, Vec::new());
        for &(index, infection) in original.reached.iter().filter(|(index, _)| self.quarries[*index].is_aim) {
            let (state, random) = (&mut self.states[index], &mut breeder.random);
            if state.is_killed || Some(infection) < state.pursuit.nearest {
                continue;
            }
            if state.pursuit.nearest.replace(infection) != Some(infection) {
                state.leads.clear();
            }
            match state.leads.len() < LEADS {
                true => state.leads.push(shared.clone()),
                false if random.below(4 + size as usize / 6000) == 0 => {
                    state.leads[random.below(LEADS)] = shared.clone()
                }
                false => {}
            }
            if infection.may_kill()
                && (is_always_tried(index) || random.below(HALF_LIFE + state.pursuit.tries) < HALF_LIFE)
            {
                state.pursuit.tries += 1;
                tried.push(index);
            }
        }
        Ok(self.kills(meter, &mut original, &tried)?.into_iter().map(|(index, _)| index).collect())
    }

    pub fn pursuit(&self, quarry: usize) -> Pursuit {
        self.states[quarry].pursuit
    }

    /// For each mutant that lives and has been reached, two of the candidates that came nearest.
    pub fn leads(&self) -> Vec<Candidate> {
        let mut leads = Vec::<&Rc<Candidate>>::new();
        for lead in
            self.states.iter().filter(|state| !state.is_killed).flat_map(|state| state.leads.iter().take(2))
        {
            leads.extend((!leads.iter().any(|known| Rc::ptr_eq(known, lead))).then_some(lead));
        }
        leads.into_iter().map(|lead| Candidate::clone(lead)).collect()
    }

    /// Takes note of all that a test with these calls kills, and returns those.
    pub fn count_in(
        &mut self,
        meter: &mut WorkMeter<'_>,
        breeder: &mut Breeder<'_>,
        candidate: &Candidate,
    ) -> io::Result<Vec<usize>> {
        let killed = self.sweep(meter, breeder, candidate, &|_| true)?;
        killed.iter().for_each(|index| self.states[*index].is_killed = true);
        Ok(killed)
    }

    /// Tries the `corpus`, and then its offspring. Returns minimised candidates, each with the aims that it was the first to kill.
    pub fn run(
        &mut self,
        meter: &mut WorkMeter<'_>,
        breeder: &mut Breeder<'_>,
        mut corpus: Vec<&Candidate>,
        options: SearchOptions,
        report: &mut dyn FnMut(&WorkMeter<'_>),
    ) -> io::Result<Vec<(Candidate, Vec<usize>)>> {
        breeder.targets = self.api.targets().collect();
        corpus.sort_by_cached_key(|candidate| std::cmp::Reverse(candidate.size()));
        let (mut killers, mut idle, mut live) = (Vec::new(), 0, Vec::new());
        for _ in 0..options.evaluations.unwrap_or(u64::MAX).saturating_add(corpus.len() as u64) {
            if idle % 64 == 0 {
                live = Vec::from_iter(
                    (0..self.states.len())
                        .filter(|at| !self.states[*at].is_killed && !self.states[*at].leads.is_empty()),
                );
                report(meter);
            }
            let (candidate, aim) = match corpus.pop() {
                _ if meter.is_spent() => break,
                Some(known) => (known.clone(), None),
                None if live.is_empty() || idle > PATIENCE * live.len().min(100) => break,
                None => {
                    let aim = live[breeder.random.below(live.len())];
                    (self.offspring(breeder, aim, options.fitness), Some(aim))
                }
            };
            let killed = self.sweep(meter, breeder, &candidate, &|index| Some(index) == aim)?;
            idle = if killed.is_empty() { idle + 1 } else { 0 };
            for group in killed.chunks(MOST_KEPT) {
                let group =
                    Vec::from_iter(group.iter().copied().filter(|index| !self.states[*index].is_killed));
                if !group.is_empty() {
                    let smallest = self.minimise(meter, candidate.clone(), &group)?;
                    group.iter().for_each(|index| self.states[*index].is_killed = true);
                    let others = self.count_in(meter, breeder, &smallest)?;
                    let (killed, killer) = ([group, others].concat(), Rc::new(smallest.clone()));
                    killed.iter().for_each(|index| self.states[*index].killer = Some(killer.clone()));
                    killers.push((smallest, killed));
                }
            }
        }
        Ok(killers)
    }

    fn offspring(&self, breeder: &mut Breeder<'_>, aim: usize, fitness: Fitness) -> Candidate {
        if fitness == Fitness::Random || breeder.random.chance(0.05) {
            return breeder.candidate();
        }
        // The quarries are in the order of the source, and what kills one is often a step from killing the next.
        let near = (aim + breeder.random.below(2 * NEIGHBOURS + 1)).saturating_sub(NEIGHBOURS);
        let killer = self
            .states
            .get(near)
            .and_then(|state| state.killer.as_ref())
            .filter(|_| breeder.random.chance(0.4));
        let Some(parent) = killer.or(breeder.random.pick(&self.states[aim].leads)) else {
            return breeder.candidate();
        };
        let numbers = self.quarries[aim]
            .mutant
            .description
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let numbers = Vec::from_iter(numbers.filter_map(|word| word.replace('_', "").parse::<i128>().ok()));
        let number = breeder.random.pick(&numbers).copied().filter(|_| breeder.random.chance(0.25));
        let word = self.quarries[aim]
            .mutant
            .description
            .split(['"', '\''])
            .nth(1)
            .filter(|_| breeder.random.chance(0.15));
        let changed = word.and_then(|word| breeder.with_word(parent, word));
        let changed = changed
            .or_else(|| breeder.with_number(parent, number?))
            .unwrap_or_else(|| breeder.mutate(parent));
        breeder.random.chance(0.2).then(|| breeder.follow(&changed)).flatten().unwrap_or(changed)
    }

    /// The smallest candidate found that kills all of `group`, as `candidate` does.
    fn minimise(
        &mut self,
        meter: &mut WorkMeter<'_>,
        candidate: Candidate,
        group: &[usize],
    ) -> io::Result<Candidate> {
        let (mut group, api, is_hardening) = (group.to_vec(), self.api, self.is_hardening);
        let mut kills_all = |meter: &mut WorkMeter<'_>, trial: &Candidate| {
            let Some(mut original) = self.original(meter, trial, false)? else { return Ok(false) };
            for at in 0..group.len() {
                if self.kills(meter, &mut original, &group[at..=at])?.is_empty() {
                    // The one that is hardest to keep goes first.
                    group[..=at].rotate_right(1);
                    return Ok(false);
                }
            }
            Ok(true)
        };
        let mut minimiser = Minimiser::new(api, meter);
        let smallest = minimiser.minimise(candidate, &mut kills_all)?;
        if is_hardening { minimiser.fill_in(smallest, &mut kills_all) } else { Ok(smallest) }
    }
}

impl Original<'_> {
    /// The mutants that it may kill.
    pub fn infected(&self) -> impl Iterator<Item = usize> {
        self.reached.iter().filter(|(_, infection)| infection.may_kill()).map(|(index, _)| *index)
    }

    /// Keeps only the checks that are among the `steady`.
    pub fn keep(&mut self, steady: &[Check]) {
        self.checks.retain(|check| steady.contains(check));
        self.is_steady = true;
    }
}

/// Mixes the bits of a site, whose highest byte is always 0.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// No function has an even home, so none asks its switches.
fn unmutated() -> Scrutiny {
    Scrutiny::Mutated { switch: OFF, home: 2, steps: MAX_STEPS }
}
