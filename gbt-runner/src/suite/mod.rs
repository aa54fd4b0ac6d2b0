//! The tests of a build.

mod arguments;
mod case;
mod company;
mod mailbox;

pub use arguments::TestArguments;
pub use case::Launch;
pub use case::{RunOptions, Setting, TestCase, TestKind, TestName, TestRun};
pub use company::find_company;
pub use mailbox::Loss;
pub use mailbox::{Mailbox, warn_of_losses};

use crate::build::Call;
use crate::{Build, Error, Group, IoContext, Listener, Result, Target, Workspace, doctest, slow};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::Outcome;
use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::process::Stdio;
use std::sync::Arc;

impl<O> Build<O> {
    /// The selected tests, in the order in which `cargo test` runs them. Doctests are compiled now, unless
    /// those of an earlier run are still good.
    pub fn tests(&self, listener: &dyn Listener) -> Result<Vec<TestCase>> {
        let mut tests = self.tests_without_doctests(listener)?;
        tests.extend(self.doctests(listener)?);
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

    /// The selected doctests.
    pub fn doctests(&self, listener: &dyn Listener) -> Result<Vec<TestCase>> {
        let calls = self.calls.iter().filter(|call| call.is_rustdoc);
        Ok(calls.map(|call| doctest::list(self, call, listener)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) fn launch(&self, target: &Target, call: Call, arguments: Vec<String>) -> Arc<Launch> {
        Arc::new(Launch {
            target: target.clone(),
            call,
            runner: self.plan.toolchain.runner.clone(),
            arguments,
            scratch_dir: self.scratch_dir(),
            sandbox: self.sandbox.clone(),
            terminal: self.terminal.clone(),
        })
    }

    fn tests_of(&self, target: &Target, executable: Utf8PathBuf, call: &Call) -> Result<Vec<TestCase>> {
        let TestArguments { all, filters, passed_on, run_ignored, .. } = &self.test_arguments;
        let libtest = uses_libtest(&self.workspace, target);
        let launch = self.launch(target, call.clone(), if libtest { passed_on } else { all }.clone());
        let case = |name, kind| TestCase {
            name,
            kind,
            target: target.label(),
            package: target.package.clone(),
            executable: executable.clone(),
            launch: launch.clone(),
        };
        if !libtest {
            return Ok(vec![case(target.name.clone(), TestKind::Custom)]);
        }
        let list = |arguments: &[String]| list(&launch, &executable, arguments, target);
        let names = list(filters)?;
        let none_ignored = *run_ignored || names.is_empty();
        let ignored = if none_ignored { Vec::new() } else { list(&["--ignored".into()])? };
        let ignored = BTreeSet::from_iter(ignored);
        let kind = |name: &String| match ignored.contains(name) {
            true => TestKind::Decided { outcome: Outcome::Ignored, output: String::new() },
            false => TestKind::Libtest,
        };
        Ok(names.iter().map(|name| case(name.clone(), kind(name))).collect())
    }
}

/// The tests that a libtest executable names. The list can be longer than captured output may be.
fn list(
    launch: &Launch,
    executable: &Utf8Path,
    arguments: &[String],
    target: &Target,
) -> Result<Vec<String>> {
    let mut command = launch.command(executable);
    command.args(["--list", "--format=terse"]).args(arguments).args(&launch.arguments);
    command.env(gbt_model::store::TRACE_DIR_VAR, &launch.scratch_dir);
    let mut file = tempfile::tempfile_in(&launch.scratch_dir).context("write to", &launch.scratch_dir)?;
    let handle = || file.try_clone().context("write to", &launch.scratch_dir);
    command.stdin(Stdio::null()).stdout(handle()?).stderr(handle()?);
    let status = Group::spawn(&mut command, None)?.child.wait().context("wait for", executable)?;
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).context("read", &launch.scratch_dir)?;
    let output = String::from_utf8_lossy(&bytes).into_owned();
    if !status.success() {
        return Err(Error::Listing { target: target.label(), output });
    }
    let names =
        output.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
    Ok(names.map(str::to_owned).collect())
}

/// Whether `target` lacks `harness = false`, which `cargo metadata` does not tell.
fn uses_libtest(workspace: &Workspace, target: &Target) -> bool {
    let harness = || {
        let package = workspace.packages.iter().find(|package| package.name == target.package)?;
        let manifest: toml::Value = toml::from_str(&std::fs::read_to_string(&package.manifest).ok()?).ok()?;
        let table = match manifest.get(target.kind.table())? {
            toml::Value::Array(tables) => {
                tables.iter().find(|it| it.get("name").and_then(toml::Value::as_str) == Some(&target.name))?
            }
            table => table,
        };
        table.get("harness")?.as_bool()
    };
    harness().unwrap_or(true)
}
