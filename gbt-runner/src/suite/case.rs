//! One test, and running it in a process of its own.

use super::{Loss, Mailbox};
use crate::build::Call;
use crate::isolation::Sandbox;
use crate::process::run_in_terminal;
use crate::sys::Terminal;
use crate::{Exit, Finished, IoContext, Limits, Result, Target, run_process};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::store::{TEST_VAR, TRACE_DIR_VAR, TRACE_EXTENSION};
use gbt_model::trace::{Trace, TraceError};
use gbt_model::{Outcome, Recording};
use gbt_store::files;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

/// A test as it is called today: its target's label, and its name.
pub type TestName = (String, String);

/// A test of a [`Build`](crate::Build). It can be run for as long as the build lives, from any thread.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// The name that `cargo test` prints. A target without libtest is one test, with the target's name.
    pub name: String,
    /// Its target's [label](crate::Target::label), or `PACKAGE::doc` for a doctest.
    pub target: String,
    /// Its package.
    pub package: String,
    /// How it is run.
    pub kind: TestKind,
    /// The file that runs it. Empty if nothing [runs](TestCase::runs).
    pub executable: Utf8PathBuf,
    pub launch: Arc<Launch>,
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
pub struct Launch {
    /// For doctests, the library.
    pub target: Target,
    pub call: Call,
    /// The user's runner and its first arguments, or nothing.
    pub runner: Vec<String>,
    pub arguments: Vec<String>,
    pub scratch_dir: Utf8PathBuf,
    pub sandbox: Arc<Sandbox>,
    pub terminal: Option<Arc<Terminal>>,
}

/// How to run a test.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Further variables.
    pub env: Vec<(String, String)>,
    /// Its limits.
    pub limits: Limits,
    /// Whether to collect what its processes record.
    pub trace: bool,
    /// What it can reach.
    pub setting: Setting,
    /// The tests to run before it, in its process.
    pub after: Vec<String>,
}

/// What a test can reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Setting {
    /// All that it can under `cargo test`, but for the terminal's input.
    #[default]
    Open,
    /// That too. No other test may be running.
    Attended,
    /// It holds a made-up input, and can write only to its own folders.
    Confined,
}

/// What a test did.
#[derive(Clone, Debug)]
pub struct TestRun {
    /// Its outcome. One that ran out of time has failed.
    pub outcome: Outcome,
    /// How its process ended.
    pub exit: Exit,
    /// What it printed.
    pub output: String,
    /// How long it took, on the clock.
    pub duration: Duration,
    /// The trace of each of its processes that ran a probe.
    pub traces: Vec<Vec<u8>>,
    /// Why a process of it has no trace, if one said so.
    pub loss: Option<Loss>,
}

impl Launch {
    pub fn command(&self, executable: &Utf8Path) -> Command {
        let Some((runner, arguments)) = self.runner.split_first() else {
            return self.call.command(executable.as_str());
        };
        let mut command = self.call.command(runner);
        command.args(arguments).arg(executable);
        command
    }

    /// The arguments that make a libtest executable run the tests `names`, one after the other.
    pub fn in_order<'a>(&'a self, names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
        self.together(names, "--test-threads=1")
    }

    /// The same, with the flag that says on how many `threads`.
    pub fn together<'a>(
        &'a self,
        names: impl Iterator<Item = &'a str>,
        threads: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        let options = ["--exact", "--include-ignored", threads, "--color=never"];
        self.arguments.iter().map(String::as_str).chain(options).chain(names)
    }
}

impl TestCase {
    /// Whether running it starts a process.
    pub fn runs(&self) -> bool {
        !matches!(self.kind, TestKind::Decided { .. })
    }

    /// Its executable in Cargo's folder and environment, with nothing that picks a test.
    pub fn bare_command(&self) -> Command {
        let mut command = self.launch.command(&self.executable);
        command.env_remove(TRACE_DIR_VAR);
        command
    }

    /// The command that runs this test alone, for a caller that has to talk to the process.
    pub fn command(&self) -> Command {
        let mut command = self.bare_command();
        command.env(TEST_VAR, &self.name).args(&self.launch.arguments);
        match self.kind {
            // What libtest captures is lost when a test aborts or runs out of time.
            TestKind::Libtest => command.args(["--exact", "--include-ignored", "--nocapture", &self.name]),
            TestKind::Doctest { merged: Some(number), .. } => {
                command.env(crate::doctest::NUMBER_VAR, number.to_string())
            }
            _ => &mut command,
        };
        command
    }

    /// The outcome that `exit` stands for.
    pub fn outcome_of(&self, exit: Exit) -> Outcome {
        let should_panic = matches!(self.kind, TestKind::Doctest { should_panic: true, .. });
        let passed = exit != Exit::TimedOut && (exit == Exit::Code(0)) != should_panic;
        if passed { Outcome::Passed } else { Outcome::Failed }
    }

    /// Runs it. Whatever it leaves running is killed.
    pub fn run(&self, options: &RunOptions) -> Result<TestRun> {
        if let TestKind::Decided { outcome, output } = &self.kind {
            let (exit, duration) = (Exit::Code((*outcome == Outcome::Failed).into()), Duration::ZERO);
            return Ok(TestRun {
                outcome: *outcome,
                exit,
                output: output.clone(),
                duration,
                traces: Vec::new(),
                loss: None,
            });
        }
        let mailbox = options.trace.then(|| Mailbox::new(&self.launch.scratch_dir)).transpose()?;
        let mut command = self.command();
        if !options.after.is_empty() {
            command.arg("--test-threads=1").args(&options.after);
        }
        command
            .envs(mailbox.iter().map(|mailbox| (TRACE_DIR_VAR, &mailbox.folder)))
            .envs(options.env.iter().cloned());
        let finished = match (options.setting, &self.launch.terminal) {
            (Setting::Confined, _) => {
                self.launch.sandbox.enclose(command, |command| run_process(command, options.limits))?.0
            }
            (Setting::Attended, Some(terminal)) => run_in_terminal(command, options.limits, terminal)?,
            _ => run_process(command, options.limits)?,
        };
        self.collect(finished, mailbox.as_ref())
    }

    /// The run that has `finished`, with what it left in `mailbox`.
    pub fn collect(
        &self,
        Finished { exit, output, duration }: Finished,
        mailbox: Option<&Mailbox>,
    ) -> Result<TestRun> {
        let traces = mailbox.into_iter().flat_map(|mailbox| files::entries(&mailbox.folder));
        let traces = traces.filter(|path| path.extension() == Some(TRACE_EXTENSION));
        let mut traces: Vec<_> =
            traces.map(|path| std::fs::read(&path).context("read", &path)).collect::<Result<_>>()?;
        // A process that was killed while it made its trace had counted nothing yet.
        traces.retain(|bytes| bytes.iter().take(size_of::<u64>()).any(|byte| *byte != 0));
        let loss = mailbox.and_then(|mailbox| mailbox.loss(&output));
        Ok(TestRun { outcome: self.outcome_of(exit), exit, output, duration, traces, loss })
    }
}

impl TestRun {
    /// All that its processes recorded, and why some of what they did is missing, if any is.
    pub fn recording(&self) -> Result<(Recording, Option<Loss>), TraceError> {
        let (mut all, mut loss) = (Recording::default(), self.loss.clone());
        for bytes in &self.traces {
            let trace = Trace::decode(bytes)?;
            loss = loss.or(trace.overflow.map(Loss::of));
            all.absorb(trace.into_recording());
        }
        Ok((all, loss))
    }
}
