//! Asks the search for an input that kills a survivor, where the solver has found none and proved nothing.

use crate::coverage::CounterOptions;
use crate::rewriting::Build;
use crate::searching::Searchable;
use crate::{Engine, Phase, SearchEffort};
use gbt_analysis::propagation::Solved;
use gbt_model::mutation::Mutant;
use gbt_runner::Result;
use gbt_search::{Aims, Quarry, SearchedKill};

/// Puts a kill in place of each of the `answers` that it can. `seeds` are calls that the solver has tried.
pub fn improve(
    engine: &Engine,
    build: &Build,
    effort: SearchEffort,
    answers: &mut [(&Mutant, Solved)],
    seeds: &[String],
) -> Result<()> {
    let is_open =
        |(_, solved): &&(&Mutant, Solved)| matches!(solved, Solved::Undecided(_) | Solved::NoneWithin(_));
    let open = Vec::from_iter(answers.iter().filter(is_open).map(|(mutant, _)| *mutant));
    let search = |mut subject: Searchable<'_>| {
        let reachable = Vec::from_iter(open.iter().filter(|mutant| subject.api.may_run(mutant.function_key)));
        if reachable.is_empty() {
            return Ok(());
        }
        let aims = Aims {
            functions: reachable.iter().map(|mutant| mutant.function_key).collect(),
            ..Aims::default()
        };
        let switched = subject.add_switches(Some(reachable.iter().map(|mutant| mutant.id).collect()))?;
        let quarries = Vec::from_iter(switched.into_iter().map(|mutant| Quarry { mutant, is_aim: true }));
        subject.add_seeds(seeds.iter());
        let goals = subject.goals_for(&aims);
        let quest = subject.quest(&goals, &quarries, effort.options(quarries.len()));
        for SearchedKill { quarry, input, outcomes: [original, mutant] } in
            engine.events.phase(Phase::Searching, 1, || subject.run(|evaluator| quest.kills(evaluator)))?
        {
            if let Some((_, answer)) =
                answers.iter_mut().find(|(survivor, _)| survivor.id == quarries[quarry].mutant.id)
            {
                *answer = Solved::Kills { call: input.call, original, mutant };
            }
        }
        Ok(())
    };
    gbt_syntax::with_stack(|| {
        effort.in_libraries_with(
            engine,
            build,
            open.iter().map(|mutant| &mutant.file),
            &CounterOptions::default(),
            search,
        )
    })
}
