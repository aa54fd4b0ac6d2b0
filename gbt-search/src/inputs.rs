//! Inputs for those who write no suite: one for each state or count that is aimed at.

use crate::budget::WorkMeter;
use crate::goals::{ObjectivePurpose, Scorer};
use crate::minimise::Minimiser;
use crate::search::EvolutionarySearch;
use crate::write::SearchedInput;
use crate::{Candidate, Evaluator, Execution, Quest, Scrutiny, SearchGuide};
use gbt_model::generation::CandidateEnding;
use std::io;
use std::time::Duration;

const LEAST_FINISHING: Duration = Duration::from_secs(3);

pub(crate) struct Unguided;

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
}
