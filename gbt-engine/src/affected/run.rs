//! `affected`: from the store and git to a list of tests, and running them.

use super::earlier::EarlierSources;
use super::update::RunUpdate;
use super::{Affected, RecordedRun, sparing};
use crate::coverage::{self, CounterOptions};
use crate::rewriting::Build;
use crate::runs::{Extent, LoadedRun};
use crate::{Engine, Event};
use gbt_analysis::Run;
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_model::Outcome;
use gbt_model::words::some_of;
use gbt_runner::{BuildRequest, Error, Package, Result, Selection, TestCase, TestKind};
use std::collections::{BTreeMap, BTreeSet};

/// The most names that a message lists.
const LISTED: usize = 10;

/// The tests that a change can affect, on their way to being listed and run.
pub struct AffectedTests<'a> {
    engine: &'a Engine,
    affected: Affected,
    built: Option<(Build, Vec<TestCase>)>,
    /// The members of which nothing was built but what others link.
    spared: BTreeSet<String>,
    /// The recorded run, or why it cannot be brought up to date.
    update: Result<RunUpdate, String>,
    /// How many tests the recorded run has.
    pub recorded: usize,
    /// What it left out.
    pub caveats: Vec<Caveat>,
    /// The members whose tests it ran.
    members: BTreeSet<String>,
    /// The members that hold a changed file.
    edited: BTreeSet<String>,
    /// The feature flags of each of the runs that it is made of. Empty once it is settled which to build with.
    features: BTreeSet<Vec<String>>,
}

impl<'a> AffectedTests<'a> {
    /// Selects by what changed after the recorded run, and `since` a git revision. Nothing is built.
    pub fn select(engine: &'a Engine, since: Option<&str>) -> Result<Self> {
        let started = std::time::SystemTime::now();
        let (LoadedRun { run, scopes, unreadable, .. }, snapshot) =
            (engine.runs().require_run()?, engine.runs().load_snapshot());
        if !unreadable.is_empty() {
            return Err(Error::invalid(
                "a part of the recorded run cannot be read, so any test may be affected; run `cargo gbt test`",
            ));
        }
        if snapshot.is_none() && since.is_none() {
            return Err(Error::invalid(
                "plain `cargo test` keeps no copy of the sources; pass --since REV, or record with `cargo gbt test`",
            ));
        }
        let since =
            since.map(|revision| EarlierSources::at_revision(engine, revision, &scopes)).transpose()?;
        let sources =
            snapshot.as_ref().map(|kept| EarlierSources::recorded(engine, &scopes, kept)).unwrap_or_default();
        let recorded =
            RecordedRun { run: &run, scopes: &scopes, snapshot: snapshot.as_ref(), sources: &sources };
        let extents = Vec::from_iter(scopes.iter().map(|scope| &scope.extent));
        let changed = [&sources].into_iter().chain(&since).flat_map(|earlier| earlier.files.keys());
        let holder = |file| {
            engine.workspace.holder_of(&gbt_store::files::normalize(&engine.workspace.root.join(file)))
        };
        Ok(Self {
            engine,
            edited: changed.filter_map(holder).map(|member| member.name.clone()).collect(),
            features: extents.iter().map(|extent| extent.feature_flags.clone()).collect(),
            affected: Affected::new(&engine.workspace, recorded, since.as_ref()),
            built: None,
            recorded: run.tests.iter().filter(|test| !test.shared).count(),
            caveats: Extent::caveats(&extents, ResultKind::Coverage, &engine.workspace, None),
            members: extents.iter().flat_map(|extent| extent.selected.clone()).collect(),
            spared: BTreeSet::new(),
            update: RunUpdate::of(engine, run, snapshot, &scopes, started),
        })
    }

    /// Each change that could not be traced to single tests, with how many tests it selected.
    pub fn reasons(&self) -> &BTreeMap<String, usize> {
        &self.affected.reasons
    }

    /// Whether the recorded run is what `selection` asks for, of all code or only the `annotated`, and can be brought up to date.
    pub(crate) fn stands_for(&self, selection: &Selection, annotated: bool) -> bool {
        self.update.as_ref().is_ok_and(|update @ RunUpdate { extent, .. }| {
            let is_as_wide = self
                .engine
                .workspace
                .selected(selection)
                .all(|member| extent.selected.contains(&member.name));
            is_as_wide && extent.is_annotated() == annotated && update.check(self.engine, selection).is_ok()
        })
    }

    /// The tests' names. Tests of two targets can share one.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &String> {
        self.affected.tests.iter().map(|(_, name)| name)
    }

    /// Builds, if only a build can name some of the tests, or if they are `to_run` and any package is touched. Adds the
    /// tests that the recorded run does not know, and the doctests that no longer compile.
    pub fn complete(&mut self, mut selection: Selection, to_run: bool) -> Result<()> {
        if !selection.feature_flags.is_empty() {
            self.features.clear();
        } else if self.features.len() == 1 && selection.packages.is_empty() {
            selection.feature_flags = self.features.pop_first().unwrap_or_default();
        }
        if self.affected.unlisted.is_empty() && (!to_run || self.affected.packages().is_empty()) {
            return Ok(());
        }
        match self.build(selection, to_run) {
            Ok((build, tests)) => {
                let with = |outcome| move |test: &&TestCase| matches!(&test.kind, TestKind::Decided { outcome: own, .. } if *own == outcome);
                let active = tests.iter().filter(|test| !with(Outcome::Ignored)(test));
                self.affected.add_listed(active.map(TestCase::key), to_run);
                self.affected.tests.extend(tests.iter().filter(with(Outcome::Failed)).map(TestCase::key));
                // A doctest's name holds its line, which cannot always be followed.
                let listed = BTreeSet::from_iter(tests.iter().map(TestCase::key));
                let has_doctests = |label: &String| {
                    super::reach::is_doctests(label) && listed.iter().any(|test| test.0 == *label)
                };
                self.affected.tests.retain(|test| listed.contains(test) || !has_doctests(&test.0));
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

    /// Builds the packages that `selection` names, or else the affected ones, and lists their tests. Those of the recorded
    /// run are built with them, so that Cargo unites the same features.
    fn build(&mut self, mut selection: Selection, to_run: bool) -> Result<(Build, Vec<TestCase>)> {
        let Self { engine, affected, .. } = self;
        let wanted = affected.packages();
        if selection.packages.is_empty() && !selection.workspace {
            // A member that only depends on the change, and that neither Cargo nor the run chose, may not build here.
            let is_usual = |member: &Package| {
                member.is_default || self.members.is_empty() || self.edited.contains(&member.name)
            };
            let recorded = self.update.as_ref().map_or(&self.members, |update| &update.extent.selected);
            let chosen = engine.workspace.packages.iter().filter(|member| {
                wanted.contains(member.name.as_str()) && is_usual(member) || recorded.contains(&member.name)
            });
            selection.packages = chosen.map(|member| member.name.clone()).collect();
        }
        let mut probes = CounterOptions::default();
        if let Ok(update) = &self.update {
            let chosen = engine.workspace.selected(&selection).map(|member| member.name.clone()).collect();
            self.spared = sparing::spared(engine, (chosen, wanted), (&update.snapshot, &update.run.sites));
            probes = update.probes(engine);
            _ = update.check(engine, &selection).map_err(|why| self.update = Err(why));
        }
        let request = BuildRequest { spared: &self.spared, ..engine.request(&selection) };
        let build = engine.build_for(&request, &coverage::with_counters(&probes, None), &engine.events)?;
        if let Ok(Err(why)) = self.update.as_ref().map(|update| update.check_build(&build)) {
            self.update = Err(why);
        }
        let mut tests = build.tests_without_doctests(&engine.events)?;
        // Listing doctests compiles them, which is slow.
        let is_needed =
            |package: &str| affected.needs_doctests(package, to_run) || to_run && self.update.is_ok();
        tests.extend(build.doctests(&is_needed, &engine.events)?);
        Ok((build, tests))
    }

    /// Runs the tests, once they are [complete](Self::complete), and brings the recorded run up to date if that can be done.
    pub fn run(self) -> Result<Outcome> {
        let Self { engine, affected, built, features, spared, update, .. } = self;
        let Some((build, mut tests)) = built else { return Ok(Outcome::Passed) };
        match update {
            Ok(update) => return update.apply(engine, build, tests, &affected, &spared),
            Err(why) => engine
                .events
                .emit(Event::Hint(&format!("note: the recorded run stays as it is, since {why}"))),
        }
        // A run of plain `cargo test` does not know its tests' targets, so the name alone decides.
        let names: BTreeSet<&str> = affected.tests.iter().map(|(_, name)| name.as_str()).collect();
        tests.retain(|test| names.contains(test.name.as_str()));
        let absent: Vec<_> =
            names.into_iter().filter(|name| tests.iter().all(|test| test.name != *name)).collect();
        if !absent.is_empty() {
            let lack = format!(
                "this build lacks {}; pass the features and targets of the recorded run to include them",
                some_of(absent, LISTED)
            );
            if features.iter().any(|flags| !flags.is_empty()) {
                return Err(Error::invalid(lack));
            }
            engine.events.warn(&lack);
        }
        if tests.is_empty() {
            return Ok(Outcome::Passed);
        }
        let sites = coverage::site_map(&build, &engine.events);
        Ok(coverage::outcome_of(&coverage::measure(engine, &build, Run::new(sites), &tests, None)?))
    }
}
