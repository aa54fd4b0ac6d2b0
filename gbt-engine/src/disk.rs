//! The present, against which a basis is held.

use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::{Now, PathNode};
use gbt_model::ContentHash;
use gbt_store::{Store, files};
use std::collections::BTreeSet;
use std::time::SystemTime;

/// The workspace as it is on the disk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OnDisk<'a> {
    pub root: &'a Utf8Path,
    /// The files that git tracks, if it was asked and is in use.
    pub tracked: Option<&'a BTreeSet<String>>,
}

impl Now for OnDisk<'_> {
    fn read(&self, file: &str) -> Option<Vec<u8>> {
        std::fs::read(self.root.join(file)).ok()
    }

    fn node(&self, name: &str) -> Option<PathNode> {
        let path = self.root.join(name);
        let about = path.metadata().ok().filter(|_| !is_litter(path.file_name().unwrap_or_default()))?;
        if !about.is_dir() {
            return about.is_file().then_some(PathNode::File);
        }
        let entries = files::entries(&path);
        let is_circle = || {
            path.is_symlink()
                && path.ancestors().skip(1).any(|above| files::real(above) == files::real(&path))
        };
        let names = entries.iter().filter_map(|entry| Some(format!("{name}/{}", entry.file_name()?)));
        (!is_tools(&path, &entries) && !is_circle()).then(|| PathNode::Folder(names.collect()))
    }

    fn is_tracked(&self, file: &str) -> Option<bool> {
        self.tracked.map(|tracked| tracked.contains(file))
    }

    fn modified(&self, file: &str) -> Option<SystemTime> {
        files::stamp(self.root.join(file)).map(|(_, time)| time)
    }

    fn code(&self, text: &str) -> ContentHash {
        code_hash(text)
    }
}

/// Whether an editor, a file manager or another tool leaves things of this `name` among the user's.
pub(crate) fn is_litter(name: &str) -> bool {
    [".git", ".hg", ".jj", ".DS_Store", "__pycache__", "node_modules", "mutants.out", "mutants.out.old"]
        .contains(&name)
        || ["~", ".swp", ".swo"].iter().any(|end| name.ends_with(end))
        || name.starts_with(".#")
}

/// Whether `folder` is a cache, a vendored crate, which Cargo checks itself, a report or a store.
pub(crate) fn is_tools(folder: &Utf8Path, entries: &[Utf8PathBuf]) -> bool {
    let has = |names: &[&str]| {
        entries.iter().any(|entry| entry.file_name().is_some_and(|name| names.contains(&name)))
    };
    has(&["CACHEDIR.TAG", ".cargo-checksum.json", "gbt-data"])
        || has(&[".lock"]) && Store::at(folder).exists()
}

/// The hash of the code in `text`, without its tests, comments and layout.
pub(crate) fn code_hash(text: &str) -> ContentHash {
    gbt_syntax::with_stack(|| gbt_program::code_hash(text))
}
