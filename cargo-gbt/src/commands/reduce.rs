//! `cargo gbt reduce`.

use super::report::{FilterArgs, print_names, require_measured};
use crate::context::Context;
use crate::error::{Result, Status};
use crate::freshness;
use gbt_analysis::{Scope, Selection};
use gbt_model::Criterion;
use gbt_report::Report;
use gbt_runner::Events;
use gbt_runner::store::LoadedRun;

/// List a small set of tests with the same coverage as all of them
#[derive(Debug, clap::Args)]
pub struct ReduceArgs {
    /// The criterion whose coverage is kept
    #[arg(long, default_value = "branch")]
    criterion: Criterion,
    #[command(flatten)]
    filter: FilterArgs,
}

pub fn run(context: &Context, ReduceArgs { criterion, filter }: &ReduceArgs) -> Result<Status> {
    let LoadedRun { mut run, uncounted, .. } =
        context.store.load_run(&context.ui).ok_or_else(|| context.store.emptiness())?;
    run.retain_files(|file| filter.keeps(context, file) && !uncounted.contains(file));
    let sources = freshness::refresh(context, &mut run);
    let (shared, tests): (Vec<_>, Vec<_>) =
        filter.selection(&run)?.iter().partition(|id| run.tests[id.index()].shared);
    if !shared.is_empty() {
        context.ui.warn("what shared threads covered belongs to no one test, and may be lost; `cargo gbt test` avoids that");
    }
    let scope = Scope { exemptions: filter.exemptions(&context.settings), patch: None };
    let report = Report::new(&run, Selection::of(tests), &scope, &sources, &Default::default());
    require_measured(&report, *criterion)?;
    let kept = gbt_analysis::reduce(&run, &report.coverage, *criterion);
    let (all, ratio) = (report.selection.len(), report.coverage.totals[*criterion]);
    let summary = format!(
        "{} of {all} tests, which cover the same {} of {} {criterion} items",
        kept.len(),
        ratio.covered,
        ratio.total
    );
    print_names(context, kept)?;
    context.ui.status("Kept", &summary);
    Ok(Status::Fine)
}
