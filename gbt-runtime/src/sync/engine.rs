//! Where a thread waits until its operation may happen.
//!
//! Under control every operation comes here, and one thread runs at a time. Otherwise only crossbeam's channels
//! do, and each operation happens as soon as it can.

use super::control::{self, Scheduler};
use super::lock;
use super::recorder::{self, Detail, Identity, Note, fresh_number};
use super::request::{Grant, Request};
use super::world::{Thread, World};
use gbt_model::messages::{Ending, Entry, EventId, MAIN_THREAD, ThreadId};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How often the scheduler looks at the clock and at the running thread.
const TICK: Duration = Duration::from_millis(2);

/// The exit code of a run that the scheduler ends.
const ENDED: i32 = 86;

struct Engine {
    world: World,
    scheduler: Option<Scheduler>,
}

static ENGINE: LazyLock<Mutex<Engine>> = LazyLock::new(|| {
    let scheduler = control::plan().map(Scheduler::new);
    if scheduler.is_some() {
        std::thread::spawn(monitor);
    }
    Mutex::new(Engine { world: World::default(), scheduler })
});

impl Engine {
    /// Lets happen what may happen now.
    fn advance(&mut self) {
        // Threads with no name are not controlled: all of them without a plan, and with one those being torn down.
        let free = |world: &World| {
            let mut free = world.pending().filter(|(id, _)| world.name(*id).is_empty());
            free.find_map(|(id, _)| Some((id, world.natural_choice(id)?)))
        };
        while let Some((id, choice)) = free(&self.world) {
            self.world.commit(id, choice, None);
        }
        if let Some(scheduler) = &mut self.scheduler {
            scheduler.advance(&mut self.world);
        }
    }

    fn release(&mut self, id: ThreadId) {
        if let Some(scheduler) = &mut self.scheduler {
            scheduler.release(id);
        }
        self.advance();
    }
}

/// Waits until `request` has happened, and records it.
pub(super) fn perform(request: Request) -> Grant {
    let id = recorder::current().unwrap_or_else(|| ThreadId(fresh_number()));
    let mut engine = lock(&ENGINE);
    engine.world.arrive(id, request);
    engine.release(id);
    finish(engine, id)
}

/// Waits until the current thread, which has just begun, may start.
pub(super) fn start(id: ThreadId) {
    let task = crate::sys::tasks::current();
    let mut engine = lock(&ENGINE);
    engine.world.threads.entry(id).or_default().task = task;
    finish(engine, id);
}

fn finish(mut engine: MutexGuard<'static, Engine>, id: ThreadId) -> Grant {
    let grant = loop {
        let thread = engine.world.threads.entry(id).or_default();
        let (wake, free) = (thread.wake.clone(), thread.name.is_empty());
        if let Some(grant) = thread.grant.take() {
            if free {
                engine.world.threads.remove(&id);
            }
            break grant;
        }
        // The scheduler keeps the time for the threads that it controls.
        let timed = thread.pending.as_ref().filter(|_| free);
        match timed.and_then(|request| Some((request.patience.deadline()?, request.give_up()))) {
            None => engine = wake.wait(engine).unwrap_or_else(PoisonError::into_inner),
            Some((deadline, choice)) => match deadline.checked_duration_since(Instant::now()) {
                Some(left) => {
                    engine = wake.wait_timeout(engine, left).unwrap_or_else(PoisonError::into_inner).0
                }
                None => engine.world.commit(id, choice, None),
            },
        }
    };
    drop(engine);
    record(&grant);
    grant
}

fn record(grant: &Grant) {
    let Grant { request, choice, .. } = grant;
    let selects = request.cases().len() > 1;
    let detail = Detail {
        causes: grant.causes.clone(),
        met: choice.meets.map(|(receiver, _)| receiver),
        timeout: request.patience.duration(),
        cases: request.cases().iter().filter(|_| selects).map(|case| case.channel.id).collect(),
        step: grant.step,
    };
    let (op, object) = (request.op(choice.case), request.object(choice.case));
    let from = grant.message.as_ref().map(|message| message.stamp);
    Note { op, at: request.at, effect: choice.effect, object, from }.record_with(grant.id, detail);
}

/// Looks at the world, or changes it in a way that lets nothing new happen.
pub(super) fn with_world<R>(work: impl FnOnce(&mut World) -> R) -> R {
    work(&mut lock(&ENGINE).world)
}

/// Lets other threads run, because the current one is about to block where the scheduler cannot see.
pub(super) fn step_aside() {
    if control::plan().is_some()
        && let Some(id) = recorder::current()
    {
        lock(&ENGINE).release(id);
    }
}

/// Takes the current thread, which gbt did not spawn, under control.
pub(super) fn adopt(identity: &Identity) {
    if control::plan().is_none() {
        return;
    }
    let mut thread = Thread::named(identity);
    thread.task = crate::sys::tasks::current();
    let mut engine = lock(&ENGINE);
    engine.world.threads.insert(identity.id, thread);
    if let Some(scheduler) = engine.scheduler.as_mut().filter(|_| identity.name == MAIN_THREAD) {
        scheduler.adopt_main(identity.id);
    }
}

/// Ends the thread `id`, after `record` has been given the id of that event.
pub(super) fn exit(id: ThreadId, record: impl FnOnce(EventId)) {
    let event = EventId(fresh_number());
    record(event);
    if control::plan().is_none() {
        return;
    }
    let mut engine = lock(&ENGINE);
    let is_main = engine.world.name(id) == MAIN_THREAD;
    engine.world.end(id, event);
    if let Some(scheduler) = engine.scheduler.as_mut().filter(|_| is_main) {
        scheduler.begin_drain();
    }
    engine.release(id);
    // The process ends with its test, so the test's thread stays until the others have shown what they would do.
    while is_main && engine.scheduler.as_ref().is_some_and(|scheduler| !scheduler.is_drained()) {
        drop(engine);
        std::thread::sleep(TICK / 4);
        engine = lock(&ENGINE);
    }
}

/// Ends the run, because its script cannot go on.
pub(super) fn refuse(reason: String) -> ! {
    if let Some(scheduler) = &mut lock(&ENGINE).scheduler {
        scheduler.end(Ending::Refused(reason));
    }
    loop {
        std::thread::park();
    }
}

/// Keeps the time, and ends the process when the scheduler says so. It has no thread-local state to tear down.
fn monitor() {
    loop {
        std::thread::sleep(TICK);
        let engine = &mut *lock(&ENGINE);
        let Some(scheduler) = &mut engine.scheduler else { return };
        if let Some(ending) = scheduler.tick(&mut engine.world) {
            recorder::write(&Entry::Ending(ending));
            std::process::exit(ENDED);
        }
    }
}
