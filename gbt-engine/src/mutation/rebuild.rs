//! The mutants that no switch can stand for, each of which gets a build of its own.
//!
//! A switch cannot change what the compiler has computed, and in an exported macro one that does not compile could not be
//! taken out by the crate that finds it.

use super::baseline::BrokenTest;
use super::judge::{MutantDecision, Subject};
use super::{Catalog, Lab};
use crate::rewriting::{Build, BuiltUnit};
use crate::{Engine, Event, Events};
use gbt_analysis::mutation::{Planner, Trials};
use gbt_model::mutation::{Mutant, MutantId, Omission, Reason, Unjudged, Verdict};
use gbt_passes::{PassOptions, Recipe};
use gbt_runner::{Error, Notice, Package, Result, TargetKind, TestCase};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// How many bytes of source are compiled again, in all, unless the user asks for more.
const BUDGET: usize = 5_000_000;

/// What a build costs besides its source, in the same bytes.
const OVERHEAD: usize = 50_000;

/// The mutants of one build that need their own.
#[derive(Default)]
pub(super) struct Rebuilds<'a> {
    /// The engine and that build.
    origin: Option<(&'a Engine, &'a Build)>,
    mutants: BTreeSet<MutantId>,
}

impl<'a> Rebuilds<'a> {
    /// Those of `build`, whose doctests have been compiled.
    pub fn of(engine: &'a Engine, build: &'a Build) -> Self {
        let evaluated = build.evaluated.lock();
        let crates = build.units.iter().filter_map(|unit| Some(&unit.output.as_ref()?.mutants));
        let of_crates = crates.flat_map(|found| {
            let is_reached = |mutant: &&Mutant| evaluated.0.contains_key(&(mutant.switch.site, 0));
            found
                .viable
                .iter()
                .filter(is_reached)
                .map(|mutant| mutant.id)
                .chain(found.switchless.iter().copied())
        });
        Self { origin: Some((engine, build)), mutants: of_crates.collect() }
    }

    pub fn holds(&self, mutant: &Mutant) -> bool {
        self.mutants.contains(&mutant.id)
    }

    /// Whether those in `catalog` are few enough to be judged unasked.
    fn are_cheap(&self, catalog: &Catalog) -> bool {
        let count = catalog.viable.iter().filter(|mutant| self.holds(mutant)).count();
        let size = catalog.sources.values().map(String::len).sum::<usize>();
        // Without that lint, nothing ends a constant that a mutant has made endless.
        let may_hang = catalog.sources.values().any(|text| text.contains("long_running_const_eval"));
        !may_hang && count * (size + OVERHEAD) <= BUDGET
    }

    /// Whether a build script or a procedural macro could run a mutant in `file`, where nothing confines it.
    fn may_run_in_build(&self, file: &str) -> bool {
        let Some((_, build)) = self.origin else { return false };
        let all = &build.workspace.packages;
        let is_macro =
            |package: &Package| package.targets.iter().any(|target| target.kind == TargetKind::ProcMacro);
        let names = all.iter().flat_map(|package| {
            if is_macro(package) { &package.dependencies } else { &package.build_dependencies }
        });
        let names = BTreeSet::from_iter(names);
        let first = all.iter().filter(|package| names.contains(&package.name));
        let run = Package::closure(all, first, |found, other| found.dependencies.contains(&other.name));
        let holds = |unit: &&BuiltUnit| unit.inputs.iter().any(|input| input == file);
        build
            .units
            .iter()
            .filter(holds)
            .any(|unit| unit.target.kind == TargetKind::Lib && run.contains(&unit.target.package))
    }
}

impl Lab<'_> {
    /// The mutants of `catalog` that are to be judged, and those that get no verdict.
    pub(super) fn affordable<'c>(&self, catalog: &'c Catalog) -> (Vec<&'c Mutant>, Vec<Unjudged>) {
        let (mut judged, mut unjudged) = (Vec::new(), catalog.unchosen.clone());
        let may_rebuild = self.options.rebuild || self.rebuilds.are_cheap(catalog);
        for mutant in &catalog.viable {
            match self.rebuilds.holds(mutant) && !self.decided.contains_key(&mutant.id) {
                true if self.rebuilds.may_run_in_build(&mutant.file) => {
                    unjudged.push(mutant.unjudged(Omission::RunsInBuild))
                }
                true if !may_rebuild => unjudged.push(mutant.unjudged(Omission::NeedsBuild)),
                _ => judged.push(mutant),
            }
        }
        (judged, unjudged)
    }

    /// The decision on `mutant`, which takes a build of its own, if no code has changed since. Any may keep it from compiling.
    pub(super) fn recall_edit(&self, mutant: &Mutant, planner: &Planner<'_>) -> Option<MutantDecision> {
        let (record, matrix) = (self.ledger.records.get(&mutant.id)?, self.options.matrix);
        let catches = record.trials.catches(&planner.batches_of_all(mutant, &|_| true), matrix);
        record.current.filter(|of_matrix| *of_matrix == matrix || catches.is_empty())?;
        Some(MutantDecision {
            verdict: record.verdict.clone(),
            blamed: catches.iter().map(|(test, _)| *test).collect(),
        })
    }

    /// Judges `mutant` by a build of its own, and adds to its `trials`.
    pub(super) fn decide_by_edit(
        &self,
        mutant: &Mutant,
        trials: &mut Trials,
        planner: &Planner<'_>,
    ) -> Result<MutantDecision> {
        let Some((engine, original)) = self.rebuilds.origin else {
            return self.decide_one(mutant, trials, planner);
        };
        let decision = |verdict| MutantDecision { verdict, blamed: Vec::new() };
        let (quiet, first_error) = listening_for_errors();
        let recipe = Recipe(vec![PassOptions::Edit(Box::new(mutant.clone()))]);
        let build = match engine.build_for(&engine.request(&original.selection), &recipe, &quiet) {
            Err(Error::BuildFailed) => {
                return Ok(decision(Verdict::unviable(first_error.lock().take().unwrap_or_default())));
            }
            built => built?,
        };
        let edited = build.units.iter().filter(|unit| unit.inputs.contains(&mutant.file));
        if let Some(message) =
            edited.filter_map(|unit| unit.output.as_ref()).find_map(|found| found.failure.clone())
        {
            return Ok(decision(Verdict::unviable(message)));
        }
        let mut catches = Vec::new();
        // Doctests take long to compile, and most mutants never meet them.
        for are_doctests in [false, true] {
            let cases = if are_doctests {
                build.doctests(&|_| true, &quiet)?
            } else {
                build.tests_without_doctests(&quiet)?
            };
            if let Some(rejected) = cases.iter().find_map(BrokenTest::of_decided) {
                return Ok(decision(Verdict::killed(vec![rejected.test])));
            }
            let cases = self.counterparts(cases);
            let runs = |test: usize| cases.get(&test).is_some_and(TestCase::runs);
            let batches = planner.batches_of_all(mutant, &runs);
            self.hear(Subject::Edited(&cases), &batches, trials)?;
            catches.extend(trials.catches(&batches, self.options.matrix));
            if !catches.is_empty() && !self.options.matrix {
                break;
            }
        }
        let detail = Some("it was judged by a build of its own".to_owned());
        Ok(self.conclude(catches, || Verdict { detail, ..Verdict::survived(Reason::Unknown) }))
    }

    /// Each of `cases`, by the index of the test that it is in the baseline.
    fn counterparts(&self, cases: Vec<TestCase>) -> BTreeMap<usize, TestCase> {
        let known = BTreeMap::from_iter(
            self.tests.iter().enumerate().map(|(index, test)| ((&test.target, &test.name), index)),
        );
        cases.into_iter().filter_map(|case| Some((*known.get(&(&case.target, &case.name))?, case))).collect()
    }
}

/// Events that show nothing, and keep the compiler's first error.
fn listening_for_errors() -> (Events, Arc<Mutex<Option<String>>>) {
    let first = Arc::new(Mutex::new(None));
    let kept = Arc::clone(&first);
    let events = Events::new(move |event| {
        if let Event::Notice(Notice::Cargo(line)) = event
            && let Some((_, message)) = line.strip_prefix("error").and_then(|rest| rest.split_once(": "))
        {
            kept.lock().get_or_insert_with(|| message.to_owned());
        }
    });
    (events, first)
}
