//! Where a thread waits until its operation may happen.
//!
//! Under control every operation comes here, and one thread runs at a time. Otherwise only crossbeam's channels
//! do, and each operation happens as soon as it can.

use super::control::{self, CAN_SCHEDULE, Scheduler};
use super::ids::{ThreadIdentity, fresh_number};
use super::request::{Grant, OpRequest};
use super::world::{Thread, World};
use super::{lock, write};
use crate::platform::{Host, Platform};
use gbt_model::messages::{Ending, EventId, MAIN_THREAD, ThreadId};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How often the scheduler looks at the clock and at the running thread.
const TICK: Duration = Duration::from_millis(2);

/// The exit code of a run that the scheduler ends.
const ENDED: i32 = 86;

struct Hub {
    world: World,
    scheduler: Option<Scheduler>,
}

// All that a static's initialiser names is compiled, whatever the constants in it say, so this names only a function.
static HUB: LazyLock<Mutex<Hub>> = LazyLock::new(Hub::open);

impl Hub {
    fn open() -> Mutex<Self> {
        let mut scheduler = None;
        if CAN_SCHEDULE && let Some(plan) = control::plan() {
            scheduler = Some(Scheduler::new(plan));
            std::thread::spawn(monitor);
        }
        Mutex::new(Self { world: World::default(), scheduler })
    }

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
        if CAN_SCHEDULE && let Some(scheduler) = &mut self.scheduler {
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

/// Waits until the `request` of the current thread, `id`, has happened.
pub(super) fn submit(id: ThreadId, request: OpRequest) -> Grant {
    let mut hub = lock(&HUB);
    hub.world.arrive(id, request);
    hub.release(id);
    finish(hub, id)
}

/// Waits until the current thread, `id`, which has just begun, may start.
pub(super) fn start(id: ThreadId) -> Grant {
    let task = Host::task();
    let mut hub = lock(&HUB);
    hub.world.threads.entry(id).or_default().task = task;
    finish(hub, id)
}

fn finish(mut hub: MutexGuard<'static, Hub>, id: ThreadId) -> Grant {
    loop {
        let thread = hub.world.threads.entry(id).or_default();
        let (wake, free) = (thread.wake.clone(), thread.name.is_empty());
        if let Some(grant) = thread.grant.take() {
            if free {
                hub.world.threads.remove(&id);
            }
            return grant;
        }
        // The scheduler keeps the time for the threads that it controls.
        let timed = thread.pending.as_ref().filter(|_| free);
        match timed.and_then(|request| Some((request.patience.deadline()?, request.give_up()))) {
            None => hub = wake.wait(hub).unwrap_or_else(PoisonError::into_inner),
            Some((deadline, choice)) => match deadline.checked_duration_since(Instant::now()) {
                Some(left) => hub = wake.wait_timeout(hub, left).unwrap_or_else(PoisonError::into_inner).0,
                None => hub.world.commit(id, choice, None),
            },
        }
    }
}

/// Looks at the world, or changes it in a way that lets nothing new happen.
pub(super) fn with_world<R>(work: impl FnOnce(&mut World) -> R) -> R {
    work(&mut lock(&HUB).world)
}

/// Lets other threads run in place of `id`.
pub(super) fn release(id: ThreadId) {
    lock(&HUB).release(id);
}

/// Takes the current thread, which gbt did not spawn, under control.
pub(super) fn adopt(identity: &ThreadIdentity) {
    if control::plan().is_none() {
        return;
    }
    let mut thread = Thread::named(identity);
    thread.task = Host::task();
    let mut hub = lock(&HUB);
    hub.world.threads.insert(identity.id, thread);
    if let Some(scheduler) = hub.scheduler.as_mut().filter(|_| identity.name == MAIN_THREAD) {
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
    let mut hub = lock(&HUB);
    let is_main = hub.world.name(id) == MAIN_THREAD;
    hub.world.end(id, event);
    if let Some(scheduler) = hub.scheduler.as_mut().filter(|_| is_main) {
        scheduler.begin_drain();
    }
    hub.release(id);
    // The process ends with its test, so the test's thread stays until the others have shown what they would do.
    while is_main && hub.scheduler.as_ref().is_some_and(|scheduler| !scheduler.is_drained()) {
        drop(hub);
        std::thread::sleep(TICK / 4);
        hub = lock(&HUB);
    }
}

/// Ends the run, because its script cannot go on.
pub(super) fn refuse(reason: String) -> ! {
    if let Some(scheduler) = &mut lock(&HUB).scheduler {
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
        let hub = &mut *lock(&HUB);
        let Some(scheduler) = &mut hub.scheduler else { return };
        if let Some(ending) = scheduler.tick(&mut hub.world) {
            write(&ending.into());
            std::process::exit(ENDED);
        }
    }
}
