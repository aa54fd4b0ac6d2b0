//! The Cargo workspace, as `cargo metadata` describes it.

use crate::{Error, IoContext, Result, Selection};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::{Store, files};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::process::Command;

/// A Cargo workspace.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Workspace {
    /// The folder of its root manifest.
    pub root: Utf8PathBuf,
    /// Cargo's target directory.
    pub target_dir: Utf8PathBuf,
    /// Cargo's `build.build-dir`, if that is not the target directory.
    pub(crate) build_dir: Option<Utf8PathBuf>,
    pub packages: Vec<Package>,
    /// `[workspace.metadata.gbt]`, or null.
    pub settings: serde_json::Value,
    /// `--manifest-path`, which also decides the default package.
    pub(crate) manifest_path: Option<Utf8PathBuf>,
}

/// A member of the workspace.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Package {
    /// Cargo's id for it.
    pub id: String,
    pub name: String,
    pub manifest: Utf8PathBuf,
    pub targets: Vec<Target>,
    /// `[package.metadata.gbt]`, or null.
    pub settings: serde_json::Value,
    /// The name under which it depends on `gbt`, if it does.
    pub gbt_dependency: Option<String>,
    /// The members that it depends on, for any purpose.
    pub dependencies: Vec<String>,
    /// The members that its build script depends on.
    pub build_dependencies: Vec<String>,
    /// Whether Cargo selects it when no flag names a package.
    pub is_default: bool,
}

/// A library, binary, test, bench, example or build script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Target {
    /// The name of its package.
    pub package: String,
    /// Its name, as in the manifest.
    pub name: String,
    pub kind: TargetKind,
    /// The absolute path of its root file.
    pub root_file: Utf8PathBuf,
    /// Its edition, such as `2021`.
    pub edition: String,
    pub is_dynamic: bool,
    /// Whether it is also, or only, a program or a library for other languages, which hold all that they depend on.
    pub is_linked: bool,
}

/// What a [`Target`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "these are Cargo's own terms")]
pub enum TargetKind {
    Lib,
    ProcMacro,
    Bin,
    Test,
    Bench,
    Example,
    BuildScript,
}

impl TargetKind {
    /// What Cargo's messages call it.
    pub fn cargo_name(self) -> &'static str {
        match self {
            Self::Lib => "lib",
            Self::ProcMacro => "proc-macro",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Bench => "bench",
            Self::Example => "example",
            Self::BuildScript => "custom-build",
        }
    }
}

impl Workspace {
    /// Asks Cargo for the workspace of `manifest_path`, or else of the current folder.
    pub fn locate(manifest_path: Option<&Utf8Path>, target_dir: Option<&Utf8Path>) -> Result<Self> {
        let mut command = cargo();
        command.args(["metadata", "--no-deps", "--format-version=1"]);
        command.args(manifest_path.map(|path| format!("--manifest-path={path}")));
        let output = command.output().context("run", command.get_program())?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Cargo(message.trim().trim_start_matches("error: ").to_owned()));
        }
        let metadata: cargo_metadata::Metadata = serde_json::from_slice(&output.stdout)
            .map_err(|error| Error::Cargo(format!("cannot understand `cargo metadata`: {error}")))?;
        Ok(Self {
            packages: metadata.packages.iter().map(|package| Package::new(package, &metadata)).collect(),
            settings: metadata.workspace_metadata["gbt"].clone(),
            build_dir: metadata.build_directory.filter(|folder| *folder != metadata.target_directory),
            target_dir: target_dir.map_or(Ok(metadata.target_directory), absolute)?,
            root: metadata.workspace_root,
            manifest_path: manifest_path.map(absolute).transpose()?,
        })
    }

    /// The current folder's workspace if it has the usual layout, found without the cost of starting Cargo.
    /// It has only its root and its target directory: no members and no settings.
    pub fn presumed() -> Option<Self> {
        let current = absolute(".".into()).ok()?;
        let manifest = |folder: &Utf8Path| std::fs::read_to_string(folder.join("Cargo.toml")).ok();
        let is_root = |folder: &&Utf8Path| {
            let table = manifest(folder).and_then(|text| text.parse::<toml::Table>().ok());
            table.is_some_and(|table| table.contains_key("workspace"))
        };
        let nearest = current.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?;
        let root = nearest.ancestors().find(is_root).unwrap_or(nearest);
        // A package with a lock file of its own may be one that the workspace above it excludes.
        let is_certain = nearest == root || !nearest.join("Cargo.lock").exists();
        (is_certain && !crate::build::config::CargoConfig::load().ok()?.moves_output()).then(|| Self {
            root: root.to_owned(),
            target_dir: root.join("target"),
            build_dir: None,
            packages: Vec::new(),
            settings: serde_json::Value::Null,
            manifest_path: None,
        })
    }

    /// The store: `GBT_DIR`, or `gbt` in the target directory.
    pub fn store(&self) -> Result<Store> {
        Ok(match std::env::var(gbt_model::store::DIR_VAR) {
            Ok(folder) if !folder.is_empty() => Store::at(absolute(Utf8Path::new(&folder))?),
            _ => {
                let members = self.packages.iter().map(|package| package.name.clone()).collect();
                Store::in_target_dir(&self.root, members, &self.target_dir, self.build_dir.as_deref())
            }
        })
    }

    /// The folder of instrumented builds. It is apart from the store, which people upload and merge.
    pub fn builds_dir(&self) -> Utf8PathBuf {
        self.target_dir.join("gbt-build")
    }

    /// `path` relative to the root, with `/` between folders: the form that results use.
    pub fn relative(&self, path: &Utf8Path) -> String {
        files::relative(&self.root, path)
    }

    /// The members whose tests `selection` runs.
    pub fn selected<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = &'a Package> {
        self.packages.iter().filter(|package| {
            let named_in = |specs: &[String]| specs.iter().any(|spec| package.matches(spec));
            match selection {
                Selection { workspace: true, exclude, .. } => !named_in(exclude),
                Selection { packages, .. } if !packages.is_empty() => named_in(packages),
                _ => package.is_default,
            }
        })
    }

    /// The innermost member whose folder holds the absolute `path`.
    pub fn holder_of(&self, path: &Utf8Path) -> Option<&Package> {
        let holders = self.packages.iter().filter(|package| path.starts_with(package.folder()));
        holders.max_by_key(|package| package.folder().as_str().len())
    }

    /// Whether any member depends on `gbt`.
    pub fn depends_on_gbt(&self) -> bool {
        self.packages.iter().any(|package| package.gbt_dependency.is_some())
    }

    /// The targets of all members.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.packages.iter().flat_map(|package| &package.targets)
    }
}

impl Package {
    fn new(package: &cargo_metadata::Package, metadata: &cargo_metadata::Metadata) -> Self {
        let gbt = package.dependencies.iter().find(|dependency| dependency.name == "gbt");
        let members = package.dependencies.iter().filter(|dependency| {
            dependency.path.is_some()
                && metadata.packages.iter().any(|member| *member.name == dependency.name)
        });
        let defaults = &metadata.workspace_default_members;
        Self {
            name: package.name.to_string(),
            manifest: package.manifest_path.clone(),
            targets: package.targets.iter().map(|target| Target::new(&package.name, target)).collect(),
            id: package.id.repr.clone(),
            settings: package.metadata["gbt"].clone(),
            gbt_dependency: gbt.map(|gbt| gbt.rename.as_ref().unwrap_or(&gbt.name).clone()),
            build_dependencies: members
                .clone()
                .filter(|dependency| dependency.kind == cargo_metadata::DependencyKind::Build)
                .map(|dependency| dependency.name.clone())
                .collect(),
            dependencies: members.map(|dependency| dependency.name.clone()).collect(),
            is_default: defaults.is_missing() || defaults.contains(&package.id),
        }
    }

    /// The names of the packages `from`, and of all `members` that `leads` to from those, step by step.
    pub fn closure<'a>(
        members: &'a [Self],
        from: impl Iterator<Item = &'a Self>,
        leads: fn(&Self, &Self) -> bool,
    ) -> BTreeSet<String> {
        let (mut pending, mut found) = (Vec::from_iter(from), BTreeSet::new());
        while let Some(package) = pending.pop() {
            if found.insert(package.name.clone()) {
                pending.extend(members.iter().filter(|other| leads(package, other)));
            }
        }
        found
    }

    /// Whether two texts of a manifest ask Cargo for the same dependencies and features. Cargo unites features, so any
    /// other change can reach members that do not depend on this one.
    pub fn resolves_alike(one: &str, other: &str) -> bool {
        let [one, other] = [one, other].map(|text| {
            let mut tables = text.parse::<toml::Table>().ok()?;
            tables.retain(|name, _| name.ends_with("dependencies") || ["features", "target"].contains(&name));
            Some(tables)
        });
        one.is_some() && one == other
    }

    /// The folder of its manifest.
    pub fn folder(&self) -> &Utf8Path {
        self.manifest.parent().unwrap_or(&self.manifest)
    }

    /// Whether `spec`, as `--package` takes it, names this package.
    pub fn matches(&self, spec: &str) -> bool {
        let name = spec.rsplit('#').next().unwrap_or(spec).split(['@', ':']).next().unwrap_or(spec);
        globset::Glob::new(name).is_ok_and(|glob| glob.compile_matcher().is_match(&self.name))
    }
}

impl Target {
    pub(crate) fn new(package: &str, target: &cargo_metadata::Target) -> Self {
        use cargo_metadata::TargetKind as Kind;
        let kind = match target.kind.first() {
            Some(Kind::ProcMacro) => TargetKind::ProcMacro,
            Some(Kind::Bin) => TargetKind::Bin,
            Some(Kind::Test) => TargetKind::Test,
            Some(Kind::Bench) => TargetKind::Bench,
            Some(Kind::Example) => TargetKind::Example,
            Some(Kind::CustomBuild) => TargetKind::BuildScript,
            _ => TargetKind::Lib,
        };
        Self {
            package: package.to_owned(),
            name: target.name.clone(),
            kind,
            root_file: files::normalize(&target.src_path),
            edition: target.edition.as_str().to_owned(),
            is_dynamic: target.is_cdylib() || target.is_dylib(),
            is_linked: target.is_bin() || target.is_example() || target.is_cdylib() || target.is_staticlib(),
        }
    }

    /// The name of its crate.
    pub fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }

    /// Its name in results: `demo` for a library, and `demo::test/parse` or `demo::bin/tool` otherwise.
    pub fn label(&self) -> String {
        match self.kind {
            TargetKind::Lib | TargetKind::ProcMacro => self.package.clone(),
            kind => format!("{}::{}/{}", self.package, kind.table(), self.name),
        }
    }
}

impl Selection {
    /// All the tests of `targets`, and no others. The packages stay, so Cargo unites the same features.
    pub fn only<'a>(&self, targets: impl IntoIterator<Item = &'a Target>) -> Self {
        use TargetKind::{BuildScript, Lib, ProcMacro};
        let flags = targets.into_iter().map(|target| match target.kind {
            Lib | ProcMacro | BuildScript => "--lib".to_owned(),
            kind => format!("--{}={}", kind.table(), target.name),
        });
        let target_flags = Vec::from_iter(BTreeSet::from_iter(flags));
        Self { target_flags, test_arguments: Vec::new(), ..self.clone() }
    }
}

impl TargetKind {
    /// The manifest's table for targets of this kind.
    pub fn table(self) -> &'static str {
        match self {
            Self::Lib | Self::ProcMacro => "lib",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Bench => "bench",
            Self::Example => "example",
            Self::BuildScript => "build",
        }
    }
}

/// The Cargo that started this program, or else the one on the path.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

fn absolute(path: &Utf8Path) -> gbt_store::Result<Utf8PathBuf> {
    camino::absolute_utf8(path).context("find", path)
}
