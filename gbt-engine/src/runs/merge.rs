//! Adding the runs of other stores to this one.

use super::file::{self, RunFile, RunInfo};
use super::{RunScope, Runs, Snapshot, plain};
use gbt_analysis::Run;
use gbt_model::ContentHash;
use gbt_runner::{Error, Result};
use gbt_store::Store;

/// One run, and the store that it is from.
struct Found<'a> {
    store: &'a Store,
    info: RunInfo,
    run: Run,
    snapshot: Snapshot,
}

impl<'a> Runs<'a> {
    /// Adds the runs of `others`, and returns how many of them were new. If any run cannot be read, or does
    /// not fit the others, nothing is changed.
    pub fn merge_runs(&self, others: &[Store]) -> Result<usize> {
        let _lock = self.store.lock(|| self.events.waiting_for_store())?;
        let mut runs = self.runs_to_merge()?;
        let own = runs.len();
        for other in others {
            for found in (Runs { store: other, ..*self }).runs_to_merge()? {
                if runs.iter().all(|known| known.info.id != found.info.id) {
                    self.check_fit(&runs, &found)?;
                    runs.push(found);
                }
            }
        }
        let added = runs.len() - own;
        // A plain run has to become a run file too, or the new ones would hide it.
        let converts = added > 0 && self.latest_plain_run().is_some();
        for (index, found) in runs.into_iter().enumerate().skip(if converts { 0 } else { own }) {
            file::write(&self.next_path(found.info.id, index == 0), &found.info, found.run, &found.snapshot)?;
        }
        self.remove_retired().map(|()| added)
    }

    /// Whether anything in its folder looks like results.
    pub fn has_results(&self) -> bool {
        self.store.exists() || self.latest_plain_run().is_some()
    }

    fn check_fit(&self, runs: &[Found<'_>], new: &Found<'_>) -> Result<()> {
        let Some((old, reason)) =
            runs.iter().find_map(|old| Some((old.store, old.info.conflict(&new.info)?)))
        else {
            return Ok(());
        };
        let remedy = match old.folder() == self.store.folder() {
            true => "run `cargo gbt clean` first to drop the results that are there",
            false => "run every shard on the same commit, with the same options",
        };
        Err(Error::Invalid(format!(
            "cannot merge {} with {}, because {reason}; {remedy}",
            new.store.folder(),
            old.folder()
        )))
    }

    fn runs_to_merge(&self) -> Result<Vec<Found<'a>>> {
        if let Some(folder) = self.latest_plain_run() {
            let id = ContentHash::of(folder.file_name().unwrap_or_default());
            let snapshot = Snapshot::default();
            let (run, problems) = plain::load(&folder);
            if let Some(problem) = problems.into_iter().next() {
                return Err(Error::Invalid(problem));
            }
            let info = |run: &Run| RunInfo::new(id, run, &Snapshot::default(), RunScope::default());
            return Ok(Vec::from_iter(run.map(|run| Found {
                store: self.store,
                info: info(&run),
                run,
                snapshot,
            })));
        }
        let read = |path| {
            let file = RunFile::open(path)?;
            let info = file.info.clone();
            file.read(&|_| true, true).map(|(run, snapshot)| Found { store: self.store, info, run, snapshot })
        };
        self.current_entries().iter().map(|entry| read(&entry.path)).collect()
    }
}
