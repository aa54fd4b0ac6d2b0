//! What a run was asked for and made from, and so what it leaves unsaid.

use crate::inventory::Inventory;
use crate::rewriting::Build;
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::diff::ChangedLines;
use gbt_model::ContentHash;
use gbt_passes::CounterOptions;
use gbt_runner::{Selection, TestKey, Workspace};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The scope of one run of the tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunScope {
    pub inventory: Inventory,
    pub extent: Extent,
    /// The tests some of whose counts were lost.
    pub unheard: BTreeSet<TestKey>,
    /// A run's file has them apart, and that of an earlier release has none.
    #[serde(skip)]
    pub orders: Option<RunOrders>,
}

/// What it takes, besides an [`Extent`], to make the same run again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunOrders {
    packages: Vec<String>,
    workspace: bool,
    exclude: Vec<String>,
    profile: Option<String>,
    platform: Option<String>,
    pub states: bool,
    pub data_flow: bool,
    /// The [conditions](gbt_runner::BuiltUnit::conditions) of each target's compilations, by its label.
    pub units: BTreeMap<String, BTreeSet<ContentHash>>,
}

impl RunOrders {
    /// Those of `build`.
    pub fn of(build: &Build, &CounterOptions { states, data_flow, .. }: &CounterOptions) -> Self {
        let Selection { packages, workspace, exclude, profile, platform, .. } = build.selection.clone();
        let mut units = BTreeMap::<_, BTreeSet<_>>::new();
        build
            .units
            .iter()
            .for_each(|unit| _ = units.entry(unit.target.label()).or_default().insert(unit.conditions));
        Self { packages, workspace, exclude, profile, platform, states, data_flow, units }
    }

    /// The members, the profile and the platform that they choose.
    pub fn selection(&self) -> Selection {
        let Self { packages, workspace, exclude, profile, platform, .. } = self.clone();
        Selection { packages, workspace, exclude, profile, platform, ..Selection::default() }
    }
}

/// How much of the workspace a command was asked about. That of an earlier release is not known, and is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// The members whose tests ran.
    pub selected: BTreeSet<String>,
    /// The members whose code was measured.
    pub measured: BTreeSet<String>,
    /// The flags that chose among the members.
    pub(super) member_flags: Vec<String>,
    /// The flags that chose within them.
    pub other_flags: Vec<String>,
    /// The flags that turned features on or off.
    pub feature_flags: Vec<String>,
}

const ANNOTATED: &str = "--annotated";

impl Extent {
    /// That of `build`, in which only `annotated` code may be measured.
    pub fn of(build: &Build, annotated: bool) -> Self {
        let selection = &build.selection;
        Self {
            selected: build.workspace.selected(selection).map(|package| package.name.clone()).collect(),
            measured: build.units.iter().map(|unit| unit.target.package.clone()).collect(),
            member_flags: selection.member_filters(),
            other_flags: annotated
                .then(|| ANNOTATED.into())
                .into_iter()
                .chain(selection.test_filters())
                .collect(),
            feature_flags: selection.feature_flags.clone(),
        }
    }

    /// Whether only annotated code was asked about.
    pub fn is_annotated(&self) -> bool {
        self.other_flags.first().is_some_and(|flag| flag == ANNOTATED)
    }

    /// The flags that chose among the targets and the tests.
    pub fn test_filters(&self) -> &[String] {
        &self.other_flags[usize::from(self.is_annotated())..]
    }

    /// What results with these `extents` together leave out of `workspace`, and of a `change` to it.
    pub fn caveats(
        extents: &[&Self],
        about: ResultKind,
        workspace: &Workspace,
        change: Option<&ChangedLines>,
    ) -> Vec<Caveat> {
        let known = Vec::from_iter(extents.iter().filter(|extent| !extent.selected.is_empty()));
        let is_whole = |member: &String| {
            known.iter().any(|one| one.other_flags.is_empty() && one.selected.contains(member))
        };
        let flags =
            known.iter().map(|extent| [&extent.member_flags[..], &extent.other_flags].concat().join(" "));
        let flags = Vec::from_iter(BTreeSet::from_iter(flags.filter(|flags| !flags.is_empty())));
        let lacks_some = workspace.packages.iter().any(|member| member.is_default && !is_whole(&member.name));
        let mut caveats = Vec::from_iter(
            (lacks_some && !flags.is_empty()).then(|| Caveat::Filtered(about, flags.join("; "))),
        );
        if known.len() == extents.len() && known.iter().any(|extent| extent.member_flags.is_empty()) {
            let holders = change.into_iter().flat_map(ChangedLines::files).filter_map(|file| {
                let path = gbt_store::files::normalize(&workspace.root.join(file));
                let holder = workspace.holder_of(&path)?;
                let is_product = !["tests", "benches", "examples"]
                    .iter()
                    .any(|folder| path.starts_with(holder.folder().join(folder)));
                is_product.then(|| holder.name.clone())
            });
            let unmeasured = BTreeSet::from_iter(
                holders.filter(|member| !known.iter().any(|one| one.measured.contains(member))),
            );
            caveats.extend(
                (!unmeasured.is_empty()).then(|| Caveat::Unmeasured(about, Vec::from_iter(unmeasured))),
            );
        }
        caveats
    }
}
