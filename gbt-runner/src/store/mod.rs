//! The store: the folder where results are kept between commands.
//!
//! Every file is replaced in one step, so readers need no lock, and a command that is killed loses only
//! what it had not yet written. A feature keeps its results as a [`Stored`] value, or, if they come one by
//! one, in a [`Journal`].

mod file;
mod journal;
mod merge;
mod plain;
mod run_file;
mod runs;
mod snapshot;
mod tenancy;

pub(crate) use file::write_section;
pub use file::{FileProblem, Format, write_atomically};
pub use journal::Journal;
pub use runs::{LoadedRun, Saving};
pub use snapshot::{Snapshot, SnapshotFile, SnapshotTarget};

use crate::{Events, IoContext, Result, files};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};

/// A value that has a file of its own in the store, named after its kind.
///
/// The encoding is postcard's, which knows no field names: serde's `skip_serializing_if`, `flatten`, `tag`
/// and `untagged` do not work, and any change of the type needs a new version.
pub trait Stored: Serialize + DeserializeOwned {
    /// The file's kind and version.
    const FORMAT: Format;
}

/// The folder of results.
#[derive(Clone, Debug)]
pub struct Store {
    folder: Utf8PathBuf,
    /// Further folders, in which plain `cargo test` may leave its runs.
    annexes: Vec<Utf8PathBuf>,
    /// Unless the user chose the folder.
    tenancy: Option<tenancy::Tenancy>,
}

/// The right to change the store in several steps. It ends when this is dropped.
#[derive(Debug)]
pub struct StoreLock {
    _file: File,
}

const LOCK: &str = ".lock";
const EXTENSION: &str = "gbt";

/// The folders that commands make in the store.
const FOLDERS: &[&str] = &[gbt_model::store::PLAIN_RUNS, runs::FOLDER, "html", "scripts"];

impl Store {
    /// The store in `folder`, which need not exist yet.
    pub fn at(folder: impl Into<Utf8PathBuf>) -> Self {
        Self { folder: folder.into(), annexes: Vec::new(), tenancy: None }
    }

    /// Its folder.
    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    /// The file that holds a `T`.
    pub fn path_of<T: Stored>(&self) -> Utf8PathBuf {
        self.folder.join(T::FORMAT.kind).with_extension(EXTENSION)
    }

    /// Replaces the stored `T`.
    pub fn write<T: Stored>(&self, value: &T) -> Result<()> {
        self.occupy()?;
        T::FORMAT.write(&self.path_of::<T>(), value)
    }

    /// The stored `T`, if there is one.
    pub fn read<T: Stored>(&self) -> Result<Option<T>> {
        T::FORMAT.read(&self.path_of::<T>())
    }

    /// The stored `T`. A file that cannot be read is named in a warning, and counts as absent.
    pub fn read_or_warn<T: Stored>(&self, events: &dyn Events) -> Option<T> {
        self.read().inspect_err(|error| events.warn(&error.to_string())).ok().flatten()
    }

    /// Removes the stored `T`.
    pub fn remove<T: Stored>(&self) -> Result<()> {
        files::remove(&self.path_of::<T>())
    }

    /// Fails if nothing can be written to the store.
    pub fn check_writable(&self) -> Result<()> {
        let probe = fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder));
        probe.map(drop).map_err(|error| {
            crate::Error::Invalid(format!(
                "cannot write to the store {}: {error}; set GBT_DIR to another folder",
                self.folder
            ))
        })
    }

    /// Removes all results. `GBT_DIR` can name any folder, so what gbt did not put there is left alone.
    pub fn clean(&self, events: &dyn Events) -> Result<()> {
        plain::runs(self).try_for_each(|run| files::remove(&run))?;
        if !self.folder.exists() {
            return Ok(());
        }
        let _lock = self.lock(events)?;
        for path in files::entries(&self.folder) {
            let name = path.file_name().unwrap_or_default();
            if name == gbt_model::store::PLAIN_RUNS && files::entries(&path).iter().any(|run| run.is_dir()) {
                // Those that are left are other workspaces'.
            } else if path.extension() == Some(EXTENSION)
                || FOLDERS.contains(&name)
                || name.starts_with(file::UNFINISHED)
            {
                files::remove(&path)?;
            } else if name != LOCK {
                events.warn(&format!("{path} is not gbt's, and was left"));
            }
        }
        Ok(())
    }

    /// Waits until no other command is changing the store. Hold it from reading a value to writing it back.
    pub fn lock(&self, events: &dyn Events) -> Result<StoreLock> {
        fs::create_dir_all(&self.folder).context("create", &self.folder)?;
        self.occupy()?;
        let waiting = || events.status("Blocking", "waiting for another command to finish with the store");
        Ok(StoreLock { _file: files::lock(&self.folder.join(LOCK), waiting)? })
    }
}
