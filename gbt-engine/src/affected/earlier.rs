//! An earlier state of the sources.

use crate::engine::OnDisk;
use crate::git::BaseCommit;
use crate::runs::Snapshot;
use gbt_analysis::basis::holds;
use gbt_program::{CrateOutline, Program};
use gbt_runner::{Target, Workspace};
use gbt_syntax::Cfg;
use std::collections::BTreeMap;
use std::io;

/// An earlier state of the sources, as the files in which it differs from today's.
#[derive(Clone, Debug, Default)]
pub struct EarlierSources {
    /// Each such file, with its text then, unless it did not exist or was no text.
    pub files: BTreeMap<String, Option<String>>,
}

impl EarlierSources {
    /// The sources as they were when the tests ran.
    pub(super) fn recorded(workspace: &Workspace, snapshot: &Snapshot) -> Self {
        let mut basis = snapshot.basis();
        basis.files.retain(|file, _| !workspace.root.join(file).starts_with(&workspace.target_dir));
        let lapse =
            holds(&basis, &OnDisk { root: &workspace.root, environment: None }).err().unwrap_or_default();
        Self {
            files: lapse.files.iter().map(|file| (file.clone(), snapshot.files[file].text.clone())).collect(),
        }
    }

    /// The sources as they were where `HEAD` parted from `revision`.
    pub(super) fn at_revision(workspace: &Workspace, revision: &str) -> gbt_runner::Result<Self> {
        let base = BaseCommit::of(workspace, revision)?;
        let text = |file: &str| String::from_utf8(base.read(file).filter(|_| file.ends_with(".rs"))?).ok();
        let changed = base.changed_files()?.into_iter().map(|file| (file.clone(), text(&file)));
        // Other untracked files are mostly the output of tools, this one among them.
        let matters =
            |file: &String| file.ends_with(".rs") || file.split('/').any(|folder| folder == "tests");
        let new = base.untracked_files()?.into_iter().filter(matters).map(|file| (file, None));
        Ok(Self { files: changed.chain(new).collect() })
    }

    /// The text that `file` had.
    pub(super) fn read(&self, workspace: &Workspace, file: &str) -> io::Result<String> {
        match self.files.get(file) {
            Some(then) => then.clone().ok_or(io::ErrorKind::NotFound.into()),
            None => std::fs::read_to_string(workspace.root.join(file)),
        }
    }

    /// The outline that `target` had, under every `cfg` at once.
    pub(super) fn outline(&self, workspace: &Workspace, target: &Target) -> CrateOutline {
        let read = |path: &std::path::Path| {
            self.read(workspace, &workspace.relative(path.try_into().map_err(io::Error::other)?))
        };
        let (root, name) = (target.root_file.as_std_path(), target.crate_name());
        CrateOutline::of(&Program::load(root, workspace.root.as_std_path(), &name, &Cfg::unknown(), read))
    }
}
