//! Gives one thread at a time the turn, and notices when none can go on.
//!
//! It only ever delays threads. It decides when the process is *still*: every thread waits here or sleeps elsewhere. What
//! an operation has woken, in an executor or through a socket, has then come forward, so a plan always gives one order.

use super::describe::{places, received};
use super::order::{NextTurn, RunOrder};
use super::report::RunReport;
use super::script::{ScriptCursor, ScriptProgress};
use super::stepper;
use super::time::{Timekeeper, may_overtake, real_now, timed_waits};
use super::window::WindowWatch;
use crate::platform::{Census, Host, ProcessClock};
use crate::sync::ids::CallLocation;
use crate::sync::request::{Message, Turnout};
use crate::sync::world::{PoolState, World};
use gbt_model::messages::{Effect, Ending, ObjectId, Op, SchedulePlan, ThreadId};
use std::task::Waker;
use std::time::{Duration, Instant};

/// How long, and for how many operations, the other threads go on after the test has ended.
const DRAIN: (Duration, u32) = (Duration::from_secs(1), 200);

/// How long a thread may work out of sight before the others go on beside it.
const UNSEEN_WORK: Duration = Duration::from_millis(200);

/// How long everything must stand still to be a deadlock, if some threads sleep out of sight.
const GRACE: Duration = Duration::from_millis(30);

/// Where threads cannot be counted: after how long one that may block is taken to have, and all are deadlocked.
const BLIND_GRACE: (Duration, Duration) = (Duration::from_millis(5), Duration::from_secs(2));

pub(in crate::sync) struct Scheduler {
    plan: &'static SchedulePlan,
    script: ScriptCursor,
    window: WindowWatch,
    order: RunOrder,
    time: Timekeeper,
    pub report: RunReport,
    /// The thread that has the turn.
    running: Option<ThreadId>,
    /// Its direct call, while nobody knows how that turns out.
    attempt: Option<Attempt>,
    /// The task that is to have the turn once its executor polls it.
    summoned: Option<ThreadId>,
    /// The waker that makes the executor do so. It must not be called under the hub's lock.
    pub summons: Option<Waker>,
    /// When the last operation really happened.
    progress: Instant,
    /// When a thread was last seen to be at work.
    activity: Instant,
    /// Whether some thread works on out of sight, so that the process does not become still.
    is_restless: bool,
    /// Whether the next operation waits for time to pass.
    is_idle: bool,
    /// When the process was last seen to be still.
    stillness: Instant,
    /// How many threads take no part, once the test's own is known: the monitor, and libtest's.
    bystanders: Option<usize>,
    phase: RunPhase,
    stepping: bool,
    ending: Option<Ending>,
}

struct Attempt {
    op: Op,
    at: CallLocation,
    object: Option<ObjectId>,
    is_step: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum RunPhase {
    Testing,
    Draining {
        until: Instant,
        operations: u32,
    },
    Drained,
    /// The monitor has written the end of the log. A thread that is being torn down may not be heard.
    Reported,
}

impl Scheduler {
    pub fn new(plan: &'static SchedulePlan) -> Self {
        Self {
            plan,
            script: ScriptCursor::new(plan),
            window: WindowWatch::new(plan.window.as_ref()),
            order: RunOrder::new(plan),
            time: Timekeeper::new(),
            report: RunReport::default(),
            running: None,
            attempt: None,
            summoned: None,
            summons: None,
            progress: real_now(),
            activity: real_now(),
            is_restless: false,
            is_idle: false,
            stillness: real_now(),
            bystanders: None,
            phase: RunPhase::Testing,
            stepping: plan.stepping,
            ending: None,
        }
    }

    /// Notes that the current thread runs the test.
    pub fn adopt_main(&mut self, id: ThreadId) {
        self.bystanders = Some(if std::thread::current().name() == Some("main") { 1 } else { 2 });
        self.running.get_or_insert(id);
    }

    pub fn has_turn(&self, id: ThreadId) -> bool {
        self.running == Some(id)
    }

    /// Whether the monitor has to look soon: nobody has the turn, or its holder may be about to block.
    pub fn is_undecided(&self) -> bool {
        self.running.is_none() || self.attempt.is_some()
    }

    /// A number that grows with each operation, summons and skip of time.
    pub fn moves(&self) -> u64 {
        self.order.operations * 2 + u64::from(self.summoned.is_some()) + u64::from(self.time.skips())
    }

    /// Takes the turn from `id`, if it has it.
    pub fn release(&mut self, id: ThreadId) {
        if self.running.take_if(|running| *running == id).is_some() {
            self.attempt = None;
        }
    }

    pub fn begin_drain(&mut self) {
        self.phase = RunPhase::Draining { until: Instant::now() + DRAIN.0, operations: DRAIN.1 };
    }

    pub fn is_drained(&self) -> bool {
        self.phase == RunPhase::Reported && self.ending.is_none()
    }

    pub fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }

    /// Gives the turn to the next thread, if the process is known to be still. So many threads are `parked` in the hub.
    pub fn advance(&mut self, world: &mut World, parked: usize) {
        if self.running.is_some() {
            return;
        }
        self.count_threads(world, parked);
        let has_come = |id: &mut ThreadId| {
            world.request(*id).is_some() && matches!(world.pool_state(*id), Some(PoolState::Polled { .. }))
        };
        if self.summoned.take_if(has_come).is_some() || self.time.are_all_here && self.summoned.is_none() {
            self.choose(world, true);
        }
    }

    fn count_threads(&mut self, world: &World, parked: usize) {
        self.time.are_all_here = match Host::thread_count() {
            Some(count) => self.bystanders.is_some_and(|others| count <= parked + others),
            None => world.pending().count() == world.threads.len(),
        };
    }

    /// Does what depends on time, and on whether the process `is_still`. Returns why the run must end, if it must.
    pub fn tick(&mut self, world: &mut World, parked: usize, is_still: Option<bool>) -> Option<Ending> {
        self.count_threads(world, parked);
        let unmoved = real_now() - self.progress;
        let may_block =
            self.is_undecided() || self.running.and_then(|id| world.threads.get(&id)?.awaits).is_some();
        let is_still = is_still.unwrap_or(may_block && unmoved > BLIND_GRACE.0);
        // A script is exact only while one thread runs at a time, so it waits longer.
        self.stillness = if is_still { real_now() } else { self.stillness.max(self.progress) };
        let is_overdue =
            real_now() - self.stillness > UNSEEN_WORK * if self.script.is_binding() { 10 } else { 1 };
        self.is_restless = !is_still && (is_overdue || self.is_restless);
        self.time.tick(self.is_idle || self.is_restless || self.order.is_busy());
        if !(is_still || self.plan.lenient) {
            self.activity = real_now();
        }
        if is_still || is_overdue {
            self.take_turn_away(world, is_still);
        }
        if self.order.polling_time() > self.plan.patience && !self.plan.stepping {
            self.end(Ending::Stalled(places(world)));
        } else if self.running.is_none() && self.summoned.is_none() && (is_still || self.is_restless) {
            self.choose(world, is_still);
        }
        if self.phase == RunPhase::Drained || matches!(self.ending, Some(Ending::Deadlock(_))) {
            self.phase = RunPhase::Reported;
            self.report.finish(world, self.order.had_choice, self.bystanders.unwrap_or(0) + 1);
            self.window.complaint().into_iter().for_each(|reason| self.end(Ending::Refused(reason)));
        }
        self.time.outside.into_iter().for_each(|source| self.report.unwatched(source));
        self.ending.clone()
    }

    /// Stops waiting for the thread that has the turn, or the task that is to have it.
    fn take_turn_away(&mut self, world: &mut World, is_still: bool) {
        if let Some(id) = self.summoned.take().filter(|id| world.pool_state(*id) == Some(PoolState::Summoned))
        {
            world.set_pool_state(id, PoolState::Stranded);
        }
        let Some(id) = self.running else { return };
        world.is_inexact = true;
        if self.attempt.is_some() && is_still {
            self.conclude(world, id, Effect::Waiting, None);
        } else {
            self.report.left_sight(world, id, is_still);
        }
        self.release(id);
    }

    /// Learns how the direct call of `id` has turned out, and which `message` it got.
    pub fn conclude(&mut self, world: &mut World, id: ThreadId, effect: Effect, message: Option<&Message>) {
        let Some(Attempt { op, at, object, is_step }) = self.attempt.take_if(|_| self.running == Some(id))
        else {
            return;
        };
        self.order.judge(id, op, effect, (at.line(), object));
        if effect == Effect::Waiting {
            world.count(id, at, op, -1);
            world.threads.entry(id).or_default().awaits = Some((at, super::describe::awaited_by(op)));
        }
        let result = || message.map_or(effect.to_string(), |message| received(world, message));
        if self.stepping && self.window.covers(world.name(id)) {
            stepper::say(&format!("    {op}: {}\n", result()));
        }
        if let Some(Err(reason)) = message.map(|message| self.window.admit_message(world, id, at, message)) {
            self.end(Ending::Refused(reason));
        } else if is_step && self.script.review(effect, message.map(|message| world.name(message.sender))) {
            self.abandon_script(self.script.cannot_happen(&format!("it turned out as {}", result())));
        }
    }

    fn choose(&mut self, world: &mut World, is_still: bool) {
        // A thread whose time is over is about to wake.
        if self.ending.is_some() || Host::next_alarm() == Some(Duration::ZERO) {
            return;
        }
        self.is_idle = false;
        let is_scripted = self.window.is_open(world) && self.script.has_steps();
        self.order.survey(world, !self.script.has_steps());
        // Before the test's first operation there is only time to keep.
        if is_scripted && !(world.threads.is_empty() && world.ended.is_empty()) {
            return self.follow_script(world, is_still);
        }
        let pick = self.order.pick(world, |_| true);
        if let RunPhase::Draining { until, operations } = self.phase
            && (operations == 0
                || matches!(pick, NextTurn::Idle(wait) if wait.is_none_or(|(.., deadline)| deadline > until)))
        {
            self.phase = RunPhase::Drained;
            world.is_inexact |= operations == 0;
        }
        if matches!(self.phase, RunPhase::Drained | RunPhase::Reported)
            || self.go_on(world, pick, is_still)
            || world.threads.is_empty()
        {
            return;
        }
        if self.is_hopeless(is_still) {
            self.end(Ending::Deadlock(places(world)));
        } else if real_now() - self.activity > self.plan.patience {
            self.end(Ending::Stalled(places(world)));
        }
    }

    /// Does what was picked, or lets time pass until the next wait ends. Says whether there was anything to wait for.
    fn go_on(&mut self, world: &mut World, pick: NextTurn, is_still: bool) -> bool {
        let wait = match pick {
            NextTurn::Take(id, choice) => {
                self.grant(world, id, choice, None, is_still);
                return true;
            }
            NextTurn::Idle(wait) => wait,
        };
        self.is_idle = true;
        let (waits, alarm) =
            (timed_waits(world), Host::next_alarm().and_then(|left| Instant::now().checked_add(left)));
        let Some(first) = wait.map(|(.., deadline)| deadline).into_iter().chain(alarm).min() else {
            return false;
        };
        // Only a script can leave a thread ready now.
        let held = self.order.ready_since().filter(|_| self.plan.lenient);
        if held.is_some_and(|since| !may_overtake(self.plan, &waits, first, since)) {
            world.is_inexact = true;
            return false;
        } else if self.time.is_endless(self.plan, &waits) {
            self.end(Ending::Stalled(places(world)));
        }
        match wait {
            Some((id, choice, deadline)) if deadline == first => {
                self.grant(world, id, choice, None, is_still)
            }
            _ => {
                return self.time.reach(first, is_still)
                    || wait.is_some()
                    || real_now() - self.activity < self.plan.patience;
            }
        }
        true
    }

    fn follow_script(&mut self, world: &mut World, is_still: bool) {
        let pick = match self.script.progress(world) {
            ScriptProgress::Step(id, choice, index) if self.is_in_time(world, id) => {
                return self.grant(world, id, choice, Some(index), is_still);
            }
            ScriptProgress::Toward(id, choice) => NextTurn::Take(id, choice),
            ScriptProgress::Blocked => {
                let may_help = |id| !self.script.holds(world, id);
                match self.order.pick(world, |id| may_help(id) && !self.script.might_spoil(world, id)) {
                    NextTurn::Idle(None) => self.order.pick(world, may_help),
                    pick => pick,
                }
            }
            late_or_impossible => {
                world.is_inexact |= matches!(late_or_impossible, ScriptProgress::Step(..));
                return self.abandon_script(self.script.complaint(world));
            }
        };
        let patience = if self.plan.lenient { UNSEEN_WORK } else { self.plan.patience };
        if !self.go_on(world, pick, is_still)
            && (self.plan.lenient && is_still && self.time.is_sealed()
                || self.is_hopeless(is_still)
                || real_now() - self.activity > patience)
        {
            self.abandon_script(self.script.complaint(world));
        }
    }

    /// Whether `id` can take a step without a longer delay of the others than a lenient plan allows.
    fn is_in_time(&self, world: &World, id: ThreadId) -> bool {
        let waits = timed_waits(world);
        let deadline = waits
            .iter()
            .find(|wait| wait.id == id && wait.deadline > Instant::now())
            .map(|wait| wait.deadline);
        let delay = deadline.zip(self.order.ready_since()).filter(|_| self.plan.lenient);
        delay.is_none_or(|(deadline, since)| may_overtake(self.plan, &waits, deadline, since))
    }

    /// The monitor's next tick goes on without it.
    fn abandon_script(&mut self, reason: String) {
        if self.plan.lenient { self.script.abandon() } else { self.end(Ending::Refused(reason)) }
    }

    /// Makes the request of `id` happen, unless its time has still to come, or its executor to poll it.
    fn grant(&mut self, world: &mut World, id: ThreadId, choice: Turnout, step: Option<u32>, is_still: bool) {
        let Some(request) = world.request(id) else { return };
        let deadline = request.patience.deadline().filter(|_| world.choices(id).is_empty());
        let alarm = deadline.and_then(|_| Instant::now().checked_add(Host::next_alarm()?));
        if deadline.is_some_and(|deadline| !self.time.reach(deadline, is_still)) {
            self.is_idle = true;
            return;
        } else if world.pool_state(id) == Some(PoolState::Absent) {
            world.set_pool_state(id, PoolState::Summoned);
            self.summons = world.threads[&id].pooled.as_ref().map(|pooled| pooled.summons.clone());
            (self.summoned, self.progress) = (Some(id), real_now());
            return;
        } else if let Err(reason) = self.window.admit(world, id, choice) {
            return self.end(Ending::Refused(reason));
        }
        if self.stepping && self.window.covers(world.name(id)) {
            match stepper::ask(world, id, choice, step) {
                stepper::UserAnswer::Next => {}
                stepper::UserAnswer::Continue => self.stepping = false,
                stepper::UserAnswer::Quit => return self.end(Ending::Quit),
            }
        }
        let overdue = deadline.and_then(|_| timed_waits(world).first().map(|wait| (wait.deadline, wait.id)));
        self.report.held_up(world, self.order.longest_ready().into_iter().chain(overdue).min());
        self.report.overslept(alarm, request.at);
        self.time.operate();
        self.order.note(world, id, choice, deadline.is_some());
        self.script.note(world.name(id), step.is_some(), self.window.covers(world.name(id)));
        if let RunPhase::Draining { operations, .. } = &mut self.phase {
            *operations = operations.saturating_sub(1);
        }
        let (op, at, object) =
            (request.op(choice.case), request.at, request.object(choice.case).map(|object| object.id));
        self.attempt = request.is_open().then_some(Attempt { op, at, object, is_step: step.is_some() });
        (self.running, self.progress, self.activity, self.is_idle) =
            (Some(id), real_now(), real_now(), false);
        let closed = self.window.pass(world, id, choice);
        world.commit(id, choice, step);
        if op == Op::Expire {
            self.report.expired(world, id, self.order.operations);
            self.running = None;
        }
        if closed && self.script.has_steps() {
            self.end(Ending::Refused(self.script.cannot_happen("the window closes before it")));
        }
    }

    /// Whether nothing can come from elsewhere to wake a thread.
    fn is_hopeless(&mut self, is_still: bool) -> bool {
        let unmoved = real_now() - self.progress;
        match Host::thread_count() {
            _ if self.phase != RunPhase::Testing => true,
            None => self.time.are_all_here && unmoved > BLIND_GRACE.1,
            Some(_) => self.time.are_all_here || is_still && unmoved > GRACE && self.time.is_sealed(),
        }
    }
}
