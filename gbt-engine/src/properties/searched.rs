//! The search's inputs, for the states and branches that the solver has left open.

use super::branches::OpenGap;
use super::finding::TriedInput;
use super::states::SolvedProperty;
use crate::confirm::{InputEnding, InputRun};
use crate::coverage::CounterOptions;
use crate::rewriting::Build;
use crate::searching::Searchable;
use crate::{Engine, Phase, SearchEffort};
use gbt_model::generation::CandidateEnding;
use gbt_model::{PropertyKey, PropertyMap};
use gbt_runner::Result;
use gbt_search::{Aims, WantedStates};
use gbt_symbolic::Home;
use std::collections::BTreeMap;

/// What is still open, and how it is to be searched for.
pub struct OpenQuestions<'a> {
    pub properties: &'a [SolvedProperty<'a>],
    pub gaps: &'a [OpenGap<'a>],
    /// Those of the run that the gaps are in.
    pub counters: &'a CounterOptions,
    pub effort: SearchEffort,
}

impl OpenQuestions<'_> {
    /// Inputs that have been run, with what they did. Call this inside [`gbt_syntax::with_stack`].
    pub fn search(&self, engine: &Engine, build: &Build) -> Result<Vec<(TriedInput, InputRun)>> {
        let open = self
            .properties
            .iter()
            .filter(|property| property.known_if_open().is_some())
            .map(|property| &property.map.file);
        let files = open.chain(self.gaps.iter().filter_map(OpenGap::aim).map(|(function, _)| &function.file));
        let mut found = Vec::new();
        self.effort.in_libraries_with(engine, build, files, self.counters, |subject| {
            found.extend(self.search_in(engine, subject)?);
            Ok(())
        })?;
        found.sort_by_key(|(input, _)| input.call.len());
        Ok(found)
    }

    fn search_in(&self, engine: &Engine, mut subject: Searchable<'_>) -> Result<Vec<(TriedInput, InputRun)>> {
        let (mut aims, mut asked, mut files) =
            (Aims::default(), BTreeMap::<PropertyKey, &PropertyMap>::new(), BTreeMap::new());
        for (property, known) in
            self.properties.iter().filter_map(|property| Some((property.map, property.known_if_open()?)))
        {
            // The probes inside a property change its text, and so its key.
            let is_same = |probed: &&PropertyMap| {
                (&probed.file, probed.span.start.line, &probed.name, &probed.formula)
                    == (&property.file, property.span.start.line, &property.name, &property.formula)
            };
            let holders = subject.sites.functions.iter().filter(|function| {
                function.file == property.file && function.span.contains(property.span.start)
            });
            let holders =
                Vec::from_iter(holders.map(|function| function.key).filter(|key| subject.api.may_run(*key)));
            if let Some(probed) =
                subject.sites.properties.iter().find(is_same).filter(|_| !holders.is_empty())
            {
                aims.states.insert(probed.key, WantedStates { known, holders });
                asked.insert(probed.key, property);
            }
        }
        for (function, count) in self
            .gaps
            .iter()
            .filter_map(OpenGap::aim)
            .filter(|(function, _)| subject.api.may_run(function.key))
        {
            aims.counts.push((function.key, count));
            files.insert(function.key, &function.file);
        }
        let questions = aims.states.len() * 2 + aims.counts.len();
        if questions == 0 {
            return Ok(Vec::new());
        }
        let proposed = self
            .properties
            .iter()
            .flat_map(SolvedProperty::inputs)
            .chain(self.gaps.iter().filter_map(|gap| gap.proposed.as_ref()));
        let by_chance = self.properties.iter().flat_map(SolvedProperty::chance_finds).map(|(_, call)| call);
        subject.add_seeds(proposed.map(|input| &input.call).chain(by_chance));
        let goals = subject.goals_for(&aims);
        let quest = subject.quest(&goals, &[], self.effort.options(questions));
        let inputs =
            engine.events.phase(Phase::Searching, 1, || subject.run(|evaluator| quest.inputs(evaluator)))?;
        let (target, root) =
            (&subject.library.target, engine.workspace.relative(&subject.library.target.root_file));
        let tried = |(input, run): (_, gbt_search::Execution)| {
            let mut recording = run.recording();
            let states = std::mem::take(&mut recording.properties).into_iter();
            recording
                .properties
                .extend(states.filter_map(|(key, states)| Some((asked.get(&key)?.key, states))));
            let of_state = run.states.iter().find_map(|(key, _)| Some(&asked.get(key)?.file));
            let file = of_state
                .or_else(|| recording.functions.keys().find_map(|key| files.get(key).copied()))
                .unwrap_or(&root)
                .clone();
            let ending = if run.ending == CandidateEnding::Returned {
                InputEnding::Returned(Vec::new())
            } else {
                InputEnding::Failed
            };
            (
                TriedInput::searched(
                    input,
                    &target.crate_name(),
                    Home { crate_root: root.clone().into(), file, end: None },
                ),
                InputRun { ending, recording },
            )
        };
        Ok(inputs.into_iter().map(tried).collect())
    }
}
