//! From a built library to a file of tests that have been rerun.

use super::dependencies::dependencies_that;
use super::library::{Library, LineError};
use super::request::{GenerateRequest, is_named};
use super::summary::{Generated, PassedOver, PossibleBug};
use super::worker::{SEARCHING, Worker};
use crate::{Advance, Engine, Event, Events, Phase, SearchProgress};
use camino::Utf8PathBuf;
use gbt_model::{FunctionMap, Recording, SiteMap, Skipped};
use gbt_runner::{Error, Package, Result, Selection};
use gbt_search::{
    Api, Discovery, GoalRequest, Goals, Harness, LeftOut, SearchOptions, SearchTally, Suite, TestFile,
};
use std::collections::BTreeSet;
use std::time::Duration;

/// The steps of the search's phase, each a share of its budget.
const STEPS: usize = 100;

pub struct GenerationJob<'a> {
    pub engine: &'a Engine,
    pub request: &'a GenerateRequest,
    pub package: &'a Package,
    pub selection: &'a Selection,
    pub library: &'a Library<'a>,
    pub sites: SiteMap,
    pub existing: Recording,
}

impl GenerationJob<'_> {
    pub fn run(&self) -> Result<Generated> {
        let (api, goals, harness) = gbt_syntax::with_stack(|| self.prepare())?;
        let Some(harness) = harness.filter(|_| goals.any_missed()) else {
            return Ok(self.summarize(&api, &goals, &Suite::default(), TestFile::default()));
        };
        let mut suite = self.search(&api, &goals, harness)?;
        let uncompilable = if self.request.rerun { self.rerun(&api, &goals, &mut suite)? } else { 0 };
        let mut file = self.write(&api, &goals, &suite);
        match self.library.target.format(&file.text) {
            Some(formatted) => file.text = formatted,
            None => self.engine.events.warn("rustfmt did not run, so long lines are not broken"),
        }
        Ok(Generated { uncompilable, ..self.summarize(&api, &goals, &suite, file) })
    }

    fn summarize(&self, api: &Api, goals: &Goals, suite: &Suite, file: TestFile) -> Generated {
        let mut covered = goals.already_taken();
        let before = covered.len();
        covered.extend(suite.tests.iter().flat_map(|test| &test.branches));
        let left_out: Vec<_> =
            api.left_out().into_iter().filter(|function| self.request.selects(&function.name)).collect();
        let own = format!("{}::", self.library.target.crate_name());
        let unmeasured = self.sites.skipped.iter().filter(|skipped| {
            format!("{}::", skipped.name).starts_with(&own) && self.request.selects(&skipped.name)
        });
        let not_called = |LeftOut { name, file, line, reason }| PassedOver {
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

    /// The part that needs the syntax trees. There is no harness if nothing can be called.
    fn prepare(&self) -> Result<(Api, Goals, Option<Utf8PathBuf>)> {
        let (source, crate_name) = (self.library.load(), self.library.target.crate_name());
        let functions: Vec<&str> = source
            .files
            .iter()
            .flat_map(|file| &file.functions)
            .map(|function| function.name.as_str())
            .collect();
        self.check_names(&functions)?;
        let worldly = dependencies_that(self.package, self.selection, gbt_program::mentions_effect);
        let allows = |function: &str| self.request.allows(function);
        let mut api =
            Discovery { source: &source, crate_name: &crate_name, worldly: &worldly, allows: &allows }.run();
        let harness = self.harness(&mut api)?;
        let aim = GoalRequest {
            source: &source,
            api: &api,
            sites: &self.sites,
            existing: &self.existing,
            fitness: self.request.search.fitness,
            selects: &|function: &FunctionMap| self.request.selects(&function.name),
            boundaries: self.request.boundaries,
        };
        let goals = aim.goals();
        Ok((api, goals, harness))
    }

    fn check_names(&self, functions: &[&str]) -> Result<()> {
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

    /// Compiles the harness, each time without the calls that the compiler refused.
    fn harness(&self, api: &mut Api) -> Result<Option<Utf8PathBuf>> {
        self.engine.events.emit(Event::CompilingHarness);
        while api.callable_functions() > 0 {
            let harness = Harness::new(api);
            let errors = match self.library.compile_harness(&harness.text)? {
                Ok(program) => return Ok(Some(program)),
                Err(errors) => errors,
            };
            if errors.iter().filter(|error| harness.refuse(api, error.line, &error.message)).count() == 0 {
                return Err(not_compiled("the harness", &errors));
            }
        }
        Ok(None)
    }

    fn search(&self, api: &Api, goals: &Goals, harness: Utf8PathBuf) -> Result<Suite> {
        let (Engine { events, token, .. }, options) = (self.engine, self.request.search);
        events.emit(Event::Searching {
            functions: api.callable_functions(),
            fitness: options.fitness,
            seed: options.seed,
        });
        let mut meter = Meter { events, options, total: goals.branch_total(), steps: 0, told: None };
        let patience = options.time.map(|_| SEARCHING.time);
        let mut evaluator = Worker::new(self.library.testbed(), api, harness, patience);
        let suite = events.phase(Phase::Searching, STEPS, || {
            gbt_search::generate(api, goals, options, &mut evaluator, &mut |progress| meter.take(progress))
        });
        token.check()?;
        let suite = suite.map_err(Error::invalid)?;
        events.emit(Event::Searched(meter.with_total(suite.progress)));
        if suite.hurried {
            events.warn(
                "minimising ran out of time, so some inputs are larger than they need be; raise --budget",
            );
        }
        Ok(suite)
    }

    /// Drops the tests that do not compile, or do not always pass, and returns the number of the first kind.
    fn rerun(&self, api: &Api, goals: &Goals, suite: &mut Suite) -> Result<usize> {
        self.engine.events.emit(Event::Checking { tests: suite.tests.len() });
        let mut uncompilable = 0;
        while !suite.tests.is_empty() {
            let (file, count) = (self.write(api, goals, suite), suite.tests.len());
            let mut written = file.tests.iter();
            match self.library.compile_tests(&file.text)? {
                Ok(program) => {
                    let names: BTreeSet<String> = written.clone().map(|(name, _)| name.clone()).collect();
                    let steady = self.library.steady_tests(&program, names)?;
                    suite.tests.retain(|_| written.next().is_some_and(|(name, _)| steady.contains(name)));
                    suite.unsteady += count - suite.tests.len();
                    break;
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

    fn write(&self, api: &Api, goals: &Goals, suite: &Suite) -> TestFile {
        let SearchOptions { fitness, seed, .. } = self.request.search;
        let command = format!("cargo gbt generate --fitness {} --seed {seed}", fitness.name());
        TestFile::new(api, goals, &suite.tests, &command, self.library.target.edition == "2015")
    }
}

fn not_compiled(what: &str, errors: &[LineError]) -> Error {
    let first = errors.first().map_or("", |error| &error.message);
    Error::invalid(format!("{what} does not compile against this crate: {first}"))
}

/// Thins out the search's reports: to one for each step of the budget, and one whenever coverage has risen and the
/// time spent has doubled.
struct Meter<'a> {
    events: &'a Events,
    options: SearchOptions,
    total: usize,
    steps: usize,
    told: Option<SearchTally>,
}

impl Meter<'_> {
    fn take(&mut self, now: SearchTally) {
        let of_time = self.options.time.map_or(0.0, |limit| now.elapsed.div_duration_f64(limit));
        let of_evaluations =
            self.options.evaluations.map_or(0.0, |limit| now.evaluations as f64 / limit as f64);
        while self.steps < STEPS.min((of_time.max(of_evaluations) * STEPS as f64) as usize) {
            self.steps += 1;
            self.events.emit(Event::Advanced(Advance::Search(self.with_total(now))));
        }
        let is_due = |last: SearchTally| {
            now.branches > last.branches && now.elapsed > last.elapsed * 2 + Duration::from_millis(100)
        };
        if self.told.is_none_or(is_due) {
            self.events.emit(Event::Covered(self.with_total(now)));
            self.told = Some(now);
        }
    }

    fn with_total(&self, SearchTally { evaluations, elapsed, branches }: SearchTally) -> SearchProgress {
        SearchProgress { evaluations, elapsed, covered: branches, branches: self.total }
    }
}
