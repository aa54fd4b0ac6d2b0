//! Which thread goes next where no step says.
//!
//! By default a thread keeps its turn while it gets something done, the one that has waited longest follows, and time
//! passes once none is ready. A plan can hold one thread back, or give random priorities.

use super::script::names;
use super::time::{TimedWait, may_overtake, real_now, timed_waits};
use crate::sync::request::Turnout;
use crate::sync::world::World;
use gbt_model::Hasher;
use gbt_model::messages::{Choosing, Effect, Haste, ObjectId, Op, SchedulePlan, Step, ThreadId};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// How many operations a thread does in a row before the next gets a turn.
const QUANTUM: u32 = 64;

/// After this many operations in a row that change nothing, threads are polling.
const POLLING: u32 = 16;

/// How many operations of others a thread that is ready lets pass, at most.
const STARVING: u64 = 400;

/// After this many operations with no wait for time, it passes by itself.
const BUSY: u64 = 2_000;

pub(super) struct RunOrder {
    plan: &'static SchedulePlan,
    /// How many operations have happened.
    pub operations: u64,
    /// The thread that had the turn last, and how many operations it has done in a row.
    turn: (ThreadId, u32),
    /// The number of each thread's last operation.
    last_turns: BTreeMap<ThreadId, u64>,
    /// That of the last one on each object.
    last_uses: BTreeMap<ObjectId, u64>,
    /// At which operation, and when, each thread that is ready became so.
    ready: BTreeMap<ThreadId, (u64, Instant)>,
    /// The threads that go last, each with the operation at which it fell.
    demoted: BTreeMap<ThreadId, u64>,
    /// Whether the plan's hold is still to come.
    is_hold_due: bool,
    /// The indexes of its demotions that are.
    demotions_due: Vec<usize>,
    /// How many operations in a row have changed nothing, and when the first of them really happened.
    fruitless: (u32, Instant),
    /// What each thread has read, and where, since anything was changed.
    read: BTreeSet<(ThreadId, u32, Option<ObjectId>)>,
    /// The last operation that was the end of a timed wait.
    last_timed: u64,
    /// Whether there has been more than one way to go on.
    pub had_choice: bool,
}

/// What the threads that may run allow.
pub(super) enum NextTurn {
    /// This operation, once its time has come if it is the end of a timed wait.
    Take(ThreadId, Turnout),
    /// Nothing until time has passed, if there is a timed wait.
    Idle(Option<(ThreadId, Turnout, Instant)>),
}

fn demotions(plan: &SchedulePlan) -> &[Step] {
    if let Choosing::ByThread(demotions) = &plan.choosing { demotions } else { &[] }
}

impl RunOrder {
    pub fn new(plan: &'static SchedulePlan) -> Self {
        Self {
            plan,
            operations: 0,
            turn: Default::default(),
            last_turns: BTreeMap::new(),
            last_uses: BTreeMap::new(),
            ready: BTreeMap::new(),
            demoted: BTreeMap::new(),
            is_hold_due: plan.hold.is_some(),
            demotions_due: (0..demotions(plan).len()).collect(),
            fruitless: (0, real_now()),
            read: BTreeSet::new(),
            last_timed: 0,
            had_choice: false,
        }
    }

    /// Looks at who is ready, and who has come to a place where it falls. The hold begins once the `steps_are_over`.
    pub fn survey(&mut self, world: &World, steps_are_over: bool) {
        let (operations, now) = (self.operations, Instant::now());
        let ready = world.pending().map(|(id, _)| id).filter(|id| world.natural_choice(*id).is_some());
        self.ready =
            ready.map(|id| (id, self.ready.get(&id).copied().unwrap_or((operations, now)))).collect();
        let has_timer = || world.pending().any(|(_, request)| request.patience.deadline().is_some());
        self.had_choice = self.had_choice
            || self.ready.len() > 1
            || self.ready.keys().any(|id| world.choices(*id).len() > 1 || has_timer());
        for (id, _) in world.pending() {
            let name = world.name(id);
            let is_held = steps_are_over && self.is_hold_due && self.plan.hold.as_deref() == Some(name);
            let (points, before) = (demotions(self.plan), self.demotions_due.len());
            self.demotions_due
                .retain(|index| !(points[*index].thread == name && names(&points[*index], world, id)));
            if is_held || self.demotions_due.len() < before {
                self.is_hold_due &= !is_held;
                self.demoted.insert(id, operations + 1);
            }
        }
    }

    /// The thread that has been ready for longest, and since when.
    pub fn longest_ready(&self) -> Option<(Instant, ThreadId)> {
        self.ready.iter().map(|(id, (_, since))| (*since, *id)).min()
    }

    pub fn ready_since(&self) -> Option<Instant> {
        self.longest_ready().map(|(since, _)| since)
    }

    /// A random number for the thread `id`, which is the same in any run with this seed.
    fn lot(&self, world: &World, id: ThreadId, purpose: u64) -> u64 {
        Hasher::new().word(self.plan.seed).text(world.name(id)).word(purpose).finish()
    }

    /// The same for its next operation. One that races with nothing goes first, so that the others meet.
    fn lot_of_operation(&self, world: &World, id: ThreadId) -> u64 {
        let Some(request) = world
            .request(id)
            .filter(|request| !matches!(request.op(0), Op::Spawn | Op::Start | Op::Join | Op::Unlock))
        else {
            return 0;
        };
        let last_use = request.object(0).and_then(|object| self.last_uses.get(&object.id));
        self.lot(world, id, last_use.max(self.last_turns.get(&id)).copied().unwrap_or(0))
    }

    fn is_random(&self) -> bool {
        self.plan.choosing != Choosing::InTurn
    }

    /// The thread with the lowest goes first.
    fn rank(&self, world: &World, id: ThreadId) -> (bool, u64, u64) {
        let is_starving = self.ready.get(&id).is_some_and(|(since, _)| self.operations - since > STARVING);
        let place = match self.plan.choosing {
            Choosing::ByThread(_) => self.lot(world, id, 0),
            Choosing::ByOperation => self.lot_of_operation(world, id),
            Choosing::InTurn if self.turn.0 == id && self.turn.1 < QUANTUM && self.fruitless.0 == 0 => 0,
            Choosing::InTurn => 1 + self.last_turns.get(&id).unwrap_or(&0),
        };
        (!is_starving, self.demoted.get(&id).copied().unwrap_or(0), place)
    }

    /// Whether the end of `wait` goes before the thread `best`, which is ready.
    fn overtakes(&self, world: &World, wait: &TimedWait, best: ThreadId) -> bool {
        let kind = if wait.request.is_timeout() { Haste::Timeouts } else { Haste::Sleeps };
        let (own, other) = (self.rank(world, wait.id), self.rank(world, best));
        let is_lucky = || {
            let site = u64::from(wait.request.at.line());
            self.is_random() && self.lot(world, wait.id, site).is_multiple_of(2)
        };
        // Threads that never block must not keep a sleeper from waking.
        let is_due = self.is_busy() && wait.deadline <= Instant::now();
        is_due
            || self.is_polling() && kind == Haste::Sleeps
            || kind <= self.plan.haste && own < other && (own.1 < other.1 || is_lucky())
    }

    /// The next operation among the threads that `may_run`.
    pub fn pick(&self, world: &World, may_run: impl Fn(ThreadId) -> bool) -> NextTurn {
        let all = timed_waits(world);
        let mut waits = all.iter().filter(|wait| may_run(wait.id));
        let best = self.ready.keys().filter(|id| may_run(**id)).min_by_key(|id| self.rank(world, **id));
        let Some((best, choice)) = best.and_then(|best| Some((*best, world.natural_choice(*best)?))) else {
            return NextTurn::Idle(waits.next().map(|wait| (wait.id, wait.request.give_up(), wait.deadline)));
        };
        let goes_first = |wait: &&TimedWait| {
            let is_allowed = |since| may_overtake(self.plan, &all, wait.deadline, since);
            self.overtakes(world, wait, best)
                && (wait.deadline <= Instant::now() || self.ready_since().is_some_and(is_allowed))
        };
        match waits.find(goes_first) {
            Some(wait) => NextTurn::Take(wait.id, wait.request.give_up()),
            None => NextTurn::Take(best, choice),
        }
    }

    /// Notes that the request of `id` is about to happen.
    pub fn note(&mut self, world: &World, id: ThreadId, choice: Turnout, is_timed: bool) {
        let Some(request) = world.request(id) else { return };
        self.operations += 1;
        self.last_turns.insert(id, self.operations);
        self.turn = (id, if self.turn.0 == id { self.turn.1.saturating_add(1) } else { 1 });
        self.ready.remove(&id);
        if self.plan.choosing == Choosing::ByOperation {
            self.last_uses.extend(request.object(choice.case).map(|object| (object.id, self.operations)));
        }
        if !matches!(self.plan.choosing, Choosing::ByThread(_)) {
            self.demoted.remove(&id);
        } else if self.turn.1 >= QUANTUM {
            self.demoted.insert(id, self.operations);
        }
        if is_timed {
            (self.last_timed, self.fruitless.0) = (self.operations, 0);
        } else if !request.is_open() {
            let object = request.object(choice.case).map(|object| object.id);
            self.judge(id, request.op(choice.case), choice.effect, (request.at.line(), object));
        }
    }

    /// Notes how an operation of `id` turned out, at some line and on some object.
    pub fn judge(&mut self, id: ThreadId, op: Op, effect: Effect, (line, object): (u32, Option<ObjectId>)) {
        let is_look = op == Op::Load || op == Op::Yield || effect == Effect::Unchanged || effect.gave_up();
        if is_look && (!self.read.insert((id, line, object)) || op == Op::Yield) {
            self.fruitless =
                (self.fruitless.0 + 1, if self.fruitless.0 == 0 { real_now() } else { self.fruitless.1 });
            if matches!(self.plan.choosing, Choosing::ByThread(_))
                || self.is_polling() && !self.demoted.is_empty()
            {
                self.demoted.insert(id, self.operations + 1);
            }
        } else if !(is_look
            || effect == Effect::Waiting
            || matches!(op, Op::Resume | Op::Select | Op::SetTimer | Op::Wait))
        {
            self.fruitless.0 = 0;
            self.read.clear();
        }
    }

    fn is_polling(&self) -> bool {
        self.fruitless.0 >= POLLING
    }

    /// Whether threads go on and on without waiting for time.
    pub fn is_busy(&self) -> bool {
        self.is_polling() || self.operations - self.last_timed >= BUSY
    }

    /// For how long, really, threads have done nothing but poll.
    pub fn polling_time(&self) -> Duration {
        if self.is_polling() { real_now() - self.fruitless.1 } else { Duration::ZERO }
    }
}
