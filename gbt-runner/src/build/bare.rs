//! Programs without std, which cannot hold gbt's runtime: std's panic handler would clash with their own.
//!
//! Such a program must abort on a panic, and tests must unwind, so Cargo compiles its crates twice. The copies that
//! abort are left as they are, and the others are measured.

use super::BuiltUnit;
use crate::{Listener, Package, Target, Workspace};
use std::collections::BTreeSet;

/// The members that have a program without std, and the members that those depend on.
pub fn members_without_std(workspace: &Workspace) -> BTreeSet<String> {
    let lacks_std = |target: &Target| {
        let root = || std::fs::read_to_string(&target.root_file).unwrap_or_default();
        target.is_linked && gbt_program::may_lack_std(root())
    };
    let has_program = |package: &&Package| package.targets.iter().any(lacks_std);
    let programs = workspace.packages.iter().filter(has_program);
    Package::closure(&workspace.packages, programs, |found, other| found.dependencies.contains(&other.name))
}

/// Forgets that a crate was left as it is, where another copy of it was rewritten, and says what that misses.
pub fn prefer_copies_with_std<O>(units: &mut [BuiltUnit<O>], listener: &dyn Listener) {
    let with_std: BTreeSet<_> =
        units.iter().filter(|unit| !unit.lacks_std).map(|unit| unit.target.label()).collect();
    let mut labels = BTreeSet::new();
    for unit in units.iter_mut().filter(|unit| unit.lacks_std && with_std.contains(&unit.target.label())) {
        labels.extend(unit.output.take().map(|_| unit.target.label()));
    }
    if !labels.is_empty() {
        let labels = Vec::from_iter(labels).join(", ");
        listener.warn(&format!(
            "a program without std cannot hold gbt's runtime, so what it runs of {labels} is neither counted nor mutated"
        ));
    }
}
