//! Decides which thread goes next, and notices when none can.
//!
//! The scheduler only ever delays threads. A sleep or a timeout still takes its real time, but which of two
//! ends first is decided on a clock that only they advance, so that a busy machine does not change the order.

use super::describe::places;
use super::script::{ScriptCursor, ScriptProgress};
use super::stepper;
use super::window::WindowWatch;
use crate::platform::{Host, Platform};
use crate::sync::ids::fresh_number;
use crate::sync::request::Turnout;
use crate::sync::world::World;
use gbt_model::messages::{Ending, Op, SchedulePlan, ThreadId};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// How many operations a thread does in a row before the next gets a turn.
const QUANTUM: u32 = 64;

/// After this many operations in a row that change nothing, threads are polling, and get one each tick.
const POLLING: u32 = 16;

/// How long, and for how many operations, the other threads go on after the test has ended.
const DRAIN: (Duration, u32) = (Duration::from_secs(1), 200);

/// How long everything must stand still to be a deadlock, where the process's threads cannot be counted.
const BLIND_GRACE: Duration = Duration::from_secs(2);

pub(in crate::sync) struct Scheduler {
    plan: &'static SchedulePlan,
    script: ScriptCursor,
    window: WindowWatch,
    /// The thread that has the turn, and when it was last seen to be at work.
    running: Option<(ThreadId, Instant)>,
    /// The thread that had the turn last, and how many operations it has done in a row.
    turn: (ThreadId, u32),
    /// The number of each thread's last operation. The thread that has waited longest goes next.
    last_turns: BTreeMap<ThreadId, u64>,
    /// When the last operation happened.
    progress: Instant,
    /// When a thread was last seen to be at work.
    activity: Instant,
    fruitless: u32,
    clock: Duration,
    /// When, on that clock, each thread's current wait began.
    since: BTreeMap<ThreadId, Duration>,
    /// The threads of the process that take no part: the monitor, and libtest's own.
    bystanders: usize,
    phase: RunPhase,
    stepping: bool,
    ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq)]
enum RunPhase {
    Testing,
    Draining { until: Instant, operations: u32 },
    Drained,
}

/// What the threads that may run allow.
enum NextTurn {
    Now(ThreadId, Turnout),
    /// Something will be possible at this time.
    Later(Instant),
    Nothing,
}

impl Scheduler {
    pub fn new(plan: &'static SchedulePlan) -> Self {
        Self {
            plan,
            script: ScriptCursor::new(plan),
            window: WindowWatch::new(plan.window.as_ref()),
            running: None,
            turn: Default::default(),
            last_turns: BTreeMap::new(),
            progress: Instant::now(),
            activity: Instant::now(),
            fruitless: 0,
            clock: Duration::ZERO,
            since: BTreeMap::new(),
            bystanders: 2,
            phase: RunPhase::Testing,
            stepping: plan.stepping,
            ending: None,
        }
    }

    /// Notes that the current thread runs the test.
    pub fn adopt_main(&mut self, id: ThreadId) {
        self.bystanders -= usize::from(std::thread::current().name() == Some("main"));
        self.running.get_or_insert((id, Instant::now()));
    }

    /// Takes the turn from `id`, if it has it.
    pub fn release(&mut self, id: ThreadId) {
        self.since.insert(id, self.clock);
        self.running.take_if(|(running, _)| *running == id);
    }

    pub fn begin_drain(&mut self) {
        self.phase = RunPhase::Draining { until: Instant::now() + DRAIN.0, operations: DRAIN.1 };
    }

    pub fn is_drained(&self) -> bool {
        self.phase == RunPhase::Drained && self.ending.is_none()
    }

    pub fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }

    /// Gives the turn to the next thread, if nobody has it.
    pub fn advance(&mut self, world: &mut World) {
        if self.fruitless < POLLING {
            self.choose(world);
        }
    }

    /// Does what depends on time. Returns why the run must end, if it must.
    pub fn tick(&mut self, world: &mut World) -> Option<Ending> {
        self.watch_running(world);
        self.choose(world);
        self.ending.clone()
    }

    /// Takes the turn from a thread that blocks or spins on something that the scheduler cannot see.
    fn watch_running(&mut self, world: &World) {
        let Some((id, at_work)) = &mut self.running else { return };
        if !is_asleep(world, *id) {
            *at_work = Instant::now();
        }
        // A script is exact only while one thread runs at a time, so it waits longer.
        let scale = if self.script.is_binding() { 10 } else { 1 };
        let blocks = at_work.elapsed() > Duration::from_millis(10) * scale;
        if blocks || self.progress.elapsed() > Duration::from_millis(200) * scale {
            self.running = None;
        }
    }

    fn choose(&mut self, world: &mut World) {
        if self.running.is_some() || self.ending.is_some() {
            return;
        }
        if self.window.is_open(world) && self.script.has_steps() {
            return self.follow_script(world);
        }
        let pick = self.pick(world, |_| true);
        if let RunPhase::Draining { until, operations } = self.phase {
            let soon = match pick {
                NextTurn::Now(..) => Instant::now() < until,
                NextTurn::Later(time) => time < until,
                NextTurn::Nothing => false,
            };
            if !soon || operations == 0 {
                self.phase = RunPhase::Drained;
                self.window.complaint().into_iter().for_each(|reason| self.end(Ending::Refused(reason)));
            }
        }
        match pick {
            NextTurn::Now(id, choice) => self.grant(world, id, choice, None),
            NextTurn::Nothing if self.phase == RunPhase::Testing => self.judge_standstill(world),
            _ => {}
        }
    }

    fn follow_script(&mut self, world: &mut World) {
        let pick = match self.script.progress(world) {
            ScriptProgress::Step(id, choice, index) => return self.grant(world, id, choice, Some(index)),
            ScriptProgress::Toward(id, choice) => NextTurn::Now(id, choice),
            ScriptProgress::Waiting => return,
            ScriptProgress::Blocked => {
                let may_help = |id| !self.script.holds(world, id);
                match self.pick(world, |id| may_help(id) && !self.script.might_spoil(world, id)) {
                    NextTurn::Nothing if world.pending().count() == world.threads.len() => {
                        self.pick(world, may_help)
                    }
                    pick => pick,
                }
            }
            ScriptProgress::Impossible => return self.abandon_script(world),
        };
        let patience = if self.plan.lenient { Duration::from_millis(200) } else { self.plan.patience };
        match pick {
            NextTurn::Now(id, choice) => self.grant(world, id, choice, None),
            NextTurn::Nothing if self.is_hopeless(world) || self.quiet_time(world) > patience => {
                self.abandon_script(world);
            }
            _ => {}
        }
    }

    fn abandon_script(&mut self, world: &mut World) {
        if self.plan.lenient {
            self.script.abandon();
            self.choose(world);
        } else {
            self.end(Ending::Refused(self.script.complaint(world)));
        }
    }

    /// The default order among the threads that `may_run`.
    fn pick(&self, world: &World, may_run: impl Fn(ThreadId) -> bool) -> NextTurn {
        let candidates = || world.pending().filter(|(id, _)| may_run(*id));
        let timers = candidates().filter_map(|(id, request)| {
            let due = self.since.get(&id)?.saturating_add(request.patience.duration()?);
            world.choices(id).is_empty().then_some((due, id, request.patience.deadline()?, request.give_up()))
        });
        let timer = timers.min_by_key(|(due, id, ..)| (*due, *id));
        let (last, streak) = self.turn;
        let rank = |id: ThreadId| {
            let keeps_turn = id == last && streak < QUANTUM && self.fruitless == 0;
            let held = self.fruitless < POLLING && streak < QUANTUM && self.script.postpones(world.name(id));
            (held, !keeps_turn, self.last_turns.get(&id), id)
        };
        let mut order: Vec<_> = candidates().map(|(id, _)| rank(id)).collect();
        order.sort_unstable();
        let ready = order.into_iter().find_map(|(.., id)| Some(NextTurn::Now(id, world.natural_choice(id)?)));
        let Some((_, id, deadline, choice)) = timer else { return ready.unwrap_or(NextTurn::Nothing) };
        let overdue = Instant::now().checked_duration_since(deadline);
        // Threads that never block must not keep a sleeper from waking.
        let starved =
            self.fruitless >= POLLING || streak >= QUANTUM || overdue > Some(Duration::from_secs(1));
        match ready {
            Some(ready) if !(starved && overdue.is_some()) => ready,
            _ if overdue.is_some() => NextTurn::Now(id, choice),
            _ => NextTurn::Later(deadline),
        }
    }

    fn grant(&mut self, world: &mut World, id: ThreadId, choice: Turnout, step: Option<u32>) {
        if let Err(reason) = self.window.admit(world, id, choice) {
            return self.end(Ending::Refused(reason));
        }
        if self.stepping && self.window.covers(world.name(id)) {
            match stepper::ask(world, id, choice, step) {
                stepper::UserAnswer::Next => {}
                stepper::UserAnswer::Continue => self.stepping = false,
                stepper::UserAnswer::Quit => return self.end(Ending::Quit),
            }
        }
        self.account(world, id, choice, step.is_some());
        let closed = self.window.pass(world, id, choice);
        world.commit(id, choice, step);
        if closed && self.script.has_steps() {
            self.end(Ending::Refused(self.script.cannot_happen("the window closes before it")));
        }
    }

    fn account(&mut self, world: &World, id: ThreadId, choice: Turnout, scripted: bool) {
        let Some(request) = world.request(id) else { return };
        let op = request.op(choice.case);
        if let Some(waited) =
            request.patience.duration().filter(|_| op == Op::Sleep || choice.effect.gave_up())
        {
            self.clock = self.clock.max(self.since.get(&id).unwrap_or(&self.clock).saturating_add(waited));
        }
        let fruitless = !scripted && (op == Op::Yield || choice.effect.gave_up());
        self.fruitless = if fruitless { self.fruitless + 1 } else { 0 };
        self.last_turns.insert(id, fresh_number());
        self.turn = (id, if self.turn.0 == id { self.turn.1.saturating_add(1) } else { 1 });
        self.script.note(world.name(id), scripted, self.window.covers(world.name(id)));
        if let RunPhase::Draining { operations, .. } = &mut self.phase {
            *operations = operations.saturating_sub(1);
        }
        let now = Instant::now();
        (self.running, self.progress, self.activity) = (Some((id, now)), now, now);
    }

    fn judge_standstill(&mut self, world: &World) {
        if self.is_hopeless(world) {
            self.end(Ending::Deadlock(places(world)));
        } else if self.quiet_time(world) > self.plan.patience {
            self.end(Ending::Stalled(places(world)));
        }
    }

    /// Whether every thread of the process waits here, so that nothing can come from elsewhere.
    fn is_hopeless(&self, world: &World) -> bool {
        let none_hidden = || match Host::task_count() {
            Some(count) => count <= world.threads.len() + self.bystanders,
            None => self.progress.elapsed() > BLIND_GRACE,
        };
        world.pending().count() == world.threads.len() && (self.phase != RunPhase::Testing || none_hidden())
    }

    /// How long no thread has done anything.
    fn quiet_time(&mut self, world: &World) -> Duration {
        let works = |id: ThreadId| {
            world.request(id).is_none() && Host::task_count().is_some() && !is_asleep(world, id)
        };
        if !self.plan.lenient && world.threads.keys().any(|id| works(*id)) {
            self.activity = Instant::now();
        }
        self.activity.elapsed()
    }
}

fn is_asleep(world: &World, id: ThreadId) -> bool {
    world.threads.get(&id).and_then(|thread| thread.task).is_some_and(Host::is_asleep)
}
