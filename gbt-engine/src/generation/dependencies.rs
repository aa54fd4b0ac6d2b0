//! Looking into a package's dependencies, whose functions the generator cannot follow.

use camino::Utf8Path;
use cargo_metadata::{DependencyKind, Metadata, NodeDep, PackageId};
use gbt_runner::{Package, Selection};
use gbt_store::files;
use std::collections::{BTreeMap, BTreeSet};

/// The names under which `package` knows those of its dependencies that have a source file which `matches`, or
/// that depend on such a crate. If Cargo cannot say where their sources are, that is all of them.
pub fn dependencies_that(
    package: &Package,
    selection: &Selection,
    matches: fn(&str) -> bool,
) -> BTreeSet<String> {
    let declared = declared(package, selection);
    let resolved = || {
        let platform = format!("--filter-platform={}", selection.platform.as_deref().unwrap_or("host-tuple"));
        let flags: Vec<&str> =
            selection.feature_flags.iter().map(String::as_str).chain([&*platform]).collect();
        let metadata = metadata(package, selection, &flags)?;
        let id = &metadata.packages.iter().find(|found| found.manifest_path == package.manifest)?.id;
        let mut scan = Scan { metadata: &metadata, matches, known: BTreeMap::new() };
        Some(
            linked(&metadata, id)
                .filter(|dependency| scan.reaches(&dependency.pkg))
                .map(|dependency| dependency.name.clone())
                .collect(),
        )
    };
    if declared.is_empty() { declared } else { resolved().unwrap_or(declared) }
}

fn declared(package: &Package, selection: &Selection) -> BTreeSet<String> {
    let packages =
        metadata(package, selection, &["--no-deps"]).map(|metadata| metadata.packages).unwrap_or_default();
    let dependencies = packages
        .into_iter()
        .filter(|found| found.manifest_path == package.manifest)
        .flat_map(|found| found.dependencies);
    let linked = dependencies
        .filter(|dependency| dependency.kind == DependencyKind::Normal && dependency.name != "gbt");
    linked.map(|dependency| dependency.rename.unwrap_or(dependency.name).replace('-', "_")).collect()
}

fn metadata(package: &Package, selection: &Selection, flags: &[&str]) -> Option<Metadata> {
    let mut cargo = gbt_runner::cargo();
    cargo.args(["metadata", "--format-version=1", "--manifest-path", package.manifest.as_str()]);
    serde_json::from_slice(&cargo.args(flags).args(&selection.other_flags).output().ok()?.stdout).ok()
}

/// The dependencies whose code can run when `id` does. gbt's own runtime writes only its trace.
fn linked<'a>(metadata: &'a Metadata, id: &'a PackageId) -> impl Iterator<Item = &'a NodeDep> {
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes).filter(move |node| node.id == *id);
    nodes.flat_map(|node| &node.deps).filter(|dependency| {
        let package = &metadata[&dependency.pkg];
        dependency.dep_kinds.iter().any(|usage| usage.kind == DependencyKind::Normal)
            && *package.name != "gbt"
            && !package.targets.iter().any(|target| target.is_proc_macro())
    })
}

struct Scan<'a> {
    metadata: &'a Metadata,
    matches: fn(&str) -> bool,
    known: BTreeMap<&'a PackageId, bool>,
}

impl<'a> Scan<'a> {
    fn reaches(&mut self, id: &'a PackageId) -> bool {
        if let Some(known) = self.known.get(id) {
            return *known;
        }
        let library = self.metadata[id]
            .targets
            .iter()
            .find(|target| target.is_lib() || target.is_rlib() || target.is_dylib());
        let found =
            library.and_then(|library| library.src_path.parent()).is_some_and(|folder| self.holds(folder))
                || linked(self.metadata, id).any(|dependency| self.reaches(&dependency.pkg));
        self.known.insert(id, found);
        found
    }

    fn holds(&self, folder: &Utf8Path) -> bool {
        files::entries(folder).iter().any(|path| match path.file_name() {
            Some(
                "bin" | "tests" | "tests.rs" | "benches" | "examples" | "target" | "main.rs" | "build.rs",
            ) => false,
            _ if path.extension() == Some("rs") => {
                std::fs::read_to_string(path).is_ok_and(|text| (self.matches)(&text))
            }
            _ => !path.is_symlink() && self.holds(path),
        })
    }
}
