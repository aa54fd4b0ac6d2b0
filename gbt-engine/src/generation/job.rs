//! From a built library to a file of tests that have been rerun.

use super::meter::{Meter, STEPS};
use super::request::{GenerateRequest, is_named};
use super::summary::{Generated, PassedOver};
use crate::searching::{PossibleBug, Searchable, not_compiled};
use crate::{Engine, Event, Phase};
use gbt_model::mutation::Mutant;
use gbt_model::{FunctionMap, Recording, Skipped};
use gbt_runner::{Error, Result};
use gbt_search::{
    Aims, FileHead, GoalRequest, Goals, LeftOut, Quarry, Quest, SearchOptions, Suite, TestFile,
};
use std::collections::BTreeSet;

/// The lints that are no fault of a test: it may call what is deprecated, and use only a part of a copied helper.
const ALLOWABLE: [&str; 3] = ["deprecated", "dead_code", "unused_imports"];

pub struct GenerationJob<'a> {
    pub engine: &'a Engine,
    pub request: &'a GenerateRequest,
    pub subject: Searchable<'a>,
    pub existing: Recording,
}

impl GenerationJob<'_> {
    pub fn run(mut self) -> Result<Generated> {
        self.check_names()?;
        let goals = self.goals();
        let is_needed = goals.any_missed() && self.subject.api.callable_functions() > 0;
        let mutants = if is_needed { self.subject.add_switches()? } else { Vec::new() };
        let quarries = Vec::from_iter(mutants.into_iter().filter_map(|mutant| self.quarry(mutant)));
        let quest = self.subject.quest(&goals, &quarries, self.request.search);
        if !is_needed {
            return Ok(self.summarize(&quest, &Suite::default(), TestFile::default()));
        }
        let mut suite = self.search(&quest)?;
        let SearchOptions { fitness, seed, .. } = self.request.search;
        let command = &format!("cargo gbt generate --fitness {} --seed {seed}", fitness.name());
        let target = &self.subject.library.target;
        let (head, mut allowed) = (
            FileHead { command, declares_crates: target.edition == "2015", allowed: &BTreeSet::new() },
            BTreeSet::new(),
        );
        let uncompilable =
            if self.request.rerun { self.rerun(&quest, &mut suite, head, &mut allowed)? } else { 0 };
        let mut file = TestFile::new(&quest, &suite.tests, FileHead { allowed: &allowed, ..head });
        match target.format(&file.text) {
            Some(formatted) => file.text = formatted,
            None => self.engine.events.warn("rustfmt did not run, so long lines are not broken"),
        }
        Ok(Generated { uncompilable, ..self.summarize(&quest, &suite, file) })
    }

    fn goals(&self) -> Goals {
        let Searchable { programs, api, sites, .. } = &self.subject;
        let aim = GoalRequest {
            source: &programs[0],
            api,
            sites,
            existing: &self.existing,
            fitness: self.request.search.fitness,
            selects: &|function: &FunctionMap| self.request.selects(&function.name),
            boundaries: self.request.boundaries,
            aims: &Aims::default(),
        };
        aim.goals()
    }

    /// `mutant`, if it is in a selected function. It is worth a test only if the existing ones never come to its statement.
    fn quarry(&self, mutant: Mutant) -> Option<Quarry> {
        let has_run = self.existing.functions.get(&mutant.function_key).is_some_and(|recording| {
            let functions =
                self.subject.sites.functions.iter().filter(|function| function.key == mutant.function_key);
            let mut around = functions
                .flat_map(|function| &function.statements)
                .filter(|statement| statement.span.contains(mutant.span.start));
            around.next_back().is_none_or(|statement| statement.entered.of(&recording.counters) > 0)
        });
        (self.request.selects(&mutant.function) && mutant.accepted.is_none())
            .then_some(Quarry { mutant, is_aim: !has_run })
    }

    fn summarize(&self, quest: &Quest<'_>, suite: &Suite, file: TestFile) -> Generated {
        let Quest { api, goals, quarries, .. } = *quest;
        let mut safe = api.safe_functions(&|name| self.request.selects(name));
        suite.escaping.iter().for_each(|function| _ = safe.remove(&function.key));
        let run = BTreeSet::from_iter(
            suite.tests.iter().flat_map(|test| &test.functions).chain(self.existing.functions.keys()),
        );
        let is_aim = |index: &&usize| quarries[**index].is_aim;
        let mut covered = goals.already_taken();
        let before = covered.len();
        covered.extend(suite.tests.iter().flat_map(|test| &test.branches));
        let left_out: Vec<_> = api
            .left_out()
            .into_iter()
            .chain(suite.escaping.clone())
            .filter(|function| self.request.selects(&function.name))
            .collect();
        let own = format!("{}::", self.subject.library.target.crate_name());
        let unmeasured = self.subject.sites.skipped.iter().filter(|skipped| {
            format!("{}::", skipped.name).starts_with(&own) && self.request.selects(&skipped.name)
        });
        let not_called = |LeftOut { name, file, line, reason, .. }| PassedOver {
            name,
            file,
            line,
            reason: reason.to_string(),
        };
        let not_measured = |Skipped { name, file, span, reason }| PassedOver {
            name,
            file,
            line: span.start.line,
            reason: reason.to_string(),
        };
        Generated {
            text: file.text,
            tests: file
                .tests
                .into_iter()
                .zip(&suite.tests)
                .map(|((name, _), test)| (name, test.calls()))
                .collect(),
            evaluations: suite.progress.evaluations,
            elapsed: suite.progress.elapsed,
            branches: goals.branch_total(),
            before,
            safe_functions: safe.len(),
            called_functions: safe.iter().filter(|key| run.contains(key)).count(),
            mutants: quarries.iter().filter(|quarry| quarry.is_aim).count(),
            killed: suite.tests.iter().flat_map(|test| &test.kills).filter(is_aim).count(),
            covered: covered.iter().map(|branch| goals.branch_name(*branch)).collect(),
            had_goals: goals.any_missed(),
            can_call: api.callable_functions() > 0,
            flaky: suite.unsteady,
            uncompilable: 0,
            possible_bugs: suite.suspects.iter().map(|suspect| PossibleBug::of(suspect, api)).collect(),
            has_precautions: left_out.iter().any(|function| function.reason.is_precaution()),
            not_called: left_out.into_iter().map(not_called).collect(),
            not_measured: unmeasured.cloned().map(not_measured).collect(),
        }
    }

    fn check_names(&self) -> Result<()> {
        let functions = self.subject.programs[0].files.iter().flat_map(|file| &file.functions);
        let functions = Vec::from_iter(functions.map(|function| function.name.as_str()));
        let example = functions.first().map(|name| format!("; paths look like `{name}`")).unwrap_or_default();
        if !self.request.only.is_empty() && !functions.iter().any(|name| self.request.selects(name)) {
            return Err(Error::invalid(format!("--re matches no function{example}")));
        }
        match self
            .request
            .allow
            .iter()
            .find(|name| !functions.iter().any(|function| is_named(function, name)))
        {
            Some(name) => {
                Err(Error::invalid(format!("--allow names `{name}`, and there is no such function{example}")))
            }
            None => Ok(()),
        }
    }

    fn search(&self, quest: &Quest<'_>) -> Result<Suite> {
        let (events, options) = (&self.engine.events, self.request.search);
        events.emit(Event::Searching {
            functions: quest.api.callable_functions(),
            fitness: options.fitness,
            seed: options.seed,
        });
        let (build, sites, total) =
            (&self.subject.library.build, &self.subject.sites, quest.goals.branch_total());
        let mut meter = Meter { events, build, sites, options, total, steps: 0, told: None };
        let suite = events.phase(Phase::Searching, STEPS, || {
            self.subject.run(|evaluator| quest.generate(evaluator, &mut meter))
        })?;
        events.emit(Event::Searched(meter.with_total(suite.progress)));
        if suite.hurried {
            events.warn("the clock ran out long before the budget of work, so the seed may give other tests next time; try a quieter machine, or --evaluations");
        }
        Ok(suite)
    }

    /// Drops the tests that do not compile cleanly, or do not always pass, and returns the number of the first kind.
    /// The lints that the file must allow are added to `allowed`.
    fn rerun(
        &self,
        quest: &Quest<'_>,
        suite: &mut Suite,
        head: FileHead<'_>,
        allowed: &mut BTreeSet<String>,
    ) -> Result<usize> {
        self.engine.events.emit(Event::Checking { tests: suite.tests.len() });
        let mut uncompilable = 0;
        while !suite.tests.is_empty() {
            let (file, count) =
                (TestFile::new(quest, &suite.tests, FileHead { allowed, ..head }), suite.tests.len());
            let mut written = file.tests.iter();
            match self.subject.library.compile_tests(&file.text)? {
                Ok(program) => {
                    let names: BTreeSet<String> = written.clone().map(|(name, _)| name.clone()).collect();
                    let steady = self.subject.library.steady_tests(&program, names)?;
                    suite.tests.retain(|_| written.next().is_some_and(|(name, _)| steady.contains(name)));
                    suite.unsteady += count - suite.tests.len();
                    break;
                }
                Err(errors)
                    if let Some(lint) = errors
                        .iter()
                        .filter_map(|error| error.lint.clone())
                        .find(|lint| ALLOWABLE.contains(&&**lint) && !allowed.contains(lint)) =>
                {
                    allowed.insert(lint);
                }
                Err(errors) => {
                    suite.tests.retain(|_| {
                        written
                            .next()
                            .is_some_and(|(_, lines)| errors.iter().all(|error| !lines.contains(&error.line)))
                    });
                    if suite.tests.len() == count {
                        return Err(not_compiled("the file of tests", &errors));
                    }
                    uncompilable += count - suite.tests.len();
                }
            }
        }
        Ok(uncompilable)
    }
}
