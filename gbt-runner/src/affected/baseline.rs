//! An earlier state of the sources.

use crate::store::Snapshot;
use crate::{Target, Workspace};
use gbt_model::ContentHash;
use gbt_syntax::{Cfg, CrateSource, Outline};
use std::collections::BTreeMap;
use std::io;

/// An earlier state of the sources, as the files in which it differs from today's.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// Each such file, with its text then, unless it did not exist or was no text.
    pub files: BTreeMap<String, Option<String>>,
}

impl Baseline {
    /// The sources as they were when the tests ran.
    pub(super) fn recorded(workspace: &Workspace, snapshot: &Snapshot) -> Self {
        let differs = |file: &str, hash: ContentHash| {
            let path = workspace.root.join(file);
            !path.starts_with(&workspace.target_dir)
                && std::fs::read(path).ok().map(ContentHash::of) != Some(hash)
        };
        let changed = snapshot.files.iter().filter(|(file, then)| differs(file, then.hash));
        Self { files: changed.map(|(file, then)| (file.clone(), then.text.clone())).collect() }
    }

    /// The text that `file` had.
    pub(super) fn read(&self, workspace: &Workspace, file: &str) -> io::Result<String> {
        match self.files.get(file) {
            Some(then) => then.clone().ok_or(io::ErrorKind::NotFound.into()),
            None => std::fs::read_to_string(workspace.root.join(file)),
        }
    }

    /// The outline that `target` had, under every `cfg` at once.
    pub(super) fn outline(&self, workspace: &Workspace, target: &Target) -> Outline {
        let read = |path: &std::path::Path| {
            self.read(workspace, &workspace.relative(path.try_into().map_err(io::Error::other)?))
        };
        let (root, name) = (target.root_file.as_std_path(), target.crate_name());
        Outline::of(&CrateSource::load(root, workspace.root.as_std_path(), &name, &Cfg::unknown(), read))
    }
}
