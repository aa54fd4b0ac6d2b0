//! One test, and what it takes to start it.

use super::{Launch, Launcher, TestRun};
use crate::{Result, Target};
use camino::Utf8PathBuf;
use gbt_model::Outcome;
use std::sync::Arc;

/// A test as it is called today: its target's label, and its name.
pub type TestKey = (String, String);

/// A test of a [`Build`](crate::Build). It can be run for as long as the build lives, from any thread.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// The name that `cargo test` prints. A target without libtest is one test, with the target's name.
    pub name: String,
    /// Its target's [label](crate::Target::label), or `PACKAGE::doc` for a doctest.
    pub target: String,
    /// How it is run.
    pub kind: TestKind,
    /// The file that runs it. Empty if nothing [runs](TestCase::runs).
    pub executable: Utf8PathBuf,
    pub(crate) harness: Arc<TestHarness>,
}

/// How a [`TestCase`] is run.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum TestKind {
    /// A `#[test]`.
    Libtest,
    /// A whole target with `harness = false`.
    Custom,
    /// A doctest, compiled once and kept.
    Doctest {
        /// Its number in an executable of merged doctests.
        merged: Option<usize>,
        /// Whether it passes by failing.
        should_panic: bool,
    },
    /// Nothing runs: it is ignored, or is a doctest that only has to compile, or not to, or that does not.
    Decided {
        /// Its outcome.
        outcome: Outcome,
        /// Why it failed.
        output: String,
    },
}

/// What the tests of one target share.
#[derive(Debug)]
pub struct TestHarness {
    /// For doctests, the library.
    pub target: Target,
    /// The folder in which Cargo would run them, and the variables that it would set.
    pub folder: Utf8PathBuf,
    pub variables: Vec<(String, String)>,
    /// The user's runner and its first arguments, or nothing.
    pub runner: Vec<String>,
    /// The user's arguments for each process.
    pub arguments: Vec<String>,
    pub launcher: Arc<dyn Launcher>,
}

impl TestCase {
    /// The test `name` of `target`, which only `launcher` knows how to run. No build holds it.
    pub fn stand_in(target: &Target, name: &str, kind: TestKind, launcher: Arc<dyn Launcher>) -> Self {
        let (folder, variables, runner, arguments) = Default::default();
        let harness = TestHarness { target: target.clone(), folder, variables, runner, arguments, launcher };
        Self::of(Arc::new(harness), target.label().into(), name, kind)
    }

    pub(crate) fn of(harness: Arc<TestHarness>, executable: Utf8PathBuf, name: &str, kind: TestKind) -> Self {
        Self { name: name.to_owned(), target: harness.target.label(), kind, executable, harness }
    }

    /// Its target and its name.
    pub fn key(&self) -> TestKey {
        (self.target.clone(), self.name.clone())
    }

    /// Whether running it starts a process.
    pub fn runs(&self) -> bool {
        !matches!(self.kind, TestKind::Decided { .. })
    }

    /// All that is put around its executable, as text: a folder, variables, arguments and a runner.
    pub fn surroundings(&self) -> String {
        let TestHarness { folder, variables, runner, arguments, .. } = &*self.harness;
        format!("{:?}", (folder, variables, runner, arguments))
    }

    /// Has the launcher of its build run `launch`, which names this test.
    pub fn launch(&self, launch: &Launch<'_>) -> Result<TestRun> {
        self.harness.launcher.run(launch)
    }
}
