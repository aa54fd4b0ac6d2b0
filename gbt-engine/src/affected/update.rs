//! Bringing the recorded run up to date: the affected tests anew, and the others as they were.

use super::{Affected, reach};
use crate::Engine;
use crate::coverage::{self, CounterOptions};
use crate::rewriting::Build;
use crate::runs::{Extent, RunScope, Saving, Snapshot};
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
        let is_known =
            |scope: &RunScope| !scope.extent.selected.is_empty() && scope.inventory.basis.is_closed();
        let (Some(snapshot), [first, others @ ..], true) = (snapshot, scopes, scopes.iter().all(is_known))
        else {
            return Err("it is of plain `cargo test`, or of an earlier release".into());
        };
        let mut extent = first.extent.clone();
        for RunScope { extent: other, .. } in others {
            if (&other.feature_flags, &other.other_flags) != (&extent.feature_flags, &extent.other_flags) {
                return Err("it is the sum of runs with different flags".into());
            }
            extent.selected.extend(other.selected.clone());
            extent.member_flags.retain(|_| !other.member_flags.is_empty());
        }
        if crate::messages::is_stored(engine) {
            return Err("it has messages".into());
        }
        let workspace = &engine.workspace;
        let has_all = workspace
            .packages
            .iter()
            .any(|member| !member.is_default && extent.selected.contains(&member.name));
        let is_new = |member: &Package| !first.inventory.basis.covers(&workspace.relative(&member.manifest));
        let members = workspace.packages.iter().filter(|member| {
            extent.selected.contains(&member.name)
                || extent.member_flags.is_empty() && (member.is_default || has_all && is_new(member))
        });
        extent.selected = members.map(|member| member.name.clone()).collect();
        let unheard = scopes.iter().flat_map(|scope| scope.unheard.clone()).collect();
        Ok(Self { run, snapshot, unheard, extent, compared })
    }

    /// Why the tests of `selection` cannot stand for the recorded ones, if they cannot.
    pub fn check(&self, engine: &Engine, selection: &Selection) -> Result<(), String> {
        let selected =
            BTreeSet::from_iter(engine.workspace.selected(selection).map(|member| member.name.clone()));
        let Extent { feature_flags, member_flags, .. } = &self.extent;
        if selection.feature_flags == *feature_flags
            && selection.test_filters() == self.extent.test_filters()
            && selected.is_superset(&self.extent.selected)
        {
            return Ok(());
        }
        Err(match [member_flags, feature_flags, self.extent.test_filters()].concat().join(" ") {
            flags if flags.is_empty() => "it was made without these flags".into(),
            flags => format!("it was made with `{flags}`"),
        })
    }

    /// The probes that it was recorded with.
    pub fn probes(&self, engine: &Engine) -> CounterOptions {
        let functions = || self.run.sites.functions.iter();
        let annotated = self.extent.is_annotated();
        let mut files = self.run.sites.functions.chunk_by(|one, next| one.file == next.file);
        let states = files.any(|own| {
            coverage::were_states_asked(own, self.snapshot.text_of(&own[0].file).unwrap_or_default())
        });
        CounterOptions {
            annotated,
            states: states || engine.settings.states,
            data_flow: functions().any(|function| function.def_uses.is_some()),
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
        engine.save_run(run, &build, &snapshot, self.extent.is_annotated(), Saving::Replace)?;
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
        let is_unfiltered = self.extent.member_flags.is_empty();
        let is_all =
            is_unfiltered && members.iter().any(|member| !member.is_default && own.contains(&member.name));
        let packages = own.iter().filter(|_| !is_unfiltered).cloned().collect();
        build.selection =
            Selection { packages, workspace: is_all, exclude: Vec::new(), ..build.selection.clone() };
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
