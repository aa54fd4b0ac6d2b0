//! Records each distinct call of a function with a watched point: input, states, path and output.
//!
//! A test that kills a mutant stops at its first failure, and so hides its later inputs. Those are replayed: the
//! test runs on the original, and at each such call a copy of the process makes that one call with the mutant on.

use super::super::view::Viewed;
use super::{Observer, Seen, WatchedPoint, is_watched, log};
use crate::platform::{Forked, Host, Platform};
use gbt_model::Hasher;
use gbt_model::propagation::{PointState, Replay, Replayed, Request, Scalar, Site, TracedCall, TracedEvent};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

/// How many of a path's branches are named.
const PATH_START: usize = 8;
/// For each distinct input that is allowed, how much fingerprinting a function may cost.
const COST_PER_INPUT: u64 = 4096;
/// The most calls that one thread records, over all functions.
const MAX_CALLS: usize = 200_000;
/// The seconds that a replay may take, and that those of one mutant may waste together.
const REPLAY_SECONDS: u32 = 2;

pub struct Calls {
    request: &'static Request,
    /// A frame has no record if its function is not watched, or its input is not new.
    frames: Vec<(Site, Option<Box<CallRecord>>)>,
    role: CallsRole,
}

enum CallsRole {
    Recording {
        limit: u64,
        functions: HashMap<Site, SeenInputs>,
        recorded: usize,
    },
    Forking(WantedReplays),
    /// This is the copy that makes one.
    Replaying(&'static Replay),
}

#[derive(Default)]
struct WantedReplays {
    /// The replays that are still to be made, by function and input.
    replays: HashMap<(Site, u64), Vec<&'static Replay>>,
    /// For each mutant, the time that went on replays that did not end.
    spent: HashMap<u64, Duration>,
}

#[derive(Default)]
struct SeenInputs {
    seen: HashSet<u64>,
    spent: u64,
    full: bool,
}

#[derive(Default)]
struct CallRecord {
    call: TracedCall,
    path: Hasher,
    /// The points whose statement is running for the first time.
    pending: Vec<WatchedPoint>,
}

impl Calls {
    pub fn recording(request: &'static Request, limit: u64) -> Self {
        let functions =
            request.points.iter().map(|point| (point.function(), SeenInputs::default())).collect();
        Self { request, frames: Vec::new(), role: CallsRole::Recording { limit, functions, recorded: 0 } }
    }

    pub fn replaying(request: &'static Request, replays: &'static [Replay]) -> Self {
        let mut wanted = WantedReplays::default();
        for replay in replays {
            for input in &replay.inputs {
                wanted.replays.entry((replay.point.function(), *input)).or_default().push(replay);
            }
        }
        Self { request, frames: Vec::new(), role: CallsRole::Forking(wanted) }
    }

    fn record(&mut self, site: Site) -> Option<&mut CallRecord> {
        self.frames.iter_mut().rev().find(|(function, _)| *function == site.function())?.1.as_deref_mut()
    }

    /// The call to record, if it is one.
    fn admit(&mut self, function: Site, arguments: &[Seen<'_>]) -> Option<TracedCall> {
        match &mut self.role {
            CallsRole::Recording { limit, functions, recorded } => {
                let inputs = functions.get_mut(&function).filter(|inputs| !inputs.full)?;
                let viewed = Viewed::of(arguments, false);
                inputs.spent += viewed.cost as u64;
                let is_new = inputs.seen.insert(viewed.print.hash);
                if inputs.seen.len() as u64 > *limit
                    || inputs.spent > *limit * COST_PER_INPUT
                    || *recorded >= MAX_CALLS
                {
                    inputs.full = true;
                    log::emit(TracedEvent::Cut(function));
                    return None;
                }
                *recorded += usize::from(is_new);
                let text = (is_new && self.request.describe).then(|| Viewed::of(arguments, true).arguments());
                is_new.then(|| TracedCall {
                    function,
                    input: viewed.print,
                    arguments: text.unwrap_or_default().into(),
                    ..TracedCall::default()
                })
            }
            CallsRole::Forking(wanted) => {
                let call = TracedCall {
                    function,
                    input: Viewed::of(arguments, false).print,
                    ..TracedCall::default()
                };
                let replay = wanted.fork_for_each(&call)?;
                self.role = CallsRole::Replaying(replay);
                Some(call)
            }
            CallsRole::Replaying(_) => None,
        }
    }

    /// Whether the rest of the test can add nothing.
    fn is_done(&self) -> bool {
        match &self.role {
            CallsRole::Recording { functions, .. } => functions.values().all(|inputs| inputs.full),
            CallsRole::Forking(wanted) => wanted.replays.is_empty(),
            CallsRole::Replaying(_) => false,
        }
    }
}

impl WantedReplays {
    /// Makes the replays of `call`. Returns in each copy with its replay, and at last in the original with none.
    fn fork_for_each(&mut self, call: &TracedCall) -> Option<&'static Replay> {
        for replay in self.replays.remove(&(call.function, call.input.hash))? {
            let spent = self.spent.entry(replay.mutant).or_default();
            if spent.as_secs() >= REPLAY_SECONDS.into() {
                continue;
            }
            log::flush();
            let start = Instant::now();
            match Host::fork(REPLAY_SECONDS) {
                Forked::Child => {
                    crate::mutation::switch_to(replay.mutant);
                    return Some(replay);
                }
                Forked::Parent { succeeded: true } => {}
                Forked::Parent { succeeded: false } => {
                    *spent += start.elapsed();
                    log::emit(TracedEvent::Replayed(Replayed { mutant: replay.mutant, call: call.clone() }));
                }
                Forked::Failed => log::finish(),
            }
        }
        None
    }
}

impl Observer for Calls {
    fn enter(&mut self, function: Site, arguments: &[Seen<'_>]) {
        let call = is_watched(self.request, function).then(|| self.admit(function, arguments)).flatten();
        self.frames.push((function, call.map(|call| Box::new(CallRecord { call, ..CallRecord::default() }))));
    }

    fn leave(&mut self, outputs: Option<&[Seen<'_>]>) {
        let Some((function, record)) = self.frames.pop() else { return };
        if let Some(record) = record {
            let CallRecord { mut call, path, pending } = *record;
            let viewed = outputs.map(|outputs| Viewed::of(outputs, false));
            // Where the statement ends the call, nothing but the output is live.
            let state = viewed.as_ref().map(|viewed| viewed.print.clone()).unwrap_or_default();
            call.states
                .extend(pending.iter().map(|point| PointState { point: point.site, state: state.clone() }));
            call.output = viewed.filter(|viewed| !viewed.non_finite).map(|viewed| viewed.print);
            call.path = path.finish();
            if let CallsRole::Replaying(replay) = self.role {
                log::emit(TracedEvent::Replayed(Replayed { mutant: replay.mutant, call }));
                log::flush();
                Host::exit(0);
            }
            log::emit(TracedEvent::Call(call));
        }
        if is_watched(self.request, function)
            && self.is_done()
            && self.frames.iter().all(|(_, record)| record.is_none())
        {
            log::finish();
        }
        if self.frames.is_empty() {
            log::flush();
        }
    }

    fn step(&mut self, site: Site) -> bool {
        let record = self
            .frames
            .last()
            .filter(|(function, _)| *function == site.function())
            .and_then(|(_, record)| record.as_ref());
        record.is_some_and(|record| record.pending.iter().any(|point| point.ended_by(site)))
    }

    fn state(&mut self, site: Site, variables: &[Seen<'_>]) {
        let Some(record) = self.record(site) else { return };
        let mut state = Viewed::of(variables, false).print;
        state.hash ^= site.0;
        let ended = record.pending.extract_if(.., |point| point.ended_by(site));
        record.call.states.extend(ended.map(|point| PointState { point: point.site, state: state.clone() }));
    }

    fn branch(&mut self, site: Site) {
        let Some(record) = self.record(site) else { return };
        record.path.word(site.0);
        record.call.path_length += 1;
        if record.call.path_start.len() < PATH_START {
            record.call.path_start.push(site);
        }
    }

    fn point(&mut self, point: WatchedPoint, _: Option<Scalar>) {
        let Some(record) = self.record(point.site) else { return };
        let mut known = record
            .call
            .states
            .iter()
            .map(|state| state.point)
            .chain(record.pending.iter().map(|pending| pending.site));
        if !known.any(|site| site == point.site) {
            record.pending.push(point);
        }
    }
}
