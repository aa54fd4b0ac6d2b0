//! `reduce`: a small set of tests with the same coverage as all of them.

use super::changes::changes_since;
use super::filter::ResultFilter;
use crate::Engine;
use crate::coverage::refresh;
use crate::runs::LoadedRun;
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::{Coverage, Ratio, SelectedTests, gate};
use gbt_model::Criterion;
use gbt_runner::{Error, Result};

/// The tests to keep.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// Their names.
    pub kept: Vec<String>,
    /// How many tests they were chosen from.
    pub all: usize,
    /// What they cover.
    pub ratio: Ratio,
}

/// Chooses among the stored run's tests, and keeps their coverage of `criterion`.
pub fn reduce(engine: &Engine, criterion: Criterion, filter: &ResultFilter) -> Result<Reduction> {
    let loaded = engine.runs().require_run()?;
    let changed = changes_since(engine, &loaded);
    if !changed.is_empty() {
        engine.events.warn(&Caveat::Stale(ResultKind::Coverage, changed.clone()).to_string());
    }
    let LoadedRun { mut run, uncounted, .. } = loaded;
    run.retain_files(|file| filter.keeps(engine, file) && !uncounted.contains(file));
    refresh(engine, &mut run, &changed);
    filter.retain_functions(&mut run);
    let (shared, tests): (Vec<_>, Vec<_>) =
        filter.selection(&run)?.iter().partition(|id| run.tests[id.index()].shared);
    if !shared.is_empty() {
        engine.events.warn("what shared threads covered belongs to no one test, and may be lost; `cargo gbt test` avoids that");
    }
    gate::require_recorded(&run, criterion).map_err(Error::invalid)?;
    let (selection, scope) = (SelectedTests::of(tests), filter.scope(engine, None)?);
    let coverage = Coverage::new(&run, &selection, &scope);
    let kept = gbt_analysis::reduce(&run, &coverage, criterion).into_iter().map(str::to_owned).collect();
    Ok(Reduction { kept, all: selection.len(), ratio: coverage.totals[criterion] })
}
