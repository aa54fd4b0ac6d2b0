//! Watching over a run that may write in a folder of the user's.
//!
//! Landlock knows only whole folders, so a test that leaves a log beside `Cargo.toml` would open all sources to its
//! mutants. Within such a folder the guard lets a run change only what the original did, or what is new. In the
//! workspace it then puts everything back.

use super::{Access, Footprint};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};

/// The most bytes that are kept of what one run overwrites.
const MOST_KEPT: u64 = 256 << 20;

/// The guard of one run.
pub struct Guard<'a> {
    original: &'a Footprint,
    workspace: &'a Utf8Path,
    /// What earlier runs made and left. A test may clear it away before it starts.
    left: &'a Mutex<BTreeSet<Utf8PathBuf>>,
    made: BTreeSet<Utf8PathBuf>,
    changed: BTreeSet<Utf8PathBuf>,
    /// The files that it changed, as they were.
    kept: BTreeMap<Utf8PathBuf, (Vec<u8>, Permissions)>,
    room: u64,
}

impl<'a> Guard<'a> {
    pub fn new(
        original: &'a Footprint,
        workspace: &'a Utf8Path,
        left: &'a Mutex<BTreeSet<Utf8PathBuf>>,
    ) -> Self {
        Self {
            original,
            workspace,
            left,
            made: BTreeSet::new(),
            changed: BTreeSet::new(),
            kept: BTreeMap::new(),
            room: MOST_KEPT,
        }
    }

    /// Whether the run may go on with `access`, which is outside the folders that it has to itself.
    pub fn allows(&mut self, access: Access) -> bool {
        match access {
            Access::Make(path) if !self.changed.contains(&path) => _ = self.made.insert(path),
            Access::Change(path) if !self.made.contains(&path) => {
                let is_originals = self.original.changed.contains(&path) || self.original.has_made(&path);
                if !is_originals && !self.left.lock().contains(&path) {
                    return false;
                }
                if self.changed.insert(path.clone()) {
                    self.keep(path);
                }
            }
            _ => {}
        }
        true
    }

    fn keep(&mut self, path: Utf8PathBuf) {
        if path.starts_with(self.workspace)
            && let Ok(about) = path.symlink_metadata()
            && about.is_file()
            && about.len() <= self.room
            && let Ok(bytes) = fs::read(&path)
        {
            self.room -= about.len();
            self.kept.insert(path, (bytes, about.permissions()));
        }
    }

    /// Takes back what the run did in the workspace, once its processes have ended.
    pub fn undo(self) {
        for (path, (bytes, permissions)) in self.kept {
            if !fs::read(&path).is_ok_and(|now| now == bytes) {
                // Whatever is there now may be a link, through which nothing must be written.
                _ = fs::remove_file(&path);
                _ = fs::create_dir_all(path.parent().unwrap_or(&path));
                _ = fs::write(&path, bytes).and_then(|()| fs::set_permissions(&path, permissions));
            }
        }
        // What is missing may have been moved into what is new.
        if self.changed.iter().all(|path| exists(path)) {
            for path in self.made.iter().rev().filter(|path| path.starts_with(self.workspace)) {
                _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
            }
        }
        self.left.lock().extend(self.made.into_iter().filter(|path| exists(path)));
    }
}

/// Removes, when it is dropped, what some tests make and clear away on the original. A mutant can end them before
/// they do, and a lock file that stayed would fail them for every later mutant.
pub struct Tidy<'a> {
    absent: Vec<&'a Utf8PathBuf>,
    present: Vec<&'a Utf8PathBuf>,
}

impl<'a> Tidy<'a> {
    /// Takes note of the paths in `footprints`, before their tests run and while they have their turn.
    pub fn before(footprints: impl Iterator<Item = &'a Footprint> + Clone) -> Self {
        Self {
            absent: footprints
                .clone()
                .flat_map(|footprint| &footprint.made)
                .filter(|path| !exists(path))
                .collect(),
            present: footprints
                .flat_map(|footprint| &footprint.changed)
                .filter(|path| exists(path))
                .collect(),
        }
    }
}

impl Drop for Tidy<'_> {
    fn drop(&mut self) {
        // What is missing may have been moved into what is new.
        if !self.absent.is_empty() && self.present.iter().all(|path| exists(path)) {
            self.absent.iter().for_each(|path| _ = files::remove(path));
        }
    }
}

fn exists(path: &Utf8Path) -> bool {
    path.symlink_metadata().is_ok()
}
