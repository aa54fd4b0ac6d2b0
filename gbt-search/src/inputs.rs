//! Inputs for those who write no suite: one for each state, count or mutant that is aimed at.

use crate::budget::WorkMeter;
use crate::goals::{ObjectivePurpose, Scorer};
use crate::hunt::{Hunt, Noticed};
use crate::minimise::Minimiser;
use crate::search::EvolutionarySearch;
use crate::write::{SearchedInput, describe};
use crate::{Candidate, Evaluator, Execution, Quest, Scrutiny, SearchGuide};
use gbt_model::generation::CandidateEnding;
use std::io;
use std::time::Duration;

const LEAST_FINISHING: Duration = Duration::from_secs(3);

/// An input that tells a mutant from the original.
#[derive(Clone, Debug)]
pub struct SearchedKill {
    /// The index of its quarry.
    pub quarry: usize,
    /// The input.
    pub input: SearchedInput,
    /// What the original does, and what the mutant does, in words.
    pub outcomes: [String; 2],
}

struct Unguided;

impl SearchGuide for Unguided {}

impl Quest<'_> {
    /// The smallest input found for each count and state among the goals, with its run in a process of its own.
    pub fn inputs(&self, evaluator: &mut dyn Evaluator) -> io::Result<Vec<(SearchedInput, Execution)>> {
        let Self { api, goals, options, seeds, .. } = *self;
        let (mut meter, mut scorer) =
            (WorkMeter::new(evaluator, options.time), Scorer::new(goals, options.fitness));
        meter.stage(85, Duration::ZERO);
        let (archive, ..) =
            EvolutionarySearch::new(api, goals, options, &mut meter, &mut Unguided).run(seeds)?;
        meter.stage(100, LEAST_FINISHING);
        let mut found = Vec::new();
        let mut add = |candidate: &Candidate, shows: &mut dyn FnMut(&Execution) -> bool| {
            // One that panics is taken only for want of any other.
            let may_panic = !meter.run_one(candidate, Scrutiny::Cover)?.returned();
            let counts = |run: &Execution| {
                run.returned() || may_panic && matches!(run.ending, CandidateEnding::Panicked(_))
            };
            let smallest =
                Minimiser::new(api, &mut meter).minimise(candidate.clone(), &mut |meter, trial| {
                    meter.run_one(trial, Scrutiny::Cover).map(|run| counts(&run) && shows(&run))
                })?;
            let run = meter.run_one(&smallest, Scrutiny::Confirm)?;
            found.extend(counts(&run).then(|| (SearchedInput::of(api, &smallest), run)));
            io::Result::Ok(())
        };
        for (state, candidate) in &archive.states_found {
            add(candidate, &mut |run| run.states.contains(state))?;
        }
        for objective in
            (0..goals.objectives.len()).filter(|at| goals.objectives[*at].purpose == ObjectivePurpose::Cover)
        {
            if let Some(candidate) = archive.candidate_for(objective).or(archive.toucher_of(objective)) {
                add(candidate, &mut |run| scorer.covered(run).contains(&objective))?;
            }
        }
        Ok(found)
    }

    /// An input for each quarry that the search can kill.
    pub fn kills(&self, evaluator: &mut dyn Evaluator) -> io::Result<Vec<SearchedKill>> {
        let Self { api, goals, options, seeds, quarries } = *self;
        let (mut meter, mut hunt) = (WorkMeter::new(evaluator, options.time), Hunt::new(api, quarries));
        meter.stage(35, Duration::ZERO);
        let (archive, mut breeder, _) =
            EvolutionarySearch::new(api, goals, options, &mut meter, &mut Unguided).run(seeds)?;
        meter.stage(100, Duration::ZERO);
        let corpus = seeds.iter().chain(archive.kept().iter().map(|kept| &kept.candidate)).collect();
        let mut killers = hunt.run(&mut meter, &mut breeder, corpus, options, &mut |_| {})?;
        killers.sort_by_cached_key(|(candidate, _)| candidate.size());
        let mut found: Vec<SearchedKill> = Vec::new();
        for (candidate, _) in &killers {
            let Some(mut original) = hunt.original(&mut meter, candidate, true)? else { continue };
            let tried = Vec::from_iter(
                original.infected().filter(|index| found.iter().all(|kill| kill.quarry != *index)),
            );
            for (quarry, how) in hunt.kills(&mut meter, &mut original, &tried)? {
                let outcomes = match how {
                    Noticed::Checks(failed, seen) => {
                        describe(api, candidate, &original.checks, &failed, &seen)
                    }
                    Noticed::Ending(
                        CandidateEnding::OutOfSteps | CandidateEnding::TimedOut | CandidateEnding::Waiting,
                    ) => ["returns", "does not end"].map(String::from),
                    Noticed::Ending(_) => ["returns", "panics"].map(String::from),
                };
                found.push(SearchedKill { quarry, input: SearchedInput::of(api, candidate), outcomes });
            }
        }
        Ok(found)
    }
}
