//! What the probes that follow a mutant's error call, inside the tested process.
//!
//! A process does one [pass](gbt_model::propagation::Watching), which a file tells it, and appends what it sees to
//! another. Unlike the counters, this allocates and may run the user's `Debug`, so it never decides a verdict.

mod log;
mod observer;
mod view;

pub use view::unreadable;

use crate::primitive::Operand;
use crate::state::Seen;
use crate::state::sink::Unseen;
use gbt_model::propagation::{GapKind, Site, Watching};
use observer::{WatchedPoint, observe};
use std::pin::pin;

/// A call in progress. It ends with [`OpenCall::leave`], or when it is dropped.
pub struct OpenCall {
    function: Site,
    /// An argument that it took, through which it can change what its caller sees, and why that is unseen.
    leak: Option<(&'static str, Unseen)>,
}

const SUSPENDED: Unseen = Unseen { kind: GapKind::Suspended, subject: "" };
const UNCAPTURED: Unseen = Unseen { kind: GapKind::Uncaptured, subject: "" };

/// Starts a call.
#[inline(never)]
pub fn enter(function: u64, arguments: &[Seen<'_>]) -> OpenCall {
    let leak = observe(|observer| {
        observer.enter(Site(function), arguments);
        log::request().filter(|request| request.pass != Watching::Reach).and_then(|_| view::leak(arguments))
    });
    OpenCall { function: Site(function), leak }
}

impl OpenCall {
    /// Ends the call with its return value, and the arguments whose changes the caller can see.
    #[inline(never)]
    pub fn leave(self, outputs: &[Seen<'_>]) {
        let leak = self.leak;
        std::mem::forget(self);
        observe(|observer| match &leak {
            Some((name, unseen)) => observer.leave(Some(&[outputs, &[Seen::missing(name, unseen)]].concat())),
            None => observer.leave(Some(outputs)),
        });
    }

    /// Runs the body of an `async fn`. While it is suspended the call is off the stack.
    pub async fn awaiting<F: Future>(self, body: F) -> (Self, F::Output) {
        let (function, leak, mut call, mut body) = (self.function, self.leak, Some(self), pin!(body));
        let suspended = || [Seen::missing("", &SUSPENDED)];
        let poll = std::future::poll_fn(|context| {
            let mut running = call.take().unwrap_or_else(|| enter(function.0, &suspended()));
            running.leak = leak;
            match body.as_mut().poll(context) {
                std::task::Poll::Ready(output) => std::task::Poll::Ready((running, output)),
                std::task::Poll::Pending => {
                    running.leave(&suspended());
                    std::task::Poll::Pending
                }
            }
        });
        poll.await
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        let uncaptured = [Seen::missing("", &UNCAPTURED)];
        observe(|observer| observer.leave((!std::thread::panicking()).then_some(&uncaptured)));
    }
}

/// Runs a function's body. The bound lets its result borrow from what it captures.
#[inline(always)]
pub fn run<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// A statement starts, or a block ends. Says whether [`state`] should follow.
#[inline(never)]
pub fn step(site: u64) -> bool {
    observe(|observer| observer.step(Site(site)))
}

/// The variables that are live at a step.
#[inline(never)]
pub fn state(site: u64, variables: &[Seen<'_>]) {
    observe(|observer| observer.state(Site(site), variables));
}

/// A branch is taken.
#[inline(never)]
pub fn branch(site: u64) {
    observe(|observer| observer.branch(Site(site)));
}

/// A `?` goes on with `value`.
#[inline(always)]
pub fn went_on<T>(site: u64, value: T) -> T {
    branch(site);
    value
}

/// A site is reached that is no part of the path.
#[inline(never)]
pub fn mark(site: u64) {
    observe(|observer| observer.mark(Site(site)));
}

/// Whether a point is watched.
#[inline(never)]
pub fn watched(point: u64) -> bool {
    log::request().is_some_and(|request| request.points.binary_search(&Site(point)).is_ok())
}

/// A point that has no value runs. Its statement has the sites from `start` to `end`.
#[inline(never)]
pub fn touch(point: u64, start: u64, end: u64) {
    visit(point, start, end, Operand::of(&()));
}

/// A point gives `value`.
pub fn value<T>(point: u64, start: u64, end: u64, value: T) -> T {
    visit(point, start, end, Operand::of(&value));
    value
}

#[inline(never)]
fn visit(point: u64, start: u64, end: u64, value: Operand<'_>) {
    if watched(point) {
        let point = WatchedPoint { site: Site(point), statement: Site(start)..Site(end) };
        observe(|observer| observer.point(point, value.scalar()));
    }
}

/// The left or the right operand of a point is `value`.
pub fn operand<T>(point: u64, is_right: bool, value: T) -> T {
    note_operand(point, is_right, Operand::of(&value));
    value
}

/// Like [`operand`], for an operator that borrows.
pub fn borrowed<T: ?Sized>(point: u64, is_right: bool, value: &T) -> &T {
    note_operand(point, is_right, Operand::of(value));
    value
}

#[inline(never)]
fn note_operand(point: u64, is_right: bool, value: Operand<'_>) {
    if watched(point)
        && let Some(value) = value.scalar()
    {
        observe(|observer| observer.operand(Site(point), is_right, value));
    }
}
