//! The loop of the harness.
//!
//! Standard input is a socket, which carries both requests and replies, so the crate may print what it likes.
//! Every message is a frame: its length as 8 bytes, then its bytes. A request is the step limit, whether to
//! observe, whether to reply at once after each candidate, and then the candidates, each with its length.
//! Each candidate gets a frame in reply. One more frame ends the request: `[1]` asks for a new process.

use super::{Session, tables};
use crate::counters::registry;
use gbt_model::generation::{CandidateEnding, ProbeGap};
use gbt_model::wire::{Decoder, Encoder, Wire};
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

/// How many candidates one process runs. Arguments that must outlive their call are leaked.
const LIFETIME: u64 = 200_000;

static LAST_PANIC: Mutex<Option<CandidateEnding>> = Mutex::new(None);

/// Makes one call of a candidate.
type HarnessCall = fn(&mut Session) -> Option<()>;

/// Answers requests until the socket closes.
pub fn serve(call: HarnessCall) {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|at| format!("{}:{}", at.file(), at.line())).unwrap_or_default();
        let message =
            info.payload_as_str().unwrap_or("a payload that is not text").chars().take(200).collect();
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(CandidateEnding::Panicked { place, message });
    }));
    // Any error means that the other end has gone.
    _ = Server { call, session: Session::default(), out: Vec::new(), gaps: Vec::new(), served: 0 }.run();
}

struct Server {
    call: HarnessCall,
    session: Session,
    out: Vec<u8>,
    gaps: Vec<ProbeGap>,
    served: u64,
}

impl Server {
    fn run(&mut self) -> io::Result<()> {
        let socket = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let (mut input, mut request) = (BufReader::with_capacity(1 << 16, &socket), Vec::new());
        loop {
            let mut length = [0; 8];
            input.read_exact(&mut length)?;
            request.resize(u64::from_le_bytes(length) as usize, 0);
            input.read_exact(&mut request)?;
            self.answer(&request, &socket).ok_or(io::ErrorKind::InvalidData)?;
        }
    }

    fn answer(&mut self, mut request: &[u8], mut socket: &File) -> Option<()> {
        let (steps, observes, eager) = (request.number()?, request.number()? != 0, request.number()? != 0);
        self.session.observes = observes;
        let mut flush = |out: &mut Vec<u8>| socket.write_all(out.drain(..).as_slice()).ok();
        while let Some(length) = request.number() {
            self.session.request.clear();
            self.session.request.extend(request.split_off(..length as usize)?);
            let ending = self.execute(steps);
            self.frame(|server| server.reply(&ending));
            if eager {
                flush(&mut self.out)?;
            }
        }
        self.frame(|server| server.out.number(u64::from(server.served > LIFETIME || registry::is_crowded())));
        flush(&mut self.out)
    }

    fn execute(&mut self, steps: u64) -> CandidateEnding {
        let (call, session) = (self.call, &mut self.session);
        (session.at, session.calls, session.refused, session.formatting) = (0, 0, false, false);
        self.served += 1;
        tables::start(steps);
        let ran =
            panic::catch_unwind(AssertUnwindSafe(|| (0..session.number()?).try_for_each(|_| call(session))));
        let stops = tables::finish();
        match ran {
            _ if stops.broken_assumption => CandidateEnding::Discarded,
            // A `Display` that fails is found where it is the call under test, and would be misreported here.
            Err(_) if session.formatting => CandidateEnding::Discarded,
            _ if stops.out_of_steps => CandidateEnding::OutOfSteps,
            Ok(Some(())) => CandidateEnding::Returned,
            Ok(None) => CandidateEnding::Unbuilt(session.calls.saturating_sub(1)),
            Err(_) => {
                let unexplained = || CandidateEnding::Panicked {
                    place: String::new(),
                    message: "an unwind was resumed".into(),
                };
                LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_else(unexplained)
            }
        }
    }

    fn reply(&mut self, ending: &CandidateEnding) {
        let Self { out, session, gaps, .. } = self;
        ending.put(out);
        session.refused.put(out);
        tables::drain_counters(out);
        tables::drain_gaps(gaps);
        gaps.put(out);
        gaps.clear();
        session.checks.put(out);
        session.checks.clear();
    }

    fn frame(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        self.out.word(0);
        write(self);
        let length = (self.out.len() - start - 8) as u64;
        self.out[start..start + 8].copy_from_slice(&length.to_le_bytes());
    }
}
