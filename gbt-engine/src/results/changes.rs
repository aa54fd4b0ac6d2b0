//! The changes after which a run's coverage is no longer known.

use crate::Engine;
use crate::runs::LoadedRun;
use gbt_model::SkipReason;
use gbt_program::{FileReads, differ_in_layout_only};
use std::collections::BTreeSet;

/// The files that have changed since `loaded` was recorded, in more than a layout that no code can see.
pub fn changes_since(engine: &Engine, loaded: &LoadedRun) -> Vec<String> {
    if loaded.scopes.is_empty() {
        return changes_since_plain_run(engine, loaded);
    }
    let runs = loaded.scopes.iter().map(|scope| &scope.inventory);
    let changed = runs.clone().flat_map(|run| engine.changed_since_one_of(runs.clone(), run));
    let mut changed = Vec::from_iter(BTreeSet::from_iter(changed));
    let snapshot = changed.first().and_then(|_| engine.runs().load_snapshot()).unwrap_or_default();
    let reads = once_cell::unsync::Lazy::new(|| {
        let sources = snapshot.files.keys().filter(|file| file.ends_with(".rs"));
        Vec::from_iter(sources.filter_map(|file| Some(FileReads::of_text(file, snapshot.text_of(file)?))))
    });
    changed.retain(|file| {
        let is_alike = |then| file.ends_with(".rs") && differ_in_layout_only(then, &engine.text_of(file));
        let homes = crate::inventory::homes_of(&engine.workspace, file);
        !snapshot.text_of(file).is_some_and(is_alike)
            || reads
                .iter()
                .any(|reads| reads.positions || reads.names(file, &homes.each_ref().map(String::as_str)))
    });
    changed
}

/// Plain `cargo test` keeps no copy of the sources, so their times have to tell, and a target that is gone its tests.
fn changes_since_plain_run(engine: &Engine, loaded: &LoadedRun) -> Vec<String> {
    // Times say nothing of a run that was copied here.
    let is_built_here = engine.workspace.target_dir.join(".rustc_info.json").exists();
    let mut changed = engine
        .runs()
        .last_run_time()
        .filter(|_| is_built_here)
        .map_or(Vec::new(), |time| engine.sources_written_since(time));
    let exists = |name: &str| {
        name == "doctests"
            || engine.workspace.targets().any(|target| target.crate_name() == name.replace('-', "_"))
    };
    let gone = loaded
        .run
        .tests
        .iter()
        .filter(|test| !test.shared && test.name != test.target && !exists(&test.target));
    changed.extend(BTreeSet::from_iter(gone.map(|test| format!("the target `{}`", test.target))));
    changed
}

/// Adds to `changed` the files in which `run`, once it is refreshed, has functions that are stale.
pub fn add_stale_functions(run: &gbt_analysis::Run, changed: &mut Vec<String>) {
    for stale in run.sites.skipped.iter().filter(|skipped| skipped.reason == SkipReason::Stale) {
        if !changed.contains(&stale.file) {
            changed.push(stale.file.clone());
        }
    }
}
