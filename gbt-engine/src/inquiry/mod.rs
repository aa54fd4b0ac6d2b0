//! The operations on mutants: `mutate`, `explain`, `harden`, `review` and `propagation`. Each judges some, and then follows their errors.

mod findings;
mod harden;
mod review;
mod solver;

pub(crate) use findings::{merge_findings, stored_findings};
pub use harden::{Hardened, harden};
pub use review::{ReviewRequest, review};

use crate::coverage::FileTexts;
use crate::hardening::{Groundwork, Hardener, Prover};
use crate::mutation::stored::{self, Provenance};
use crate::mutation::{Allowance, Catalog, JudgeOptions, Lab, MutantChoice};
use crate::rewriting::Build;
use crate::runs::Extent;
use crate::{Engine, SearchEffort};
use findings::Inquiry;
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::diff::ChangedLines;
use gbt_analysis::propagation::{Findings, Solved};
use gbt_model::mutation::{Mutant, MutationRun, Status};
use gbt_passes::{PassOptions, Recipe};
use gbt_runner::{BuildRequest, Error, Result, Selection};
use std::collections::BTreeSet;
use std::num::NonZeroU64;

/// The mutants that an operation is about, and how they are judged.
#[derive(Clone, Debug, Default)]
pub struct MutationRequest {
    /// The packages to mutate, and the tests to run.
    pub selection: Selection,
    /// Whether to mutate only the code under `#[gbt::instrument]`.
    pub annotated: bool,
    /// Which of the mutants.
    pub choice: MutantChoice,
    /// How to judge them. The settings supply the limits that it leaves open.
    pub options: JudgeOptions,
}

/// Judged mutants, and what else is known about them.
#[derive(Clone, Debug)]
pub struct Inquired {
    /// The verdicts.
    pub run: MutationRun,
    /// The explanations and measurements, of these mutants and perhaps of others.
    pub findings: Findings,
    /// The files that either points into.
    pub texts: FileTexts,
    /// What the selection of packages and tests leaves out.
    pub caveats: Vec<Caveat>,
    /// The change that chose the mutants, if one did.
    pub change: Option<ChangedLines>,
}

/// The chosen mutants. No test runs.
pub fn list(engine: &Engine, request: &MutationRequest) -> Result<Catalog> {
    let mut catalog = request.build(engine, true)?.1;
    catalog.mark_noise(engine);
    Ok(catalog)
}

/// Judges the mutants and stores the verdicts. If it `explains`, it finds out why each survivor survived.
pub fn mutate(engine: &Engine, request: &MutationRequest, explains: bool) -> Result<Inquired> {
    let mut inquired = request.inquire(engine, true, |inquiry, run, _| {
        inquiry.follow(if explains { survivors(run) } else { Vec::new() }, Vec::new())
    })?;
    inquired.findings.clone().apply(&mut inquired.run);
    warn_of_oddities(engine, &inquired.run);
    Ok(inquired)
}

/// Judges the mutants of the functions that have changed since any were last judged, unless one takes a build of its own.
/// [`mutate`] will reuse the verdicts.
pub fn mutate_edited(engine: &Engine, request: &MutationRequest) -> Result<MutationRun> {
    let (build, mut catalog, _) = request.build(engine, false)?;
    let mut lab = request.lab(engine, &build)?;
    findings::carry_over(engine, &lab)?;
    let slow = BTreeSet::from_iter(
        catalog.viable.iter().filter(|mutant| !lab.can_switch(mutant)).map(|mutant| mutant.function_key),
    );
    catalog.retain(|mutant| lab.is_edited(mutant) && !slow.contains(&mutant.function_key));
    catalog.mark_noise(engine);
    lab.judge(&catalog)
}

/// Says why each chosen survivor survived, and asks the solver for an input of at most `bound` elements that kills it,
/// and then the search for a test.
pub fn explain(
    engine: &Engine,
    request: &MutationRequest,
    bound: Option<usize>,
    effort: SearchEffort,
) -> Result<Inquired> {
    request.inquire(engine, false, |inquiry, run, build| {
        check_named(request, run, "explained")?;
        let survived = run.mutants.iter().filter(|judged| judged.verdict.status == Status::Survived);
        let survivors = Vec::from_iter(survived.map(|judged| &judged.mutant));
        inquiry.follow(survivors.clone(), Vec::new())?;
        inquiry.follow(Vec::new(), inquiry.hidden(&survivors))?;
        let seen = Vec::from_iter(
            survivors.iter().map(|mutant| (*mutant, &inquiry.findings.explained[&mutant.id].explanation)),
        );
        let (solved, tried) = solver::solve(engine, build, &request.selection, &seen, bound)?;
        let mut answers = Vec::from_iter(survivors.iter().map(|mutant| mutant.id).zip(solved));
        let is_open = |(_, (_, solved)): &(&&Mutant, &(_, Solved))| !matches!(solved, Solved::Equivalent(_));
        let open = Vec::from_iter(survivors.iter().zip(&answers).filter(is_open).map(|(mutant, _)| *mutant));
        if effort != SearchEffort::None {
            let (findings, options) = (&inquiry.findings, effort.options(3 * open.len()));
            let hardener = Hardener { engine, build, lab: inquiry.lab, findings, options, deadline: None };
            let found = Groundwork::lay(engine, build, &open)
                .and_then(|laid| hardener.run(&laid, &mut Prover::with_calls(tried)));
            engine.token.check()?;
            let mut found = found
                .inspect_err(|error| engine.events.warn(&format!("no test was searched for: {error}")))
                .unwrap_or_default();
            for (id, solved) in
                answers.iter_mut().filter(|(_, solved)| !matches!(solved, Solved::Kills { .. }))
            {
                found.inputs.remove(id).into_iter().for_each(|input| *solved = input);
            }
            inquiry.findings.tests.extend(found.tests);
        }
        inquiry.add_solved(answers.into_iter())
    })
}

/// Refuses a mutant that was named and has no verdict, and so cannot be `treated`.
fn check_named(request: &MutationRequest, run: &MutationRun, treated: &str) -> Result<()> {
    let is_missing = |id: &&_| run.mutants.iter().all(|judged| judged.mutant.id != **id);
    let Some(id) = request.choice.ids.iter().find(is_missing) else { return Ok(()) };
    Err(Error::invalid(match run.unjudged.iter().find(|unjudged| unjudged.id == *id) {
        Some(unjudged) => format!("mutant {id} cannot be {treated}: {}", Caveat::Unjudged(unjudged.why, 1)),
        None => {
            format!("a setting or an attribute leaves mutant {id} out; change that, or choose another")
        }
    }))
}

/// Measures how often each chosen mutant's error is lost before the output.
pub fn propagation(engine: &Engine, request: &MutationRequest) -> Result<Inquired> {
    request.inquire(engine, false, |inquiry, run, _| inquiry.follow(Vec::new(), viable(run)))
}

/// The survivors of `run` that nobody accepted.
pub fn survivors(run: &MutationRun) -> Vec<&Mutant> {
    let survived = run.mutants.iter().filter(|judged| judged.verdict.status == Status::Survived);
    survived.map(|judged| &judged.mutant).filter(|mutant| mutant.accepted.is_none()).collect()
}

/// The mutants of `run` that compile.
pub fn viable(run: &MutationRun) -> Vec<&Mutant> {
    run.mutants
        .iter()
        .filter(|judged| judged.verdict.status != Status::Unviable)
        .map(|judged| &judged.mutant)
        .collect()
}

impl MutationRequest {
    /// The build, its chosen mutants, and the change that chose them. With `warns`, faulty comments that accept mutants are named.
    fn build(&self, engine: &Engine, warns: bool) -> Result<(Build, Catalog, Option<ChangedLines>)> {
        let choice = self.choice.check(engine)?;
        let switches = PassOptions::Switches { annotated: self.annotated, only: None };
        let request = BuildRequest { afresh: self.options.fresh, ..engine.request(&self.selection) };
        let build = engine.build_for(&request, &Recipe(vec![switches]), &engine.events)?;
        let mut catalog = Catalog::of(&build, &self.selection);
        catalog.warnings.iter().filter(|_| warns).for_each(|warning| engine.events.warn(warning));
        if self.annotated && catalog.mutants().is_empty() {
            return Err(Error::invalid(
                "no code under `#[gbt::instrument]` has a mutant; add the attribute, or leave out --annotated",
            ));
        }
        choice.apply(&mut catalog)?;
        Ok((
            build,
            catalog,
            choice.changed().map(|changed| changed.within(&|file| !engine.exclusions.contains(file))),
        ))
    }

    fn lab<'a>(&self, engine: &'a Engine, build: &'a Build) -> Result<Lab<'a>> {
        let (asked, settings) = (self.options.allowance, &engine.settings);
        let allowance = Allowance {
            time: asked.time.or(settings.mutant_timeout()),
            baseline_time: asked.baseline_time.or(settings.test_timeout()),
            steps: asked.steps.or(settings.mutate.max_steps.map(NonZeroU64::get)),
            ..asked
        };
        let rebuild = self.options.rebuild || !self.choice.ids.is_empty();
        Lab::open(engine, build, JudgeOptions { allowance, rebuild, ..self.options })
    }

    /// Judges the mutants, or takes the verdicts of an earlier run that still hold, and hands them to `follow`.
    fn inquire(
        &self,
        engine: &Engine,
        warns: bool,
        follow: impl FnOnce(&mut Inquiry<'_>, &MutationRun, &Build) -> Result<()>,
    ) -> Result<Inquired> {
        let (build, mut catalog, change) = self.build(engine, warns)?;
        catalog.mark_noise(engine);
        let provenance = Provenance::of(&build, self.annotated);
        let caveats =
            Extent::caveats(&[provenance.extent()], ResultKind::Mutants, &engine.workspace, change.as_ref());
        let mut lab = self.lab(engine, &build)?;
        let findings = findings::carry_over(engine, &lab)?;
        let mut run = lab.judge(&catalog)?;
        run.shards.extend(self.choice.shard);
        provenance.stamp(engine, &build, &lab.source.quoted_names(), run.clone()).add(engine)?;
        let mut inquiry = Inquiry { engine, selection: &self.selection, lab: &lab, findings };
        follow(&mut inquiry, &run, &build)?;
        let (findings, mut texts) = (inquiry.findings, run.sources.clone());
        for location in findings.explained.values().filter_map(|explained| explained.explanation.location()) {
            texts.entry(location.file.clone()).or_insert_with(|| engine.text_of(&location.file));
        }
        Ok(Inquired { run, findings, texts, caveats, change })
    }
}

fn warn_of_oddities(engine: &Engine, run: &MutationRun) {
    let warn = |message: String| engine.events.warn(&message);
    for test in &run.flaky {
        warn(format!("{} is flaky: it passes only sometimes, so it kills nothing", test.name));
    }
    for judged in run.mutants.iter().filter(|judged| judged.verdict.status == Status::Killed) {
        if let Mutant { id, file, accepted: Some(_), .. } = &judged.mutant {
            warn(format!("{file} accepts mutant {id}, which a test now kills; remove the comment"));
        }
    }
    for file in stored::edited_sources(engine, run) {
        warn(format!("{file} changed during the run; if you did not edit it, a test or a mutant did"));
    }
}
