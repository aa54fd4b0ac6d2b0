//! `review`: the tests that a change affects, the mutants of its lines, and tests for the most important findings.

use super::MutationRequest;
use super::harden::{Effort, reinforce};
use crate::results::{ResultFilter, Results};
use crate::{Engine, FileChoice, SearchEffort, SourceChange, TestRequest};
use gbt_analysis::caveat::Caveat;
use gbt_analysis::diff::ChangedLines;
use gbt_analysis::review::ChangeEvidence;
use gbt_model::mutation::Omission;
use gbt_model::{Outcome, Span};
use gbt_runner::{Error, Package, Result, TargetKind};
use gbt_syntax::Role;
use std::collections::{BTreeMap, BTreeSet};

/// The most survivors that are searched for on behalf of one finding.
const QUARRIES: usize = 3;

/// What to review.
#[derive(Clone, Debug)]
pub struct ReviewRequest {
    /// The change.
    pub change: SourceChange,
    /// The tests, and the mutants of that change.
    pub mutation: MutationRequest,
    /// How many findings will be shown.
    pub limit: usize,
    /// What to spend on finding their tests.
    pub search: SearchEffort,
}

/// Brings the store up to date with a change, and gives what it then knows of it.
pub fn review(engine: &Engine, request: &ReviewRequest) -> Result<ChangeEvidence> {
    let (change, mut mutation) = (request.change.lines(engine)?, request.mutation.clone());
    mutation.choice.change = Some(request.change.clone());
    mutation.choice.check(engine)?;
    select_changed_members(engine, &change, &mut mutation);
    let tests = TestRequest {
        selection: mutation.selection.clone(),
        annotated: mutation.annotated,
        ..TestRequest::default()
    };
    let outcome = crate::watch::retest(engine, &tests)?;
    let mut evidence = coverage_of(engine, &change, &mutation)?;
    if outcome == Outcome::Failed || crate::outcome_of(&evidence.run) == Outcome::Failed {
        return Err(Error::TestsFailed(
            "a test fails, so there is no review; fix it, or leave it out with `-- --skip NAME`".into(),
        ));
    }
    if evidence
        .run
        .sites
        .functions
        .iter()
        .all(|function| evidence.changed_code(&function.file, function.span).is_none())
    {
        return Ok(evidence);
    }
    let inquired = mutation.inquire(engine, true, |inquiry, run, build| {
        (evidence.mutants, evidence.findings) = (run.clone(), inquiry.findings.clone());
        let coverage = evidence.coverage();
        let review = evidence.review(&coverage);
        let untested = review
            .findings
            .iter()
            .chain(&review.doubtful)
            .take(request.limit)
            .filter(|finding| finding.test.is_none());
        let ids = BTreeSet::from_iter(
            untested.flat_map(|finding| finding.quarries.iter().take(QUARRIES)).map(|mutant| mutant.id),
        );
        let effort = match request.search {
            SearchEffort::Usual if !ids.is_empty() => Effort::quick(),
            SearchEffort::Budget(budget) if !ids.is_empty() => Effort::within(budget),
            _ => return Ok(()),
        };
        let chosen = run.mutants.iter().filter(|judged| ids.contains(&judged.mutant.id)).collect();
        let searched = reinforce(inquiry, build, chosen, effort);
        engine.token.check()?;
        match searched {
            Ok(hardened) => {
                evidence.equivalent = hardened.equivalent.iter().map(|mutant| mutant.id).collect();
                evidence.harmless = hardened.found.harmless;
            }
            Err(error) => engine.events.warn(&format!("no test was searched for: {error}")),
        }
        Ok(())
    })?;
    let lacking = Caveat::of_mutants(&inquired.run).into_iter();
    evidence
        .caveats
        .extend(lacking.filter(|caveat| !matches!(caveat, Caveat::Unjudged(Omission::Filtered, _))));
    Ok(ChangeEvidence { findings: inquired.findings, ..evidence })
}

/// Unless a flag has chosen the members, adds those that `change` touches to those that Cargo selects.
fn select_changed_members(engine: &Engine, change: &ChangedLines, request: &mut MutationRequest) {
    let (workspace, selection) = (&engine.workspace, &mut request.selection);
    let files = change.files().filter(|file| !engine.exclusions.contains(file));
    let touched = Vec::from_iter(files.filter_map(|file| workspace.holder_of(&workspace.root.join(file))));
    if selection.packages.is_empty()
        && !selection.workspace
        && touched.iter().any(|member| !member.is_default)
    {
        let members = workspace.packages.iter().filter(|member| member.is_default).chain(touched);
        selection.packages = Vec::from_iter(BTreeSet::from_iter(members.map(|member| member.name.clone())));
    }
}

/// The stored run, cut to what `change` touches in the chosen files.
fn coverage_of(engine: &Engine, change: &ChangedLines, request: &MutationRequest) -> Result<ChangeEvidence> {
    let filter = ResultFilter {
        packages: engine.workspace.selected(&request.selection).map(|member| member.name.clone()).collect(),
        files: FileChoice::new(&request.choice.files, &request.choice.excluded_files)?,
        ..ResultFilter::default()
    };
    let scope = filter.scope(engine, None)?;
    let Results { mut run, caveats, .. } = Results::of_coverage(engine, &filter, &scope)?;
    let mut change = change.within(&|file| filter.keeps(engine, file));
    let with_noise = |file: &str| {
        let text = engine.text_of(file);
        let noise = engine.noise_in(&text);
        (file.to_owned(), (text, noise))
    };
    let measured = BTreeSet::from_iter(run.sites.functions.iter().map(|function| function.file.clone()));
    run.sites.functions.retain(|function| change.touches(&function.file, function.span));
    run.sites.skipped.retain(|skipped| change.touches(&skipped.file, skipped.span));
    let files: BTreeMap<_, _> = change.files().map(with_noise).collect();
    let moved = files.iter().map(|(file, (text, _))| change.forget_moves(file, text)).sum();
    let mut evidence =
        ChangeEvidence { change, moved, run, scope, files, caveats, ..ChangeEvidence::default() };
    let uncompiled = if request.annotated { Vec::new() } else { uncompiled(engine, &evidence, &measured) };
    evidence.caveats.extend((!uncompiled.is_empty()).then_some(Caveat::Uncompiled(uncompiled)));
    Ok(evidence)
}

/// The places of the changed product code that `cfg` has removed. The `measured` files are those with a function in the run.
fn uncompiled(engine: &Engine, evidence: &ChangeEvidence, measured: &BTreeSet<String>) -> Vec<String> {
    let (workspace, sites) = (&engine.workspace, &evidence.run.sites);
    let compiled = engine.runs().load_snapshot().unwrap_or_default().files;
    let mut places = Vec::new();
    for (file, (text, _)) in &evidence.files {
        let path = workspace.root.join(file);
        let beside_a_root = |member: &Package| {
            let products = member
                .targets
                .iter()
                .filter(|target| matches!(target.kind, TargetKind::Lib | TargetKind::Bin));
            products.filter_map(|target| target.root_file.parent()).any(|folder| path.starts_with(folder))
        };
        // A file that is compiled and has no measured function is test code.
        if !measured.contains(file)
            && (compiled.contains_key(file) || !workspace.holder_of(&path).is_some_and(beside_a_root))
        {
            continue;
        }
        let written: Vec<Span> = crate::noise::reading(text, |file| {
            let functions = file
                .functions
                .iter()
                .filter(|function| function.role == Role::Product && function.is_function());
            functions.map(|function| file.source.span(function.range.clone())).collect()
        });
        let own = || sites.functions.iter().filter(|function| function.file == *file);
        let known = own()
            .map(|function| function.span)
            .chain(sites.skipped.iter().filter(|skipped| skipped.file == *file).map(|skipped| skipped.span));
        let known = Vec::from_iter(known);
        let absent = written.into_iter().filter(|span| !known.iter().any(|known| known.contains(span.start)));
        let removed = own()
            .flat_map(|function| &function.cfg_regions)
            .filter(|region| !region.live)
            .map(|region| region.span);
        let first = absent
            .chain(removed)
            .filter_map(|span| evidence.changed_code(file, span))
            .map(|lines| *lines.start())
            .min();
        places.extend(first.map(|line| format!("{file}:{line}")));
    }
    places
}
