//! The changes that reach a test through a file that is read, and not through code that is run.

use super::reach::{self, TargetLabels};
use super::{EarlierFile, EarlierSources, Selector};
use crate::inventory::{homes_of, is_for_people};
use gbt_program::{FileReads, FunctionPurpose};
use gbt_runner::{Package, TargetKind};
use gbt_syntax::Role;

impl Selector<'_> {
    /// Selects for the code that names `file`, and for the tests that may compile it themselves as a part of `users`.
    pub(super) fn select_readers(&mut self, file: &str, users: &TargetLabels) {
        let homes = homes_of(self.workspace, file);
        let homes = homes.each_ref().map(String::as_str);
        for (target, outline) in self.today {
            let is_user = users.iter().any(|user| reach::package_of(user) == target.package);
            // Every member has a `src`, and a test runs in the folder of its own.
            let is_own = self.workspace.relative(&target.root_file).starts_with(homes[1]);
            let names = |reads: &FileReads| reads.names(file, &homes) && (is_own || reads.leads_to(homes[1]));
            let is_test_code = matches!(target.kind, TargetKind::Test | TargetKind::Bench);
            let why = |reads: &FileReads, in_tests: bool| match reads.compiles
                && is_user
                && (in_tests || is_test_code)
            {
                true => Some(format!("can compile {file} for itself")),
                false => names(reads).then(|| format!("can read {file}")),
            };
            for (name, function) in &outline.functions {
                if let Some(why) = why(&function.reads, function.purpose != FunctionPurpose::Product) {
                    self.behaviour_changed(target, name, function, &why);
                    self.affected.touched.insert(target.package.clone());
                }
            }
            for item in outline.items.values() {
                if let Some(why) = why(&item.reads, item.role == Role::Test) {
                    self.select_for_item(
                        target,
                        item,
                        format!("{} in {} {why}", item.description, item.file),
                    );
                    self.affected.touched.insert(target.package.clone());
                }
            }
        }
    }

    /// A manifest, or a file that is no module but that a test, a build script or a macro can read.
    pub(super) fn other_file_changed(&mut self, earlier: &EarlierSources, file: &str) {
        let workspace = self.workspace;
        let path = gbt_store::files::normalize(&workspace.root.join(file));
        let (holder, [_, home]) = (workspace.holder_of(&path), homes_of(workspace, file));
        let first = file[home.len()..].split('/').next().unwrap_or_default();
        let is_covered = self.scopes.iter().any(|scope| scope.inventory.basis.covers(file));
        self.select_readers(file, &TargetLabels::new());
        let (why, for_all) = match path.file_name() {
            Some("Cargo.toml") if first == "Cargo.toml" => {
                let now = std::fs::read_to_string(&path).unwrap_or_default();
                let is_alike = matches!(&earlier.files[file], EarlierFile::Text(then) if Package::resolves_alike(then, &now));
                (format!("the manifest {file} changed"), !is_alike || home.is_empty())
            }
            _ if ["Cargo.lock", ".cargo"].contains(&first) || first.starts_with("rust-toolchain") => {
                (format!("{file} changed"), true)
            }
            _ if is_for_people(first) && !is_covered => return,
            // What lies beside the root's own folders may be any member's.
            _ => (
                format!("{file} changed, and a test can read it"),
                home.is_empty() && !["src", "tests"].contains(&first),
            ),
        };
        let packages = workspace
            .packages
            .iter()
            .filter(|package| for_all || holder.is_none_or(|holder| holder.name == package.name));
        let reach: TargetLabels =
            packages.flat_map(|package| reach::of_package(workspace, &package.name)).collect();
        self.select_all(&reach, why);
        if file.ends_with(".md") {
            self.affected.unlisted.extend(reach.into_iter().filter(|label| reach::is_doctests(label)));
        }
    }
}
