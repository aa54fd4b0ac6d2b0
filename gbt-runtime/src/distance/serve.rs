//! The loop of the harness.
//!
//! Standard input is a socket, which carries both requests and replies, so the crate may print what it likes.
//! Every message is a frame: its length as 8 bytes, then its bytes. A request says whether to reply at once after
//! each candidate, and then has the candidates, each with its [`TrialOrders`] and its length.
//! Each candidate gets a frame in reply. One more frame ends the request: `[1]` asks for a new process.

use super::{Session, clock, tables};
use crate::counters::registry;
use gbt_model::generation::{CallPanic, CandidateEnding, ProbeGap, TrialOrders};
use gbt_model::wire::{Decoder, Encoder, Wire};
use std::backtrace::Backtrace;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// How many candidates one process runs. Arguments that must outlive their call are leaked.
const LIFETIME: u64 = 200_000;

static LAST_PANIC: Mutex<Option<CallPanic>> = Mutex::new(None);
static WANTS_FRAMES: AtomicBool = AtomicBool::new(false);

type BeginTrial = fn(u64, u64, u64);
type EndTrial = fn(&mut dyn FnMut(u64, u64)) -> u64;

/// What is particular to one harness.
pub struct Harnessed {
    /// Makes one call of a candidate.
    pub call: fn(&mut Session) -> Option<()>,
    /// Runs a candidate, inside whatever its calls need around them.
    pub around: fn(&mut dyn FnMut()),
    /// What starts and ends a run, if the crate has the switches of mutants. Those have a runtime of their own.
    pub switches: Option<(BeginTrial, EndTrial)>,
}

/// Answers requests until the socket closes.
pub fn serve(harness: Harnessed) {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|at| format!("{}:{}", at.file(), at.line())).unwrap_or_default();
        let message =
            info.payload_as_str().unwrap_or("a payload that is not text").chars().take(200).collect();
        let trace =
            if WANTS_FRAMES.load(Relaxed) { Backtrace::force_capture().to_string() } else { String::new() };
        let frames =
            trace.lines().filter_map(|line| Some(line.split_once(": ")?.1.to_owned())).take(64).collect();
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(CallPanic { call: 0, place, message, frames });
    }));
    // Any error means that the other end has gone.
    _ = Server { harness, session: Session::default(), out: Vec::new(), gaps: Vec::new(), served: 0 }.run();
}

struct Server {
    harness: Harnessed,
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
        let eager = request.number()? != 0;
        let mut flush = |out: &mut Vec<u8>| socket.write_all(out.drain(..).as_slice()).ok();
        while let Some(orders) = TrialOrders::take(&mut request) {
            let length = request.number()?;
            self.session.start(&orders, request.split_off(..length as usize)?);
            let ending = self.execute(&orders);
            self.frame(|server| server.reply(&ending));
            if eager {
                flush(&mut self.out)?;
            }
        }
        self.frame(|server| server.out.number(u64::from(server.served > LIFETIME || registry::is_crowded())));
        flush(&mut self.out)
    }

    fn execute(&mut self, orders: &TrialOrders) -> CandidateEnding {
        let (Harnessed { call, around, switches }, session) = (&self.harness, &mut self.session);
        self.served += 1;
        WANTS_FRAMES.store(orders.is_thorough && switches.is_none(), Relaxed);
        switches.inspect(|(begin, _)| begin(orders.switch, orders.home, orders.steps));
        clock::set(orders.is_ahead);
        tables::start(orders.steps);
        let (mut ran, mut stops) = (Ok(None), None);
        around(&mut || {
            ran = panic::catch_unwind(AssertUnwindSafe(|| {
                (0..session.number()?).try_for_each(|_| call(session).map(|()| session.end_loans()))
            }));
            stops = Some(tables::finish());
        });
        let panic = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take();
        match (ran, stops) {
            (_, Some(stops)) if stops.broken_assumption => CandidateEnding::Discarded,
            (_, Some(stops)) if stops.out_of_steps => CandidateEnding::OutOfSteps,
            (Ok(Some(())), _) => CandidateEnding::Returned,
            (Ok(None), _) if session.is_waiting => CandidateEnding::Waiting,
            (Ok(None), _) => CandidateEnding::Unbuilt(session.calls.saturating_sub(1)),
            (Err(_), _) => {
                let unexplained =
                    || CallPanic { message: "an unwind was resumed".into(), ..CallPanic::default() };
                CandidateEnding::Panicked(CallPanic {
                    call: session.calls,
                    ..panic.unwrap_or_else(unexplained)
                })
            }
        }
    }

    fn reply(&mut self, ending: &CandidateEnding) {
        let Self { out, session, gaps, harness, .. } = self;
        ending.put(out);
        session.refused.put(out);
        session.waited.put(out);
        tables::drain_counters(out);
        tables::drain_gaps(gaps);
        gaps.put(out);
        gaps.clear();
        tables::states().put(out);
        session.checks.put(out);
        let mut site = |site, flags| [site, flags].into_iter().for_each(|word| out.word(word));
        let steps = harness.switches.map_or(0, |(_, end)| end(&mut site));
        [0, steps].into_iter().for_each(|word| out.word(word));
    }

    fn frame(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        self.out.word(0);
        write(self);
        let length = (self.out.len() - start - 8) as u64;
        self.out[start..start + 8].copy_from_slice(&length.to_le_bytes());
    }
}
