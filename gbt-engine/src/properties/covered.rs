//! What the tests have covered: from the store if that is current, and else by running them.

use crate::coverage;
use crate::rewriting::Build;
use crate::runs::{Saving, Snapshot};
use crate::{Engine, Events};
use gbt_analysis::Run;
use gbt_analysis::basis::{Basis, FileBasis};
use gbt_model::{Outcome, PropertyMap, PropertyState};
use gbt_runner::{Result, Selection};
use std::collections::BTreeSet;
use std::time::SystemTime;

/// The run, with only the code of the selected packages, and whether a test that ran now failed. With `afresh`, it has
/// the build's own counters.
pub fn load_or_measure(
    engine: &Engine,
    selection: &Selection,
    build: &Build,
    afresh: bool,
) -> Result<(Run, Outcome)> {
    let sites = coverage::site_map(build, &engine.events);
    let narrows = !(selection.test_arguments.is_empty() && selection.target_flags.is_empty());
    let stored = engine.runs().load_run().map(|loaded| loaded.run).filter(|_| !afresh && !narrows);
    let is_current = |run: &Run| {
        let has = |wanted: &PropertyMap| run.sites.properties.iter().any(|known| known.key == wanted.key);
        sites.properties.iter().all(has) && engine.holds(&basis(engine, build)).is_ok()
    };
    let (mut run, outcome) = match stored.filter(is_current) {
        Some(run) => (run, Outcome::Passed),
        None if sites.properties.is_empty() && !afresh => (Run::default(), Outcome::Passed),
        None => {
            let snapshot = Snapshot::of(build);
            let run = coverage::measure(engine, build, Run::new(sites), &build.tests(&engine.events)?, None)?;
            engine.save_run(run.clone(), build, &snapshot, (false, None), Saving::Replace)?;
            let outcome = coverage::outcome_of(&run);
            (run, outcome)
        }
    };
    let packages: Vec<&String> = engine.workspace.selected(selection).map(|package| &package.name).collect();
    let units = build.units.iter().filter(|unit| packages.contains(&&unit.target.package));
    let files: BTreeSet<&str> = units.flat_map(|unit| &unit.inputs).map(String::as_str).collect();
    run.retain_files(|file| files.contains(file));
    Ok((run, outcome))
}

/// The stored run's basis in the files of `build`. Only their times tell of those that it kept no hash of: the new
/// ones, and all after plain `cargo test`.
fn basis(engine: &Engine, build: &Build) -> Basis {
    let known = engine.runs().load_snapshot().unwrap_or_default().basis().files;
    let unknown = FileBasis::UntouchedSince(engine.runs().last_run_time().unwrap_or(SystemTime::UNIX_EPOCH));
    let inputs = build.units.iter().flat_map(|unit| &unit.inputs);
    Basis::of_files(inputs.map(|file| (file, known.get(file).copied().unwrap_or(unknown))))
}

/// The states that any test reached.
pub fn states(property: &PropertyMap, run: &Run) -> BTreeSet<PropertyState> {
    run.recordings
        .iter()
        .filter_map(|recording| recording.properties.get(&property.key))
        .flat_map(|states| states.keys().copied())
        .collect()
}

/// Warns of properties that share a name, and of those that no test reached.
pub fn warn_about(properties: &[&PropertyMap], run: &Run, events: &Events) {
    let place = |map: &PropertyMap| format!("{}:{}", map.file, map.span.start.line);
    for (index, property) in properties.iter().enumerate() {
        let (name, here) = (&property.name, place(property));
        if let Some(first) = properties[..index].iter().find(|earlier| earlier.name == *name) {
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
