//! The members that need not be compiled for the affected tests, and whose results can stay as they are.

use super::reach;
use crate::Engine;
use crate::runs::Snapshot;
use gbt_model::SiteMap;
use gbt_runner::{Package, TargetKind};
use std::collections::BTreeSet;

/// Those of the `chosen` members that the tests of the `wanted` ones can do without. A run has the `snapshot` and the `sites`.
pub(super) fn spared(
    engine: &Engine,
    (chosen, wanted): (BTreeSet<String>, BTreeSet<&str>),
    (snapshot, sites): (&Snapshot, &SiteMap),
) -> BTreeSet<String> {
    let workspace = &engine.workspace;
    let files_of = |member: &Package| {
        let targets = snapshot.targets.values().filter(|target| target.package == member.name);
        let roots = member.targets.iter().map(|target| workspace.relative(&target.root_file));
        BTreeSet::from_iter(targets.flat_map(|target| target.inputs.clone()).chain(roots))
    };
    let texts_of =
        |member: &Package| Vec::from_iter(files_of(member).iter().map(|file| engine.text_of(file)));
    let evaluated = sites.functions.iter().filter(|function| sites.evaluated.contains_key(&function.key));
    let evaluated = BTreeSet::from_iter(evaluated.map(|function| function.file.clone()));
    // What is known of a macro, or of code that the compiler runs, comes from the compilations of its users.
    let is_told_by_users = |member: &&Package| {
        !files_of(member).is_disjoint(&evaluated)
            || member.targets.iter().any(|target| target.kind == TargetKind::ProcMacro)
            || texts_of(member).iter().any(|text| text.contains("macro_export"))
    };
    let is_known = |member: &Package| snapshot.targets.values().any(|target| target.package == member.name);
    let members = || workspace.packages.iter();
    let mut built = BTreeSet::from_iter(
        members()
            .filter(|member| wanted.contains(&*member.name) || !is_known(member))
            .map(|member| &member.name),
    );
    built.retain(|member| chosen.contains(*member) || wanted.contains(member.as_str()));
    if chosen.iter().all(|member| built.contains(member)) {
        return BTreeSet::new();
    }
    let first = || members().filter(|member| built.contains(&member.name));
    let linked =
        Package::closure(&workspace.packages, first(), |user, other| user.dependencies.contains(&other.name));
    let users = members().filter(|member| linked.contains(&member.name)).filter(is_told_by_users);
    let users = Vec::from_iter(users.flat_map(|member| reach::dependents(workspace, &member.name)));
    // A test can start another member's program.
    let texts = Vec::from_iter(first().flat_map(texts_of));
    let is_named = |name: &str| {
        let quoted = [format!("\"{name}\""), format!("/{name}\"")];
        texts.iter().any(|text| quoted.iter().any(|quoted| text.contains(quoted)))
    };
    let started = members().filter(|member| {
        member.targets.iter().any(|target| target.kind == TargetKind::Bin && is_named(&target.name))
    });
    built.extend(users.into_iter().chain(started).map(|member| &member.name));
    // A member that is not chosen is compiled only for those that link it.
    let built = |member: &&Package| {
        built.contains(&member.name) || !chosen.contains(&member.name) && linked.contains(&member.name)
    };
    members().filter(|member| !built(member) && is_known(member)).map(|member| member.name.clone()).collect()
}
