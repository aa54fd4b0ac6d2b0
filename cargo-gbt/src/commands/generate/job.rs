//! From a built library to a file of tests that have been rerun.

use super::GenerateArgs;
use super::evaluator::{InChild, SEARCHING};
use crate::context::Context;
use crate::error::{Error, Result};
use camino::Utf8PathBuf;
use gbt_engine::Event;
use gbt_engine::generation::{Library, LineError, Worker, dependencies_that};
use gbt_model::{FunctionMap, Recording, SiteMap, Skipped};
use gbt_report::text::counted;
use gbt_runner::{Package, Selection};
use gbt_search::{Aim, Api, Discovery, Goals, Harness, Options, Progress, Suite, TestFile};
use std::collections::BTreeSet;
use std::time::Duration;

/// The steps of the progress bar.
const BAR: usize = 100;

pub struct Job<'a> {
    pub context: &'a Context,
    pub args: &'a GenerateArgs,
    pub package: &'a Package,
    pub selection: &'a Selection,
    pub library: &'a Library<'a>,
    pub sites: SiteMap,
    pub existing: Recording,
}

/// All that a run has to say.
pub struct Outcome {
    pub api: Api,
    pub goals: Goals,
    /// Without the tests that were dropped.
    pub suite: Suite,
    pub file: TestFile,
    /// How many tests were dropped because they did not compile.
    pub uncompilable: usize,
    /// The selected functions that have no probes, and so no goals.
    pub unmeasured: Vec<Skipped>,
}

impl Job<'_> {
    pub fn run(&self) -> Result<Outcome> {
        let (api, goals, harness) = gbt_syntax::with_stack(|| self.prepare())?;
        let mut outcome = Outcome {
            api,
            goals,
            suite: Suite::default(),
            file: TestFile::default(),
            uncompilable: 0,
            unmeasured: self.unmeasured(),
        };
        let Some(harness) = harness.filter(|_| outcome.goals.any_missed()) else { return Ok(outcome) };
        outcome.suite = self.search(&outcome.api, &outcome.goals, harness)?;
        if !self.args.no_rerun {
            self.rerun(&mut outcome)?;
        }
        outcome.file = self.write(&outcome);
        match self.library.format(&outcome.file.text) {
            Some(formatted) => outcome.file.text = formatted,
            None => self.context.ui.warn("rustfmt did not run, so long lines are not broken"),
        }
        Ok(outcome)
    }

    fn unmeasured(&self) -> Vec<Skipped> {
        let own = format!("{}::", self.library.target.crate_name());
        let chosen =
            |it: &&Skipped| format!("{}::", it.name).starts_with(&own) && self.args.selects(&it.name);
        self.sites.skipped.iter().filter(chosen).cloned().collect()
    }

    /// The part that needs the syntax trees. There is no harness if nothing can be called.
    fn prepare(&self) -> Result<(Api, Goals, Option<Utf8PathBuf>)> {
        let (source, crate_name) = (self.library.load(), self.library.target.crate_name());
        let functions: Vec<&str> =
            source.files.iter().flat_map(|it| &it.functions).map(|it| it.name.as_str()).collect();
        self.check_names(&functions)?;
        let worldly = dependencies_that(self.package, self.selection, gbt_search::mentions_effect);
        let allows = |function: &str| self.args.allows(function);
        let mut api =
            Discovery { source: &source, crate_name: &crate_name, worldly: &worldly, allows: &allows }.run();
        let harness = self.harness(&mut api)?;
        let aim = Aim {
            source: &source,
            api: &api,
            sites: &self.sites,
            existing: &self.existing,
            fitness: self.args.options().fitness,
            selects: &|function: &FunctionMap| self.args.selects(&function.name),
            boundaries: !self.args.no_boundaries,
        };
        let goals = aim.goals();
        Ok((api, goals, harness))
    }

    fn check_names(&self, functions: &[&str]) -> Result<()> {
        let example = functions.first().map(|name| format!("; paths look like `{name}`")).unwrap_or_default();
        if !self.args.only.is_empty() && !functions.iter().any(|name| self.args.selects(name)) {
            return Err(Error::invalid(format!("--re matches no function{example}")));
        }
        match self
            .args
            .allow
            .iter()
            .find(|name| !functions.iter().any(|function| super::is_named(function, name)))
        {
            Some(name) => {
                Err(Error::invalid(format!("--allow names `{name}`, and there is no such function{example}")))
            }
            None => Ok(()),
        }
    }

    /// Compiles the harness, each time without the calls that the compiler refused.
    fn harness(&self, api: &mut Api) -> Result<Option<Utf8PathBuf>> {
        self.context.ui.status("Compiling", "a harness for the public functions");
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
        let (ui, options) = (&self.context.ui, self.args.options());
        let (functions, fitness) = (counted(api.callable_functions(), "function"), options.fitness.name());
        ui.status(
            "Searching",
            &format!("through {functions}, with {fitness} fitness and seed {}", options.seed),
        );
        ui.show(Event::Started { phase: gbt_engine::Phase::Searching, steps: BAR });
        let mut meter = Meter { ui, options, total: goals.branch_total(), ticks: 0, shown: None };
        let patience = options.time.map(|_| SEARCHING.time);
        let mut evaluator = InChild { api, worker: Worker::new(self.library, harness, patience) };
        let suite =
            gbt_search::generate(api, goals, options, &mut evaluator, &mut |progress| meter.show(progress));
        ui.show(Event::Finished);
        let suite = suite.map_err(Error::invalid)?;
        let Progress { evaluations, elapsed, branches } = suite.progress;
        let seconds = elapsed.as_secs_f64();
        ui.status(
            "Searched",
            &format!("{evaluations} candidates in {seconds:.2}s; {branches}/{} branches", meter.total),
        );
        if suite.hurried {
            ui.warn(
                "minimising ran out of time, so some inputs are larger than they need be; raise --budget",
            );
        }
        Ok(suite)
    }

    /// Drops the tests that do not compile, or do not always pass.
    fn rerun(&self, outcome: &mut Outcome) -> Result<()> {
        self.context.ui.status("Checking", &counted(outcome.suite.tests.len(), "test"));
        while !outcome.suite.tests.is_empty() {
            let (file, count) = (self.write(outcome), outcome.suite.tests.len());
            let mut written = file.tests.iter();
            match self.library.compile_tests(&file.text)? {
                Ok(program) => {
                    let names: BTreeSet<String> = written.clone().map(|(name, _)| name.clone()).collect();
                    let steady = self.library.steady_tests(&program, names)?;
                    outcome
                        .suite
                        .tests
                        .retain(|_| written.next().is_some_and(|(name, _)| steady.contains(name)));
                    outcome.suite.unsteady += count - outcome.suite.tests.len();
                    break;
                }
                Err(errors) => {
                    let sound = |(_, lines): &(_, std::ops::RangeInclusive<usize>)| {
                        errors.iter().all(|it| !lines.contains(&it.line))
                    };
                    outcome.suite.tests.retain(|_| written.next().is_some_and(sound));
                    if outcome.suite.tests.len() == count {
                        return Err(not_compiled("the file of tests", &errors));
                    }
                    outcome.uncompilable += count - outcome.suite.tests.len();
                }
            }
        }
        Ok(())
    }

    fn write(&self, outcome: &Outcome) -> TestFile {
        let options = self.args.options();
        let command =
            format!("cargo gbt generate --fitness {} --seed {}", options.fitness.name(), options.seed);
        TestFile::new(
            &outcome.api,
            &outcome.goals,
            &outcome.suite.tests,
            &command,
            self.library.target.edition == "2015",
        )
    }
}

fn not_compiled(what: &str, errors: &[LineError]) -> Error {
    let first = errors.first().map_or("", |error| &error.message);
    Error::invalid(format!("{what} does not compile against this crate: {first}"))
}

/// Shows coverage rising: in the bar, and in a line whenever it has risen and the time spent has doubled.
struct Meter<'a> {
    ui: &'a crate::ui::Ui,
    options: Options,
    total: usize,
    ticks: usize,
    shown: Option<Progress>,
}

impl Meter<'_> {
    fn show(&mut self, now: Progress) {
        let words =
            || format!("{}/{} branches after {} candidates", now.branches, self.total, now.evaluations);
        let of_time = self.options.time.map_or(0.0, |limit| now.elapsed.div_duration_f64(limit));
        let of_evaluations =
            self.options.evaluations.map_or(0.0, |limit| now.evaluations as f64 / limit as f64);
        while self.ticks < BAR.min((of_time.max(of_evaluations) * BAR as f64) as usize) {
            self.ticks += 1;
            self.ui.advance(&words());
        }
        let due = |last: Progress| {
            now.branches > last.branches && now.elapsed > last.elapsed * 2 + Duration::from_millis(100)
        };
        if self.shown.is_none_or(due) {
            self.ui.status("Covered", &words());
            self.shown = Some(now);
        }
    }
}
