//! The process of the harness, which is started again whenever a candidate ends it.
//!
//! The runtime's `distance::serve` describes the messages.

use super::library::{Library, generated};
use camino::Utf8PathBuf;
use gbt_model::wire::Encoder;
use gbt_runner::{Conversation, Exit, Limits, Result, Testbed};
use std::io::{self, BufReader, Read, Write};
use std::time::{Duration, Instant};

/// The longest reply that is believed. The crate's `unsafe` code can make the harness write anything.
const MAX_REPLY: u64 = 1 << 26;

const SIGABRT: i32 = 6;

/// Runs candidates in a child process.
pub struct Worker<'a> {
    testbed: &'a Testbed,
    program: Utf8PathBuf,
    process: Option<HarnessProcess>,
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

type HarnessProcess = BufReader<Box<dyn Conversation>>;

impl<'a> Worker<'a> {
    /// A worker for the harness `program`. No process starts yet.
    ///
    /// With `patience`, many slow candidates cannot overrun a budget of time, but the clock affects which are run.
    pub fn new(library: &'a Library<'a>, program: Utf8PathBuf, patience: Option<Duration>) -> Self {
        Self { testbed: library.testbed(), program, process: None, eager: false, frame: Vec::new(), patience }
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
            let mut process = self.process.take().map_or_else(|| self.start(limits, false), Ok)?;
            let attributable = self.eager || rest.len() == 1;
            let request = request(rest, limits.steps, observes, self.eager);
            let exchanged = self.exchange(&mut process, &request, &mut rest, reply);
            self.testbed.token.check()?;
            match exchanged {
                Ok(tired) => self.process = (!tired).then_some(process),
                Err(_) if rest.is_empty() => {}
                Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => break,
                Err(_) if !attributable => self.eager = true,
                Err(error) if is_timeout(&error) => {
                    reply(Reply::TimedOut);
                    break;
                }
                Err(_) => {
                    reply(Reply::Crashed(cause_of_death(process)?));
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
        let mut process = self.start(limits, true)?;
        let mut rest = &[candidate][..];
        match self.exchange(&mut process, &request(rest, limits.steps, true, true), &mut rest, reply) {
            Err(error) if !rest.is_empty() && is_timeout(&error) => reply(Reply::TimedOut),
            Err(_) if !rest.is_empty() => reply(Reply::Crashed(cause_of_death(process)?)),
            _ => {}
        }
        Ok(())
    }

    fn start(&self, limits: WorkerLimits, keeps_errors: bool) -> Result<HarnessProcess> {
        let limits = Limits { time: Some(limits.time), memory: Some(limits.memory) };
        let process =
            self.testbed.launcher.connect(&generated(&self.program, Vec::new(), limits), keeps_errors)?;
        Ok(BufReader::with_capacity(1 << 16, process))
    }

    /// Sends a request, and takes each candidate that is answered off `rest`. Says whether the process is tired.
    fn exchange(
        &mut self,
        process: &mut HarnessProcess,
        request: &[u8],
        rest: &mut &[&[u8]],
        reply: &mut dyn FnMut(Reply<'_>),
    ) -> io::Result<bool> {
        let start = Instant::now();
        process.get_mut().write_all(request)?;
        while !rest.is_empty() {
            read_frame(process, &mut self.frame)?;
            reply(Reply::Answer(&self.frame));
            *rest = &rest[1..];
            if self.eager && self.patience.is_some_and(|limit| start.elapsed() > limit) {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
        }
        read_frame(process, &mut self.frame)?;
        Ok(self.frame == [1])
    }
}

fn cause_of_death(process: HarnessProcess) -> Result<String> {
    let run = process.into_inner().end()?;
    Ok(match run.exit {
        _ if run.output.contains("has overflowed its stack") => "overflowed its stack".into(),
        _ if run.output.contains("memory allocation of") => "ran out of memory".into(),
        Exit::Signal(SIGABRT) => "aborted".into(),
        exit => exit.to_string(),
    })
}

fn request(candidates: &[&[u8]], steps: u64, observes: bool, eager: bool) -> Vec<u8> {
    let mut out =
        Vec::with_capacity(candidates.iter().map(|candidate| candidate.len() + 4).sum::<usize>() + 32);
    out.word(0);
    [steps, observes.into(), eager.into()].into_iter().for_each(|number| out.number(number));
    for candidate in candidates {
        out.number(candidate.len() as u64);
        out.extend_from_slice(candidate);
    }
    let length = out.len() as u64 - 8;
    out[..8].copy_from_slice(&length.to_le_bytes());
    out
}

fn read_frame(socket: &mut impl Read, frame: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let length = Some(u64::from_le_bytes(length))
        .filter(|length| *length <= MAX_REPLY)
        .ok_or(io::ErrorKind::InvalidData)?;
    frame.resize(length as usize, 0);
    socket.read_exact(frame)
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}
