//! Tasks, which are named and scheduled as threads are.
//!
//! While a task is polled, its thread acts for it. On a thread of the test, as under a current-thread runtime, the
//! executor alone decides which task is polled, and the scheduler can only delay it. A pool polls its tasks in any order,
//! so there the scheduler keeps each wake-up back until it wants the task to go on.

use super::target_of;
use crate::sync::ids::{CallLocation, SyncObject};
use crate::sync::recorder::{self, ThreadRecorder};
use crate::sync::request::{Birth, OpRequest, ThreadAction};
use crate::sync::thread::UnbornThread;
use crate::sync::world::{PoolState, Pooled};
use crate::sync::{control, engine, hub, lock};
use gbt_model::messages::{EventId, ObjectId, Op, ThreadId};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

/// The tasks that each handle or set can still join.
static JOINABLE: Mutex<BTreeMap<ObjectId, Vec<ThreadId>>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The task that this thread is about to hand to an executor.
    static NEWEST: Cell<Option<ThreadId>> = const { Cell::new(None) };
}

/// A task's part in the run, whatever its code. Dropping it before its end is the task's cancellation.
struct Actor<W> {
    id: ThreadId,
    at: CallLocation,
    /// Its spawn, until it has started.
    spawn: Option<EventId>,
    /// Both are there until it has ended, except while it runs.
    recorder: Option<ThreadRecorder>,
    work: Option<W>,
}

impl<W> Actor<W> {
    #[track_caller]
    fn new(work: W) -> Self {
        let UnbornThread { identity, at, spawn } = UnbornThread::new(Location::caller(), Birth::Task);
        NEWEST.set(Some(identity.id));
        Self {
            id: identity.id,
            at,
            spawn: Some(spawn),
            recorder: Some(ThreadRecorder::new(identity)),
            work: Some(work),
        }
    }

    fn request(&self, op: Op) -> OpRequest {
        match self.spawn {
            Some(spawn) if op == Op::Resume => OpRequest::new(self.at, ThreadAction::Start { spawn }),
            _ => {
                let awaits = hub::with_world(|world| world.threads.get(&self.id)?.awaits);
                OpRequest::plain(awaits.map_or(self.at, |(at, _)| at), op)
            }
        }
    }

    /// Acts for the task during `step`, which begins as `op`. The task ends unless that is pending.
    fn act<R>(&mut self, op: Op, step: impl FnOnce(&mut Option<W>) -> Poll<R>) -> Poll<R> {
        let (id, is_controlled) = (self.id, control::plan().is_some());
        if is_controlled && let Some(host) = recorder::known() {
            hub::with_scheduler(|scheduler, _| {
                scheduler.release(host);
                scheduler.report.has_local_tasks |= op == Op::Resume;
            });
        }
        let host = recorder::exchange(self.recorder.take());
        if is_controlled {
            engine::perform(self.request(op));
        } else if let Some(spawn) = self.spawn.filter(|_| op == Op::Resume) {
            recorder::record_start(self.at, spawn);
        }
        self.spawn = None;
        let result = catch_unwind(AssertUnwindSafe(|| {
            step(&mut self.work).map(|result| (result, self.work = None).0)
        }));
        self.recorder = recorder::exchange(host);
        if !matches!(result, Ok(Poll::Pending)) {
            self.recorder = None;
        } else if is_controlled {
            hub::with_scheduler(|scheduler, world| {
                world.suspend(id);
                scheduler.release(id);
            });
        }
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl<W> Drop for Actor<W> {
    fn drop(&mut self) {
        if self.recorder.is_some() {
            if control::plan().is_some() {
                hub::with_world(|world| world.set_pool_state(self.id, PoolState::Polled { is_woken: false }));
            }
            _ = self.act(Op::Cancel, |_| Poll::Ready(()));
        }
    }
}

/// A future that is watched as a task.
pub struct Task<F> {
    actor: Actor<Pin<Box<F>>>,
    /// The waker that tells the scheduler, if a pool polls the task.
    gate: Option<Waker>,
}

struct Gate(ThreadId);

impl Wake for Gate {
    fn wake(self: Arc<Self>) {
        hub::with_scheduler(|_, world| world.wake(self.0));
    }
}

/// `future`, which the caller is about to spawn.
#[track_caller]
pub fn task<F: Future>(future: F) -> Task<F> {
    Task { actor: Actor::new(Box::pin(future)), gate: None }
}

/// `work`, which the caller is about to give to a pool of blocking threads.
#[track_caller]
pub fn job<R, F: FnOnce() -> R>(work: F) -> impl FnOnce() -> R {
    let mut actor = Actor::new(work);
    move || match actor.act(Op::Resume, |work| work.take().map_or(Poll::Pending, |work| Poll::Ready(work())))
    {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("the work is there until it has run"),
    }
}

impl<F: Future> Task<F> {
    /// Whether the scheduler has asked for this poll of a pool's task. The first only tells it of the task.
    fn is_summoned(&mut self, summons: &Waker) -> bool {
        let (id, start) = (self.actor.id, self.gate.is_none().then(|| self.actor.request(Op::Resume)));
        self.gate.get_or_insert_with(|| Arc::new(Gate(id)).into());
        hub::with_scheduler(|_, world| {
            let task = world.threads.entry(id).or_default();
            let pooled = task
                .pooled
                .get_or_insert_with(|| Pooled { summons: summons.clone(), state: PoolState::Absent });
            pooled.summons.clone_from(summons);
            task.pending = start.or(task.pending.take());
            let is_summoned = pooled.state == PoolState::Summoned;
            if is_summoned {
                (pooled.state, task.pending) = (PoolState::Polled { is_woken: false }, None);
            } else {
                // A thread is free after all.
                pooled.state = PoolState::Absent;
            }
            is_summoned
        })
    }
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let is_pooled = || self.gate.is_some() || self.actor.spawn.is_some() && recorder::known().is_none();
        if control::plan().is_some() && is_pooled() && !self.is_summoned(context.waker()) {
            return Poll::Pending;
        }
        let Self { actor, gate } = &mut *self;
        let mut context = Context::from_waker(gate.as_ref().unwrap_or(context.waker()));
        actor.act(Op::Resume, |future| {
            future.as_mut().expect("a task is not polled after its end").as_mut().poll(&mut context)
        })
    }
}

impl<F> Unpin for Task<F> {}

/// Notes that `handle` joins the task that was just spawned.
pub fn spawned<H>(handle: H) -> H {
    joinable(&handle, |tasks, newest| *tasks = vec![newest]);
    handle
}

/// Notes that `set` can join the task that was just spawned.
pub fn spawned_in<S>(set: &S) {
    joinable(set, Vec::push);
}

fn joinable<H>(handle: &H, add: impl FnOnce(&mut Vec<ThreadId>, ThreadId)) {
    if let Some(newest) = NEWEST.take().filter(|_| control::plan().is_some()) {
        add(lock(&JOINABLE).entry(ObjectId::direct(target_of(handle))).or_default(), newest);
        hub::with_scheduler(|scheduler, _| scheduler.report.has_executor = true);
    }
}

/// The exit that a join through `handle` has waited for: the first of its tasks to end.
pub(super) fn joined(handle: Option<SyncObject>) -> Vec<EventId> {
    let mut joinable = lock(&JOINABLE);
    let Some(tasks) = handle.and_then(|handle| joinable.get_mut(&handle.id)) else { return Vec::new() };
    let first =
        hub::with_world(|world| tasks.iter().filter_map(|id| Some((world.ended.get(id)?.1, *id))).min());
    tasks.retain(|id| first.is_none_or(|(_, ended)| ended != *id));
    Vec::from_iter(first.map(|(exit, _)| exit))
}
