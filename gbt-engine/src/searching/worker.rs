//! The search's evaluator: the processes of the harnesses, which are started again whenever a candidate ends one.
//!
//! The runtime's `distance::serve` describes the messages.

use super::library::Library;
use camino::Utf8Path;
use gbt_model::generation::{CandidateEnding, TrialOrders};
use gbt_model::switches::{OBSERVING, OFF, OUT_OF_STEPS};
use gbt_model::wire::{Encoder, Wire};
use gbt_runner::{Conversation, Exit, Limits, Result, SEAL_SIGNAL};
use gbt_search::{Api, Candidate, Evaluator, Execution, Scrutiny};
use std::io::{self, BufReader, Read, Write};
use std::time::Duration;

/// For how many milliseconds the futures of one candidate may be pending.
const PATIENCE: u32 = 30;

/// The longest reply that is believed. The crate's `unsafe` code can make the harness write anything.
const MAX_REPLY: u64 = 1 << 26;

const SIGABRT: i32 = 6;

/// While searching, the limits are tight, since every candidate that meets one spends it in full.
pub const SEARCHING: WorkerLimits =
    WorkerLimits { steps: 100_000, time: Duration::from_secs(2), memory: 128 << 20 };

/// A candidate is reported as a hang or a crash only if it also meets these.
pub const CONFIRMING: WorkerLimits =
    WorkerLimits { steps: 20_000_000, time: Duration::from_secs(5), memory: 1 << 30 };

/// Runs candidates in the harness with counters, and in the one with switches.
pub struct Workers<'a> {
    pub api: &'a Api,
    pub covering: Worker<'a>,
    pub observing: Option<Worker<'a>>,
    /// Whether only a candidate with a process of its own sees today's date.
    pub looks_ahead: bool,
}

/// Runs candidates in a child process.
pub struct Worker<'a> {
    library: &'a Library,
    program: &'a Utf8Path,
    process: Option<HarnessProcess>,
    /// Whether each candidate is answered at once. That costs a system call, and shows which one ended the process.
    eager: bool,
    frame: Vec<u8>,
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

impl Evaluator for Workers<'_> {
    fn set_date(&mut self, is_ahead: bool) {
        self.looks_ahead = is_ahead;
    }

    fn evaluate(&mut self, trials: &[(&Candidate, Scrutiny)], may_wait: bool) -> io::Result<Vec<Execution>> {
        self.covering.library.testbed().token.check().map_err(io::Error::other)?;
        let (mut encoded, mut ends, mut calls) = (Vec::<u8>::new(), vec![0], Vec::<u8>::new());
        for (candidate, scrutiny) in trials {
            orders(scrutiny, if may_wait { PATIENCE } else { 0 }, self.looks_ahead).put(&mut encoded);
            candidate.encode(self.api, &mut calls);
            encoded.number(calls.len() as u64);
            encoded.append(&mut calls);
            ends.push(encoded.len());
        }
        let entries: Vec<&[u8]> = ends.windows(2).map(|ends| &encoded[ends[0]..ends[1]]).collect();
        let (mut done, first) = (Vec::with_capacity(trials.len()), &trials[0].1);
        let worker = match first {
            Scrutiny::Cover | Scrutiny::Confirm => &mut self.covering,
            _ => self.observing.as_mut().ok_or_else(|| io::Error::other("no harness has switches"))?,
        };
        let ran = if first.is_fresh() {
            worker.confirm(entries[0], &mut done)
        } else {
            worker.search(&entries, &mut done)
        };
        ran.map(|()| done).map_err(io::Error::other)
    }
}

fn orders(scrutiny: &Scrutiny, patience: u32, looks_ahead: bool) -> TrialOrders {
    // No function has an even home, so none asks its switches.
    let plain = TrialOrders {
        steps: SEARCHING.steps,
        switch: OFF,
        home: 2,
        patience,
        is_thorough: false,
        is_ahead: looks_ahead && !scrutiny.is_fresh(),
        views: None,
    };
    match scrutiny {
        Scrutiny::Cover => plain,
        Scrutiny::Confirm => TrialOrders { steps: CONFIRMING.steps, is_thorough: true, ..plain },
        Scrutiny::Observe => TrialOrders { steps: SEARCHING.steps * 10, switch: OBSERVING, home: 0, ..plain },
        &Scrutiny::Mutated { switch, home, steps } => TrialOrders { steps, switch, home, ..plain },
        Scrutiny::Inspect { views, .. } => {
            TrialOrders { steps: CONFIRMING.steps, is_thorough: true, views: views.clone(), ..plain }
        }
    }
}

impl<'a> Worker<'a> {
    /// A worker for the harness `program`. No process starts yet.
    pub fn new(library: &'a Library, program: &'a Utf8Path) -> Self {
        Self { library, program, process: None, eager: false, frame: Vec::new() }
    }

    /// Runs `candidates` in order, and adds each to `done`. It stops after one that times out.
    fn search(&mut self, candidates: &[&[u8]], done: &mut Vec<Execution>) -> Result<()> {
        let mut rest = candidates;
        while !rest.is_empty() {
            let mut process = self.process.take().map_or_else(|| self.start(SEARCHING, false), Ok)?;
            let attributable = self.eager || rest.len() == 1;
            let request = request(rest, self.eager);
            let exchanged = self.exchange(&mut process, &request, &mut rest, done);
            self.library.testbed().token.check()?;
            match exchanged {
                Ok(tired) => self.process = (!tired).then_some(process),
                Err(_) if rest.is_empty() => {}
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

    /// Runs one candidate in a process of its own.
    fn confirm(&mut self, candidate: &[u8], done: &mut Vec<Execution>) -> Result<()> {
        let mut process = self.start(CONFIRMING, true)?;
        let mut rest = &[candidate][..];
        match self.exchange(&mut process, &request(rest, true), &mut rest, done) {
            Err(error) if !rest.is_empty() && is_timeout(&error) => {
                done.push(Execution::ended(CandidateEnding::TimedOut))
            }
            Err(_) if !rest.is_empty() => done.push(crash_of(process)?),
            _ => {}
        }
        Ok(())
    }

    /// Only a process that `is_for_one` candidate keeps what it prints as errors.
    fn start(&self, limits: WorkerLimits, is_for_one: bool) -> Result<HarnessProcess> {
        let limits = Limits { time: Some(limits.time), memory: Some(limits.memory) };
        let process = self
            .library
            .testbed()
            .launcher
            .connect(&self.library.launch(self.program, Vec::new(), limits, !is_for_one), is_for_one)?;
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
        process.get_mut().write_all(request)?;
        while !rest.is_empty() {
            read_frame(process, &mut self.frame)?;
            done.push(Execution::decode(&self.frame).unwrap_or_else(|| crashed("corrupted its memory")));
            *rest = &rest[1..];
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
        Exit::Code(OUT_OF_STEPS) => Execution::ended(CandidateEnding::OutOfSteps),
        Exit::Signal(SEAL_SIGNAL) => Execution::ended(CandidateEnding::Escaped),
        Exit::Signal(SIGABRT) => crashed("aborted"),
        exit => crashed(&exit.to_string()),
    })
}

fn crashed(reason: &str) -> Execution {
    Execution::ended(CandidateEnding::Crashed(reason.into()))
}

fn request(entries: &[&[u8]], eager: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(entries.iter().map(|entry| entry.len()).sum::<usize>() + 9);
    out.word(0);
    out.number(eager.into());
    entries.iter().for_each(|entry| out.extend_from_slice(entry));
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
