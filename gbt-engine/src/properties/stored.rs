//! The solver's results in the store. They last until the code changes; new tests do not end them.

use crate::Engine;
use crate::disk::code_hash;
use crate::rewriting::Build;
use gbt_analysis::basis::{Based, Basis, FileBasis};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::properties::Feasible;
use gbt_model::{ContentHash, PropertyKey, SiteMap};
use gbt_runner::{Result, TargetKind};
use gbt_store::{Stored, migrate};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const SOLUTIONS: Stored<Solutions> =
    Stored::new("properties", &[migrate::<Vec<SolutionV1>, _>, migrate::<SolutionsV2, _>]);

/// The results of each run of the command that still has any.
#[derive(Default, Serialize, Deserialize)]
struct Solutions(Vec<Based<BTreeMap<PropertyKey, Feasible>>>);

#[derive(Deserialize)]
struct SolutionV1 {
    /// Each path, with the hashes of its bytes and of its code.
    files: Vec<(String, ContentHash, ContentHash)>,
    properties: BTreeMap<PropertyKey, Feasible>,
}

impl From<Vec<SolutionV1>> for Solutions {
    fn from(solutions: Vec<SolutionV1>) -> Self {
        let based = |SolutionV1 { files, properties }| {
            let files = files.into_iter().map(|(file, bytes, code)| (file, FileBasis::Code { bytes, code }));
            Based { basis: Basis::of_files(files), value: properties }
        };
        SolutionsV2(Self(solutions.into_iter().map(based).collect())).into()
    }
}

/// Up to version 2, a state did not count if it was ruled out within bounds.
#[derive(Deserialize)]
struct SolutionsV2(Solutions);

impl From<SolutionsV2> for Solutions {
    fn from(SolutionsV2(mut solutions): SolutionsV2) -> Self {
        let all = solutions.0.iter_mut().flat_map(|solution| solution.value.values_mut());
        for feasible in all.filter(|feasible| feasible.is_complete && !feasible.limits.is_empty()) {
            let note = "the states that do not count are only ruled out within those bounds; run `cargo gbt properties` again";
            feasible.notes.push(note.into());
        }
        solutions
    }
}

/// Stores what the solver found in the code of `build`, in place of what it found earlier for those `properties`.
/// Of integration tests, only the files that hold a property of `sites` count.
pub fn save(
    engine: &Engine,
    build: &Build,
    sites: &SiteMap,
    properties: &BTreeMap<PropertyKey, Feasible>,
) -> Result<()> {
    let mut basis = Basis::default();
    let inputs =
        build.units.iter().flat_map(|unit| unit.inputs.iter().map(move |file| (file, unit.target.kind)));
    for (file, kind) in inputs.filter(|(file, _)| file.ends_with(".rs")) {
        if kind != TargetKind::Test || sites.properties.iter().any(|property| property.file == *file) {
            basis.files.entry(file.clone()).or_insert_with(|| {
                let text = engine.text_of(file);
                FileBasis::Code { bytes: ContentHash::of(&text), code: code_hash(&text) }
            });
        }
    }
    let _lock = engine.lock_store()?;
    let Solutions(mut solutions) = engine.stored(&SOLUTIONS).unwrap_or_default();
    solutions.retain_mut(|earlier| {
        earlier.value.retain(|key, _| !properties.contains_key(key));
        !earlier.value.is_empty() && engine.holds(&earlier.basis).is_ok()
    });
    solutions.push(Based { basis, value: properties.clone() });
    Ok(engine.store.write(&SOLUTIONS, &Solutions(solutions))?)
}

/// What the solver knows about the code as it is now.
pub fn load(engine: &Engine, caveats: &mut Vec<Caveat>) -> BTreeMap<PropertyKey, Feasible> {
    let Solutions(solutions) =
        engine.stored_unless(&SOLUTIONS, ResultKind::Properties, caveats).unwrap_or_default();
    let mut current = BTreeMap::new();
    for solution in solutions.into_iter().filter(|solution| !solution.value.is_empty()) {
        match engine.holds(&solution.basis) {
            Ok(()) => current.extend(solution.value),
            Err(lapse) => caveats.push(Caveat::Stale(ResultKind::Properties, lapse.files)),
        }
    }
    current
}
