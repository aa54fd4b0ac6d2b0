//! The command line of each kind of task.

use super::{Task, TestCase, TestKind};
use crate::Result;
use crate::libtest::NUMBER_VAR;
use camino::Utf8Path;
use gbt_model::store::{RUN_VAR, TEST_VAR, TRACE_DIR_VAR};
use gbt_store::files;
use std::process::Command;

/// The command that does `task`. It may write in `scratch`.
pub fn of_task(task: &Task<'_>, scratch: &Utf8Path) -> Result<Command> {
    let mut command;
    match task {
        Task::Test { case, after } => {
            command = bare(case);
            command.env(TEST_VAR, &case.name).args(&case.harness.arguments);
            match case.kind {
                // What libtest captures is lost when a test aborts or runs out of time.
                TestKind::Libtest => {
                    _ = command.args(["--exact", "--include-ignored", "--nocapture", &case.name])
                }
                TestKind::Doctest { merged: Some(number), .. } => {
                    _ = command.env(NUMBER_VAR, number.to_string())
                }
                _ => {}
            }
            if !after.is_empty() {
                command.arg("--test-threads=1").args(*after);
            }
        }
        Task::Batch { cases, after, threads } => {
            command = bare(cases[0]);
            command.args(batch_arguments(cases, after, *threads));
        }
        Task::Listing { case, filters } => {
            command = bare(case);
            command.args(["--list", "--format=terse"]).args(*filters).args(&case.harness.arguments);
            // Constructors can call rewritten code. What they record belongs to no test.
            command.env(TRACE_DIR_VAR, scratch);
        }
        Task::Program { path, arguments, lasts } => {
            let folder = scratch.join(if *lasts { "lasting-calls" } else { "calls" });
            files::empty_folder(&folder)?;
            command = Command::new(path);
            command.args(arguments).current_dir(&folder).env("TMPDIR", &folder);
            command.env(RUN_VAR, "1").env_remove(TRACE_DIR_VAR);
        }
    }
    Ok(command)
}

/// The executable of `case` in Cargo's folder and environment, with nothing that picks a test.
pub fn bare(case: &TestCase) -> Command {
    let (harness, executable) = (&case.harness, case.executable.as_str());
    let mut words = harness.runner.iter().map(String::as_str).chain([executable]);
    let mut command = Command::new(words.next().unwrap_or(executable));
    command.args(words).current_dir(&harness.folder).env(RUN_VAR, "1");
    command.envs(harness.variables.iter().map(|(name, value)| (name, value))).env_remove(TRACE_DIR_VAR);
    command
}

/// The arguments that make libtest run the tests `after` and `cases`.
pub fn batch_arguments(cases: &[&TestCase], after: &[String], threads: usize) -> Vec<String> {
    let options = ["--exact", "--include-ignored", &format!("--test-threads={threads}"), "--color=never"];
    let names = after.iter().chain(cases.iter().map(|case| &case.name));
    cases[0]
        .harness
        .arguments
        .iter()
        .cloned()
        .chain(options.map(String::from))
        .chain(names.cloned())
        .collect()
}
