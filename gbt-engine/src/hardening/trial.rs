//! Confirming what is proposed, in the place that it will have: it compiles with no warning, passes each time, and fails on its mutants.

use super::{AddedAssertion, Hardener, NewTest, Proposals};
use crate::mutation::job::{JobRun, TestJob};
use crate::rewriting::Build;
use crate::{Event, Phase};
use camino::Utf8Path;
use gbt_analysis::mutation::JobEnd;
use gbt_model::Span;
use gbt_model::mutation::observation::STEPS_VAR;
use gbt_model::mutation::{Mutant, MutantId, Switch};
use gbt_passes::{CALL_PREFIX, PassOptions, PlantedCode, Recipe, Refusal};
use gbt_runner::{Limits, Mail, Needs, Result, Target, TargetKind, TestCase, in_parallel};
use gbt_search::HomeKind;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// How often a test must pass on the original, and how often fail on a mutant.
const REPEATS: [usize; 2] = [5, 2];

/// The limits of a new test. A mutant that is only slow would pass it under `cargo test`, so they are far above those of `mutate`.
const TIME: Duration = Duration::from_secs(2);
const MEMORY: u64 = 2 << 30;
const STEPS: u64 = 60_000_000;

/// A test may call what is deprecated, and need not keep to a style that the crate has chosen for itself.
const ALLOWABLE: [&str; 5] =
    ["deprecated", "unused_qualifications", "unused_results", "let_underscore_drop", "unused_extern_crates"];

/// The most steps of an existing test that the new ones are run beside.
const QUICK: u64 = 200_000;

/// A build that has planted code, and the switches of some mutants.
pub struct Rehearsal<'a> {
    hardener: &'a Hardener<'a>,
    build: Build,
    cases: Vec<TestCase>,
}

impl<'a> Rehearsal<'a> {
    pub fn build(
        hardener: &'a Hardener<'a>,
        pieces: Vec<PlantedCode>,
        mutants: BTreeSet<MutantId>,
    ) -> Result<Self> {
        let Hardener { engine, build, .. } = hardener;
        let roots = BTreeSet::from_iter(pieces.iter().flat_map(|piece| &piece.crate_roots));
        let holding = engine
            .workspace
            .targets()
            .filter(|target| roots.contains(&engine.workspace.relative(&target.root_file)));
        let (selection, switches) =
            (build.selection.only(holding), PassOptions::Switches { annotated: false, only: Some(mutants) });
        let build = engine
            .build(&selection, &Recipe(vec![switches, PassOptions::Harness, PassOptions::Planted(pieces)]))?;
        let cases =
            build.tests_without_doctests(&engine.events)?.into_iter().filter(TestCase::runs).collect();
        Ok(Self { hardener, build, cases })
    }

    pub fn jobs(&self) -> usize {
        self.build.testbed.jobs
    }

    pub fn root(&self) -> &Utf8Path {
        &self.build.workspace.root
    }

    /// Runs the lab's test with this `index`, as this build has it, if it has.
    pub fn run_existing(
        &self,
        index: usize,
        mutant: Option<&Mutant>,
        mut env: Vec<(&'static str, String)>,
        mail: Option<Mail>,
    ) -> Result<Option<JobRun>> {
        let lab = self.hardener.lab;
        let (allowance, profile) = (lab.options.allowance, &lab.profiles()[index]);
        let Some(case) = self.existing(index) else { return Ok(None) };
        env.push((STEPS_VAR, allowance.steps_for(&[profile]).max(STEPS).to_string()));
        env.extend(mutant.map(|mutant| (Switch::VAR, mutant.switch.to_string())));
        let limits = Limits {
            time: Some(allowance.time_for(&[profile])),
            memory: (!profile.unlimited).then(|| allowance.memory()),
        };
        lab.in_turn(&[index], TestJob { cases: vec![case], env, mail, limits, needs: &lab.needs()[index] })
            .map(Some)
    }

    fn existing(&self, index: usize) -> Option<&TestCase> {
        let test = &self.hardener.lab.profiles()[index].test;
        self.cases.iter().find(|case| case.target == test.target && case.name == test.name)
    }

    /// Runs `cases`, which need nothing unusual, in one process.
    fn run(&self, cases: Vec<&TestCase>, mutant: Option<&Mutant>) -> Result<JobEnd> {
        let env = mutant
            .iter()
            .flat_map(|mutant| [(Switch::VAR, mutant.switch.to_string()), (STEPS_VAR, STEPS.to_string())]);
        let limits = Limits { time: Some(TIME * cases.len().min(4) as u32), memory: Some(MEMORY) };
        Ok(TestJob { cases, env: env.collect(), mail: None, limits, needs: Needs::NOTHING }.run()?.end)
    }

    fn pass(&self, cases: Vec<&TestCase>) -> Result<bool> {
        Ok(self.run(cases, None)? == JobEnd::Passed)
    }

    /// Why the piece with this `index` was left out, if it was.
    fn refusal(&self, index: usize) -> Option<Refusal> {
        let mut outputs = self.build.units.iter().filter_map(|unit| unit.output.as_ref());
        let refusal = outputs.find_map(|found| found.unplanted.get(&index))?.clone();
        Some(Refusal { message: format!("the compiler said: {}", refusal.message), ..refusal })
    }

    /// The test of the piece with this `index`, in each crate that has its file.
    fn planted(&self, index: usize) -> Vec<&TestCase> {
        let name = format!("{CALL_PREFIX}{index}");
        self.cases.iter().filter(|case| case.name.rsplit("::").next() == Some(&name)).collect()
    }

    /// Those of the `new` tests that do not pass in one process with the others of their target, as `cargo test` runs them.
    fn unsociable(&self, new: &[usize]) -> Result<BTreeSet<usize>> {
        let (lab, mut found) = (self.hardener.lab, BTreeSet::new());
        for target in
            BTreeSet::from_iter(new.iter().flat_map(|index| self.planted(*index)).map(|case| &case.target))
        {
            let is_quick = |index: &usize| {
                let profile = &lab.profiles()[*index];
                profile.test.target == *target
                    && profile.shares_process
                    && !profile.flaky
                    && profile.seen.steps <= QUICK
                    && lab.needs()[*index] == *Needs::NOTHING
            };
            let mut company = Vec::from_iter(
                (0..lab.tests.len()).filter(is_quick).filter_map(|index| self.existing(index)),
            );
            let own =
                new.iter().flat_map(|index| self.planted(*index).into_iter().map(|case| (*index, case)));
            let own = Vec::from_iter(own.filter(|(_, case)| case.target == *target));
            if self.pass(company.iter().copied().chain(own.iter().map(|(_, case)| *case)).collect())? {
                continue;
            }
            if company.is_empty() || !self.pass(company.clone())? {
                company.clear();
            }
            for (index, case) in own {
                company.push(case);
                if !self.pass(company.clone())? {
                    found.insert(index);
                    company.pop();
                }
            }
        }
        Ok(found)
    }
}

fn dropped(why: &str) -> Refusal {
    Refusal { message: why.into(), lint: None }
}

impl NewTest {
    /// Keeps `lint` from warning, if that can be done and has not been tried.
    fn allow(&mut self, lint: &str) -> bool {
        if lint == "unused_imports" {
            return self.test.home.kind == HomeKind::NewModule && std::mem::take(&mut self.test.needs_glob);
        }
        let (head, allowance) = (self.test.case.head.get_or_insert_default(), format!("#[allow({lint})]\n"));
        let is_new = ALLOWABLE.contains(&lint) && !head.contains(&allowance);
        if is_new {
            head.insert_str(0, &allowance);
        }
        is_new
    }
}

/// Those of `kills` on which a test fails each time, or why it is of no use. It is `run` with a mutant or none.
fn verdict(
    kills: &[MutantId],
    survivors: &[&Mutant],
    run: &dyn Fn(Option<&Mutant>) -> Result<JobEnd>,
) -> Result<Result<Vec<MutantId>, Refusal>> {
    let always = |mutant: Option<&Mutant>| {
        for _ in 0..REPEATS[usize::from(mutant.is_some())] {
            match run(mutant)? {
                end if (end == JobEnd::Passed) != mutant.is_none() => return Result::<bool>::Ok(false),
                // The original has passed at once each time, and a second wait would say no more.
                JobEnd::OutOfTime => break,
                _ => {}
            }
        }
        Ok(true)
    };
    if !always(None)? {
        return Ok(Err(dropped("it does not pass each time")));
    }
    let mut killed = Vec::new();
    for mutant in survivors.iter().filter(|mutant| kills.contains(&mutant.id)) {
        killed.extend(always(Some(mutant))?.then_some(mutant.id));
    }
    Ok(Ok(killed))
}

impl Hardener<'_> {
    /// `code` in `file`, for every crate of tests that has that file.
    pub(super) fn piece(&self, file: &str, span: Option<Span>, code: String, is_strict: bool) -> PlantedCode {
        let holding = self
            .build
            .units
            .iter()
            .filter(|unit| unit.is_test && unit.inputs.iter().any(|input| input == file));
        let crate_roots =
            holding.map(|unit| self.engine.workspace.relative(&unit.target.root_file)).collect();
        PlantedCode { crate_roots, file: file.into(), span, code, is_strict }
    }

    /// The library whose root is `file`.
    pub(super) fn library_at(&self, file: &str) -> Option<&Target> {
        let workspace = &self.engine.workspace;
        workspace
            .targets()
            .find(|target| target.kind == TargetKind::Lib && workspace.relative(&target.root_file) == file)
    }

    /// What holds of `proposals`. A joined test that does not is tried again in its parts. Each loss is noted in `tried`.
    pub(super) fn confirm(
        &self,
        mut proposals: Proposals,
        survivors: &[&Mutant],
        tried: &mut BTreeMap<MutantId, String>,
    ) -> Result<Proposals> {
        let mut confirmed = Proposals { texts: std::mem::take(&mut proposals.texts), ..Proposals::default() };
        while !(proposals.tests.is_empty() && proposals.assertions.is_empty()) {
            let Proposals { tests, assertions, .. } = std::mem::take(&mut proposals);
            self.engine.events.emit(Event::Checking { tests: tests.len() + assertions.len() });
            let mut verdicts = self.judge(&tests, &assertions, survivors)?.into_iter();
            let mut settle = |kills: &mut Vec<MutantId>| {
                let verdict = verdicts.next().expect("each has a verdict");
                let why = verdict
                    .as_ref()
                    .err()
                    .map_or("it does not always fail on the mutant", |why| &why.message);
                tried.extend(kills.iter().map(|id| (*id, format!("a test was found and dropped, as {why}"))));
                verdict.map(|killed| *kills = killed)
            };
            for mut test in tests {
                match settle(&mut test.kills) {
                    Ok(()) => confirmed.tests.extend((!test.kills.is_empty()).then_some(test)),
                    Err(Refusal { lint: Some(lint), .. }) if test.allow(&lint) => proposals.tests.push(test),
                    Err(_) => proposals.tests.extend(test.parts),
                }
            }
            for mut added in assertions {
                let holds = settle(&mut added.kills).is_ok() && !added.kills.is_empty();
                confirmed.assertions.extend(holds.then_some(added));
            }
        }
        Ok(confirmed)
    }

    /// The [`verdict`] on each of `tests`, and then on each of `assertions`.
    fn judge(
        &self,
        tests: &[NewTest],
        assertions: &[AddedAssertion],
        survivors: &[&Mutant],
    ) -> Result<Vec<Result<Vec<MutantId>, Refusal>>> {
        let new = tests.iter().enumerate().map(|(index, NewTest { test, .. })| {
            let body = Vec::from_iter(test.case.body()).join(" ");
            let function = format!(
                "{} {CALL_PREFIX}{index}() {{ {body} }} ",
                test.case.head.as_deref().unwrap_or_default().replace('\n', " ")
            );
            let glob = if test.needs_glob { "use super::*;" } else { "" };
            let piece = |code| self.piece(&test.home.file, test.home.end.map(|end| Span { start: end, end }), code, true);
            match (test.home.kind, self.library_at(&test.home.file)) {
                // Cargo knows no target for that file yet, so the library stands in for it.
                (HomeKind::NewFile, Some(library)) => {
                    let imports = format!("#![allow(unused_imports, unused_extern_crates, unused_qualifications)] extern crate std; use self::std::{{format, prelude::v1::*, vec}}; use crate as {};", library.crate_name());
                    let code = format!("mod gbt_home_{index} {{ {imports} #[warn(unused_imports)] {function} }} ");
                    PlantedCode { crate_roots: vec![test.home.file.clone()], ..piece(code) }
                }
                (HomeKind::Existing, _) => piece(function),
                _ => piece(format!("mod gbt_home_{index} {{ {glob} {function} }} ")),
            }
        });
        let added = assertions
            .iter()
            .map(|added| self.piece(&added.place.file, Some(added.span), added.text.clone(), true));
        let claims = Vec::from_iter(
            tests.iter().map(|test| &test.kills).chain(assertions.iter().map(|added| &added.kills)),
        );
        let rehearsal = Rehearsal::build(
            self,
            new.chain(added).collect(),
            claims.iter().copied().flatten().copied().collect(),
        )?;
        let judge = |&index: &usize| {
            self.engine.events.advance("");
            let run = |mutant: Option<&Mutant>| match (
                index.checked_sub(tests.len()),
                &rehearsal.planted(index)[..],
            ) {
                (Some(at), _) => Ok(rehearsal
                    .run_existing(assertions[at].test, mutant, Vec::new(), None)?
                    .map_or(JobEnd::Failed, |done| done.end)),
                (None, []) => Ok(JobEnd::Failed),
                (None, cases) => cases.iter().try_fold(JobEnd::Passed, |end, case| {
                    if end == JobEnd::Passed { rehearsal.run(vec![case], mutant) } else { Ok(end) }
                }),
            };
            rehearsal
                .refusal(index)
                .map_or_else(|| verdict(claims[index], survivors, &run), |why| Ok(Err(why)))
        };
        let indices = Vec::from_iter(0..claims.len());
        let mut verdicts = self
            .engine
            .events
            .phase(Phase::Confirming, claims.len(), || in_parallel(&indices, rehearsal.jobs(), judge))?;
        for index in rehearsal
            .unsociable(&Vec::from_iter((0..tests.len()).filter(|index| verdicts[*index].is_ok())))?
        {
            verdicts[index] = Err(dropped("it cannot run in one process with the others"));
        }
        Ok(verdicts)
    }
}
