//! Moves the clock of the process.
//!
//! Where that can be stopped, time is skipped once everything waits for it, so a sleep costs nothing and a busy machine
//! changes no order. It passes at its real pace while something may be at work that the scheduler cannot see.

use crate::platform::{Census, Host, ProcessClock};
use crate::sync::request::OpRequest;
use crate::sync::world::World;
use gbt_model::messages::{SchedulePlan, ThreadId};
use std::time::{Duration, Instant};

/// A skip also takes in the alarms that are this close behind: an executor reads the clock a little later than gbt.
const SLACK: Duration = Duration::from_micros(10);

const OPERATION: Duration = Duration::from_micros(1);

/// How many skips it takes, besides the plan's horizon, for a run to count as endless.
const ENDLESS_SKIPS: u32 = 500;

pub(super) fn real_now() -> Instant {
    Host::really(Instant::now)
}

/// A wait that ends with time, unless something else ends it first.
#[derive(Clone, Copy)]
pub(super) struct TimedWait<'a> {
    pub id: ThreadId,
    pub request: &'a OpRequest,
    pub deadline: Instant,
    pub length: Duration,
}

/// The timed waits of `world`, the first to end first.
pub(super) fn timed_waits(world: &World) -> Vec<TimedWait<'_>> {
    let waits = world.pending().filter_map(|(id, request)| {
        let (deadline, length) = (request.patience.deadline()?, request.patience.duration()?);
        world.choices(id).is_empty().then_some(TimedWait { id, request, deadline, length })
    });
    let mut waits: Vec<_> = waits.collect();
    waits.sort_by_key(|wait| wait.deadline);
    waits
}

/// Whether the clock may come to `deadline` before a thread goes on that has been ready `since` some time.
pub(super) fn may_overtake(
    plan: &SchedulePlan,
    waits: &[TimedWait],
    deadline: Instant,
    since: Instant,
) -> bool {
    let is_guard = |wait: &TimedWait| wait.request.is_timeout() && wait.length > plan.max_wait;
    deadline.saturating_duration_since(since) <= plan.max_sleep
        && !waits.iter().any(|wait| wait.deadline <= deadline && is_guard(wait))
}

pub(super) struct Timekeeper {
    last_tick: Instant,
    /// How often time was skipped, and how much.
    skipped: (u32, Duration),
    /// Whether every thread of the process waits in the hub.
    pub are_all_here: bool,
    /// What has kept time from being skipped.
    pub outside: Option<&'static str>,
}

impl Timekeeper {
    pub fn new() -> Self {
        Self { last_tick: real_now(), skipped: Default::default(), are_all_here: false, outside: None }
    }

    /// If time `flows`, lets as much pass as really has since the last call.
    pub fn tick(&mut self, flows: bool) {
        let last = std::mem::replace(&mut self.last_tick, real_now());
        if flows {
            Host::advance(self.last_tick - last);
        }
    }

    /// Lets the time of one operation pass. No machine does one in none.
    pub fn operate(&self) {
        Host::advance(OPERATION);
    }

    pub fn skips(&self) -> u32 {
        self.skipped.0
    }

    /// Whether nothing but time can wake a thread. Every thread must be asleep.
    pub fn is_sealed(&mut self) -> bool {
        let unseen =
            || (!self.are_all_here && Host::has_unseen_wait()).then_some("a blocking call of the system");
        let source = Host::is_stopped().then(|| Host::outside_source().or_else(unseen));
        self.outside = source.flatten().or(self.outside);
        source == Some(None)
    }

    /// Skips to `deadline` if that is safe. Says whether it has come.
    pub fn reach(&mut self, deadline: Instant, is_still: bool) -> bool {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return true;
        } else if !(is_still && self.is_sealed()) {
            return false;
        }
        Host::advance(left + SLACK);
        self.skipped = (self.skipped.0 + 1, self.skipped.1.saturating_add(left));
        true
    }

    /// Whether so many short waits have gone by, with no long one still to end, that they will go on for ever.
    pub fn is_endless(&self, plan: &SchedulePlan, waits: &[TimedWait]) -> bool {
        self.skipped.0 >= ENDLESS_SKIPS
            && self.skipped.1 > plan.horizon
            && waits.iter().all(|wait| wait.length < plan.horizon)
    }
}
