//! All the files that a build or its tests may read, as the basis of a result.
//!
//! The compiler tells what it read, but a test, a build script or a macro can open anything. So every file counts, unless
//! there is a reason why it should not.

use crate::rewriting::Build;
use crate::{Engine, git};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::{Basis, FileBasis, Now, PathNode, holds};
use gbt_model::ContentHash;
use gbt_program::QuotedNames;
use gbt_runner::Workspace;
use gbt_store::{Store, files};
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
        let tops = BTreeSet::from_iter(
            workspace.packages.iter().map(|package| package.folder()).chain([&*workspace.root]),
        );
        let tracked = git::tracked_files(workspace, &tops);
        let apart = tops.iter().copied().chain([&*workspace.target_dir, engine.store.folder()]);
        let apart = apart.map(|folder| workspace.relative(folder)).filter(|folder| !folder.is_empty());
        basis.files.extend(apart.map(|folder| (folder, FileBasis::Ignored)));
        let beside_manifests = tops.iter().flat_map(|top| {
            let found = files::entries(top)
                .into_iter()
                .filter(|entry| may_be_input(workspace, entry, quoted, tracked.as_ref()));
            found.chain(CONVENTIONAL.map(|name| top.join(name)))
        });
        for path in beside_manifests.chain(build.local_dependencies.iter().cloned()) {
            basis.files.entry(workspace.relative(&path)).or_insert(FileBasis::Closed);
        }
        for file in basis.strangers(&engine.disk()) {
            let path = workspace.root.join(&file);
            let is_unsettled = was_written_since(&path, build.started);
            let is_output = is_unsettled && tracked.as_ref().is_some_and(|tracked| !tracked.contains(&file));
            let then = match files::stamp(&path).filter(|_| !is_output) {
                Some((length, written)) if length > LARGEST_READ => FileBasis::UntouchedSince(written),
                Some(_) => std::fs::read(&path).map_or(FileBasis::Ignored, |bytes| hashing(&file, &bytes)),
                None => FileBasis::Ignored,
            };
            unsettled.extend((is_unsettled && !is_output).then(|| file.clone()));
            basis.files.insert(file, then);
        }
        Self { basis, unsettled }
    }
}

/// Whether `entry`, which is beside a manifest, counts. That is also where logs and reports land.
fn may_be_input(
    workspace: &Workspace,
    entry: &Utf8Path,
    quoted: &QuotedNames,
    tracked: Option<&BTreeSet<String>>,
) -> bool {
    let (name, path) = (entry.file_name().unwrap_or_default(), workspace.relative(entry));
    let is_kept = match tracked {
        Some(tracked) => {
            let within = format!("{path}/");
            tracked.contains(&path)
                || tracked.range(within.clone()..).next().is_some_and(|file| file.starts_with(&within))
        }
        None => entry.is_dir() || entry.extension() == Some("toml"),
    };
    quoted.has_file(name) || is_kept && !is_for_people(name)
}

/// Whether what has this `name`, beside a manifest, is documentation or sets up some other tool.
pub fn is_for_people(name: &str) -> bool {
    let starts = [".", "LICENSE", "LICENCE", "COPYING", "README", "CHANGELOG"];
    !CONVENTIONAL.contains(&name)
        && (name.ends_with(".md") || name == "docs" || starts.iter().any(|start| name.starts_with(start)))
}

impl Engine {
    /// The files that have changed, gone or come since a result was made from `basis`.
    pub(crate) fn changed_files(&self, basis: &Basis) -> Vec<String> {
        let workspace = &self.workspace;
        let mut changed = self.holds(basis).err().unwrap_or_default().files;
        // A checkout of a library has none until Cargo has run there.
        changed.retain(|file| file != LOCK_FILE || workspace.root.join(file).exists());
        let manifests = workspace.packages.iter().map(|package| workspace.relative(&package.manifest));
        let new_members = manifests.filter(|manifest| basis.is_closed() && !basis.covers(manifest));
        changed.extend(new_members);
        changed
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

/// The workspace as it is on the disk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OnDisk<'a> {
    pub root: &'a Utf8Path,
    /// The hash of a build and of all that its tests can read, if there is a build.
    pub environment: Option<ContentHash>,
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

    fn modified(&self, file: &str) -> Option<SystemTime> {
        files::stamp(self.root.join(file)).map(|(_, time)| time)
    }

    fn code(&self, text: &str) -> ContentHash {
        code_hash(text)
    }

    fn environment(&self) -> Option<ContentHash> {
        self.environment
    }
}

/// Whether an editor, a file manager or another tool leaves things of this `name` among the user's.
fn is_litter(name: &str) -> bool {
    [".git", ".hg", ".jj", ".DS_Store", "__pycache__", "node_modules", "mutants.out", "mutants.out.old"]
        .contains(&name)
        || ["~", ".swp", ".swo"].iter().any(|end| name.ends_with(end))
        || name.starts_with(".#")
}

/// Whether `folder` is a cache, a vendored crate, which Cargo checks itself, a report or a store.
fn is_tools(folder: &Utf8Path, entries: &[Utf8PathBuf]) -> bool {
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
