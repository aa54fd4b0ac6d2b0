//! Watches calls of a library's own methods: those of atomics, `RwLock`, `Once`, parking_lot and tokio.
//!
//! Their types stay as they are, so they fit every dependency and keep every guarantee, fairness too. A call asks the
//! scheduler before it begins, and says how it turned out. One that has to wait really does, and asks again when it ends.
//! The scheduler does not see a guard or a sender being dropped, only whom that wakes.

mod awaits;
mod channels;
mod tasks;

pub use awaits::{Awaited, awaited, branch, sleep, sleep_until, timed, timeout, timeout_at};
pub use channels::{Flavour, Incoming, Outgoing, Uncounted, missing, opened, sent};
pub use gbt_model::messages::{Effect, Op};
pub use tasks::{Task, job, spawned, spawned_in, task};

use super::ids::{CallLocation, SyncObject};
use super::recorder::{self, OpNote};
use super::request::{DirectCall, Grant, Message, OpRequest, ThreadAction};
use super::{control, engine, hub};
use gbt_model::messages::EventId;
use std::cell::Cell;
use std::future::poll_fn;
use std::panic::Location;
use std::pin::pin;
use std::task::Poll;

/// Once the log is full, one in so many operations on atomics is scheduled.
const THINNING: u32 = 256;

thread_local! {
    /// How often something that is watched has been found pending on this thread.
    static PENDINGS: Cell<u64> = const { Cell::new(0) };
}

/// A call at some place in the user's source.
#[derive(Clone)]
pub struct Call {
    op: Op,
    at: CallLocation,
    object: Option<SyncObject>,
    /// The message as text, when the user is stepping.
    text: Option<String>,
}

/// A call that has begun. Under control it has the scheduler's grant.
pub struct Begun(Call, Option<Grant>);

impl Call {
    /// The caller's `op` on the object that lives at `address`.
    #[track_caller]
    #[inline]
    pub fn at(op: Op, address: usize) -> Self {
        let object = (address != 0).then(|| SyncObject::direct(address));
        Self { op, at: Location::caller(), object, text: None }
    }

    /// The caller's `op` on `object`.
    #[track_caller]
    #[inline]
    pub fn on<T: ?Sized>(op: Op, object: &T) -> Self {
        Self::at(op, std::ptr::from_ref(object).addr())
    }

    /// The caller's `op` on what `handle` points to.
    #[track_caller]
    pub fn through<T>(op: Op, handle: &T) -> Self {
        Self::at(op, target_of(handle))
    }

    fn ask(&self, is_open: bool) -> Option<Grant> {
        is_controlled().then_some(())?;
        let call = DirectCall { op: self.op, object: self.object, is_open, text: self.text.clone() };
        Some(engine::perform(OpRequest::new(self.at, ThreadAction::Direct(call))))
    }

    fn begin(&self) -> Begun {
        Begun(self.clone(), self.ask(true))
    }

    /// Waits for the turn, for an operation on an atomic that has one outcome.
    #[inline]
    pub fn atomic(self) {
        if is_scheduled() {
            self.ask(false);
        }
    }

    /// Does `work` on an atomic, which gives an error if it changes nothing.
    #[inline]
    pub fn exchange<T>(self, work: impl FnOnce() -> Result<T, T>) -> Result<T, T> {
        if !is_scheduled() {
            return work();
        }
        let (begun, result) = (self.begin(), work());
        begun.end(if result.is_ok() { Effect::Done } else { Effect::Unchanged }, None, Vec::new());
        result
    }

    /// Waits for the turn, for an operation that has one outcome and never waits.
    pub fn plain(self) {
        mark_inexact();
        self.ask(false);
    }

    /// Does `work`, which may block the thread. `judge` says how it turned out.
    pub fn blocking<R>(self, work: impl FnOnce() -> R, judge: impl FnOnce(&R) -> Effect) -> R {
        let (begun, result) = (self.begin(), work());
        begun.finish(judge(&result));
        result
    }

    /// Does `work`, which initialises a value with what it is given, unless that has been done.
    pub fn once<T, R>(
        self,
        initialise: impl FnOnce() -> T,
        work: impl FnOnce(&mut dyn FnMut() -> T) -> R,
    ) -> R {
        let (begun, mut initialise) = (self.begin(), Some(initialise));
        let mut begun = Some(begun);
        let result = work(&mut || {
            begun.take().into_iter().for_each(|begun| begun.end(Effect::Done, None, Vec::new()));
            let value = initialise.take().expect("a value is initialised once")();
            Self { op: Op::Store, ..self.clone() }.ask(false);
            value
        });
        begun.into_iter().for_each(|begun| begun.end(Effect::Unchanged, None, Vec::new()));
        result
    }

    /// Does one `poll`. If that is ready, the call is still to be ended.
    fn attempt<R>(&self, poll: impl FnOnce(&Begun) -> Poll<R>) -> Poll<(R, Begun)> {
        let begun = self.begin();
        match poll(&begun) {
            Poll::Ready(result) => Poll::Ready((result, begun)),
            Poll::Pending => {
                PENDINGS.set(PENDINGS.get() + 1);
                mark_inexact();
                begun.end(Effect::Waiting, None, Vec::new());
                hub::ring();
                Poll::Pending
            }
        }
    }

    /// Does one `poll`, whose success is its only other outcome.
    pub fn poll<R>(&self, poll: impl FnOnce() -> Poll<R>) -> Poll<R> {
        self.attempt(|_| poll()).map(|(result, begun)| {
            begun.finish(Effect::Done);
            result
        })
    }

    /// Awaits `future`, each of whose polls is an attempt.
    pub async fn future<F: Future>(self, future: F) -> F::Output {
        let mut future = pin!(future);
        poll_fn(|context| self.poll(|| future.as_mut().poll(context))).await
    }
}

impl Begun {
    /// Its event, so far.
    fn event(&self) -> EventId {
        self.1.as_ref().map_or_else(recorder::next_event, |grant| grant.id)
    }

    /// Ends a call that passes no message.
    fn finish(self, effect: Effect) {
        let call = self.0.clone();
        mark_inexact();
        let causes = if call.op == Op::Join && effect == Effect::Done {
            tasks::joined(call.object)
        } else {
            Vec::new()
        };
        self.end(effect, None, causes);
        // Nothing else may come before its release, and then nobody could find it taken.
        if matches!(call.op, Op::Acquire | Op::Share | Op::TryAcquire) && effect == Effect::Done {
            Call { op: Op::Hold, ..call }.ask(false);
        }
    }

    fn end(self, effect: Effect, message: Option<Message>, causes: Vec<EventId>) {
        let Self(call, grant) = self;
        let Some(mut grant) = grant else { return call.record(recorder::next_event(), effect, message) };
        let id = recorder::current().unwrap_or_default();
        let conclude = || {
            hub::with_scheduler(|scheduler, world| {
                scheduler.conclude(world, id, effect, message.as_ref());
                scheduler.has_turn(id)
            })
        };
        // A thread that had to wait has lost its turn, and ends the call when it has one again.
        if !conclude() && effect != Effect::Waiting {
            grant = call.ask(true).unwrap_or(grant);
            conclude();
        }
        (grant.choice.effect, grant.message, grant.causes) = (effect, message, causes);
        engine::record(&grant);
    }
}

impl Call {
    /// Records it in a run without control. Only channels and joins have a part in coverage or diagrams there.
    fn record(&self, event: EventId, effect: Effect, message: Option<Message>) {
        let Self { op, at, .. } = *self;
        if effect != Effect::Waiting && (op.sends() || op.receives() || op == Op::Join) {
            OpNote {
                op,
                at,
                effect,
                object: self.object.as_ref(),
                from: message.map(|message| message.stamp),
            }
            .record(event);
        }
    }
}

/// The outcome of a try for a lock.
pub fn got(is_acquired: bool) -> Effect {
    if is_acquired { Effect::Done } else { Effect::WouldBlock }
}

/// The outcome of a wait with a timeout.
pub fn in_time(is_in_time: bool) -> Effect {
    if is_in_time { Effect::Done } else { Effect::TimedOut }
}

/// Whether there is a plan. If not, the thread is only made known, so that its test counts as one with several.
#[inline]
fn is_controlled() -> bool {
    thread_local!(static IS_KNOWN: Cell<bool> = const { Cell::new(false) });
    let has_plan = control::plan().is_some();
    if !(has_plan || IS_KNOWN.replace(true)) {
        recorder::current();
    }
    has_plan
}

#[inline]
fn is_scheduled() -> bool {
    thread_local!(static SKIPPED: Cell<u32> = const { Cell::new(0) });
    is_controlled()
        && !engine::is_performing()
        && (recorder::is_logging() || SKIPPED.replace(SKIPPED.get().wrapping_add(1)).is_multiple_of(THINNING))
}

/// Notes that the run uses something whose releases and drops are not events.
fn mark_inexact() {
    if control::plan().is_some() {
        hub::with_world(|world| world.is_inexact = true);
    }
}

/// The address that tokio's `handle` on a channel or a task points to, or 0.
///
/// Each is a pointer, with a counter beside it at most. One of another size is not looked into.
#[allow(unsafe_code)]
fn target_of<T>(handle: &T) -> usize {
    let words = size_of::<T>() / size_of::<usize>();
    if !(size_of::<usize>() == 8 && align_of::<T>() == 8 && words <= 2) {
        return 0;
    }
    // SAFETY: the value is that many aligned words, none of which is padding in a pointer with a 64-bit counter.
    let words = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(handle).cast::<*const ()>(), words) };
    words.iter().map(|word| word.addr()).max().unwrap_or(0)
}
