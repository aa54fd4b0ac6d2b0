//! The results of `mutate`, for the commands that read them.

use crate::commands::report::some_of;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use gbt_analysis::Scope;
use gbt_analysis::mutation::SourcesDiffer;
use gbt_model::mutation::MutationRun;
use gbt_model::{Position, SkipReason, Skipped, Span};
use gbt_report::gate::Percent;
use gbt_runner::{Events, Store};

/// The stored results within `scope` and the files that `keeps` accepts. Those of edited files are left out.
pub fn load(context: &Context, scope: &Scope, keeps: &dyn Fn(&str) -> bool) -> Option<MutationRun> {
    let mut run: MutationRun = context.store.read_or_warn(&context.ui)?;
    let changed = changed_files(context, &run);
    if !changed.is_empty() {
        let files = some_of(changed.iter().map(String::as_str), 3);
        context.ui.warn(&format!(
            "{files} changed since `cargo gbt mutate` ran; run it again for the mutants there"
        ));
    }
    let counts = |file: &String, span| keeps(file) && scope.touches(file, span) && !changed.contains(file);
    run.mutants.retain(|it| counts(&it.mutant.file, it.mutant.span));
    run.skipped.retain(|it| counts(&it.file, it.span));
    let start = Position { line: 1, column: 1 };
    let stale = |file: String| Skipped {
        name: file.clone(),
        file,
        span: Span { start, end: start },
        reason: SkipReason::Stale,
    };
    run.skipped.extend(changed.into_iter().filter(|it| keeps(it)).map(stale));
    Some(run)
}

/// Checks the score of stored results, which must not pass because a part of them is missing.
pub fn gate(context: &Context, run: &MutationRun, least: Percent) -> Result<Status> {
    let refuse = |why: String| Err(Error::invalid(format!("cannot check the mutation score: {why}")));
    if let Some(stale) = run.skipped.iter().find(|it| it.reason == SkipReason::Stale) {
        return refuse(format!("{} has changed; run `cargo gbt mutate` again", stale.file));
    }
    if let Some(missing) = missing_shards(run) {
        return refuse(format!("{missing}; add them with `cargo gbt merge`"));
    }
    Ok(super::gate(context, run, Some(least)))
}

/// The files of `run`'s mutants that are no longer as they were compiled. A checkout may change line ends.
pub fn changed_files(context: &Context, run: &MutationRun) -> Vec<String> {
    let is_current = |file: &String, then: &String| {
        std::fs::read_to_string(context.workspace.root.join(file))
            .is_ok_and(|now| now.lines().eq(then.lines()))
    };
    run.sources.iter().filter(|(file, text)| !is_current(file, text)).map(|(file, _)| file.clone()).collect()
}

/// The results in this store and in `others` together, if the others have any.
pub fn merged(context: &Context, others: &[Store]) -> Result<Option<MutationRun>> {
    let (mut sum, mut added) = (context.store.read::<MutationRun>()?, false);
    for other in others {
        let Some(run) = other.read::<MutationRun>()? else { continue };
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

/// Stores what [`merged`] gave.
pub fn save_merged(context: &Context, run: &MutationRun) -> Result<()> {
    context.store.write(run)?;
    context.ui.status("Merged", &gbt_report::text::counted(run.mutants.len(), "mutant"));
    missing_shards(run).iter().for_each(|it| context.ui.warn(it));
    Ok(())
}

fn missing_shards(run: &MutationRun) -> Option<String> {
    let siblings = run.shards.first()?.siblings();
    let missing: Vec<_> = siblings.filter(|it| !run.shards.contains(it)).map(|it| it.to_string()).collect();
    (!missing.is_empty())
        .then(|| format!("shards are missing: {}", some_of(missing.iter().map(String::as_str), 10)))
}
