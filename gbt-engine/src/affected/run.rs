//! `affected`: from the store and git to a list of tests, and running them.

use super::Affected;
use super::earlier::EarlierSources;
use crate::Engine;
use crate::coverage::{self, CounterOptions};
use crate::rewriting::Build;
use gbt_model::Outcome;
use gbt_model::words::some_of;
use gbt_runner::{Error, Result, Selection, TestCase};
use std::collections::{BTreeMap, BTreeSet};

/// The most names that a message lists.
const LISTED: usize = 10;

/// The tests that a change can affect, on their way to being listed and run.
pub struct AffectedTests<'a> {
    engine: &'a Engine,
    affected: Affected,
    built: Option<(Build, Vec<TestCase>)>,
    /// How many tests the recorded run has.
    pub recorded: usize,
}

impl<'a> AffectedTests<'a> {
    /// Selects by what changed after the recorded run, and `since` a git revision. Nothing is built.
    pub fn select(engine: &'a Engine, since: Option<&str>) -> Result<Self> {
        let since =
            since.map(|revision| EarlierSources::at_revision(&engine.workspace, revision)).transpose()?;
        let (run, snapshot) = (engine.runs().require_run()?.run, engine.runs().load_snapshot());
        if snapshot.is_none() && since.is_none() {
            return Err(Error::invalid(
                "plain `cargo test` keeps no copy of the sources; pass --since REV, or record with `cargo gbt test`",
            ));
        }
        let affected = Affected::new(&engine.workspace, &run, snapshot.as_ref(), since.as_ref());
        Ok(Self {
            engine,
            affected,
            built: None,
            recorded: run.tests.iter().filter(|test| !test.shared).count(),
        })
    }

    /// Each change that could not be traced to single tests, with how many tests it selected.
    pub fn reasons(&self) -> &BTreeMap<String, usize> {
        &self.affected.reasons
    }

    /// The tests' names. Tests of two targets can share one.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &String> {
        self.affected.tests.iter().map(|(_, name)| name)
    }

    /// Builds, if the tests are `to_run` or only a build can name some of them, and adds those.
    pub fn complete(&mut self, selection: Selection, to_run: bool) -> Result<()> {
        if self.affected.unlisted.is_empty() && (!to_run || self.affected.tests.is_empty()) {
            return Ok(());
        }
        match self.build(selection, to_run) {
            Ok((build, tests)) => {
                self.affected.add_listed(tests.iter().map(TestCase::key));
                self.built = Some((build, tests));
            }
            Err(error) if to_run || matches!(error, Error::Cancelled) => return Err(error),
            Err(error) => self
                .engine
                .events
                .warn(&format!("new doctests, and tests that macros declare, are not listed: {error}")),
        }
        Ok(())
    }

    /// Builds the packages that `selection` names, or else those of the affected tests, and lists their tests.
    fn build(&self, mut selection: Selection, to_run: bool) -> Result<(Build, Vec<TestCase>)> {
        let Self { engine, affected, .. } = self;
        if selection.packages.is_empty() && !selection.workspace {
            let members = engine.workspace.packages.iter().map(|package| package.name.clone());
            selection.packages = members.filter(|name| affected.packages().contains(name.as_str())).collect();
        }
        let build = engine.build(&selection, &coverage::with_counters(&CounterOptions::default(), None))?;
        // Listing doctests compiles them, which is slow.
        let tests = match affected.needs_doctests(to_run) {
            true => build.tests(&engine.events)?,
            false => build.tests_without_doctests(&engine.events)?,
        };
        Ok((build, tests))
    }

    /// Runs the tests, once they are [complete](Self::complete). The recorded run stays as it is.
    pub fn run(self) -> Result<Outcome> {
        let Self { engine, affected, built, .. } = self;
        let Some((build, mut tests)) = built else { return Ok(Outcome::Passed) };
        // A run of plain `cargo test` does not know its tests' targets, so the name alone decides.
        let names: BTreeSet<&str> = affected.tests.iter().map(|(_, name)| name.as_str()).collect();
        tests.retain(|test| names.contains(test.name.as_str()));
        let absent: Vec<_> =
            names.into_iter().filter(|name| tests.iter().all(|test| test.name != *name)).collect();
        if !absent.is_empty() {
            engine.events.warn(&format!(
                "this build lacks {}; pass the features and targets of the recorded run to include them",
                some_of(absent, LISTED)
            ));
        }
        let sites = coverage::site_map(&build, &engine.events);
        Ok(coverage::outcome_of(&coverage::measure(engine, &build, sites, &tests, None)?))
    }
}
