//! The results of `mutate` in the store.

use crate::Engine;
use gbt_analysis::CoverageScope;
use gbt_analysis::basis::{Basis, FileBasis};
use gbt_analysis::mutation::SourcesDiffer;
use gbt_model::mutation::MutationRun;
use gbt_model::words::some_of;
use gbt_model::{Position, SkipReason, Skipped, Span};
use gbt_runner::{Error, Result};
use gbt_store::{Store, Stored};
use std::collections::BTreeMap;

const MUTANTS: Stored<MutationRun> = Stored::new("mutants", &[]);

/// The files of `run`'s mutants that are no longer as they were compiled. The text that it keeps is its basis.
pub fn changed_files(engine: &Engine, run: &MutationRun) -> Vec<String> {
    let basis = Basis::of_files(run.sources.iter().map(|(file, text)| (file, FileBasis::lines(text))));
    engine.holds(&basis).err().unwrap_or_default().files
}

/// The stored results within `scope` and the files that `keeps` accepts. Those of edited files are left out.
pub fn load(engine: &Engine, scope: &CoverageScope, keeps: &dyn Fn(&str) -> bool) -> Option<MutationRun> {
    let mut run = engine.stored(&MUTANTS)?;
    let changed = changed_files(engine, &run);
    if !changed.is_empty() {
        let files = some_of(changed.iter().map(String::as_str), 3);
        engine.events.warn(&format!(
            "{files} changed since `cargo gbt mutate` ran; run it again for the mutants there"
        ));
    }
    let counts = |file: &String, span| keeps(file) && scope.touches(file, span) && !changed.contains(file);
    run.mutants.retain(|judged| counts(&judged.mutant.file, judged.mutant.span));
    run.skipped.retain(|skipped| counts(&skipped.file, skipped.span));
    let start = Position { line: 1, column: 1 };
    let stale = |file: String| Skipped {
        name: file.clone(),
        file,
        span: Span { start, end: start },
        reason: SkipReason::Stale,
    };
    run.skipped.extend(changed.into_iter().filter(|file| keeps(file)).map(stale));
    Some(run)
}

/// Replaces the stored results.
pub fn save(engine: &Engine, run: &MutationRun) -> Result<()> {
    Ok(engine.store.write(&MUTANTS, run)?)
}

/// Stores the verdicts of `run`, which holds only some mutants, without dropping those on the others.
pub fn update(engine: &Engine, run: &MutationRun) -> Result<()> {
    let _lock = engine.lock_store()?;
    let is_same = |stored: &MutationRun| stored.sources == run.sources && stored.tests == run.tests;
    let Some(mut all) = engine.stored(&MUTANTS).filter(is_same) else { return save(engine, run) };
    let known: BTreeMap<_, _> = all.mutants.iter().map(|old| (old.mutant.id, old.verdict.status)).collect();
    let changed: Vec<_> =
        run.mutants.iter().filter(|new| known.get(&new.mutant.id) != Some(&new.verdict.status)).collect();
    all.mutants.retain(|old| changed.iter().all(|new| new.mutant.id != old.mutant.id));
    all.mutants.extend(changed.into_iter().cloned());
    all.mutants.sort_by_cached_key(|judged| judged.mutant.order());
    save(engine, &all)
}

/// The results in this store and in `others` together, if the others have any.
pub fn merged(engine: &Engine, others: &[Store]) -> Result<Option<MutationRun>> {
    let (mut sum, mut added) = (engine.store.read(&MUTANTS)?, false);
    for other in others {
        let Some(run) = other.read(&MUTANTS)? else { continue };
        let merged = match sum {
            Some(sum) => gbt_analysis::mutation::merge(sum, run),
            None => Ok(run),
        };
        let refuse = |SourcesDiffer(file)| {
            Error::invalid(format!(
                "cannot merge the mutants in {}, because {file} differs from that of the other results; run every \
                 shard on the same commit, and `cargo gbt clean` to drop older results from this store",
                other.folder()
            ))
        };
        (sum, added) = (Some(merged.map_err(refuse)?), true);
    }
    Ok(sum.filter(|_| added))
}
