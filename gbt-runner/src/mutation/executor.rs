//! Runs tests of one target in one process: forked from a server where that works, and spawned elsewhere.

#[cfg(unix)]
use super::server::Servers;
use crate::{Exit, IoContext, Limits, Result, TestCase, TestKind, run_process};
use camino::Utf8PathBuf;
use gbt_model::Outcome;
use gbt_model::mutation::observation::OUT_OF_STEPS;
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// With backtraces, a panic would cost more than a hundred runs.
pub const QUIET_PANICS: [(&str, &str); 2] = [("RUST_BACKTRACE", "0"), ("RUST_LIB_BACKTRACE", "0")];

/// Switches make frames larger. A test that overflows its stack for that reason gets this many bytes.
const LARGE_STACK: &str = "268435456";

/// One process to run.
pub struct Job<'a> {
    /// Its tests, all of one target. Only tests of libtest can be more than one.
    pub tests: Vec<&'a TestCase>,
    pub env: Vec<(&'static str, String)>,
    /// With no limit on memory, it gets a large stack too.
    pub limits: Limits,
}

/// How a [`Job`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Passed,
    Failed,
    OutOfSteps,
    OutOfTime,
}

/// A finished [`Job`].
pub struct Ran {
    pub end: End,
    /// What it printed, if it had several tests and did not pass.
    pub output: String,
    pub duration: Duration,
}

/// Runs jobs for any number of threads.
pub struct Executor {
    scratch: Utf8PathBuf,
    #[cfg(unix)]
    servers: Servers,
}

impl Executor {
    pub fn new(scratch: Utf8PathBuf) -> Self {
        Self {
            #[cfg(unix)]
            servers: Servers::new(scratch.clone()),
            scratch,
        }
    }

    /// An empty file that is removed when it is dropped.
    pub fn temporary_file(&self) -> Result<NamedTempFile> {
        NamedTempFile::new_in(&self.scratch).context("write to", &self.scratch)
    }

    pub fn run(&self, job: &Job<'_>) -> Result<Ran> {
        let start = Instant::now();
        let served = cfg_select! {
            unix => self.servers.run(job)?,
            _ => None,
        };
        let (exit, output) = served.map_or_else(|| job.spawn(), Ok)?;
        let has_budget = job.env.iter().any(|(name, _)| *name == gbt_model::mutation::observation::STEPS_VAR);
        let end = match exit {
            Exit::TimedOut => End::OutOfTime,
            Exit::Code(OUT_OF_STEPS) if has_budget => End::OutOfSteps,
            _ if job.tests[0].outcome_of(exit) == Outcome::Passed => End::Passed,
            _ => End::Failed,
        };
        Ok(Ran { end, output, duration: start.elapsed() })
    }
}

impl Job<'_> {
    /// The arguments that make a libtest executable run its tests, one after the other.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let own = self.tests[0].launch.arguments.iter().map(String::as_str);
        let options = ["--exact", "--include-ignored", "--test-threads=1", "--color=never"];
        own.chain(options).chain(self.tests.iter().map(|it| it.name.as_str()))
    }

    fn spawn(&self) -> Result<(Exit, String)> {
        let first = self.tests[0];
        let mut command =
            if first.kind == TestKind::Libtest { first.bare_command() } else { first.command() };
        if first.kind == TestKind::Libtest {
            command.args(self.arguments());
        }
        command.envs(QUIET_PANICS).envs(self.env.iter().cloned());
        if self.limits.memory.is_none() {
            command.env("RUST_MIN_STACK", LARGE_STACK);
        }
        run_process(command, self.limits).map(|it| (it.exit, it.output))
    }
}

impl Ran {
    /// Whether libtest said that `test` passed.
    pub fn passed(&self, test: &TestCase) -> bool {
        let mut results =
            self.output.lines().filter_map(|it| it.strip_prefix("test ")?.strip_suffix(" ... ok"));
        results.any(|it| it.strip_suffix(" - should panic").unwrap_or(it) == test.name)
    }
}
