//! Bringing the recorded run up to date: the affected tests anew, and the others as they were.

use super::{Affected, reach};
use crate::Engine;
use crate::coverage::{self, CounterOptions};
use crate::rewriting::{Build, BuiltUnit};
use crate::runs::{Extent, RunOrders, RunScope, Saving, Snapshot};
use gbt_analysis::Run;
use gbt_model::{FunctionKey, Outcome, SiteMap, SkipReason, Test};
use gbt_runner::{Package, Result, Selection, TargetKind, TestCase, TestKey};
use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

/// A recorded run that can be brought up to date.
pub(super) struct RunUpdate {
    pub run: Run,
    pub snapshot: Snapshot,
    unheard: BTreeSet<TestKey>,
    /// What was asked for, in today's members.
    pub extent: Extent,
    orders: RunOrders,
    /// When the files were compared with it.
    compared: SystemTime,
}

impl RunUpdate {
    /// That of `run`, or why it cannot be updated.
    pub fn of(
        engine: &Engine,
        run: Run,
        snapshot: Option<Snapshot>,
        scopes: &[RunScope],
        compared: SystemTime,
    ) -> Result<Self, String> {
        let (Some(snapshot), [RunScope { extent, unheard, orders: Some(orders), .. }]) = (snapshot, scopes)
        else {
            return Err(match scopes.len() {
                0 | 1 => "it is not of `cargo gbt test` in this release, or has messages".into(),
                _ => "it is the sum of several".into(),
            });
        };
        let selected =
            engine.workspace.selected(&orders.selection()).map(|member| member.name.clone()).collect();
        let mut extent = extent.clone();
        extent.selected = selected;
        Ok(Self { run, snapshot, unheard: unheard.clone(), extent, orders: orders.clone(), compared })
    }

    /// Why the tests of `selection` cannot stand for the recorded ones, if they cannot.
    pub fn check(&self, engine: &Engine, selection: &Selection) -> Result<(), String> {
        let selected =
            BTreeSet::from_iter(engine.workspace.selected(selection).map(|member| member.name.clone()));
        let Selection { profile, platform, .. } = self.orders.selection();
        let is_alike = (&selection.feature_flags, &selection.profile, &selection.platform)
            == (&self.extent.feature_flags, &profile, &platform)
            && selection.test_filters() == self.extent.test_filters();
        if is_alike && selected.is_superset(&self.extent.selected) { Ok(()) } else { Err(self.other_flags()) }
    }

    /// Why `build` cannot stand for the recorded one, if it cannot: further members can turn on further features.
    pub fn check_build(&self, build: &Build) -> Result<(), String> {
        let is_wider = build.workspace.selected(&build.selection).count() > self.extent.selected.len();
        let is_as_it_was = |unit: &BuiltUnit| {
            let is_recorded = !unit.is_test || self.extent.selected.contains(&unit.target.package);
            !is_recorded
                || self
                    .orders
                    .units
                    .get(&unit.target.label())
                    .is_none_or(|then| then.contains(&unit.conditions))
        };
        if !is_wider || build.units.iter().all(is_as_it_was) { Ok(()) } else { Err(self.other_flags()) }
    }

    fn other_flags(&self) -> String {
        let Extent { feature_flags, .. } = &self.extent;
        match [&self.orders.selection().cargo_flags(), feature_flags, self.extent.test_filters()]
            .concat()
            .join(" ")
        {
            flags if flags.is_empty() => "it is of what Cargo selects with no flag".into(),
            flags => format!("it was made with `{flags}`"),
        }
    }

    /// The probes that it was recorded with.
    pub fn probes(&self, engine: &Engine) -> CounterOptions {
        let RunOrders { states, data_flow, .. } = self.orders;
        CounterOptions {
            annotated: self.extent.is_annotated(),
            states: states || engine.settings.states,
            data_flow,
            assertions: self.run.sites.properties.iter().any(gbt_model::PropertyMap::is_assertion),
        }
    }

    /// Runs those of the `listed` tests of `build` that are `affected`, and stores them with the rest. The members that are
    /// `spared` have none listed.
    pub fn apply(
        self,
        engine: &Engine,
        mut build: Build,
        mut listed: Vec<TestCase>,
        affected: &Affected,
        spared: &BTreeSet<String>,
    ) -> Result<Outcome> {
        self.narrow(&mut build);
        let is_own = |label: &str| self.extent.selected.contains(reach::package_of(label));
        let snapshot = self.snapshot.of_members(spared).with(&build);
        let sites = self.sites(&build, spared, engine);
        let mut orders = RunOrders::of(&build, &self.probes(engine));
        orders.units.extend(
            self.orders.units.into_iter().filter(|(label, _)| spared.contains(reach::package_of(label))),
        );
        let unfit = unfit_functions(&self.run.sites, &sites);
        let today = BTreeSet::from_iter(listed.iter().map(TestCase::key));
        let (mut run, mut kept) = (Run::new(sites), BTreeSet::new());
        for ((test, recording), name) in
            self.run.tests.into_iter().zip(self.run.recordings).zip(&affected.names)
        {
            let Some(key @ (label, name)) = name.as_ref().filter(|key| !affected.tests.contains(key)) else {
                continue;
            };
            let fits = unfit
                .as_ref()
                .is_some_and(|unfit| recording.functions.keys().all(|function| !unfit.contains(function)));
            if spared.contains(reach::package_of(label)) || fits && today.contains(key) {
                let was_unheard = self.unheard.contains(&(test.target.clone(), test.name.clone()));
                build.unheard.lock().extend(was_unheard.then(|| key.clone()));
                kept.insert(key);
                run.add(Test { name: name.clone(), ..test }, recording);
            }
        }
        listed.retain(|test| {
            !kept.contains(&test.key()) && (is_own(&test.target) || affected.tests.contains(&test.key()))
        });
        let mut run = coverage::measure(engine, &build, run, &listed, None)?;
        let outcome = coverage::outcome_of(&run);
        let tests = std::mem::take(&mut run.tests).into_iter().zip(std::mem::take(&mut run.recordings));
        tests.filter(|(test, _)| is_own(&test.target)).for_each(|(test, recording)| run.add(test, recording));
        engine.save_run(
            run,
            &build,
            &snapshot,
            (self.extent.is_annotated(), Some(orders)),
            Saving::Replace,
        )?;
        Ok(outcome)
    }

    /// Makes `build` describe what the recorded command would have built, of the files as they were compared.
    fn narrow(&self, build: &mut Build) {
        let (members, own) = (&build.workspace.packages, &self.extent.selected);
        let first = members.iter().filter(|member| own.contains(&member.name));
        let linked = Package::closure(members, first, |user, other| user.dependencies.contains(&other.name));
        build.units.retain(|unit| {
            let is_library =
                matches!(unit.target.kind, TargetKind::Lib | TargetKind::ProcMacro | TargetKind::BuildScript);
            own.contains(&unit.target.package)
                || is_library && !unit.is_test && linked.contains(&unit.target.package)
        });
        build.started = self.compared;
        build.units.iter_mut().for_each(|unit| unit.started = unit.started.min(self.compared));
        let Selection { packages, workspace, exclude, .. } = self.orders.selection();
        build.selection = Selection { packages, workspace, exclude, ..build.selection.clone() };
    }

    /// The recorded sites of what only `spared` members compile, and those of `build` for all else.
    fn sites(&self, build: &Build, spared: &BTreeSet<String>, engine: &Engine) -> SiteMap {
        let of_others = build.units.iter().filter(|unit| !spared.contains(&unit.target.package));
        let mut files = self.snapshot.of_members(spared).files;
        of_others.flat_map(|unit| &unit.inputs).for_each(|file| _ = files.remove(file));
        let [mut new, mut old] =
            [coverage::site_map(build, &engine.events), self.run.sites.clone()].map(Run::new);
        new.retain_files(|file| !files.contains_key(file));
        old.retain_files(|file| files.contains_key(file));
        let kept = BTreeSet::from_iter(old.sites.functions.iter().map(|function| function.key));
        old.sites.evaluated.retain(|function, _| kept.contains(function));
        new.absorb(old);
        new.sites.normalize();
        new.sites
    }
}

/// The functions whose counts in `then` say nothing of `now`. With `None`, one is measured that was not, and no count will do.
fn unfit_functions(then: &SiteMap, now: &SiteMap) -> Option<BTreeSet<FunctionKey>> {
    let today = BTreeMap::from_iter(now.functions.iter().map(|function| (function.key, function)));
    let names = BTreeSet::from_iter(now.functions.iter().map(|function| (&function.file, &function.name)));
    let was_measured = |name| then.functions.iter().any(|function| (&function.file, &function.name) == name);
    let mut skipped = then.skipped.iter().filter(|skipped| !matches!(skipped.reason, SkipReason::Part(_)));
    let unfit = then.functions.iter().filter(|old| {
        today.get(&old.key).is_none_or(|new| {
            if new.file_hash == old.file_hash { new != old } else { new.slots != old.slots }
        })
    });
    let is_new = |name| names.contains(&name) && !was_measured(name);
    (!skipped.any(|skipped| is_new((&skipped.file, &skipped.name))))
        .then(|| unfit.map(|old| old.key).collect())
}
