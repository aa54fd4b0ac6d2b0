//! The observers: one for each pass. Each thread has its own.

mod calls;
mod survey;
mod zoom;

use super::{Seen, log};
use gbt_model::propagation::{Request, Scalar, Site, TracedEvent, Watching};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// A watched point.
#[derive(Clone)]
pub struct WatchedPoint {
    pub site: Site,
    /// The sites of its statement, starting with the statement's own.
    pub statement: Range<Site>,
}

impl WatchedPoint {
    /// Whether its statement has ended when `step` comes: that lies elsewhere, or starts the statement again.
    fn ended_by(&self, step: Site) -> bool {
        step <= self.statement.start || step >= self.statement.end
    }
}

/// What the probes of one thread report to.
#[allow(unused_variables)]
pub trait Observer {
    fn enter(&mut self, function: Site, arguments: &[Seen<'_>]) {}

    /// There are no outputs if the call panicked.
    fn leave(&mut self, outputs: Option<&[Seen<'_>]>) {}

    /// Says whether it wants the state.
    fn step(&mut self, site: Site) -> bool;

    fn state(&mut self, site: Site, variables: &[Seen<'_>]) {}

    fn branch(&mut self, site: Site) {}

    fn mark(&mut self, site: Site) {}

    fn point(&mut self, point: WatchedPoint, value: Option<Scalar>) {}

    fn operand(&mut self, point: Site, is_right: bool, value: Scalar) {}
}

/// Reports to this thread's observer. Probes that run meanwhile, in a `Debug` or an allocator, report nothing.
pub fn observe<R: Default>(report: impl FnOnce(&mut dyn Observer) -> R) -> R {
    thread_local! {
        static BUSY: Cell<bool> = const { Cell::new(false) };
        static OBSERVER: Option<RefCell<Box<dyn Observer>>> = log::request().map(|request| RefCell::new(start(request)));
    }
    if log::request().is_none() || BUSY.replace(true) {
        return R::default();
    }
    let result =
        OBSERVER.try_with(|observer| observer.as_ref().map(|observer| report(&mut **observer.borrow_mut())));
    BUSY.set(false);
    result.ok().flatten().unwrap_or_default()
}

fn start(request: &'static Request) -> Box<dyn Observer> {
    if request.by_test {
        ROOTS_STARTED.store(0, Relaxed);
        log::emit(TracedEvent::Test(std::thread::current().name().unwrap_or_default().to_owned().into()));
    }
    match &request.pass {
        Watching::Reach => Box::new(ReachObserver::default()),
        Watching::Survey(calls) => Box::new(survey::SurveyObserver::new(request, *calls)),
        Watching::Zoom(ordinal) => Box::new(zoom::Zoom::new(*ordinal)),
        Watching::Calls(inputs) => Box::new(calls::Calls::recording(request, *inputs)),
        Watching::Replay(replays) => Box::new(calls::Calls::replaying(request, replays)),
    }
}

/// Whether `function` holds a watched point.
fn is_watched(request: &Request, function: Site) -> bool {
    request
        .points
        .get(request.points.partition_point(|point| *point < function))
        .is_some_and(|point| point.function() == function)
}

/// The numbering of calls with no instrumented function above them, which all threads share.
struct Roots;

static ROOTS_STARTED: AtomicU64 = AtomicU64::new(0);
static ROOTS_OPEN: AtomicUsize = AtomicUsize::new(0);

impl Roots {
    /// Starts one. Gives its ordinal, and whether another thread is inside one.
    fn start() -> (u64, bool) {
        (ROOTS_STARTED.fetch_add(1, Relaxed), ROOTS_OPEN.fetch_add(1, Relaxed) > 0)
    }

    fn end() {
        ROOTS_OPEN.fetch_sub(1, Relaxed);
    }
}

/// Records each site once.
#[derive(Default)]
struct ReachObserver(HashSet<Site>);

impl Observer for ReachObserver {
    fn enter(&mut self, function: Site, _: &[Seen<'_>]) {
        self.mark(function);
    }

    fn step(&mut self, site: Site) -> bool {
        self.mark(site);
        false
    }

    fn branch(&mut self, site: Site) {
        self.mark(site);
    }

    fn mark(&mut self, site: Site) {
        if self.0.insert(site) {
            log::emit(TracedEvent::Reached(site));
            log::flush();
        }
    }
}
