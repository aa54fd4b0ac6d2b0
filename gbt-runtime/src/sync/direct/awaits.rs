//! What stands around each `.await`, and around the arguments of tokio's timers and `select!`.

use super::channels::{Flavour, Incoming};
use super::{Call, PENDINGS, target_of};
use crate::sync::ids::CallLocation;
use crate::sync::recorder::{self, OpNote};
use crate::sync::request::{Birth, OpRequest, ThreadAction};
use crate::sync::thread::UnbornThread;
use crate::sync::{control, engine, hub};
use gbt_model::messages::{Effect, Op, ThreadId};
use std::any::type_name;
use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::mem::discriminant;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

/// Tokio's timers run out at the next whole millisecond.
const RESOLUTION: Duration = Duration::from_millis(1);

thread_local! {
    /// The timer that this thread has just set.
    static NEWEST: Cell<Option<ThreadId>> = const { Cell::new(None) };
}

/// An awaited future.
pub struct Awaited<F> {
    future: F,
    at: CallLocation,
    kind: FutureKind,
    was_pending: bool,
}

/// The futures of tokio's that are operations, though no method that gbt watches has made them.
enum FutureKind {
    Oneshot(Box<Incoming>),
    Call(Box<Call>),
    Yield,
    Timer(#[expect(dead_code, reason = "it acts when it is dropped")] SetTimer),
    Other,
}

/// A timer that the scheduler knows, until this is dropped.
struct SetTimer(Option<ThreadId>);

impl Drop for SetTimer {
    fn drop(&mut self) {
        if let Some(id) = self.0 {
            hub::with_world(|world| world.threads.remove(&id));
        }
    }
}

/// The path of the type `F`, or of the one that it points to, without its arguments.
fn path_of<F>() -> &'static str {
    let mut name = type_name::<F>();
    while let Some(inner) = ["&mut ", "core::pin::Pin<", "alloc::boxed::Box<"]
        .iter()
        .find_map(|pointer| name.strip_prefix(pointer))
    {
        name = inner;
    }
    name.split(['<', '>']).next().unwrap_or(name)
}

/// What a handle of tokio's points to, which `future` is or borrows.
#[allow(unsafe_code)]
fn handle_in<F>(future: &F) -> usize {
    let name = type_name::<F>();
    let borrowed = name.strip_prefix("&mut ").or(name.strip_prefix("core::pin::Pin<&mut "));
    match borrowed.unwrap_or(name).starts_with("tokio::") {
        // SAFETY: `F` is a reference to a `JoinHandle` or a `oneshot::Receiver`, which begins with an aligned pointer.
        true if borrowed.is_some() => unsafe {
            (**std::ptr::from_ref(future).cast::<*const *const ()>()).addr()
        },
        true => target_of(future),
        false => 0,
    }
}

/// `future`, which the caller is about to await.
#[track_caller]
pub fn awaited<F: IntoFuture>(future: F) -> Awaited<F::IntoFuture> {
    let future = future.into_future();
    let kind = match path_of::<F::IntoFuture>() {
        "tokio::sync::oneshot::Receiver" => {
            FutureKind::Oneshot(Incoming::at(Op::Recv, Flavour::Latest, handle_in(&future)).into())
        }
        "tokio::runtime::task::join::JoinHandle" => {
            FutureKind::Call(Call::at(Op::Join, handle_in(&future)).into())
        }
        _ if control::plan().is_none() => FutureKind::Other,
        "tokio::sync::notify::Notified" | "tokio::sync::notify::OwnedNotified" => {
            FutureKind::Call(Call::at(Op::Wake, 0).into())
        }
        "tokio::task::yield_now::yield_now::{{closure}}" => FutureKind::Yield,
        // A timer that is only borrowed goes on after this wait.
        _ if type_name::<F>().starts_with("tokio::time::") => FutureKind::Timer(SetTimer(NEWEST.take())),
        _ => FutureKind::Other,
    };
    Awaited { future, at: Location::caller(), kind, was_pending: false }
}

impl<F: Future> Future for Awaited<F> {
    type Output = F::Output;

    #[allow(unsafe_code)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is pinned whenever this value is: it is never moved, and this type has no destructor.
        let Self { future, at, kind, was_pending } = unsafe { self.get_unchecked_mut() };
        // SAFETY: as above.
        let mut poll = || unsafe { Pin::new_unchecked(&mut *future) }.poll(context);
        let (is_controlled, pendings) = (control::plan().is_some(), PENDINGS.get());
        if is_controlled && *was_pending {
            regain_turn(at);
        }
        let polled = match kind {
            FutureKind::Oneshot(receive) => receive.poll(poll).map(|result| {
                receive.end(is_ok(&result).then_some(&mut ()).ok_or(Effect::Disconnected), || 0);
                result
            }),
            FutureKind::Call(call) => call.poll(poll),
            FutureKind::Yield if !*was_pending => {
                (engine::perform(OpRequest::new(at, ThreadAction::Yield)), poll()).1
            }
            // A delay here lets the timer run out together with others, and before the tasks that have yielded go on.
            FutureKind::Timer(_) if is_controlled && !*was_pending && path_of::<F>().ends_with("::Sleep") => {
                (engine::perform(OpRequest::plain(at, Op::Wait)), poll()).1
            }
            _ => poll(),
        };
        *was_pending = polled.is_pending();
        if is_controlled && *was_pending && PENDINGS.replace(PENDINGS.get() + 1) == pendings {
            note_wait(at, path_of::<F>());
        }
        polled
    }
}

/// Whether `result`, which is known to be a `Result` only by its future's name, is `Ok`.
fn is_ok<R>(result: &R) -> bool {
    let hasher = RandomState::new();
    hasher.hash_one(discriminant(result)) == hasher.hash_one(discriminant(&Ok::<(), ()>(())))
}

/// A thread that awaits without being a task loses its turn when its executor puts it to sleep.
fn regain_turn(at: CallLocation) {
    let Some(id) = recorder::current() else { return };
    let resumes_at = hub::with_scheduler(|scheduler, world| {
        let awaits = world.threads.get(&id)?.awaits;
        (!scheduler.has_turn(id)).then(|| awaits.map_or(at, |(at, _)| at))
    });
    resumes_at.into_iter().for_each(|at| _ = engine::perform(OpRequest::plain(at, Op::Resume)));
}

/// Notes that the current thread waits for a future of the type at `path`, in which nothing is watched.
fn note_wait(at: CallLocation, path: &'static str) {
    let Some(id) = recorder::current() else { return };
    let module = path.match_indices("::").nth(1).map_or(path, |(end, _)| &path[..end]);
    hub::with_scheduler(|scheduler, world| {
        let what = match module {
            "tokio::time" => "time to pass",
            "tokio::task" => "its turn",
            _ if path.ends_with("::Pending") => "ever",
            _ => {
                scheduler
                    .report
                    .unwatched(&format!("what `{}` waits for", module.trim_start_matches("dyn ")));
                path.trim_end_matches("::{{closure}}")
            }
        };
        (world.is_inexact, scheduler.report.has_executor) = (true, true);
        world.threads.entry(id).or_default().awaits = Some((at, what));
    });
    hub::ring();
}

#[track_caller]
fn set_timer(length: Duration, is_timeout: bool) {
    if control::plan().is_some() {
        let birth = Birth::Timer { after: length.saturating_add(RESOLUTION), is_timeout };
        NEWEST.set(Some(UnbornThread::new(Location::caller(), birth).identity.id));
    }
}

/// The `length` of a sleep that the caller is about to begin.
#[track_caller]
pub fn sleep(length: Duration) -> Duration {
    set_timer(length, false);
    length
}

/// `future`, which has a timer of its own, of this `length` at most.
#[track_caller]
pub fn timed<F: Future>(length: Duration, is_timeout: bool, future: F) -> Awaited<F> {
    set_timer(length, is_timeout);
    Awaited {
        future,
        at: Location::caller(),
        kind: FutureKind::Timer(SetTimer(NEWEST.take())),
        was_pending: false,
    }
}

/// The `length` of a timeout.
#[track_caller]
pub fn timeout(length: Duration) -> Duration {
    set_timer(length, true);
    length
}

/// The `deadline` of a sleep.
#[track_caller]
pub fn sleep_until<T: Copy + Into<Instant>>(deadline: T) -> T {
    set_timer(deadline.into().saturating_duration_since(Instant::now()), false);
    deadline
}

/// The `deadline` of a timeout.
#[track_caller]
pub fn timeout_at<T: Copy + Into<Instant>>(deadline: T) -> T {
    set_timer(deadline.into().saturating_duration_since(Instant::now()), true);
    deadline
}

/// Which of its `count` branches the caller's `select!` polls first.
#[track_caller]
pub fn branch(count: u32) -> u32 {
    let at = Location::caller();
    if control::plan().is_some() {
        return engine::perform(OpRequest::new(at, ThreadAction::Branch(count as usize))).choice.case as u32;
    }
    OpNote::plain(Op::Select, at, None).record_now();
    RandomState::new().hash_one(()) as u32 % count
}
