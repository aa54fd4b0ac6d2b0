//! The crates that hold the survivors, built for the search. What that takes tells which further builds a budget can bear.

use crate::Engine;
use crate::rewriting::Build;
use crate::searching::Workshop;
use gbt_model::mutation::Mutant;
use gbt_runner::{Result, Target, TargetKind};
use std::cmp::Reverse;
use std::time::Duration;

/// A build that is quicker than this is always worth making.
const QUICK: Duration = Duration::from_millis(1500);

pub(crate) struct Groundwork<'a> {
    pub(super) survivors: &'a [&'a Mutant],
    /// The crates that can be searched, those with the most survivors first. With none there is no workshop.
    pub(super) crates: Vec<(&'a Target, Vec<&'a Mutant>)>,
    pub(super) workshop: Option<Workshop<'a>>,
}

impl<'a> Groundwork<'a> {
    pub fn lay(engine: &'a Engine, build: &'a Build, survivors: &'a [&'a Mutant]) -> Result<Self> {
        let mut crates = Vec::<(&Target, Vec<&Mutant>)>::new();
        for (target, mutant) in
            survivors.iter().filter_map(|mutant| Some((target_of(build, mutant)?, *mutant)))
        {
            match crates.iter_mut().find(|(known, _)| *known == target) {
                Some((_, mutants)) => mutants.push(mutant),
                None => crates.push((target, vec![mutant])),
            }
        }
        crates.sort_by_key(|(_, mutants)| Reverse(mutants.len()));
        let (targets, ids) = (
            Vec::from_iter(crates.iter().map(|(target, _)| *target)),
            survivors.iter().map(|mutant| mutant.id),
        );
        let workshop =
            (!crates.is_empty()).then(|| Workshop::build(engine, &build.selection, &targets, ids.collect()));
        Ok(Self { survivors, crates, workshop: workshop.transpose()? })
    }

    /// What one build of the crates takes.
    pub(super) fn build_time(&self) -> Duration {
        self.workshop.as_ref().map_or(Duration::ZERO, |workshop| workshop.build_time)
    }

    /// Whether a build that takes so many `times` as long fits in `time`.
    pub fn affords(&self, times: u32, time: Duration) -> bool {
        self.build_time() < QUICK || self.build_time() * times <= time
    }
}

/// The crate that holds `mutant`: a library, if a program has the same file.
fn target_of<'a>(build: &'a Build, mutant: &Mutant) -> Option<&'a Target> {
    let products = build
        .units
        .iter()
        .filter(|unit| cfg!(unix) && matches!(unit.target.kind, TargetKind::Lib | TargetKind::Bin));
    let holding = products.filter(|unit| unit.inputs.contains(&mutant.file));
    holding.map(|unit| &unit.target).min_by_key(|target| target.kind != TargetKind::Lib)
}
