//! Regression test selection: the tests that a change can affect.
//!
//! An edited function affects the tests that entered it. Whatever cannot be traced to functions that were
//! measured affects every test that can depend on it.

mod changes;
mod doctests;
mod earlier;
mod reach;
mod run;
#[cfg(test)]
mod tests;

pub use run::AffectedTests;

use earlier::EarlierSources;

use crate::runs::Snapshot;
use gbt_analysis::Run;
use gbt_model::{Outcome, Test, TestId};
use gbt_program::syntax::is_within;
use gbt_program::{CrateOutline, FunctionPurpose};
use gbt_runner::{Target, TargetKind, TestKey, Workspace};
use reach::TargetLabels;
use std::collections::{BTreeMap, BTreeSet};

/// The tests that a change can affect.
#[derive(Clone, Debug, Default)]
pub struct Affected {
    pub tests: BTreeSet<TestKey>,
    /// Each change that could not be traced to single tests, with how many tests it selected.
    pub reasons: BTreeMap<String, usize>,
    /// The targets that may have new tests which only a build can name. See [`Affected::add_listed`].
    pub unlisted: BTreeSet<String>,
    recorded: BTreeSet<TestKey>,
}

impl Affected {
    /// What differs from the recorded sources, and from `since`, can affect these tests of `run`.
    /// A run of plain `cargo test` has no `snapshot`.
    fn new(
        workspace: &Workspace,
        run: &Run,
        snapshot: Option<&Snapshot>,
        since: Option<&EarlierSources>,
    ) -> Self {
        let mut recorded =
            snapshot.map(|snapshot| EarlierSources::recorded(workspace, snapshot)).unwrap_or_default();
        if let (Some(snapshot), None) = (snapshot, since) {
            // Without git, a new file of tests cannot be told from one that the run left out.
            let in_run =
                |package: &str| run.tests.iter().any(|test| reach::package_of(&test.target) == package);
            let tests = workspace
                .targets()
                .filter(|target| target.kind == TargetKind::Test && in_run(&target.package));
            let new = tests.filter(|target| !snapshot.targets.contains_key(&target.label()));
            recorded.files.extend(new.map(|target| (workspace.relative(&target.root_file), None)));
        }
        let versions: Vec<_> =
            [&recorded].into_iter().chain(since).filter(|earlier| !earlier.files.is_empty()).collect();
        if versions.is_empty() {
            return Self::default();
        }
        gbt_syntax::with_stack(|| {
            let today: Vec<_> = workspace
                .targets()
                .map(|target| (target, EarlierSources::default().outline(workspace, target)))
                .collect();
            let mut selector = Selector::new(workspace, run, snapshot, &recorded, &today);
            versions.into_iter().for_each(|earlier| selector.compare(earlier));
            selector.affected
        })
    }

    /// Adds those of today's `tests` that are new, and in a target whose new tests could not be named.
    pub fn add_listed(&mut self, tests: impl IntoIterator<Item = TestKey>) {
        let new =
            tests.into_iter().filter(|test| self.unlisted.contains(&test.0) && !self.recorded.contains(test));
        self.tests.extend(new);
    }

    /// Whether a build must list its doctests: to name new ones or, if the tests are to `run`, to find any.
    pub fn needs_doctests(&self, run: bool) -> bool {
        let mut labels = self.tests.iter().filter(|_| run).map(|(label, _)| label).chain(&self.unlisted);
        labels.any(|label| *label == reach::doctests_of(reach::package_of(label)))
    }

    /// The packages that hold these tests, or may hold more.
    pub fn packages(&self) -> BTreeSet<&str> {
        self.tests
            .iter()
            .map(|(label, _)| label)
            .chain(&self.unlisted)
            .map(|label| reach::package_of(label))
            .collect()
    }
}

struct Selector<'a> {
    workspace: &'a Workspace,
    run: &'a Run,
    snapshot: Option<&'a Snapshot>,
    today: &'a [(&'a Target, CrateOutline)],
    /// The outlines, when the tests ran, of the targets that have changed since.
    when_recorded: BTreeMap<String, CrateOutline>,
    /// Today's name for each test of the run, unless it is gone.
    names: Vec<Option<TestKey>>,
    affected: Affected,
}

impl<'a> Selector<'a> {
    fn new(
        workspace: &'a Workspace,
        run: &'a Run,
        snapshot: Option<&'a Snapshot>,
        recorded: &EarlierSources,
        today: &'a [(&'a Target, CrateOutline)],
    ) -> Self {
        let changed =
            today.iter().filter(|(_, now)| recorded.files.keys().any(|file| now.files.contains(file)));
        let when_recorded =
            changed.map(|(target, _)| (target.label(), recorded.outline(workspace, target))).collect();
        let mut selector = Self {
            workspace,
            run,
            snapshot,
            today,
            when_recorded,
            names: Vec::new(),
            affected: Affected::default(),
        };
        selector.names = run.tests.iter().map(|test| selector.name_today(test, recorded)).collect();
        selector.affected.recorded = selector.names.iter().flatten().cloned().collect();
        selector
    }

    fn name_today(&self, test: &Test, recorded: &EarlierSources) -> Option<TestKey> {
        let label = self.label_of(test);
        let named = |name| Some((label.clone(), name));
        if let Some(name) =
            doctests::DoctestName::parse(&test.name).filter(|name| recorded.files.contains_key(name.file))
        {
            let [then, now] = self.fences(recorded, name.file);
            let Some(index) = then.iter().position(|fence| fence.line == name.line) else {
                return named(test.name.clone());
            };
            return named(name.at(doctests::successors(&then, &now)[index]?.line));
        }
        let Some((target, now)) = self.today.iter().find(|(target, _)| target.label() == label) else {
            let target_is_gone =
                self.snapshot.is_some_and(|snapshot| snapshot.targets.contains_key(&test.target));
            return named(test.name.clone()).filter(|_| !target_is_gone && !test.shared);
        };
        let path = format!("{}::{}", target.crate_name(), test.name);
        let was_written =
            self.when_recorded.get(&label).is_some_and(|then| then.functions.contains_key(&path));
        let is_gone = was_written && now.unparsed.is_empty() && !now.functions.contains_key(&path);
        named(test.name.clone()).filter(|_| !is_gone && !test.shared)
    }

    /// A plain run knows a test's target only by the name of its executable.
    fn label_of(&self, test: &Test) -> String {
        let is_it = |target: &&Target| {
            self.snapshot.is_none() && target.crate_name() == test.target.replace('-', "_")
        };
        self.workspace.targets().find(is_it).map_or_else(|| test.target.clone(), Target::label)
    }

    /// Whether the tests written in `target` are run. Those of examples and benches are only on request.
    fn has_tests(&self, target: &Target) -> bool {
        match target.kind {
            TargetKind::BuildScript => false,
            TargetKind::Example | TargetKind::Bench => {
                self.affected.recorded.iter().any(|(label, _)| *label == target.label())
            }
            _ => true,
        }
    }

    /// Whether `function` was written after the tests ran.
    fn is_new(&self, target: &Target, function: &str) -> bool {
        self.when_recorded.get(&target.label()).is_some_and(|then| !then.functions.contains_key(function))
    }

    fn fences(&self, earlier: &EarlierSources, file: &str) -> [Vec<doctests::Fence>; 2] {
        [earlier, &EarlierSources::default()]
            .map(|sources| doctests::fences(&sources.read(self.workspace, file).unwrap_or_default()))
    }

    /// Selects the tests of the run for which `wanted` holds, and returns how many there are.
    fn select_recorded(&mut self, wanted: impl Fn(TestId, &TestKey) -> bool) -> usize {
        let known = self
            .names
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((TestId::at(index), name.as_ref()?)));
        let found: Vec<_> =
            known.filter(|(id, name)| wanted(*id, name)).map(|(_, name)| name.clone()).collect();
        let count = found.len();
        self.affected.tests.extend(found);
        count
    }

    fn select_all(&mut self, reach: &TargetLabels, why: String) {
        if reach.is_empty() {
            return;
        }
        let run = self.run;
        let runs = |id: TestId| run.tests[id.index()].outcome != Outcome::Ignored;
        let count = if self.snapshot.is_some() {
            self.select_recorded(|id, (label, _)| reach.contains(label) && runs(id))
        } else {
            // A plain run does not know the tests that ran no measured code, nor any test's target.
            let targets = self
                .today
                .iter()
                .filter(|(target, _)| reach.contains(&target.label()) && self.has_tests(target));
            let written: Vec<_> =
                targets.flat_map(|(target, outline)| written_tests(target, outline)).collect();
            self.affected.tests.extend(written.iter().cloned());
            written.len().max(self.select_recorded(|_, _| true))
        };
        if count > 0 {
            let selected = self.affected.reasons.entry(why).or_default();
            *selected = count.max(*selected);
        }
    }

    /// Selects the test function `path`, or the cases that an attribute made of it.
    fn select_test(&mut self, target: &Target, path: &str) {
        if !self.has_tests(target) {
            return;
        }
        let (label, name) = test_name(target, path);
        if self.select_recorded(|_, (own, test)| *own == label && is_within(test, &name)) == 0 {
            self.affected.tests.insert((label, name));
        }
    }

    /// Selects the tests that entered a function or one nested in it, or says why they are not known.
    fn select_visitors(&mut self, name: &str, file: &str) -> Result<(), String> {
        let sites = &self.run.sites;
        if let Some(skipped) =
            sites.skipped.iter().find(|skipped| skipped.file == file && is_within(&skipped.name, name))
        {
            return Err(format!("is not measured ({})", skipped.reason));
        }
        let maps = sites
            .functions
            .iter()
            .filter(|map| map.file == file && is_within(without_crate(&map.name), without_crate(name)));
        let keys: Vec<_> = maps.map(|map| map.key).collect();
        let run = self.run;
        let entered =
            |id: TestId| keys.iter().any(|key| run.recordings[id.index()].functions.contains_key(key));
        self.select_recorded(|id, _| entered(id));
        if keys.is_empty() {
            Err("is not measured".to_owned())
        } else if run.iter().any(|(id, test, _)| test.shared && entered(id)) {
            Err("ran on threads that tests share".to_owned())
        } else {
            Ok(())
        }
    }

    /// A doctest that is only compiled enters no function, but a new signature can break it.
    fn select_unrun_doctests(&mut self, target: &Target) {
        let (run, reach) = (self.run, reach::of_target(self.workspace, target, false));
        let unrun = |id: TestId| {
            run.recordings[id.index()].functions.is_empty()
                && run.tests[id.index()].outcome != Outcome::Ignored
        };
        self.select_recorded(|id, (label, name)| {
            reach.contains(label) && doctests::DoctestName::parse(name).is_some() && unrun(id)
        });
    }

    fn compare_doctests(&mut self, earlier: &EarlierSources, file: &str) {
        let [then, now] = self.fences(earlier, file);
        // A doctest that is not in a fenced line comment cannot be followed, so any edit of its file selects it.
        let is_unchanged = |line| {
            now.iter().any(|fence| fence.line == line && then.iter().any(|old| old.text == fence.text))
        };
        let edited = |name: &str| {
            doctests::DoctestName::parse(name)
                .is_some_and(|doctest| doctest.file == file && !is_unchanged(doctest.line))
        };
        self.select_recorded(|_, (_, name)| edited(name));
        let is_known = |line| {
            let mut names =
                self.affected.recorded.iter().filter_map(|(_, name)| doctests::DoctestName::parse(name));
            names.any(|doctest| doctest.file == file && doctest.line == line)
        };
        if now.iter().any(|fence| !is_unchanged(fence.line) && !is_known(fence.line)) {
            let libraries = self.today.iter().filter(|(target, outline)| {
                matches!(target.kind, TargetKind::Lib | TargetKind::ProcMacro) && outline.files.contains(file)
            });
            self.affected.unlisted.extend(libraries.map(|(library, _)| reach::doctests_of(&library.package)));
        }
    }
}

fn written_tests<'a>(target: &'a Target, outline: &'a CrateOutline) -> impl Iterator<Item = TestKey> {
    outline
        .functions
        .iter()
        .filter(|(_, function)| function.purpose == FunctionPurpose::Test)
        .map(|(path, _)| test_name(target, path))
}

fn test_name(target: &Target, path: &str) -> TestKey {
    (target.label(), without_crate(path).to_owned())
}

/// A function in a file that two crates share is recorded under the name of one of them.
fn without_crate(path: &str) -> &str {
    path.split_once("::").map_or(path, |(_, rest)| rest)
}
