//! The operations that only read or combine what is stored: `report`, `who`, `reduce` and `merge`.

mod changes;
mod filter;
mod merge;
mod reduce;
mod who;

pub use filter::ResultFilter;
pub use merge::{Merged, merge};
pub use reduce::{Reduction, reduce};
pub use who::{Visitors, who};

use crate::coverage::{FileTexts, refresh};
use crate::runs::{Extent, LoadedRun};
use crate::{Engine, inquiry, messages, mutation, properties};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::messages::MessageResults;
use gbt_analysis::propagation::Findings;
use gbt_analysis::properties::Feasible;
use gbt_analysis::{CoverageScope, Run, SelectedTests};
use gbt_model::mutation::MutationRun;
use gbt_model::{PropertyKey, SkipReason, Skipped};
use gbt_runner::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

/// All that the store holds and that is still true, fitted to the files as they are.
#[derive(Debug)]
pub struct Results {
    /// The run of the tests. It is empty unless [`Results::has_run`].
    pub run: Run,
    /// Whether tests have been run for coverage.
    pub has_run: bool,
    /// The tests that count.
    pub selection: SelectedTests,
    /// The files that were measured, and that `--package` or `--exclude` keeps out of the totals.
    pub uncounted: BTreeSet<String>,
    /// The files that the results point into.
    pub texts: FileTexts,
    /// What the solver knows about the properties.
    pub solved: BTreeMap<PropertyKey, Feasible>,
    /// The mutants, with what is known about them beyond their verdicts.
    pub mutants: Option<(MutationRun, Findings)>,
    /// What the source says about messages, unless it has changed.
    pub messages: Option<MessageResults>,
    /// What is stale, filtered or missing in all this.
    pub caveats: Vec<Caveat>,
}

impl Results {
    /// Reads the run of the tests alone, and warns of nothing.
    pub fn of_coverage(engine: &Engine, filter: &ResultFilter, scope: &CoverageScope) -> Result<Self> {
        Ok(Self::with_told(engine, filter, scope)?.0)
    }

    /// The same, and how many of its first caveats have been told while the run was read.
    fn with_told(engine: &Engine, filter: &ResultFilter, scope: &CoverageScope) -> Result<(Self, usize)> {
        let loaded = engine.runs().load_run();
        let has_run = loaded.is_some();
        let mut changed = loaded.as_ref().map_or(Vec::new(), |loaded| changes::changes_since(engine, loaded));
        let LoadedRun { mut run, uncounted, scopes, unreadable } = loaded.unwrap_or_default();
        run.retain_files(|file| !uncounted.contains(file));
        let keeps = |file: &str| filter.keeps(engine, file);
        let mut excluded = excluded_by_settings(engine, &run);
        excluded.retain(|skipped| filter.chooses(engine, &skipped.file));
        run.retain_files(keeps);
        run.sites.skipped.extend(excluded);
        let texts = refresh(engine, &mut run, &changed);
        let is_told = changed.is_empty();
        changes::add_stale_functions(&run, &mut changed);
        filter.retain_functions(&mut run);

        let about = ResultKind::Coverage;
        let mut caveats = Vec::from_iter(unreadable.into_iter().map(|why| Caveat::Unreadable(about, why)));
        let told = caveats.len() + usize::from(is_told && !changed.is_empty());
        caveats.extend((!changed.is_empty()).then_some(Caveat::Stale(about, changed)));
        let unheard =
            Vec::from_iter(scopes.iter().flat_map(|scope| &scope.unheard).map(|(_, name)| name.clone()));
        caveats.extend((!unheard.is_empty()).then_some(Caveat::Unheard(unheard)));
        let (extents, change) = (Vec::from_iter(scopes.iter().map(|one| &one.extent)), scope.patch.as_ref());
        caveats.extend(Extent::caveats(
            &extents,
            about,
            &engine.workspace,
            change.map(|patch| patch.within(&keeps)).as_ref(),
        ));
        let selection = if has_run { filter.selection(&run)? } else { run.select_all() };
        let (solved, mutants, messages) = Default::default();
        Ok((Self { run, has_run, selection, uncounted, texts, solved, mutants, messages, caveats }, told))
    }

    /// Reads the store. With `needs_mutants`, it is an error if there are none.
    pub fn load(
        engine: &Engine,
        filter: &ResultFilter,
        scope: &CoverageScope,
        needs_mutants: bool,
    ) -> Result<Self> {
        let (Self { run, has_run, selection, uncounted, mut texts, mut caveats, .. }, told) =
            Self::with_told(engine, filter, scope)?;
        let mut mutants =
            mutation::stored::load(engine, scope, &|file| filter.keeps(engine, file), &mut caveats);
        if let Some(MutationRun { mutants, skipped, sources, .. }) = &mut mutants {
            let patterns = &filter.functions;
            mutants.retain(|judged| {
                patterns.is_empty() || patterns.iter().any(|pattern| mutation::names(pattern, &judged.mutant))
            });
            skipped.retain(|skipped| {
                patterns.is_empty() || patterns.iter().any(|pattern| pattern.is_match(&skipped.name))
            });
            engine.mark_noise(mutants.iter_mut().map(|judged| &mut judged.mutant), sources);
        }
        let (solved, messages) =
            (properties::stored::load(engine, &mut caveats), messages::load(engine, &run, &mut caveats));
        let untold = caveats[told..].iter().filter(|caveat| caveat.stops_gates());
        untold.for_each(|caveat| engine.events.warn(&caveat.to_string()));
        if mutants.is_none() && needs_mutants {
            return Err(Error::invalid("the store holds no mutants; run `cargo gbt mutate` first"));
        }
        // The text that `mutate` kept may be out of date, and every position in a report is one of today's.
        let mutated = mutants.iter().flat_map(|mutants| mutants.sources.keys());
        texts.extend(mutated.map(|file| (file.clone(), engine.text_of(file))));
        let mut findings =
            if mutants.is_some() { inquiry::stored_findings(engine) } else { Findings::default() };
        if caveats.iter().any(|caveat| matches!(caveat, Caveat::Stale(ResultKind::Mutants, _))) {
            // A proof rests on all that its function calls.
            findings.explained.values_mut().for_each(|explained| explained.solved = None);
        }
        Ok(Self {
            selection,
            solved,
            mutants: mutants.map(|mutants| (mutants, findings)),
            messages,
            caveats,
            run,
            has_run,
            uncounted,
            texts,
        })
    }
}

/// The error for a store without results, which says how to get some.
pub fn emptiness(engine: &Engine) -> Error {
    engine.runs().emptiness()
}

/// The functions in the files that settings exclude, which the report still lists as skipped.
fn excluded_by_settings(engine: &Engine, run: &Run) -> Vec<Skipped> {
    let measured = run.sites.functions.iter().map(|map| (&map.file, map.span, &map.name));
    let all =
        measured.chain(run.sites.skipped.iter().map(|skipped| (&skipped.file, skipped.span, &skipped.name)));
    let excluded = all.filter(|(file, ..)| engine.exclusions.contains(file));
    let reason = || SkipReason::Setting;
    excluded
        .map(|(file, span, name)| Skipped { file: file.clone(), span, name: name.clone(), reason: reason() })
        .collect()
}
