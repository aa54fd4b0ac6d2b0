//! The store: the folder where results are kept between commands.
//!
//! Every file is replaced in one step, so readers need no lock, and a command that is killed loses only
//! what it had not yet written. A feature keeps its results as a [`Stored`] value, or, if they come one by
//! one, in a [`Journal`].
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod error;
mod file;
pub mod files;
mod journal;
mod stored;
mod tenancy;

pub use error::{FileProblem, IoContext, Result, StoreError};
pub use file::{Format, Sections, UNFINISHED, write_atomically, write_section};
pub use journal::Journal;
pub use stored::{Stored, migrate};

use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::store::PLAIN_RUNS;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};

/// The folder of results.
#[derive(Clone, Debug)]
pub struct Store {
    folder: Utf8PathBuf,
    /// Further folders, in which plain `cargo test` may leave its runs.
    annexes: Vec<Utf8PathBuf>,
    /// Unless the user chose the folder.
    tenancy: Option<tenancy::Tenancy>,
}

const LOCK: &str = ".lock";

/// The extension of the store's own files.
pub const EXTENSION: &str = "gbt";

/// The folder of the runs of `cargo gbt test`.
pub const RUNS: &str = "runs";

/// The folders that commands make in the store.
const FOLDERS: &[&str] = &[PLAIN_RUNS, RUNS, "html", "scripts"];

impl Store {
    /// The store in `folder`, which need not exist yet.
    pub fn at(folder: impl Into<Utf8PathBuf>) -> Self {
        Self { folder: folder.into(), annexes: Vec::new(), tenancy: None }
    }

    /// Its folder.
    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    /// The file that holds a `kind` of value.
    pub fn path_of<T>(&self, kind: &Stored<T>) -> Utf8PathBuf {
        self.folder.join(kind.format().kind).with_extension(EXTENSION)
    }

    /// Replaces the stored value of a `kind`.
    pub fn write<T: Serialize>(&self, kind: &Stored<T>, value: &T) -> Result<()> {
        self.occupy()?;
        kind.format().write(&self.path_of(kind), value)
    }

    /// The stored value of a `kind`, if there is one, whichever release wrote it.
    pub fn read<T: DeserializeOwned>(&self, kind: &Stored<T>) -> Result<Option<T>> {
        kind.open(&self.path_of(kind))?.map(|mut sections| kind.next(&mut sections)).transpose()
    }

    /// The folders in which plain `cargo test` has left this workspace's runs.
    pub fn plain_runs(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let folders = [&self.folder].into_iter().chain(&self.annexes);
        let runs = folders.flat_map(|folder| files::entries(&folder.join(PLAIN_RUNS)));
        runs.filter(|run| run.is_dir() && self.owns_plain_run(run))
    }

    /// Whether its folder holds what only a store does.
    pub fn exists(&self) -> bool {
        let is_own = |path: &Utf8PathBuf| path.extension() == Some(EXTENSION);
        [&self.folder, &self.folder.join(RUNS)]
            .into_iter()
            .any(|folder| files::entries(folder).iter().any(is_own))
    }

    /// Fails if nothing can be written to the store.
    pub fn check_writable(&self) -> Result<()> {
        let probe = fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder));
        probe.map(drop).map_err(|error| StoreError::Unwritable(self.folder.clone(), error))
    }

    /// Removes all results. `GBT_DIR` can name any folder, so what gbt did not put there is left, and returned.
    pub fn clean(&self, waiting: impl FnOnce()) -> Result<Vec<Utf8PathBuf>> {
        self.plain_runs().try_for_each(|run| files::remove(&run))?;
        let mut left = Vec::new();
        if !self.folder.exists() {
            return Ok(left);
        }
        let _lock = self.lock(waiting)?;
        for path in files::entries(&self.folder) {
            let name = path.file_name().unwrap_or_default();
            if name == PLAIN_RUNS && files::entries(&path).iter().any(|run| run.is_dir()) {
                // Those that are left are other workspaces'.
            } else if path.extension() == Some(EXTENSION)
                || FOLDERS.contains(&name)
                || name.starts_with(UNFINISHED)
            {
                files::remove(&path)?;
            } else if name != LOCK {
                left.push(path);
            }
        }
        Ok(left)
    }

    /// Waits until no other command is changing the store, and calls `waiting` first if one is. Hold the file from
    /// reading a value to writing it back.
    pub fn lock(&self, waiting: impl FnOnce()) -> Result<File> {
        fs::create_dir_all(&self.folder).context("create", &self.folder)?;
        self.occupy()?;
        files::lock(&self.folder.join(LOCK), waiting)
    }
}
