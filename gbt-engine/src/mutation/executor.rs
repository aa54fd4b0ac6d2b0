//! Runs tests of one target in one process: forked from a server where that works, and spawned elsewhere.

#[cfg(unix)]
use super::server::Servers;
use gbt_model::Outcome;
use gbt_model::mutation::observation::OUT_OF_STEPS;
use gbt_runner::isolation::{Footprint, Leave, Needs, Sandbox, TempFolder};
use gbt_runner::{Exit, Finished, Limits, Result, TestCase, TestKind, run_process};
use std::process::Command;
use std::time::{Duration, Instant};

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
    /// Those of its first test. Tests that share a process need nothing unusual.
    pub needs: &'a Needs,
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
#[derive(Default)]
pub struct Executor {
    #[cfg(unix)]
    servers: Servers,
}

impl Executor {
    /// Runs `job`, confined.
    pub fn run(&self, job: &Job<'_>) -> Result<Ran> {
        let start = Instant::now();
        let served = cfg_select! {
            unix => self.servers.run(job)?,
            _ => None,
        };
        let spawn = || {
            let (command, temp) = job.command()?;
            let finished =
                job.sandbox().confine(temp.as_ref(), job.needs, || run_process(command, job.limits));
            finished.map(|finished| (finished.exit, finished.output))
        };
        let (exit, output) = served.map_or_else(spawn, Ok)?;
        Ok(job.ran(Finished { exit, output, duration: start.elapsed() }))
    }
}

impl Job<'_> {
    /// Runs it on the original, without confining it, and returns what it touches if that can be seen.
    pub fn watch(&self) -> Result<(Ran, Option<Footprint>)> {
        let (command, temp) = self.command()?;
        let run = || run_process(command, self.limits);
        // Watching keeps a program from gaining privileges, as confinement does.
        let (finished, footprint) = if self.needs.leave == Leave::All {
            (run()?, None)
        } else {
            self.sandbox().watch(temp.as_ref(), run)?
        };
        Ok((self.ran(finished), footprint))
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.tests[0].launch.sandbox
    }

    /// The arguments that make a libtest executable run its tests.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let names = self.needs.after.iter().chain(self.tests.iter().map(|test| &test.name));
        self.tests[0].launch.in_order(names.map(String::as_str))
    }

    fn command(&self) -> Result<(Command, Option<TempFolder>)> {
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
        let temp = (!self.needs.shares_temp).then(TempFolder::new).transpose()?;
        Sandbox::prepare(&mut command, temp.as_ref(), self.needs.leave);
        Ok((command, temp))
    }

    fn ran(&self, Finished { exit, output, duration }: Finished) -> Ran {
        let has_budget =
            self.env.iter().any(|(name, _)| *name == gbt_model::mutation::observation::STEPS_VAR);
        let end = match exit {
            Exit::TimedOut => End::OutOfTime,
            Exit::Code(OUT_OF_STEPS) if has_budget => End::OutOfSteps,
            _ if self.tests[0].outcome_of(exit) == Outcome::Passed => End::Passed,
            _ => End::Failed,
        };
        Ran { end, output, duration }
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
