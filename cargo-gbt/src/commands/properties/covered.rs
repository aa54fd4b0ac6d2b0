//! What the tests have covered: from the store if that is current, and else by running them.

use crate::commands::test;
use crate::context::Context;
use crate::error::{Result, Status};
use camino::Utf8Path;
use gbt_analysis::Run;
use gbt_model::{PropertyMap, PropertyState};
use gbt_runner::store::{Saving, Snapshot};
use gbt_runner::{Build, CrateSites, Events, Selection};
use std::collections::BTreeSet;

/// The run, with only the code of the selected packages. With `afresh`, it has the build's own counters.
pub fn load_or_measure(
    context: &Context,
    selection: &Selection,
    build: &Build<CrateSites>,
    afresh: bool,
) -> Result<(Run, Status)> {
    let sites = CrateSites::of_units(&build.units, &context.ui);
    let narrows = !(selection.test_arguments.is_empty() && selection.target_flags.is_empty());
    let stored = context.store.load_run(&context.ui).map(|it| it.run).filter(|_| !afresh && !narrows);
    let is_current = |run: &Run| {
        let has = |wanted: &PropertyMap| run.sites.properties.iter().any(|it| it.key == wanted.key);
        sites.properties.iter().all(has) && !has_newer_source(context, build)
    };
    let (mut run, status) = match stored.filter(is_current) {
        Some(run) => (run, Status::Fine),
        None if sites.properties.is_empty() && !afresh => (Run::default(), Status::Fine),
        None => {
            let snapshot = Snapshot::of(build);
            let run = test::measure_sites(context, build, sites, &build.tests(&context.ui)?)?;
            context.store.save_run(
                run.clone(),
                &snapshot,
                test::slot(context, selection),
                Saving::Replace,
                &context.ui,
            )?;
            let status = test::status_of(&run);
            (run, status)
        }
    };
    let packages: Vec<&String> = context.workspace.selected(selection).map(|package| &package.name).collect();
    let units = build.units.iter().filter(|unit| packages.contains(&&unit.target.package));
    let files: BTreeSet<&str> = units.flat_map(|unit| &unit.inputs).map(String::as_str).collect();
    run.retain_files(|file| files.contains(file));
    Ok((run, status))
}

/// Whether a file was edited or added after the stored run. Plain `cargo test` keeps no hashes of test files.
fn has_newer_source(context: &Context, build: &Build<CrateSites>) -> bool {
    let modified = |path: &Utf8Path| path.metadata().and_then(|it| it.modified()).ok();
    let inputs = build.units.iter().flat_map(|unit| &unit.inputs);
    let edited = inputs.filter_map(|file| modified(&context.workspace.root.join(file))).max();
    edited > context.store.last_run_time()
}

/// The states that any test reached.
pub fn states(property: &PropertyMap, run: &Run) -> BTreeSet<PropertyState> {
    run.recordings
        .iter()
        .filter_map(|it| it.properties.get(&property.key))
        .flat_map(|it| it.keys().copied())
        .collect()
}

/// Warns of properties that share a name, and of those that no test reached.
pub fn warn_about(properties: &[&PropertyMap], run: &Run, events: &dyn Events) {
    let place = |it: &PropertyMap| format!("{}:{}", it.file, it.span.start.line);
    for (index, property) in properties.iter().enumerate() {
        let (name, here) = (&property.name, place(property));
        if let Some(first) = properties[..index].iter().find(|it| it.name == *name) {
            let there = place(first);
            events.warn(&format!("two properties are named `{name}`, at {there} and {here}; each is scored alone, so rename one to tell them apart"));
        }
        if states(property, run).is_empty() {
            events.warn(&format!(
                "no test reached the property `{name}` at {here}, so all its feasible states are missing"
            ));
        }
    }
}
