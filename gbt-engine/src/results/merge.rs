//! `merge`: adding the results of other stores to this one.

use crate::mutation::stored::StoredMutants;
use crate::runs::Runs;
use crate::{Engine, inquiry};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::caveat::Caveat;
use gbt_runner::{Error, Result};
use gbt_store::Store;

/// What a merge came to.
#[derive(Clone, Debug)]
pub struct Merged {
    /// How many runs of tests were new.
    pub runs: usize,
    /// How many mutants there are now, if the other stores had any.
    pub mutants: Option<usize>,
    /// The verdicts that are still to come.
    pub missing: Vec<Caveat>,
}

/// Adds the stores in `folders`. If any does not fit the others, nothing is changed.
pub fn merge(engine: &Engine, folders: &[Utf8PathBuf]) -> Result<Merged> {
    let others = folders.iter().map(|folder| open(engine, folder)).collect::<Result<Vec<_>>>()?;
    let merged = StoredMutants::merged(engine, &others)?;
    let runs = engine.runs().merge_runs(&others)?;
    let mutants = merged.as_ref().map(|merged| merged.run().mutants.len());
    let missing = merged.as_ref().map_or(Vec::new(), |merged| Caveat::of_mutants(merged.run()));
    merged.map(|merged| merged.write(engine)).transpose()?;
    inquiry::merge_findings(engine, &others)?;
    Ok(Merged { runs, mutants, missing })
}

/// The store in `folder`, or in the target directory that `folder` is.
fn open(engine: &Engine, folder: &Utf8Path) -> Result<Store> {
    let candidates = [folder.to_owned(), folder.join(gbt_model::store::FOLDER)].map(Store::at);
    candidates.into_iter().find(|store| Runs { store, events: &engine.events }.has_results()).ok_or_else(
        || {
            let problem = if folder.is_dir() { "holds no results" } else { "is not a folder" };
            Error::invalid(format!(
                "{folder} {problem}; name a copy of `target/gbt`, or a folder that GBT_DIR named"
            ))
        },
    )
}
