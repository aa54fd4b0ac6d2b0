//! Child processes: each leads a group, which ends with it, and with this process.

mod capture;
mod temp;
mod watchdog;

pub(crate) use capture::Capture;
pub(crate) use temp::TempFolder;
pub(crate) use watchdog::{enable_watchdog, watch};

use crate::{CancelToken, IoContext, Result, sys};
use std::fmt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// What a process may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// Time on the clock.
    pub time: Option<Duration>,
    /// Bytes of heap and stacks, for each process. Only Linux enforces it.
    pub memory: Option<u64>,
}

impl Limits {
    /// These limits of one test, for a process that runs `count` of them.
    pub fn for_tests(self, count: usize) -> Self {
        Self { time: self.time.map(|time| time.saturating_mul(count as u32)), ..self }
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// A process that has ended.
#[derive(Clone, Debug)]
pub struct Finished {
    /// How.
    pub exit: Exit,
    /// Its standard output and error, interleaved. The middle of a very long output is left out.
    pub output: String,
    /// How long it took, on the clock.
    pub duration: Duration,
}

/// A running process and all that it starts. They are killed when this is dropped, and when this process
/// ends, even by `SIGKILL`.
#[derive(Debug)]
pub struct ProcessGroup {
    /// The group's leader.
    pub child: Child,
    token: CancelToken,
}

impl ProcessGroup {
    /// Starts `command` as the leader of a new group, with at most `memory` bytes. It is killed once `token` is cancelled.
    pub fn spawn_until(token: &CancelToken, command: &mut Command, memory: Option<u64>) -> Result<Self> {
        token.check()?;
        sys::lead_group(command);
        let child = watchdog::guard(|| command.spawn()).context("run", command.get_program())?;
        if let Some(bytes) = memory {
            sys::limit_memory(&child, bytes);
        }
        token.enlist(child.id());
        Ok(Self { child, token: token.clone() })
    }

    /// Waits for the leader, which runs `program`. If the work has been cancelled, how it ended says nothing.
    pub fn wait(&mut self, program: impl AsRef<Path>) -> Result<Exit> {
        let status = self.child.wait().context("wait for", program)?;
        self.token.check().map(|()| status.into())
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.token.dismiss(self.child.id());
        sys::kill_group(self.child.id());
        _ = self.child.kill();
        _ = self.child.wait();
        watchdog::release(&self.child);
    }
}

/// Runs a tool such as rustc to its end, with no input, unless `token` calls it off. All its output is kept.
pub fn run_tool(mut command: Command, token: &CancelToken) -> Result<Finished> {
    command.stdin(Stdio::null());
    run_captured(token, command, Limits::default(), Capture::whole())
}

/// Runs `command` to its end in a [`ProcessGroup`], and gives its output to `capture`.
pub fn run_captured(
    token: &CancelToken,
    mut command: Command,
    limits: Limits,
    mut capture: Capture,
) -> Result<Finished> {
    let program = command.get_program().to_owned();
    let (reader, writer) = std::io::pipe().context("run", &program)?;
    command.stdout(writer.try_clone().context("run", &program)?).stderr(writer);
    let start = Instant::now();
    let mut group = ProcessGroup::spawn_until(token, &mut command, limits.memory)?;
    // It holds the pipe's other end.
    drop(command);
    let deadline = limits.time.and_then(|time| start.checked_add(time));
    let ended = sys::wait(&mut group.child, reader, deadline, &mut |bytes| capture.push(bytes));
    let exit = if ended.context("wait for", &program)? { group.wait(&program)? } else { Exit::TimedOut };
    Ok(Finished { exit, output: capture.into_text(), duration: start.elapsed() })
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        sys::signal(status).map_or(Self::Code(status.code().unwrap_or(-1)), Self::Signal)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut => f.write_str("ran out of time"),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, time: Option<Duration>) -> Finished {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run_captured(&CancelToken::default(), command, Limits { time, memory: None }, Capture::bounded())
            .unwrap()
    }

    #[test]
    fn both_streams_and_the_code_are_captured() {
        let finished = shell("echo out; echo err >&2; exit 3", None);
        assert_eq!((finished.exit, finished.output.as_str()), (Exit::Code(3), "out\nerr\n"));
        assert_eq!(shell("kill -9 $$", None).exit, Exit::Signal(9));
    }

    #[test]
    fn endless_output_ends_at_the_deadline_and_stays_small() {
        let finished = shell("yes", Some(Duration::from_millis(100)));
        assert_eq!(finished.exit, Exit::TimedOut);
        assert!(finished.output.len() < 1 << 20);
    }

    #[test]
    fn a_process_left_behind_is_not_waited_for() {
        assert_eq!(shell("sleep 600 &", None).exit, Exit::Code(0));
    }
}
