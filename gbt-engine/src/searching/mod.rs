//! A library that is ready for a search, whichever command wants inputs: `generate`, `properties`, `harden` or `explain`.
//!
//! The search calls it from outside, or in a [`Workshop`] from inside, in two builds. One has counters and distances, and says how near a candidate comes.
//! The other has the switches of mutants, and says what a test could assert.

mod bugs;
mod dependencies;
mod library;
mod worker;
mod workshop;

pub use bugs::{BugKind, PossibleBug};
pub(crate) use library::{Library, not_compiled};
pub(crate) use workshop::Workshop;

use crate::coverage::{self, CounterOptions};
use crate::mutation::Catalog;
use crate::rewriting::Build;
use crate::{Engine, Event};
use camino::Utf8PathBuf;
use gbt_model::mutation::Mutant;
use gbt_model::{Recording, SiteMap};
use gbt_passes::{PassOptions, Recipe};
use gbt_program::{Items, Program};
use gbt_runner::{Error, Package, Result, Selection, TargetKind};
use gbt_search::{
    Aims, Api, Candidate, Discovery, Evaluator, Fitness, GoalRequest, Goals, Quarry, Quest, SearchOptions,
};
use std::collections::BTreeSet;
use std::time::Duration;
use worker::{Worker, Workers};

/// It holds `syn` trees, so make it and use it inside [`gbt_syntax::with_stack`].
pub(crate) struct Searchable<'a> {
    engine: &'a Engine,
    package: &'a Package,
    selection: Selection,
    pub library: Library,
    pub sites: SiteMap,
    /// The library's is the first.
    pub programs: Vec<Program>,
    pub items: Items,
    pub api: Api,
    /// The calls that the existing tests make.
    pub seeds: Vec<Candidate>,
    covering: Option<Utf8PathBuf>,
    observing: Option<(Library, Utf8PathBuf)>,
}

/// The recipe of the build with counters.
pub(crate) fn with_distances(counters: &CounterOptions) -> Recipe {
    coverage::with_counters(counters, Some(PassOptions::Distances))
}

/// `selection`, for `package` alone.
pub(crate) fn narrowed(selection: &Selection, package: &Package) -> Selection {
    Selection {
        packages: vec![package.name.clone()],
        workspace: false,
        exclude: Vec::new(),
        ..selection.clone()
    }
}

/// How hard the search tries where the solver has no answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SearchEffort {
    /// There is no search.
    None,
    /// About a second's work for each question, within limits.
    #[default]
    Usual,
    /// So much work in each library.
    Budget(Duration),
}

impl SearchEffort {
    /// The options for so many `questions`.
    pub(crate) fn options(self, questions: usize) -> SearchOptions {
        let time = if let Self::Budget(time) = self {
            time
        } else {
            Duration::from_secs(questions.clamp(2, 30) as u64)
        };
        SearchOptions { fitness: Fitness::Branch, seed: 0, time: Some(time), evaluations: None }
    }

    /// Searches each library of `build` that has one of `files`. Where that cannot be done, the solver's answers stand.
    pub(crate) fn in_libraries_with<'f>(
        self,
        engine: &Engine,
        build: &Build,
        files: impl Iterator<Item = &'f String>,
        counters: &CounterOptions,
        mut search: impl FnMut(Searchable<'_>) -> Result<()>,
    ) -> Result<()> {
        let files = BTreeSet::from_iter(files);
        let libraries = build.units.iter().filter(|unit| unit.target.kind == TargetKind::Lib);
        let names = BTreeSet::from_iter(
            libraries
                .filter(|unit| unit.inputs.iter().any(|file| files.contains(file)))
                .map(|unit| &unit.target.package),
        );
        for package in engine
            .workspace
            .packages
            .iter()
            .filter(|package| cfg!(unix) && self != Self::None && names.contains(&package.name))
        {
            let selection = narrowed(&build.selection, package);
            let searched = Searchable::open(engine, package, selection, counters, None, (&|_| false, false))
                .and_then(&mut search);
            engine.token.check()?;
            if let Err(error) = searched {
                engine.events.warn(&format!("`{}` was not searched for inputs: {error}", package.name));
            }
        }
        Ok(())
    }
}

impl<'a> Searchable<'a> {
    /// Builds `package` with `counters`, unless the `earlier` build has, and reads what can be called.
    /// A function that the user `allows` is called though that is a risk, and the user may have said that it `wants_effects`.
    pub fn open(
        engine: &'a Engine,
        package: &'a Package,
        selection: Selection,
        counters: &CounterOptions,
        earlier: Option<Build>,
        allowed: (&dyn Fn(&str) -> bool, bool),
    ) -> Result<Self> {
        let library = Library::build(engine, package, &selection, &with_distances(counters), earlier)?;
        Self::of(engine, package, selection, library, allowed)
    }

    fn of(
        engine: &'a Engine,
        package: &'a Package,
        selection: Selection,
        mut library: Library,
        (allows, wants_effects): (&dyn Fn(&str) -> bool, bool),
    ) -> Result<Self> {
        let (sites, programs) = (coverage::site_map(&library.build, &engine.events), library.load(package));
        let (items, is_inside) = (gbt_program::link_all(&programs), library.is_inside());
        let discover = |is_sealed| {
            let dependencies = &mut dependencies::of(package, &selection, is_sealed);
            // A program can name the library of its package.
            let own = package
                .targets
                .iter()
                .filter(|target| target.kind == TargetKind::Lib && **target != library.target);
            dependencies.features.extend(own.map(|target| (target.crate_name(), BTreeSet::new())));
            Discovery { programs: &programs, items: &items, dependencies, allows, is_inside }.run()
        };
        // Under a seal, nobody need guess what a dependency does. But an effect that the user allows must happen.
        let sealed = (gbt_runner::can_seal() && !wants_effects)
            .then(|| discover(true))
            .filter(|api| !api.has_effects());
        library.is_sealed = sealed.is_some();
        let mut api = sealed.unwrap_or_else(|| discover(false));
        gbt_runner::warn_if_unconfined(&engine.events);
        engine.events.emit(Event::CompilingHarness);
        let covering = library.harness(&mut api, false)?;
        let seeds = api.learn_from_tests(&items);
        Ok(Self {
            engine,
            package,
            selection,
            library,
            sites,
            programs,
            items,
            api,
            seeds,
            covering,
            observing: None,
        })
    }

    /// Builds it with switches, and returns the mutants.
    pub fn add_switches(&mut self) -> Result<Vec<Mutant>> {
        let recipe =
            Recipe(vec![PassOptions::Switches { annotated: false, only: None }, PassOptions::Harness]);
        let library = Library::build(self.engine, self.package, &self.selection, &recipe, None)?;
        let mutants = Catalog::of(&library.build, &self.selection).viable;
        self.observe_in(library).map(|()| mutants)
    }

    fn observe_in(&mut self, mut library: Library) -> Result<()> {
        library.is_sealed = self.library.is_sealed;
        self.engine.events.emit(Event::CompilingHarness);
        self.observing = library.harness(&mut self.api, true)?.map(|harness| (library, harness));
        Ok(())
    }

    /// Goals that want nothing but `aims`. Every branch guides.
    pub fn goals_for(&self, aims: &Aims) -> Goals {
        let (source, existing, selects) = (&self.programs[0], &Recording::default(), &|_: &_| false);
        GoalRequest {
            source,
            api: &self.api,
            sites: &self.sites,
            existing,
            fitness: Fitness::Branch,
            selects,
            boundaries: false,
            aims,
        }
        .goals()
    }

    /// Takes the solver's `calls` as seeds too.
    pub fn add_seeds<'c>(&mut self, calls: impl Iterator<Item = &'c String>) {
        let solved = Vec::from_iter(calls.flat_map(|call| self.api.seeds_in(call)));
        self.seeds.extend(solved);
    }

    pub fn quest<'q>(
        &'q self,
        goals: &'q Goals,
        quarries: &'q [Quarry],
        options: SearchOptions,
    ) -> Quest<'q> {
        Quest { api: &self.api, goals, quarries, seeds: &self.seeds, options }
    }

    /// Gives `search` the harnesses. If nothing can be called, there is nothing to find.
    pub fn run<T: Default>(
        &self,
        search: impl FnOnce(&mut dyn Evaluator) -> std::io::Result<T>,
    ) -> Result<T> {
        let Some(covering) = self.covering.as_ref().filter(|_| self.api.callable_functions() > 0) else {
            return Ok(T::default());
        };
        let observing = self.observing.as_ref().map(|(library, harness)| Worker::new(library, harness));
        let found = search(&mut Workers {
            api: &self.api,
            covering: Worker::new(&self.library, covering),
            observing,
            looks_ahead: false,
        });
        self.engine.token.check()?;
        found.map_err(Error::invalid)
    }
}
