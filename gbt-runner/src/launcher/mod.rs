//! The one way to start a test or a generated program.
//!
//! A [`Launch`] says, as plain data, what to run and under which terms. A [`Launcher`] carries it out, and gives a
//! [`TestRun`]. What the variables and the mail mean is the caller's affair.

mod board;
mod case;
mod command;
mod connection;
mod local;
mod mailbox;
#[cfg(unix)]
mod server;

pub(crate) use case::TestHarness;
pub use case::{TestCase, TestKey, TestKind};
pub(crate) use local::LocalLauncher;
pub use mailbox::{Loss, warn_of_losses};

use crate::Result;
use crate::isolation::{Footprint, Needs};
use crate::process::{Exit, Limits};
use camino::Utf8Path;
use gbt_model::trace::{Trace, TraceError};
use gbt_model::{Outcome, Recording};
use std::fmt::Debug;
use std::io::{Read, Write};
use std::time::Duration;

/// The most tests that a [forked](Launch::may_fork) process runs. A larger batch is started anew.
pub const MOST_FORKED: usize = 128;

/// Starts processes, for any number of threads. Whatever a process leaves running is killed.
///
/// Once the work is cancelled, what is running is killed, nothing more starts, and every method fails with
/// [`Error::Cancelled`](crate::Error::Cancelled). So a killed run never passes for one that failed.
pub trait Launcher: Debug + Send + Sync {
    /// Runs `launch` to its end.
    fn run(&self, launch: &Launch<'_>) -> Result<TestRun>;

    /// Starts `launch` for a caller that talks to it, through its standard input. The limit on time is that of each
    /// read or write. Its standard error is dropped unless it `keeps_errors`, and nothing else is collected.
    fn connect(&self, launch: &Launch<'_>, keeps_errors: bool) -> Result<Box<dyn Conversation>>;
}

/// A process that is being talked to. It is killed when this is dropped.
pub trait Conversation: Read + Write + Send {
    /// Kills it, unless it has died already, and says how it ended.
    fn end(self: Box<Self>) -> Result<TestRun>;
}

/// One process to run.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Launch<'a> {
    pub task: Task<'a>,
    /// Its variables, beyond Cargo's. Of two with one name, the later counts.
    pub env: Vec<(&'a str, String)>,
    pub limits: Limits,
    pub confinement: Confinement<'a>,
    pub console: Console,
    /// Whether to collect what its probes record.
    pub traces: bool,
    /// The files that it shares with the caller.
    pub mail: Option<Mail>,
    /// Whether it gets a board, for its [marks](TestRun::marks).
    pub board: bool,
    /// Whether its executable may hold the runtime's fork server. A process that is forked gives its output only if it
    /// has several tests and fails.
    pub may_fork: bool,
}

/// What a process is started for.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum Task<'a> {
    /// One test of any kind, all of whose output is shown.
    Test {
        case: &'a TestCase,
        /// The tests to run before it.
        after: &'a [String],
    },
    /// Some `#[test]`s of one target, whose output is a [`Transcript`](crate::Transcript).
    Batch {
        /// At least one.
        cases: Vec<&'a TestCase>,
        /// The tests to run before them.
        after: &'a [String],
        /// How many run at once.
        threads: usize,
    },
    /// Naming the tests in an executable.
    Listing {
        /// Any test of it.
        case: &'a TestCase,
        /// libtest's arguments that choose among them.
        filters: &'a [String],
    },
    /// A program that Cargo did not build. It runs in an empty folder, which is also that for its temporary files.
    /// There is one for a program that `lasts` and one for any other, so only one of each may run at a time.
    Program { path: &'a Utf8Path, arguments: Vec<String>, lasts: bool },
}

/// What a process may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement<'a> {
    /// All that it can under `cargo test`.
    Open,
    /// The same, and its [footprint](TestRun::footprint) is noted.
    Watched,
    /// Watched too, but with the temporary folder and the variables that it will have when it is confined.
    Rehearsed(&'a Needs),
    /// It can write only to its own folders, and as these say.
    Confined(&'a Needs),
    /// It dies of [`SEAL_SIGNAL`](crate::SEAL_SIGNAL) if it tries to change a file, use the network, or start or signal a process.
    /// That needs [`can_seal`](crate::can_seal).
    Sealed,
}

/// Whom a process reads from and prints to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Console {
    /// It has no input, and its output is kept.
    Captured,
    /// Its output is kept, and it can read the terminal, if there is one. No other test may be running.
    Terminal,
    /// It talks to the user, and has no limit on time.
    User,
}

/// Files in a folder that one run has to itself.
#[derive(Clone, Debug, Default)]
pub struct Mail {
    /// The variable that leads the process there.
    pub variable: &'static str,
    /// The file that the variable names, or else it names the folder.
    pub named: Option<&'static str>,
    /// A file for the process to read, and its content.
    pub given: Option<(&'static str, Vec<u8>)>,
    /// An empty file for it to append to, which comes back as [`TestRun::mail`].
    pub wanted: Option<&'static str>,
    /// What an executable holds if it is sure to write to that.
    pub mark: Option<&'static str>,
}

/// How a process ended, and what it left.
#[derive(Clone, Debug)]
pub struct TestRun {
    /// Its outcome. One that ran out of time has failed.
    pub outcome: Outcome,
    /// How it ended.
    pub exit: Exit,
    /// What it printed. The middle of a very long output is left out.
    pub output: String,
    /// How long it took, on the clock.
    pub duration: Duration,
    /// The trace of each of its processes that ran a probe.
    pub traces: Vec<Vec<u8>>,
    /// What it wrote to the file that was [wanted](Mail::wanted).
    pub mail: Vec<u8>,
    /// Why a trace or some mail is missing, if a process said so.
    pub loss: Option<Loss>,
    /// What its processes posted on its [board](Launch::board), in order.
    pub marks: Vec<u16>,
    /// What it touched, if it was to be watched and could be.
    pub footprint: Option<Footprint>,
}

impl<'a> Launch<'a> {
    /// `task` as `cargo test` would run it: with no limits, and nothing collected but its output.
    pub fn of(task: Task<'a>) -> Self {
        Self {
            task,
            env: Vec::new(),
            limits: Limits::default(),
            confinement: Confinement::Open,
            console: Console::Captured,
            traces: false,
            mail: None,
            board: false,
            may_fork: false,
        }
    }

    /// The same, for one test alone.
    pub fn test(case: &'a TestCase) -> Self {
        Self::of(Task::Test { case, after: &[] })
    }
}

impl TestRun {
    /// The run of `task` that came to `exit`, and left nothing.
    pub fn ended(task: &Task<'_>, exit: Exit) -> Self {
        let is_meant_to_fail =
            |case: &TestCase| matches!(case.kind, TestKind::Doctest { should_panic: true, .. });
        let should_panic = matches!(task, Task::Test { case, .. } if is_meant_to_fail(case));
        let passed = exit != Exit::TimedOut && (exit == Exit::Code(0)) != should_panic;
        Self::of(if passed { Outcome::Passed } else { Outcome::Failed }, exit)
    }

    fn of(outcome: Outcome, exit: Exit) -> Self {
        let (output, duration, traces, mail, loss, marks, footprint) = Default::default();
        Self { outcome, exit, output, duration, traces, mail, loss, marks, footprint }
    }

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
