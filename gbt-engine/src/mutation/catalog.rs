//! The mutants of a whole build.

use crate::Engine;
use crate::rewriting::Build;
use gbt_model::Skipped;
use gbt_model::mutation::{Mutant, Omission, Unjudged};
use gbt_runner::Selection;
use std::collections::{BTreeMap, BTreeSet};

/// The mutants of the selected packages, in source order.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Those that the build holds.
    pub viable: Vec<Mutant>,
    /// Those that do not compile, with the compiler's message.
    pub unviable: Vec<(Mutant, String)>,
    /// Those that the build holds, and that were not chosen.
    pub unchosen: Vec<Unjudged>,
    /// The code that has no mutants, and why.
    pub skipped: Vec<Skipped>,
    /// The text of each file that has mutants.
    pub sources: BTreeMap<String, String>,
    /// What is wrong with comments that accept mutants.
    pub warnings: BTreeSet<String>,
}

impl Catalog {
    /// The mutants of `build`. One that any compilation of its code rejects is unviable, as it would be for
    /// `cargo test`. One that any compilation has no switch for cannot be judged.
    pub(crate) fn of(build: &Build, selection: &Selection) -> Self {
        let packages: BTreeSet<_> =
            build.workspace.selected(selection).map(|package| &package.name).collect();
        let units = build.units.iter().filter(|unit| packages.contains(&unit.target.package));
        let crates: Vec<_> = units.filter_map(|unit| Some(&unit.output.as_ref()?.mutants)).collect();
        let mut taken = BTreeSet::new();
        let unviable =
            crates.iter().flat_map(|found| &found.unviable).filter(|(mutant, _)| taken.insert(mutant.id));
        let mut unviable: Vec<_> = unviable.cloned().collect();
        taken.extend(crates.iter().flat_map(|found| &found.left_out));
        let viable = crates.iter().flat_map(|found| &found.viable).filter(|mutant| taken.insert(mutant.id));
        let mut viable: Vec<_> = viable.cloned().collect();
        viable.sort_by_cached_key(Mutant::order);
        unviable.sort_by_cached_key(|(mutant, _)| mutant.order());
        let skipped: BTreeSet<_> = crates.iter().flat_map(|found| found.skipped.clone()).collect();
        let sources = crates.iter().flat_map(|found| found.sources.clone()).collect();
        let warnings = crates.iter().flat_map(|found| found.warnings.clone()).collect();
        Self { viable, unviable, unchosen: Vec::new(), skipped: Vec::from_iter(skipped), sources, warnings }
    }

    /// Keeps only the mutants that are `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Mutant) -> bool) {
        self.viable.retain(&wanted);
        self.unviable.retain(|(mutant, _)| wanted(mutant));
    }

    /// As [`Catalog::retain`], but the others are still a part of the whole.
    pub fn choose(&mut self, chosen: impl Fn(&Mutant) -> bool) {
        let others = self.viable.iter().filter(|mutant| !chosen(mutant));
        self.unchosen.extend(others.map(|mutant| mutant.unjudged(Omission::Filtered)));
        self.retain(chosen);
    }

    /// Gives each mutant that is noise its rule.
    pub(crate) fn mark_noise(&mut self, engine: &Engine) {
        let unviable = self.unviable.iter_mut().map(|(mutant, _)| mutant);
        engine.mark_noise(self.viable.iter_mut().chain(unviable), &self.sources);
    }

    /// All of its mutants, viable or not.
    pub fn mutants(&self) -> Vec<&Mutant> {
        let mut all: Vec<_> =
            self.viable.iter().chain(self.unviable.iter().map(|(mutant, _)| mutant)).collect();
        all.sort_by_cached_key(|mutant| mutant.order());
        all
    }
}
