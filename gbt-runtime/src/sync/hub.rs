//! Where a thread waits until its operation may happen.
//!
//! Under control every operation comes here, and one thread runs at a time. Otherwise only crossbeam's channels
//! do, and each operation happens as soon as it can.

use super::control::{self, CAN_SCHEDULE, Scheduler};
use super::ids::{ThreadIdentity, fresh_number};
use super::request::{Grant, OpRequest};
use super::world::{Thread, World};
use super::{lock, write};
use crate::platform::{Census, Host, ProcessClock, before_main};
use gbt_model::messages::{Ending, EventId, MAIN_THREAD, PLAN_VAR, ThreadId};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The shortest and the longest pause of the monitor. Each is twice the last, until a thread calls.
const PAUSES: (Duration, Duration) = (Duration::from_micros(10), Duration::from_millis(1));

/// The exit code of a run that the scheduler ends.
const ENDED: i32 = 86;

struct Hub {
    world: World,
    scheduler: Option<Scheduler>,
    /// How many threads wait here.
    parked: usize,
    /// How often a thread has changed anything here.
    calls: u64,
}

/// Tells the monitor that there is something to decide.
static BELL: Condvar = Condvar::new();

/// Tells the test's thread that the others have shown what they would do.
static DRAINED: Condvar = Condvar::new();

// All that a static's initialiser names is compiled, whatever the constants in it say, so this names only a function.
static HUB: LazyLock<Mutex<Hub>> = LazyLock::new(Hub::open);

before_main!(stop_clock, PLAN_VAR);

/// Every reading of the clock must be of the same one, and the test may wait for it before its first operation.
extern "C" fn stop_clock() {
    if CAN_SCHEDULE && control::plan().is_some_and(|plan| !plan.real_time) {
        Host::stop();
        LazyLock::force(&HUB);
    }
}

impl Hub {
    fn open() -> Mutex<Self> {
        let (mut world, mut scheduler) = (World::default(), None);
        if CAN_SCHEDULE && let Some(plan) = control::plan() {
            scheduler = Some(Scheduler::new(plan));
            world.turn = plan.seed as usize;
            std::thread::spawn(monitor);
        }
        Mutex::new(Self { world, scheduler, parked: 0, calls: 0 })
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
            self.calls += 1;
            scheduler.advance(&mut self.world, self.parked);
            if scheduler.is_undecided() {
                BELL.notify_one();
            }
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
    hub.parked += 1;
    hub.release(id);
    finish(hub, id)
}

/// Waits until the current thread, `id`, which has just begun, may start.
pub(super) fn start(id: ThreadId) -> Grant {
    let mut hub = lock(&HUB);
    hub.parked += 1;
    hub.advance();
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
            hub.parked -= 1;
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

/// Does `work` under control, and then lets happen what may.
pub(super) fn with_scheduler<R: Default>(work: impl FnOnce(&mut Scheduler, &mut World) -> R) -> R {
    let hub = &mut *lock(&HUB);
    let result = hub.scheduler.as_mut().map(|scheduler| work(scheduler, &mut hub.world));
    hub.advance();
    result.unwrap_or_default()
}

/// Has the monitor look at the current thread, which may be about to sleep.
pub(super) fn ring() {
    if control::plan().is_some() {
        BELL.notify_one();
    }
}

/// Takes the current thread, which gbt did not spawn, under control.
pub(super) fn adopt(identity: &ThreadIdentity) {
    if control::plan().is_none() {
        return;
    }
    let mut hub = lock(&HUB);
    hub.world.threads.insert(identity.id, Thread::named(identity));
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
    hub.parked += usize::from(is_main);
    hub.release(id);
    // The process ends with its test, so the test's thread stays until the others have shown what they would do.
    while is_main && hub.scheduler.as_ref().is_some_and(|scheduler| !scheduler.is_drained()) {
        hub = DRAINED.wait(hub).unwrap_or_else(PoisonError::into_inner);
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

/// Tells the scheduler when the process is still, keeps the time, and ends the process when the scheduler says so.
fn monitor() {
    let (mut pause, mut seen) = (PAUSES.0, 0);
    loop {
        let mut hub = lock(&HUB);
        if hub.calls == seen || hub.scheduler.as_ref().is_some_and(|scheduler| !scheduler.is_undecided()) {
            let (woken, waited) =
                Host::really(|| BELL.wait_timeout(hub, pause)).unwrap_or_else(PoisonError::into_inner);
            (hub, pause) = (woken, if waited.timed_out() { PAUSES.1.min(pause * 2) } else { PAUSES.0 });
        } else {
            pause = PAUSES.0;
        }
        seen = hub.calls;
        drop(hub);
        let is_still = Host::is_still();
        let mut guard = lock(&HUB);
        let Hub { world, scheduler: Some(scheduler), calls, parked } = &mut *guard else { return };
        let is_still = if *calls == seen && scheduler.summons.is_none() { is_still } else { Some(false) };
        let moves = scheduler.moves();
        if let Some(ending) = scheduler.tick(world, *parked, is_still) {
            write(&ending.into());
            std::process::exit(ENDED);
        }
        if scheduler.is_drained() {
            DRAINED.notify_all();
        }
        let summons = scheduler.summons.take();
        if scheduler.moves() != moves {
            pause = PAUSES.0;
        }
        drop(guard);
        summons.into_iter().for_each(std::task::Waker::wake);
    }
}
