//! The tests of a build.

mod arguments;
mod company;
mod testbed;

pub use arguments::TestArguments;
pub use company::find_company;
pub use testbed::{SharingGuess, Testbed};

use crate::build::CargoCall;
use crate::launcher::{Launch, Task, TestCase, TestHarness, TestKind};
use crate::{Build, Error, Listener, Result, Target, Transcript, Workspace, doctest, slow};
use camino::Utf8PathBuf;
use gbt_model::Outcome;
use std::collections::BTreeSet;
use std::sync::Arc;

impl<O> Build<O> {
    /// The selected tests, in the order in which `cargo test` runs them. Doctests are compiled now, unless
    /// those of an earlier run are still good.
    pub fn tests(&self, listener: &dyn Listener) -> Result<Vec<TestCase>> {
        let mut tests = self.tests_without_doctests(listener)?;
        tests.extend(self.doctests(&|_| true, listener)?);
        Ok(tests)
    }

    /// The selected tests of the test executables.
    pub fn tests_without_doctests(&self, listener: &dyn Listener) -> Result<Vec<TestCase>> {
        let mut tests = Vec::new();
        for call in self.calls.iter().filter(|call| !call.is_rustdoc) {
            let executable = call.folder.join(call.arguments.first().map_or("", String::as_str));
            let Some(unit) = self.units.iter().find(|unit| unit.executable.as_ref() == Some(&executable))
            else {
                return Err(Error::Invalid(format!(
                    "{executable} is not a test of this workspace; select members only"
                )));
            };
            let (listing, target) =
                (format!("the listing of the tests of {}", unit.target.label()), &unit.target);
            tests.extend(slow::naming(&listing, "", listener, || self.tests_of(target, executable, call))?);
        }
        Ok(tests)
    }

    /// The selected doctests of the packages that are `wanted`.
    pub fn doctests(&self, wanted: &dyn Fn(&str) -> bool, listener: &dyn Listener) -> Result<Vec<TestCase>> {
        let calls = self.calls.iter().filter(|call| call.is_rustdoc && wanted(&call.package()));
        Ok(calls.map(|call| doctest::list(self, call, listener)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) fn harness(
        &self,
        target: &Target,
        call: &CargoCall,
        arguments: Vec<String>,
    ) -> Arc<TestHarness> {
        Arc::new(TestHarness {
            target: target.clone(),
            folder: call.folder.clone(),
            variables: call.variables.clone(),
            runner: self.plan.toolchain.runner.clone(),
            arguments,
            launcher: self.testbed.launcher.clone(),
        })
    }

    fn tests_of(&self, target: &Target, executable: Utf8PathBuf, call: &CargoCall) -> Result<Vec<TestCase>> {
        let TestArguments { all, filters, passed_on, run_ignored, .. } = &self.test_arguments;
        let libtest = uses_libtest(&self.workspace, target);
        let harness = self.harness(target, call, if libtest { passed_on } else { all }.clone());
        let case = |name: &str, kind| TestCase::of(harness.clone(), executable.clone(), name, kind);
        let whole = case(&target.name, TestKind::Custom);
        if !libtest {
            return Ok(vec![whole]);
        }
        let names = list(&whole, filters)?;
        let none_ignored = *run_ignored || names.is_empty();
        let ignored = if none_ignored { Vec::new() } else { list(&whole, &["--ignored".into()])? };
        let ignored = BTreeSet::from_iter(ignored);
        let kind = |name: &String| match ignored.contains(name) {
            true => TestKind::Decided { outcome: Outcome::Ignored, output: String::new() },
            false => TestKind::Libtest,
        };
        Ok(names.iter().map(|name| case(name, kind(name))).collect())
    }
}

/// The tests that `filters` choose in the executable of `case`.
fn list(case: &TestCase, filters: &[String]) -> Result<Vec<String>> {
    let run = case.launch(&Launch::of(Task::Listing { case, filters }))?;
    match run.outcome {
        Outcome::Passed => Ok(Transcript(&run.output).listed().map(str::to_owned).collect()),
        _ => Err(Error::Listing { target: case.target.clone(), output: run.output }),
    }
}

/// Whether `target` lacks `harness = false`, which `cargo metadata` does not tell.
fn uses_libtest(workspace: &Workspace, target: &Target) -> bool {
    let harness = || {
        let package = workspace.packages.iter().find(|package| package.name == target.package)?;
        let manifest: toml::Value = toml::from_str(&std::fs::read_to_string(&package.manifest).ok()?).ok()?;
        let table = match manifest.get(target.kind.table())? {
            toml::Value::Array(tables) => tables
                .iter()
                .find(|table| table.get("name").and_then(toml::Value::as_str) == Some(&target.name))?,
            table => table,
        };
        table.get("harness")?.as_bool()
    };
    harness().unwrap_or(true)
}
