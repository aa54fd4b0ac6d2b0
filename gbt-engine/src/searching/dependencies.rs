//! Looking into a package's dependencies, whose functions the generator cannot follow.

use camino::Utf8Path;
use cargo_metadata::{DependencyKind, Metadata, NodeDep, PackageId};
use gbt_runner::{Package, Selection};
use gbt_search::Dependencies;
use gbt_store::files;
use std::collections::BTreeMap;

/// What the tests of `package` can use. A dependency is worldly if it has a source file that names a way out of the
/// process, or depends on such a crate. If Cargo cannot say where their sources are, all are.
/// None is if the calls are `sealed`.
pub fn of(package: &Package, selection: &Selection, sealed: bool) -> Dependencies {
    let declared = declared(package, selection);
    let resolved = || {
        let platform = format!("--filter-platform={}", selection.platform.as_deref().unwrap_or("host-tuple"));
        let flags: Vec<&str> =
            selection.feature_flags.iter().map(String::as_str).chain([&*platform]).collect();
        let metadata = metadata(package, selection, &flags)?;
        let nodes = &metadata.resolve.as_ref()?.nodes;
        let own = nodes.iter().find(|node| metadata[&node.id].manifest_path == package.manifest)?;
        let (mut scan, mut found) =
            (Scan { metadata: &metadata, known: BTreeMap::new() }, Dependencies::default());
        for dependency in own
            .deps
            .iter()
            .filter(|dependency| dependency.dep_kinds.iter().any(|usage| usage.kind != DependencyKind::Build))
        {
            let features =
                nodes.iter().filter(|node| node.id == dependency.pkg).flat_map(|node| &node.features);
            found.features.insert(dependency.name.clone(), features.map(ToString::to_string).collect());
        }
        // The calls into members are followed, so it is their dependencies that count.
        let is_member = |id: &PackageId| metadata.workspace_members.contains(id);
        let used = nodes.iter().filter(|node| is_member(&node.id)).flat_map(|node| &node.deps);
        let outer = used.filter(|dependency| !is_member(&dependency.pkg) && runs(&metadata, dependency));
        found.worldly.extend(
            outer
                .filter(|dependency| !sealed && scan.reaches(&dependency.pkg))
                .map(|dependency| dependency.name.clone()),
        );
        Some(found)
    };
    if declared.worldly.is_empty() { declared } else { resolved().unwrap_or(declared) }
}

fn declared(package: &Package, selection: &Selection) -> Dependencies {
    let packages =
        metadata(package, selection, &["--no-deps"]).map(|metadata| metadata.packages).unwrap_or_default();
    let dependencies = packages
        .into_iter()
        .filter(|found| found.manifest_path == package.manifest)
        .flat_map(|found| found.dependencies);
    let linked = dependencies
        .filter(|dependency| dependency.kind != DependencyKind::Build && dependency.name != "gbt");
    let worldly =
        linked.map(|dependency| dependency.rename.unwrap_or(dependency.name).replace('-', "_")).collect();
    Dependencies { worldly, ..Dependencies::default() }
}

fn metadata(package: &Package, selection: &Selection, flags: &[&str]) -> Option<Metadata> {
    let mut cargo = gbt_runner::cargo();
    cargo.args(["metadata", "--format-version=1", "--manifest-path", package.manifest.as_str()]);
    serde_json::from_slice(&cargo.args(flags).args(&selection.other_flags).output().ok()?.stdout).ok()
}

/// Whether the code of `dependency` can run in a test. gbt's own runtime writes only its trace.
fn runs(metadata: &Metadata, dependency: &NodeDep) -> bool {
    let package = &metadata[&dependency.pkg];
    *package.name != "gbt" && !package.targets.iter().any(|target| target.is_proc_macro())
}

/// The dependencies whose code can run when `id` does.
fn linked<'a>(metadata: &'a Metadata, id: &'a PackageId) -> impl Iterator<Item = &'a NodeDep> {
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes).filter(move |node| node.id == *id);
    let is_normal =
        |dependency: &NodeDep| dependency.dep_kinds.iter().any(|usage| usage.kind == DependencyKind::Normal);
    nodes
        .flat_map(|node| &node.deps)
        .filter(move |dependency| is_normal(dependency) && runs(metadata, dependency))
}

struct Scan<'a> {
    metadata: &'a Metadata,
    known: BTreeMap<&'a PackageId, bool>,
}

impl<'a> Scan<'a> {
    fn reaches(&mut self, id: &'a PackageId) -> bool {
        if let Some(known) = self.known.get(id) {
            return *known;
        } else if gbt_program::is_transparent(&self.metadata[id].name.replace('-', "_")) {
            return false;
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
                std::fs::read_to_string(path).is_ok_and(|text| gbt_program::mentions_effect(&text))
            }
            _ => !path.is_symlink() && self.holds(path),
        })
    }
}
