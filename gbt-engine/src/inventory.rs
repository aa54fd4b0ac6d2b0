//! All the files that a build or its tests may read, as the basis of a result.
//!
//! The compiler tells what it read, but a test, a build script or a macro can open anything. So every file counts, unless
//! there is a reason why it should not.

use crate::disk::OnDisk;
use crate::rewriting::Build;
use crate::{Engine, git};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::{Basis, FileBasis, holds};
use gbt_model::ContentHash;
use gbt_program::QuotedNames;
use gbt_runner::Workspace;
use gbt_store::files;
use std::collections::BTreeSet;
use std::time::SystemTime;

/// A larger file counts by the time of its last change, and not by its content.
const LARGEST_READ: u64 = 32 << 20;

const LOCK_FILE: &str = "Cargo.lock";

/// What Cargo, rustup and common libraries look for beside a manifest.
const CONVENTIONAL: [&str; 13] = [
    "src",
    "tests",
    "examples",
    "benches",
    "build.rs",
    ".cargo",
    ".config",
    "rust-toolchain",
    "rust-toolchain.toml",
    ".env",
    ".sqlx",
    "migrations",
    "proptest-regressions",
];

/// The extensions by which a string is taken for the name of a file, though there is none.
const DATA: [&str; 11] = ["cfg", "conf", "csv", "env", "ini", "json", "ron", "toml", "txt", "yaml", "yml"];

/// The files behind a result.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Inventory {
    pub basis: Basis,
    /// Those that were written while the result was made, whether by a test or by the user.
    pub unsettled: BTreeSet<String>,
}

/// How the content of a file, given with its name, goes into a basis.
pub type Hashing = fn(&str, &[u8]) -> FileBasis;

/// The [`Hashing`] for which every byte counts.
pub fn by_bytes(_: &str, bytes: &[u8]) -> FileBasis {
    FileBasis::Bytes(ContentHash::of(bytes))
}

/// The files that the members' crates of `build` were compiled from, and the manifests, each with its bytes. One that was
/// written after it may have been read has none.
pub fn compiled_files(build: &Build) -> impl Iterator<Item = (String, Option<Vec<u8>>)> {
    let workspace = &build.workspace;
    let manifests = workspace.packages.iter().map(|package| workspace.relative(&package.manifest));
    let mut read_at = std::collections::BTreeMap::from_iter(
        manifests.chain(["Cargo.toml".into()]).map(|file| (file, build.started)),
    );
    for (file, unit) in build.units.iter().flat_map(|unit| unit.inputs.iter().map(move |file| (file, unit))) {
        read_at
            .entry(file.clone())
            .and_modify(|time| *time = unit.started.min(*time))
            .or_insert(unit.started);
    }
    // Cargo itself writes this one.
    read_at.insert(LOCK_FILE.into(), SystemTime::now());
    read_at.into_iter().filter_map(|(file, time)| {
        let path = workspace.root.join(&file);
        let bytes = std::fs::read(&path).ok().filter(|_| !path.starts_with(&workspace.target_dir))?;
        Some((file, (!was_written_since(&path, time)).then_some(bytes)))
    })
}

/// A time in the future says nothing.
fn was_written_since(path: &Utf8Path, time: SystemTime) -> bool {
    files::stamp(path).is_some_and(|(_, written)| time < written && written <= SystemTime::now())
}

impl Inventory {
    /// Adds to the files that were `compiled` all others that `build` and its tests may read, as they are now.
    pub fn take(
        engine: &Engine,
        build: &Build,
        compiled: Basis,
        quoted: &QuotedNames,
        hashing: Hashing,
    ) -> Self {
        let (workspace, mut basis, mut unsettled) = (&engine.workspace, compiled, BTreeSet::new());
        let tops = tops(workspace);
        let tracked = git::tracked_files(workspace, &tops);
        let apart = tops.iter().copied().chain([&*workspace.target_dir, engine.store.folder()]);
        let apart = apart.map(|folder| workspace.relative(folder)).filter(|folder| !folder.is_empty());
        basis.files.extend(apart.map(|folder| (folder, FileBasis::Ignored)));
        let beside_manifests = beside_manifests(&tops);
        let literals = Vec::from_iter(quoted.paths().into_iter().filter(|literal| is_unlisted(literal)));
        let named =
            beside_manifests.iter().filter(|entry| quoted.has_file(entry.file_name().unwrap_or_default()));
        let expected = tops.iter().flat_map(|top| {
            let named = literals.iter().filter_map(|literal| named_from(workspace, top, literal));
            named.chain(CONVENTIONAL.map(|name| top.join(name)))
        });
        let outside = build.local_dependencies.iter().cloned().chain(settings_above(workspace));
        for path in named.cloned().chain(expected).chain(outside) {
            basis.files.entry(workspace.relative(&path)).or_insert(FileBasis::Closed);
        }
        for entry in beside_manifests.iter().filter(|entry| is_kept(workspace, entry, tracked.as_ref())) {
            basis.files.entry(workspace.relative(entry)).or_insert(FileBasis::ClosedToTracked);
        }
        for file in basis.strangers(&OnDisk { tracked: tracked.as_ref(), ..engine.disk() }) {
            let path = workspace.root.join(&file);
            let is_unsettled = was_written_since(&path, build.started);
            let is_output = is_unsettled && tracked.as_ref().is_some_and(|tracked| !tracked.contains(&file));
            let then = match files::stamp(&path) {
                _ if is_output => FileBasis::Output,
                Some((length, written)) if length > LARGEST_READ => FileBasis::UntouchedSince(written),
                Some(_) => std::fs::read(&path).map_or(FileBasis::Ignored, |bytes| hashing(&file, &bytes)),
                None => FileBasis::Ignored,
            };
            unsettled.extend((is_unsettled && !is_output).then(|| file.clone()));
            basis.files.insert(file, then);
        }
        for manifest in tops.iter().map(|top| top.join("Cargo.toml")) {
            let (file, text) =
                (workspace.relative(&manifest), std::fs::read_to_string(&manifest).unwrap_or_default());
            let as_built =
                basis.files.get_mut(&file).filter(|then| **then == hashing(&file, text.as_bytes()));
            if let (Some(then), Some(said)) = (as_built, FileBasis::manifest(&text)) {
                *then = said;
            }
        }
        Self { basis, unsettled }
    }
}

/// The folders of the workspace's manifests.
fn tops(workspace: &Workspace) -> BTreeSet<&Utf8Path> {
    workspace.packages.iter().map(|package| package.folder()).chain([&*workspace.root]).collect()
}

fn beside_manifests(tops: &BTreeSet<&Utf8Path>) -> Vec<Utf8PathBuf> {
    tops.iter().flat_map(|top| files::entries(top)).collect()
}

/// Whether no entry beside a manifest need show what `literal` names: a file of data that may yet come, or something
/// outside the workspace.
fn is_unlisted(literal: &str) -> bool {
    let is_data = Utf8Path::new(literal).extension().is_some_and(|extension| DATA.contains(&extension));
    literal.starts_with("../") || is_data && !literal.contains('/')
}

/// What such a `literal` leads to from `top`, if that counts.
fn named_from(workspace: &Workspace, top: &Utf8Path, literal: &str) -> Option<Utf8PathBuf> {
    let path = files::normalize(&top.join(literal));
    let is_apart = top.starts_with(&path) || path.starts_with(&workspace.target_dir);
    let is_tracked_folder = || path.is_dir() && git::tracked_files(workspace, &[&*path].into()).is_some();
    (!is_apart && (!literal.starts_with("../") || path.is_file() || is_tracked_folder())).then_some(path)
}

/// Where Cargo and rustup look for their settings between the workspace and the top of its repository.
fn settings_above(workspace: &Workspace) -> impl Iterator<Item = Utf8PathBuf> {
    let above =
        workspace.root.ancestors().skip(1).take(git::repository_prefix(workspace).matches('/').count());
    let names = [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];
    above.flat_map(move |folder| names.map(|name| folder.join(name)))
}

/// Whether `entry`, which is beside a manifest, counts though no code names it. That is also where logs and reports land.
fn is_kept(workspace: &Workspace, entry: &Utf8Path, tracked: Option<&BTreeSet<String>>) -> bool {
    let path = workspace.relative(entry);
    let is_users = match tracked {
        Some(tracked) => {
            let within = format!("{path}/");
            tracked.contains(&path)
                || tracked.range(within.clone()..).next().is_some_and(|file| file.starts_with(&within))
        }
        None => entry.is_dir() || entry.extension() == Some("toml"),
    };
    is_users && !is_for_people(entry.file_name().unwrap_or_default())
}

/// Whether what has this `name`, beside a manifest, is documentation or sets up some other tool.
pub fn is_for_people(name: &str) -> bool {
    let starts = [".", "LICENSE", "LICENCE", "COPYING", "README", "CHANGELOG"];
    !CONVENTIONAL.contains(&name)
        && (name.ends_with(".md") || name == "docs" || starts.iter().any(|start| name.starts_with(start)))
}

/// The folders from which a path to `file` can start: the workspace's, and that of the member that holds it.
pub fn homes_of(workspace: &Workspace, file: &str) -> [String; 2] {
    let holder = workspace.holder_of(&files::normalize(&workspace.root.join(file)));
    let folder = holder.map(|holder| workspace.relative(holder.folder())).filter(|folder| !folder.is_empty());
    [String::new(), folder.map(|folder| folder + "/").unwrap_or_default()]
}

impl Engine {
    /// The files that have changed, gone or come since a result was made from `basis`.
    pub(crate) fn changed_files(&self, basis: &Basis) -> Vec<String> {
        let (workspace, mut basis) = (&self.workspace, basis.clone());
        let tops = tops(workspace);
        let tracked = basis.is_closed().then(|| git::tracked_files(workspace, &tops)).flatten();
        let beside_manifests = tracked.iter().flat_map(|_| beside_manifests(&tops));
        for entry in beside_manifests.filter(|entry| is_kept(workspace, entry, tracked.as_ref())) {
            basis.files.entry(workspace.relative(&entry)).or_insert(FileBasis::ClosedToTracked);
        }
        let now = OnDisk { tracked: tracked.as_ref(), ..self.disk() };
        let mut changed = holds(&basis, &now).err().unwrap_or_default().files;
        // A fresh checkout lacks these until Cargo has run there.
        let is_generated =
            |file: &str| file == LOCK_FILE || file.ends_with(".rs") && git::ignores(workspace, file);
        changed.retain(|file| workspace.root.join(file).exists() || !is_generated(file));
        let manifests = workspace.packages.iter().map(|package| workspace.relative(&package.manifest));
        let new_members =
            manifests.filter(|manifest| basis.is_closed() && !basis.files.contains_key(manifest));
        changed.extend(Vec::from_iter(new_members.filter(|manifest| !changed.contains(manifest))));
        changed
    }

    /// As [`Engine::changed_files`], for one of the `runs` that add up. What the tests of another wrote is no change.
    pub(crate) fn changed_since_one_of<'a>(
        &self,
        runs: impl Iterator<Item = &'a Inventory>,
        one: &Inventory,
    ) -> Vec<String> {
        let mut basis = one.basis.clone();
        let written =
            runs.flat_map(|other| &other.basis.files).filter(|(_, then)| **then == FileBasis::Output);
        basis.files.extend(written.map(|(file, then)| (file.clone(), *then)));
        self.changed_files(&basis)
    }

    /// The manifests and the Rust files in the members' usual folders that were written after `time`.
    pub(crate) fn sources_written_since(&self, time: SystemTime) -> Vec<String> {
        let workspace = &self.workspace;
        let usual = workspace.packages.iter().flat_map(|package| {
            ["src", "tests", "build.rs", "Cargo.toml"]
                .map(|name| workspace.relative(&package.folder().join(name)))
        });
        let all = Basis::of_files(usual.map(|path| (path, FileBasis::Closed))).strangers(&self.disk());
        let sources = all.into_iter().filter(|file| file.ends_with(".rs") || file.ends_with("Cargo.toml"));
        let basis = Basis::of_files(sources.map(|file| (file, FileBasis::UntouchedSince(time))));
        holds(&basis, &self.disk()).err().unwrap_or_default().files
    }
}
