//! The builds in which crates are searched from inside: their unit tests, compiled as libraries in which everything is public.

use super::{Library, Searchable, narrowed, with_distances};
use crate::Engine;
use crate::coverage::CounterOptions;
use crate::rewriting::{Build, has_switch};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_passes::{PassOptions, Recipe};
use gbt_runner::{Error, Result, Selection, Target};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

pub struct Workshop<'a> {
    engine: &'a Engine,
    covering: Arc<Build>,
    observing: Arc<Build>,
    /// What Cargo took for the slower of the two.
    pub build_time: Duration,
}

impl<'a> Workshop<'a> {
    /// Builds `targets` once with counters, and once with the switches of `mutants`.
    pub fn build(
        engine: &'a Engine,
        selection: &Selection,
        targets: &[&Target],
        mutants: BTreeSet<MutantId>,
    ) -> Result<Self> {
        let crate_roots = targets.iter().map(|target| engine.workspace.relative(&target.root_file)).collect();
        let (opened, selection) =
            (PassOptions::Opened { crate_roots }, selection.only(targets.iter().copied()));
        let build = |Recipe(passes)| {
            engine.build(&selection, &Recipe([passes, vec![opened.clone()]].concat())).map(Arc::new)
        };
        let switches = PassOptions::Switches { annotated: false, only: Some(mutants) };
        let taken = |build: &Build| build.started.elapsed().unwrap_or_default();
        let covering = build(with_distances(&CounterOptions::default()))?;
        let (first, observing) = (taken(&covering), build(Recipe(vec![switches, PassOptions::Harness]))?);
        Ok(Self { engine, covering, build_time: first.max(taken(&observing)), observing })
    }

    /// Reads what the unit tests of `target` could call, and compiles its harnesses.
    pub fn open(&self, target: &Target) -> Result<Searchable<'a>> {
        let mut packages = self.engine.workspace.packages.iter();
        let package = packages
            .find(|package| package.name == target.package)
            .ok_or_else(|| Error::invalid("its package is gone"))?;
        let (library, selection) =
            (Library::inside(self.covering.clone(), target)?, narrowed(&self.covering.selection, package));
        let mut subject = Searchable::of(self.engine, package, selection, library, (&|_| false, false))?;
        subject.observe_in(Library::inside(self.observing.clone(), target)?)?;
        Ok(subject)
    }

    pub fn has_switch(&self, mutant: &Mutant) -> bool {
        has_switch(&self.observing, mutant)
    }
}
