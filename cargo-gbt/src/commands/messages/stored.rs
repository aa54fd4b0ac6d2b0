//! The stored results on message passing, for `report`.

use crate::context::Context;
use gbt_analysis::messages::MessageResults;
use gbt_model::{ContentHash, Outcome};
use gbt_report::messages::MessageSection;
use gbt_report::{Report, Section};
use gbt_runner::Events;
use gbt_runner::messages::StoredMessages;
use std::collections::BTreeSet;

/// The section on messages, if the run recorded any. Its sites are lines, so it is left out once they may have moved.
pub fn section<'a>(
    context: &Context,
    report: &Report<'a>,
    keeps: &dyn Fn(&str) -> bool,
) -> Option<Box<dyn Section + 'a>> {
    // The stored results belong to the command line's run, and not to a later one of plain `cargo test`.
    let is_plain = report.run.tests.iter().all(|test| test.outcome == Outcome::Unknown);
    let stored = context.store.read_or_warn::<StoredMessages>(&context.ui).filter(|_| !is_plain);
    if let Some(file) = stored.as_ref().and_then(|stored| changed_file(context, report, stored)) {
        context
            .ui
            .warn(&format!("messages are left out, as {file} has changed; run `cargo gbt messages` again"));
        return None;
    }
    let results = stored.map_or_else(MessageResults::default, |stored| stored.results);
    let section = MessageSection::new(report.run, report.selection.clone(), results, keeps);
    (!section.is_empty()).then(|| Box::new(section) as _)
}

fn changed_file(context: &Context, report: &Report, stored: &StoredMessages) -> Option<String> {
    let observed = report.run.recordings.iter().flat_map(|it| &it.messages.facts).map(|fact| &fact.at.file);
    let files: BTreeSet<_> =
        stored.results.graph.sites.iter().map(|site| &site.at.file).chain(observed).collect();
    let now = |file: &str| std::fs::read(context.workspace.root.join(file)).ok().map(ContentHash::of);
    files
        .into_iter()
        .find(|file| stored.files.get(*file).is_some_and(|then| now(file) != Some(*then)))
        .cloned()
}
