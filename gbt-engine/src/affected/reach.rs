//! Which targets can depend on a piece of code.

use gbt_runner::{Package, Target, TargetKind, Workspace};
use std::collections::BTreeSet;

/// Some targets, by their labels; `PACKAGE::doc` stands for a package's doctests.
pub(super) type TargetLabels = BTreeSet<String>;

/// The package of a label.
pub(super) fn package_of(label: &str) -> &str {
    label.split("::").next().unwrap_or(label)
}

/// The label of a package's doctests.
pub(super) fn doctests_of(package: &str) -> String {
    format!("{package}::doc")
}

pub(super) fn is_doctests(label: &str) -> bool {
    label == doctests_of(package_of(label))
}

/// The targets whose tests can depend on code in `target`. What only its own tests compile is `private`.
pub(super) fn of_target(workspace: &Workspace, target: &Target, private: bool) -> TargetLabels {
    match target.kind {
        TargetKind::Lib | TargetKind::ProcMacro | TargetKind::BuildScript if !private => {
            of_package(workspace, &target.package)
        }
        // An integration test can start its package's programs.
        TargetKind::Bin | TargetKind::Example if !private => {
            let starts_it = |other: &&Target| {
                other.package == target.package && matches!(other.kind, TargetKind::Test | TargetKind::Bench)
            };
            workspace.targets().filter(starts_it).chain([target]).map(Target::label).collect()
        }
        _ => [target.label()].into(),
    }
}

/// The targets of `package` and of the members that depend on it.
pub(super) fn of_package(workspace: &Workspace, package: &str) -> TargetLabels {
    let labels = |user: &Package| {
        user.targets.iter().map(Target::label).chain([doctests_of(&user.name)]).collect::<Vec<_>>()
    };
    dependents(workspace, package).into_iter().flat_map(labels).collect()
}

/// The targets that depend on a procedural macro or a build script that can call into the library of `package`.
pub(super) fn through_the_build(workspace: &Workspace, package: &str) -> TargetLabels {
    let users = dependents(workspace, package);
    let runs_it = |user: &Package, target: &Target| match target.kind {
        TargetKind::ProcMacro => true,
        TargetKind::BuildScript => {
            user.build_dependencies.iter().any(|name| users.iter().any(|used| used.name == *name))
        }
        _ => false,
    };
    let builders = users.iter().filter(|user| user.targets.iter().any(|target| runs_it(user, target)));
    builders.flat_map(|user| of_package(workspace, &user.name)).collect()
}

/// `package`, and the members that depend on it, directly or not.
pub(super) fn dependents<'a>(workspace: &'a Workspace, package: &str) -> Vec<&'a Package> {
    let members = &workspace.packages;
    let named = members.iter().filter(|member| member.name == package);
    let users = Package::closure(members, named, |used, user| user.dependencies.contains(&used.name));
    members.iter().filter(|member| users.contains(&member.name)).collect()
}
