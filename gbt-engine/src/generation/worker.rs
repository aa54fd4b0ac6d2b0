//! The search's evaluator: the process of the harness, which is started again whenever a candidate ends it.
//!
//! The runtime's `distance::serve` describes the messages.

use super::library::generated;
use camino::Utf8PathBuf;
use gbt_model::generation::CandidateEnding;
use gbt_model::wire::Encoder;
use gbt_runner::{Conversation, Exit, Limits, Result, Testbed};
use gbt_search::{Api, Candidate, Evaluator, Execution, Scrutiny};
use std::io::{self, BufReader, Read, Write};
use std::time::{Duration, Instant};

/// The longest reply that is believed. The crate's `unsafe` code can make the harness write anything.
const MAX_REPLY: u64 = 1 << 26;

const SIGABRT: i32 = 6;

/// While searching, the limits are tight, since every candidate that meets one spends it in full.
pub const SEARCHING: WorkerLimits =
    WorkerLimits { steps: 100_000, time: Duration::from_secs(2), memory: 128 << 20 };

/// A candidate is reported as a hang or a crash only if it also meets these.
pub const CONFIRMING: WorkerLimits =
    WorkerLimits { steps: 20_000_000, time: Duration::from_secs(5), memory: 1 << 30 };

/// Runs candidates in a child process.
pub struct Worker<'a> {
    testbed: &'a Testbed,
    api: &'a Api,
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

type HarnessProcess = BufReader<Box<dyn Conversation>>;

impl Evaluator for Worker<'_> {
    fn evaluate(&mut self, cases: &[Candidate], scrutiny: Scrutiny) -> io::Result<Vec<Execution>> {
        self.testbed.token.check().map_err(io::Error::other)?;
        let (mut encoded, mut ends) = (Vec::<u8>::new(), vec![0]);
        for case in cases {
            case.encode(self.api, &mut encoded);
            ends.push(encoded.len());
        }
        let candidates: Vec<&[u8]> = ends.windows(2).map(|ends| &encoded[ends[0]..ends[1]]).collect();
        let mut done = Vec::with_capacity(cases.len());
        let ran = match scrutiny {
            Scrutiny::Confirm => {
                candidates.iter().try_for_each(|candidate| self.confirm(candidate, &mut done))
            }
            _ => self.search(&candidates, scrutiny == Scrutiny::Observe, &mut done),
        };
        ran.map(|()| done).map_err(io::Error::other)
    }
}

impl<'a> Worker<'a> {
    /// A worker for `program`, the harness of `api`. No process starts yet.
    ///
    /// With `patience`, many slow candidates cannot overrun a budget of time, but the clock affects which are run.
    pub fn new(testbed: &'a Testbed, api: &'a Api, program: Utf8PathBuf, patience: Option<Duration>) -> Self {
        Self { testbed, api, program, process: None, eager: false, frame: Vec::new(), patience }
    }

    /// Runs `candidates` in order, and adds each to `done`. It stops after one that times out, or exhausts its patience.
    fn search(&mut self, candidates: &[&[u8]], observes: bool, done: &mut Vec<Execution>) -> Result<()> {
        let mut rest = candidates;
        while !rest.is_empty() {
            let mut process = self.process.take().map_or_else(|| self.start(SEARCHING, false), Ok)?;
            let attributable = self.eager || rest.len() == 1;
            let request = request(rest, SEARCHING.steps, observes, self.eager);
            let exchanged = self.exchange(&mut process, &request, &mut rest, done);
            self.testbed.token.check()?;
            match exchanged {
                Ok(tired) => self.process = (!tired).then_some(process),
                Err(_) if rest.is_empty() => {}
                Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => break,
                Err(_) if !attributable => self.eager = true,
                Err(error) if is_timeout(&error) => {
                    done.push(Execution::ended(CandidateEnding::TimedOut));
                    break;
                }
                Err(_) => {
                    done.push(crash_of(process)?);
                    rest = &rest[1..];
                }
            }
        }
        Ok(())
    }

    /// Runs one candidate, with checks, in a process of its own.
    fn confirm(&mut self, candidate: &[u8], done: &mut Vec<Execution>) -> Result<()> {
        // The folder is emptied for each process, so two cannot share it.
        self.process = None;
        let mut process = self.start(CONFIRMING, true)?;
        let mut rest = &[candidate][..];
        match self.exchange(&mut process, &request(rest, CONFIRMING.steps, true, true), &mut rest, done) {
            Err(error) if !rest.is_empty() && is_timeout(&error) => {
                done.push(Execution::ended(CandidateEnding::TimedOut))
            }
            Err(_) if !rest.is_empty() => done.push(crash_of(process)?),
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

    /// Sends a request, and moves each candidate that is answered from `rest` to `done`. Says whether the process is tired.
    fn exchange(
        &mut self,
        process: &mut HarnessProcess,
        request: &[u8],
        rest: &mut &[&[u8]],
        done: &mut Vec<Execution>,
    ) -> io::Result<bool> {
        let start = Instant::now();
        process.get_mut().write_all(request)?;
        while !rest.is_empty() {
            read_frame(process, &mut self.frame)?;
            done.push(Execution::decode(&self.frame).unwrap_or_else(|| crashed("corrupted its memory")));
            *rest = &rest[1..];
            if self.eager && self.patience.is_some_and(|limit| start.elapsed() > limit) {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
        }
        read_frame(process, &mut self.frame)?;
        Ok(self.frame == [1])
    }
}

fn crash_of(process: HarnessProcess) -> Result<Execution> {
    let run = process.into_inner().end()?;
    Ok(match run.exit {
        _ if run.output.contains("has overflowed its stack") => crashed("overflowed its stack"),
        _ if run.output.contains("memory allocation of") => crashed("ran out of memory"),
        Exit::Signal(SIGABRT) => crashed("aborted"),
        exit => crashed(&exit.to_string()),
    })
}

fn crashed(reason: &str) -> Execution {
    Execution::ended(CandidateEnding::Crashed(reason.into()))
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
