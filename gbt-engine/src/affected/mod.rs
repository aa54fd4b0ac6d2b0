//! Regression test selection: the tests that a change can affect.
//!
//! An edited function affects the tests that entered it. Whatever cannot be traced to functions that were
//! measured affects every test that can depend on it, and so does any change for a test of which too little is known.

mod changes;
mod doctests;
mod earlier;
mod reach;
mod readers;
mod run;
mod sparing;
#[cfg(test)]
mod tests;
mod update;
mod witness;

pub use run::AffectedTests;
pub(crate) use witness::{Witness, WitnessedFunction};

use earlier::{EarlierFile, EarlierSources};

use crate::Engine;
use crate::runs::{RunScope, Snapshot};
use gbt_model::{FunctionKey, Outcome, Test, TestId};
use gbt_program::syntax::is_within;
use gbt_program::{CrateOutline, FunctionPurpose, ItemOutline, differ_in_layout_only};
use gbt_runner::{Target, TargetKind, TestKey, Workspace};
use gbt_syntax::Role;
use reach::TargetLabels;
use std::collections::{BTreeMap, BTreeSet};

/// The tests that a change can affect.
#[derive(Clone, Debug, Default)]
pub struct Affected {
    pub tests: BTreeSet<TestKey>,
    /// Those that it can affect even in a run that enters none of the `functions`.
    pub altered: BTreeSet<TestKey>,
    /// The functions of the run that may now do something else.
    pub functions: BTreeSet<FunctionKey>,
    /// The files that have changed, each with whether it is new.
    pub files: BTreeMap<String, bool>,
    /// Whether one has in more than its layout and plain comments. Only [`Affected::since`] tells.
    pub is_rewritten: bool,
    /// Today's name for each test of the run, unless it is gone.
    pub names: Vec<Option<TestKey>>,
    /// Each change that could not be traced to single tests, with how many tests it selected.
    pub reasons: BTreeMap<String, usize>,
    /// The targets that may have new tests which only a build can name. See [`Affected::add_listed`].
    pub unlisted: BTreeSet<String>,
    /// The packages that a change can keep from compiling, or give new tests.
    pub touched: BTreeSet<String>,
    /// The tests that ran, under today's names.
    pub recorded: BTreeSet<TestKey>,
}

/// A run of the tests, with what is known of its sources. One of plain `cargo test` has neither scope nor snapshot.
#[derive(Clone, Copy)]
struct RecordedRun<'a> {
    run: &'a dyn Witness,
    scopes: &'a [RunScope],
    snapshot: Option<&'a Snapshot>,
    /// What has changed since.
    sources: &'a EarlierSources,
}

impl Affected {
    /// What has changed since `run` was made, within `scope` and from the sources of `snapshot`, for a build with the same `cfg`.
    pub(crate) fn since(engine: &Engine, run: &dyn Witness, scope: &RunScope, snapshot: &Snapshot) -> Self {
        let scopes = std::slice::from_ref(scope);
        let mut sources = EarlierSources::recorded(engine, scopes, snapshot);
        // The code in a file that was not compiled cannot matter, unless another file has changed to bring it in.
        let is_idle = |file: &str| {
            file.ends_with(".rs") && snapshot.targets.values().all(|target| !target.inputs.contains(file))
        };
        for (file, was) in
            sources.files.iter_mut().filter(|(file, was)| **was == EarlierFile::Unknown && is_idle(file))
        {
            *was = EarlierFile::Text(engine.text_of(file));
        }
        let sources = &sources;
        let is_alike = |(file, was): (&String, &EarlierFile)| matches!(was, EarlierFile::Text(then) if file.ends_with(".rs") && differ_in_layout_only(then, &engine.text_of(file)));
        let recorded = RecordedRun { run, scopes, snapshot: Some(snapshot), sources };
        Self {
            is_rewritten: !sources.files.iter().all(is_alike),
            ..Self::new(&engine.workspace, recorded, None)
        }
    }

    /// What differs from the `recorded` sources, and from `since`, can affect these of its tests.
    fn new(workspace: &Workspace, recorded: RecordedRun<'_>, since: Option<&EarlierSources>) -> Self {
        let versions = Vec::from_iter(
            [recorded.sources].into_iter().chain(since).filter(|earlier| !earlier.files.is_empty()),
        );
        gbt_syntax::with_stack(|| {
            let targets = workspace.targets().filter(|_| !versions.is_empty());
            let today = Vec::from_iter(
                targets.map(|target| (target, EarlierSources::default().outline(workspace, target))),
            );
            let mut selector = Selector::new(workspace, recorded, &today);
            versions.into_iter().for_each(|earlier| selector.compare(earlier));
            selector.select_unsettled();
            selector.affected
        })
    }

    fn touch(&mut self, targets: &TargetLabels) {
        self.touched.extend(targets.iter().map(|label| reach::package_of(label).to_owned()));
    }

    /// Adds those of today's `tests` that did not run, and are in a target whose new tests could not be named or, if
    /// the tests are to `run`, in any package that is touched.
    pub fn add_listed(&mut self, tests: impl IntoIterator<Item = TestKey>, run: bool) {
        let may_be_new = |label: &String| {
            self.unlisted.contains(label) || run && self.touched.contains(reach::package_of(label))
        };
        let new = Vec::from_iter(
            tests.into_iter().filter(|test| may_be_new(&test.0) && !self.recorded.contains(test)),
        );
        self.tests.extend(new);
    }

    /// The packages that are touched, or hold these tests.
    pub fn packages(&self) -> BTreeSet<&str> {
        let labels = self.tests.iter().map(|(label, _)| label).chain(&self.unlisted);
        labels.map(|label| reach::package_of(label)).chain(self.touched.iter().map(String::as_str)).collect()
    }

    /// Whether a build must compile the doctests of `package`: to name new ones or, if the tests are to `run`, to check them.
    pub fn needs_doctests(&self, package: &str, run: bool) -> bool {
        self.unlisted.contains(&reach::doctests_of(package)) || run && self.packages().contains(package)
    }
}

struct Selector<'a> {
    workspace: &'a Workspace,
    run: &'a dyn Witness,
    scopes: &'a [RunScope],
    snapshot: Option<&'a Snapshot>,
    today: &'a [(&'a Target, CrateOutline)],
    /// Whether some code asks on which line other code stands.
    sees_positions: bool,
    functions: Vec<WitnessedFunction<'a>>,
    /// The outlines, when the tests ran, of the targets that have changed since.
    when_recorded: BTreeMap<String, CrateOutline>,
    /// The tests whose callers have been looked for, by their targets and paths.
    changed_tests: BTreeSet<TestKey>,
    affected: Affected,
}

impl<'a> Selector<'a> {
    fn new(
        workspace: &'a Workspace,
        recorded: RecordedRun<'a>,
        today: &'a [(&'a Target, CrateOutline)],
    ) -> Self {
        let RecordedRun { run, scopes, snapshot, sources: recorded } = recorded;
        let sees_positions = today.iter().any(|(_, outline)| {
            outline.functions.values().any(|one| one.reads.callers)
                || outline.items.values().any(|one| one.reads.positions)
        });
        let changed =
            today.iter().filter(|(_, now)| recorded.files.keys().any(|file| now.files.contains(file)));
        let when_recorded =
            changed.map(|(target, _)| (target.label(), recorded.outline(workspace, target))).collect();
        let mut selector = Self {
            workspace,
            run,
            scopes,
            snapshot,
            today,
            sees_positions,
            functions: run.functions(),
            when_recorded,
            changed_tests: BTreeSet::new(),
            affected: Affected {
                files: recorded
                    .files
                    .iter()
                    .map(|(file, was)| (file.clone(), *was == EarlierFile::Absent))
                    .collect(),
                ..Affected::default()
            },
        };
        selector.affected.names =
            run.tests().iter().map(|test| selector.name_today(test, recorded)).collect();
        let ran = selector
            .affected
            .names
            .iter()
            .zip(run.tests())
            .filter(|(_, test)| test.outcome != Outcome::Ignored);
        selector.affected.recorded = ran.filter_map(|(name, _)| name.clone()).collect();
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
            let target_is_gone = !self.today.is_empty()
                && self.snapshot.is_some_and(|snapshot| snapshot.targets.contains_key(&test.target));
            return named(test.name.clone()).filter(|_| !target_is_gone && !test.shared);
        };
        let path = format!("{}::{}", target.crate_name(), test.name);
        let was_written =
            self.when_recorded.get(&label).is_some_and(|then| then.functions.contains_key(&path));
        // A file of tests that does not parse has no outline.
        let is_gone = was_written
            && now.unparsed.is_empty()
            && !now.files.is_empty()
            && !now.functions.contains_key(&path);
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

    /// The tests of the run for which `wanted` holds.
    fn recorded(&self, wanted: impl Fn(TestId, &TestKey) -> bool) -> Vec<TestKey> {
        let names = self.affected.names.iter().enumerate();
        let known = names.filter_map(|(index, name)| Some((TestId::at(index), name.as_ref()?)));
        known.filter(|(id, name)| wanted(*id, name)).map(|(_, name)| name.clone()).collect()
    }

    /// Selects those, whatever they enter, and returns how many there are.
    fn select_recorded(&mut self, wanted: impl Fn(TestId, &TestKey) -> bool) -> usize {
        let found = self.recorded(wanted);
        self.affected.altered.extend(found.iter().cloned());
        self.affected.tests.extend(found.iter().cloned());
        found.len()
    }

    /// Notes that `functions` may now do something else, and selects the tests that entered one.
    fn select_entering(&mut self, functions: &[FunctionKey]) {
        let found = self.recorded(|id, _| functions.iter().any(|key| self.run.has_entered(id, *key)));
        self.affected.tests.extend(found);
        self.affected.functions.extend(functions);
    }

    /// Selects the tests that `item`, of `target`, can affect.
    fn select_for_item(&mut self, target: &Target, item: &ItemOutline, why: String) {
        if !item.makes_only_tests {
            return self.select_all(&reach::of_target(self.workspace, target, item.role == Role::Test), why);
        }
        let label = target.label();
        self.select_recorded(|_, (own, name)| {
            *own == label && name.split("::").any(|step| item.calls.contains(step))
        });
    }

    fn select_all(&mut self, reach: &TargetLabels, why: String) {
        if reach.is_empty() {
            return;
        }
        self.affected.touch(reach);
        let tests = self.run.tests();
        let count = if self.snapshot.is_some() {
            // A test can start a program of a package that it does not depend on.
            let programs = self.today.iter().filter(|(target, _)| target.kind == TargetKind::Bin);
            for (program, outline) in programs.filter(|(program, _)| reach.contains(&program.label())) {
                let own = self.functions.iter().filter(|function| outline.files.contains(function.file));
                let keys = Vec::from_iter(own.map(|function| function.key));
                let starts = |id: TestId| keys.iter().any(|key| self.run.has_entered(id, *key));
                let starters =
                    self.recorded(|id, (label, _)| reach::package_of(label) != program.package && starts(id));
                self.select_recorded(|_, name| starters.contains(name));
            }
            self.select_recorded(|id, (label, _)| {
                reach.contains(label) && tests[id.index()].outcome != Outcome::Ignored
            })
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

    /// Selects the tests that failed, and those in the touched packages whose counts were lost.
    fn select_unsettled(&mut self) {
        let (run, scopes, touched) = (self.run, self.scopes, self.affected.touched.clone());
        self.select_recorded(|id, (label, _)| {
            let Test { target, name, outcome, .. } = &run.tests()[id.index()];
            let is_unheard =
                || scopes.iter().any(|scope| scope.unheard.contains(&(target.clone(), name.clone())));
            *outcome == Outcome::Failed || touched.contains(reach::package_of(label)) && is_unheard()
        });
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
        let own = self.functions.iter().filter(|function| {
            function.file == file && is_within(without_crate(function.name), without_crate(name))
        });
        let (keys, evaluated): (Vec<_>, Vec<_>) =
            own.map(|function| (function.key, function.is_evaluated)).unzip();
        self.select_entering(&keys);
        let mut shared = self.run.tests().iter().enumerate().filter(|(_, test)| test.shared);
        if let Some(reason) = self.run.blind_spot(name, file) {
            Err(format!("is not measured ({reason})"))
        } else if keys.is_empty() {
            Err("is not measured".to_owned())
        } else if evaluated.contains(&true) {
            Err("the compiler runs it".to_owned())
        } else if shared.any(|(id, _)| keys.iter().any(|key| self.run.has_entered(TestId::at(id), *key))) {
            Err("ran on threads that tests share".to_owned())
        } else {
            Ok(())
        }
    }

    /// A doctest that is only compiled enters no function, but a new signature can break it.
    fn select_unrun_doctests(&mut self, target: &Target) {
        let (run, reach) = (self.run, reach::of_target(self.workspace, target, false));
        let unrun = |id: TestId| run.is_idle(id) && run.tests()[id.index()].outcome != Outcome::Ignored;
        self.select_recorded(|id, (label, name)| {
            reach.contains(label) && doctests::DoctestName::parse(name).is_some() && unrun(id)
        });
    }

    /// Selects the doctests among `users` that hold one of `names`, or whose text cannot be told.
    fn select_doctests_naming(&mut self, names: &[&str], users: &TargetLabels) {
        let own = self.recorded(|_, (label, _)| reach::is_doctests(label) && users.contains(label));
        let (mut files, mut naming) = (BTreeMap::new(), BTreeSet::new());
        for (test, name) in own.iter().filter_map(|test| Some((test, doctests::DoctestName::parse(&test.1)?)))
        {
            let read = || {
                doctests::fences(
                    &EarlierSources::default().read(self.workspace, name.file).unwrap_or_default(),
                )
            };
            let fence =
                files.entry(name.file).or_insert_with(read).iter().find(|fence| fence.line == name.line);
            let holds = |text: &str| {
                text.split(|sign: char| !sign.is_alphanumeric() && sign != '_')
                    .any(|word| names.contains(&word))
            };
            naming.extend(fence.is_none_or(|fence| holds(&fence.text)).then_some(test));
        }
        self.select_recorded(|_, name| naming.contains(name));
    }

    fn compare_doctests(&mut self, earlier: &EarlierSources, file: &str) {
        let [then, now] = self.fences(earlier, file);
        // A doctest that is not in a fenced line comment cannot be followed, so any edit of its file selects it.
        let successors = doctests::successors(&then, &now);
        let is_unchanged = |line| {
            then.iter()
                .zip(&successors)
                .any(|(old, new)| new.is_some_and(|new| new.line == line && new.text == old.text))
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
