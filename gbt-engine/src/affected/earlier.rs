//! An earlier state of the sources.

use crate::Engine;
use crate::git::RepositoryChange;
use crate::inventory::is_for_people;
use crate::runs::{RunScope, Snapshot};
use gbt_analysis::basis::FileBasis;
use gbt_program::{CrateOutline, Program};
use gbt_runner::{Target, Workspace};
use gbt_syntax::Cfg;
use std::collections::BTreeMap;
use std::io;

/// An earlier state of the sources, as the files in which it differs from today's.
#[derive(Clone, Debug, Default)]
pub struct EarlierSources {
    pub files: BTreeMap<String, EarlierFile>,
}

/// What a file was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EarlierFile {
    Absent,
    /// It was there, but what it held was not kept.
    Unknown,
    Text(String),
}

impl EarlierSources {
    /// The sources as they were when the runs with these `scopes` were made.
    pub(super) fn recorded(engine: &Engine, scopes: &[RunScope], snapshot: &Snapshot) -> Self {
        let mut files = BTreeMap::new();
        let runs = scopes.iter().map(|scope| &scope.inventory);
        for inventory in runs.clone() {
            for file in engine
                .changed_since_one_of(runs.clone(), inventory)
                .into_iter()
                .chain(inventory.unsettled.clone())
            {
                let then = match (inventory.basis.files.get(&file), snapshot.files.get(&file)) {
                    (None | Some(FileBasis::Closed), _) => EarlierFile::Absent,
                    (Some(FileBasis::Bytes(hash)), Some(kept)) if kept.hash == *hash => {
                        kept.text.clone().map_or(EarlierFile::Unknown, EarlierFile::Text)
                    }
                    (Some(then), Some(kept))
                        if let Some(text) = &kept.text
                            && FileBasis::manifest(text) == Some(*then) =>
                    {
                        EarlierFile::Text(text.clone())
                    }
                    _ => EarlierFile::Unknown,
                };
                // Two runs may have seen two versions.
                let agreed = files.get(&file).is_none_or(|other| *other == then);
                files.insert(file, if agreed { then } else { EarlierFile::Unknown });
            }
        }
        if !scopes.iter().any(|scope| scope.inventory.basis.is_closed()) {
            // An earlier release noted only what it compiled, so any other target may be new.
            let workspace = &engine.workspace;
            let is_built =
                |package: &String| snapshot.targets.values().any(|built| built.package == *package);
            let tests = workspace
                .targets()
                .filter(|target| target.kind == gbt_runner::TargetKind::Test && is_built(&target.package));
            let new = tests.filter(|target| !snapshot.targets.contains_key(&target.label()));
            files.extend(new.map(|target| (workspace.relative(&target.root_file), EarlierFile::Absent)));
            let compiled = engine.changed_files(&snapshot.basis()).into_iter();
            files.extend(compiled.map(|file| {
                let then = snapshot
                    .text_of(&file)
                    .map_or(EarlierFile::Unknown, |text| EarlierFile::Text(text.into()));
                (file, then)
            }));
        }
        Self { files }
    }

    /// The sources as they were where `HEAD` parted from `revision`, as far as the runs with `scopes` can have read them.
    pub(super) fn at_revision(
        engine: &Engine,
        revision: &str,
        scopes: &[RunScope],
    ) -> gbt_runner::Result<Self> {
        let workspace = &engine.workspace;
        let is_covered = |name: &str| scopes.iter().any(|scope| scope.inventory.basis.covers(name));
        let is_named = |name: &str| scopes.iter().any(|scope| scope.inventory.basis.files.contains_key(name));
        let is_known = scopes.iter().any(|scope| scope.inventory.basis.is_closed());
        // The way to a file from the nearest manifest of the workspace.
        let within = |name: &str| {
            let home = crate::inventory::homes_of(workspace, name)[1].clone();
            name.strip_prefix(&home).filter(|rest| !rest.starts_with("../")).map(str::to_owned)
        };
        let mut files = BTreeMap::new();
        for change in RepositoryChange::since(workspace, revision)? {
            for file in &change.changed {
                let (path, is_link) = (change.top.join(file), change.links.contains(file));
                let name = engine.name_of(&path);
                // The run says nothing of a file that was gone by then.
                let may_be_read = |rest: String| {
                    !is_known || !path.exists() && !is_for_people(rest.split('/').next().unwrap_or_default())
                };
                if is_covered(&name) || within(&name).is_some_and(may_be_read) {
                    let has_use = (name.ends_with(".rs") || name.ends_with("Cargo.toml")) && !is_link;
                    let then = match has_use.then(|| change.read(file)) {
                        Some(None) => EarlierFile::Absent,
                        Some(Some(bytes)) => {
                            String::from_utf8(bytes).map_or(EarlierFile::Unknown, EarlierFile::Text)
                        }
                        None => EarlierFile::Unknown,
                    };
                    files.insert(name, then);
                }
            }
            // Other untracked files are mostly the output of tools, this one among them.
            let matters = |name: &String| match is_known {
                // One that came after the run is found without git.
                true => is_covered(name) && is_named(name) && name != "Cargo.lock",
                false => within(name).is_some_and(|rest| rest.ends_with(".rs") || rest.starts_with("tests/")),
            };
            let new =
                change.untracked.iter().map(|file| engine.name_of(&change.top.join(file))).filter(matters);
            files.extend(new.map(|name| (name, EarlierFile::Absent)));
        }
        Ok(Self { files })
    }

    /// The text that `file` had.
    pub(super) fn read(&self, workspace: &Workspace, file: &str) -> io::Result<String> {
        match self.files.get(file) {
            Some(EarlierFile::Text(then)) => Ok(then.clone()),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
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
