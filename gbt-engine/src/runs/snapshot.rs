//! The sources as they were when the tests ran.

use crate::inventory::compiled_files;
use crate::rewriting::Build;
use gbt_analysis::basis::{Basis, FileBasis};
use gbt_model::ContentHash;
use gbt_program::{BuildSource, QuotedNames};
use gbt_runner::{Selection, TargetKind};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A file that is longer than this keeps only its hash.
const LONGEST_TEXT: usize = 8 << 20;

/// Every file that the members' crates were compiled from, tests and build scripts too, with the manifests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The files, by their paths relative to the workspace root.
    pub files: BTreeMap<String, SnapshotFile>,
    /// The targets that were compiled, by their [labels](gbt_runner::Target::label).
    pub targets: BTreeMap<String, SnapshotTarget>,
    /// The files of none but members that the selection leaves out. A run's file has them apart.
    #[serde(skip)]
    pub(super) uncounted: BTreeSet<String>,
    /// The files that were written while they were compiled, and so are not among the others.
    #[serde(skip)]
    pub(super) raced: BTreeSet<String>,
}

/// One file of a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotFile {
    /// The hash of its bytes.
    pub hash: ContentHash,
    /// Its text, unless it is binary or huge.
    pub text: Option<String>,
}

/// One target of a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotTarget {
    pub package: String,
    pub crate_name: String,
    pub kind: TargetKind,
    pub root_file: String,
    /// The files that the compiler read for it.
    pub inputs: BTreeSet<String>,
}

impl Snapshot {
    /// Reads the files behind `build`. Take it before the tests run, while people still edit least.
    pub fn of(build: &Build) -> Self {
        Self::default().with(build)
    }

    /// The same, added to the unchanged files of the members that `build` has spared.
    pub fn with(self, build: &Build) -> Self {
        let (workspace, mut snapshot) = (&build.workspace, self);
        for unit in &build.units {
            let target = snapshot.targets.entry(unit.target.label()).or_insert_with(|| SnapshotTarget {
                package: unit.target.package.clone(),
                crate_name: unit.target.crate_name(),
                kind: unit.target.kind,
                root_file: workspace.relative(&unit.target.root_file),
                inputs: Default::default(),
            });
            target.inputs.extend(unit.inputs.iter().cloned());
        }
        for (file, bytes) in compiled_files(build) {
            let Some(bytes) = bytes else {
                snapshot.files.remove(&file);
                snapshot.raced.insert(file);
                continue;
            };
            let hash = ContentHash::of(&bytes);
            let text = String::from_utf8(bytes).ok().filter(|text| text.len() <= LONGEST_TEXT);
            snapshot.files.insert(file, SnapshotFile { hash, text });
        }
        let Selection { packages, exclude, .. } = &build.selection;
        if !(packages.is_empty() && exclude.is_empty()) {
            let chosen: Vec<_> = workspace.selected(&build.selection).map(|package| &package.name).collect();
            let inputs = |counted: bool| {
                let targets =
                    snapshot.targets.values().filter(|target| chosen.contains(&&target.package) == counted);
                BTreeSet::from_iter(targets.flat_map(|target| target.inputs.clone()))
            };
            snapshot.uncounted = &inputs(false) - &inputs(true);
        }
        snapshot
    }

    /// What it has of `members`.
    pub fn of_members(&self, members: &BTreeSet<String>) -> Self {
        let mut targets = self.targets.clone();
        targets.retain(|_, target| members.contains(&target.package));
        let inputs = targets.values().flat_map(|target| &target.inputs);
        let files = inputs.filter_map(|file| Some((file.clone(), self.files.get(file)?.clone()))).collect();
        Self { files, targets, ..Self::default() }
    }

    /// Every byte of every file, since a test can read a source file as data.
    pub fn basis(&self) -> Basis {
        let known = self.files.iter().map(|(file, then)| (file, FileBasis::Bytes(then.hash)));
        Basis::of_files(known.chain(self.raced.iter().map(|file| (file, FileBasis::UNKNOWN))))
    }

    /// What its string literals could name.
    pub fn quoted_names(&self) -> QuotedNames {
        let texts =
            self.files.iter().filter(|(file, _)| !file.ends_with("Cargo.toml") && *file != "Cargo.lock");
        let texts = texts.filter_map(|(file, kept)| Some((file, kept.text.clone()?)));
        BuildSource::new("/".as_ref(), Vec::new(), texts).quoted_names()
    }

    /// The text that `file` had, if that was kept.
    pub fn text_of(&self, file: &str) -> Option<&str> {
        self.files.get(file)?.text.as_deref()
    }

    /// Adds the snapshot of another run of the same code.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        for (label, target) in other.targets {
            self.targets
                .entry(label)
                .and_modify(|known| known.inputs.extend(target.inputs.clone()))
                .or_insert(target);
        }
    }
}
