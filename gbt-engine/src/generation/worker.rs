//! The process of the harness, which is started again whenever a candidate ends it.
//!
//! The runtime's `distance::serve` describes the messages.

use super::Library;
use camino::Utf8PathBuf;
use gbt_model::generation::Writer;
use gbt_runner::{Error, Exit, Group, IoContext, Result, sys};
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

/// The longest reply that is believed. The crate's `unsafe` code can make the harness write anything.
const MAX_REPLY: u64 = 1 << 26;

const SIGABRT: i32 = 6;

/// Runs candidates in a child process.
pub struct Worker<'a> {
    library: &'a Library<'a>,
    program: Utf8PathBuf,
    process: Option<Process>,
    /// Whether each candidate is answered at once. That costs a system call, and shows which one ended the process.
    eager: bool,
    frame: Vec<u8>,
    /// How long a request may take before the rest of its candidates are given up.
    patience: Option<Duration>,
}

/// What one candidate may use.
#[derive(Clone, Copy, Debug)]
pub struct WorkerLimits {
    /// Starts of functions and of loop bodies.
    pub steps: u64,
    /// Time on the clock, for what takes no steps: a deadlock, a sleep, a loop in another crate.
    pub time: Duration,
    /// Bytes, for the whole process.
    pub memory: u64,
}

/// How a candidate was answered.
pub enum Reply<'a> {
    /// With these bytes.
    Answer(&'a [u8]),
    /// Not within its time.
    TimedOut,
    /// Not at all: the process died, for this reason.
    Crashed(String),
}

struct Process {
    group: Group,
    socket: BufReader<sys::Socket>,
}

impl<'a> Worker<'a> {
    /// A worker for the harness `program`. No process starts yet.
    ///
    /// With `patience`, many slow candidates cannot overrun a budget of time, but the clock affects which are run.
    pub fn new(library: &'a Library<'a>, program: Utf8PathBuf, patience: Option<Duration>) -> Self {
        Self { library, program, process: None, eager: false, frame: Vec::new(), patience }
    }

    /// Runs `candidates` in order and passes on each reply. It stops after one that times out, or exhausts its patience.
    pub fn run(
        &mut self,
        candidates: &[&[u8]],
        observes: bool,
        limits: WorkerLimits,
        reply: &mut dyn FnMut(Reply<'_>),
    ) -> Result<()> {
        let mut rest = candidates;
        while !rest.is_empty() {
            let mut process = self.process.take().map_or_else(|| self.start(limits, Stdio::null()), Ok)?;
            let attributable = self.eager || rest.len() == 1;
            let request = request(rest, limits.steps, observes, self.eager);
            match self.exchange(&mut process, &request, &mut rest, reply) {
                Ok(tired) => self.process = (!tired).then_some(process),
                Err(_) if rest.is_empty() => {}
                Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => break,
                Err(_) if !attributable => self.eager = true,
                Err(error) if is_timeout(&error) => {
                    reply(Reply::TimedOut);
                    break;
                }
                Err(_) => {
                    reply(Reply::Crashed(process.cause_of_death("")));
                    rest = &rest[1..];
                }
            }
        }
        Ok(())
    }

    /// Runs one candidate, with checks, in a process of its own.
    pub fn run_alone(
        &mut self,
        candidate: &[u8],
        limits: WorkerLimits,
        reply: &mut dyn FnMut(Reply<'_>),
    ) -> Result<()> {
        // The folder is emptied for each process, so two cannot share it.
        self.process = None;
        let log = self.library.scratch_dir().join("stderr");
        let mut process = self.start(limits, File::create(&log).context("create", &log)?.into())?;
        let mut rest = &[candidate][..];
        match self.exchange(&mut process, &request(rest, limits.steps, true, true), &mut rest, reply) {
            Err(error) if !rest.is_empty() && is_timeout(&error) => reply(Reply::TimedOut),
            Err(_) if !rest.is_empty() => {
                let printed = fs::read(&log).unwrap_or_default();
                reply(Reply::Crashed(process.cause_of_death(&String::from_utf8_lossy(&printed))));
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&self, limits: WorkerLimits, stderr: Stdio) -> Result<Process> {
        let (ours, theirs) = sys::socket_pair(limits.time).map_err(|error| match error.kind() {
            io::ErrorKind::Unsupported => {
                Error::Invalid("`cargo gbt generate` runs only on Unix systems".into())
            }
            _ => Error::Invalid(format!("cannot connect to the harness: {error}")),
        })?;
        let mut command = self.library.command(&self.program)?;
        command.stdin(theirs).stdout(Stdio::null()).stderr(stderr);
        let group = self.library.confine(|| Group::spawn(&mut command, Some(limits.memory)))?;
        Ok(Process { group, socket: BufReader::with_capacity(1 << 16, ours) })
    }

    /// Sends a request, and takes each candidate that is answered off `rest`. Says whether the process is tired.
    fn exchange(
        &mut self,
        process: &mut Process,
        request: &[u8],
        rest: &mut &[&[u8]],
        reply: &mut dyn FnMut(Reply<'_>),
    ) -> io::Result<bool> {
        let start = Instant::now();
        process.socket.get_mut().write_all(request)?;
        while !rest.is_empty() {
            read_frame(&mut process.socket, &mut self.frame)?;
            reply(Reply::Answer(&self.frame));
            *rest = &rest[1..];
            if self.eager && self.patience.is_some_and(|limit| start.elapsed() > limit) {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
        }
        read_frame(&mut process.socket, &mut self.frame)?;
        Ok(self.frame == [1])
    }
}

impl Process {
    fn cause_of_death(&mut self, printed: &str) -> String {
        // A process that has closed the socket and lives on must not be waited for; one that has died keeps its status.
        _ = self.group.child.kill();
        match self.group.child.wait().map(Exit::from) {
            _ if printed.contains("has overflowed its stack") => "overflowed its stack".into(),
            _ if printed.contains("memory allocation of") => "ran out of memory".into(),
            Ok(Exit::Signal(SIGABRT)) => "aborted".into(),
            Ok(exit) => exit.to_string(),
            Err(_) => "ended".into(),
        }
    }
}

fn request(candidates: &[&[u8]], steps: u64, observes: bool, eager: bool) -> Vec<u8> {
    let mut out = Writer(Vec::with_capacity(candidates.iter().map(|it| it.len() + 4).sum::<usize>() + 32));
    out.word(0);
    [steps, observes.into(), eager.into()].into_iter().for_each(|number| out.number(number));
    for candidate in candidates {
        out.number(candidate.len() as u64);
        out.0.extend_from_slice(candidate);
    }
    let length = out.0.len() as u64 - 8;
    out.0[..8].copy_from_slice(&length.to_le_bytes());
    out.0
}

fn read_frame(socket: &mut impl Read, frame: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let length =
        Some(u64::from_le_bytes(length)).filter(|it| *it <= MAX_REPLY).ok_or(io::ErrorKind::InvalidData)?;
    frame.resize(length as usize, 0);
    socket.read_exact(frame)
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}
