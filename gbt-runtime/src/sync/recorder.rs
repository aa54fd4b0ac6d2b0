//! Names threads, and writes what they do to the trace.
//!
//! A test's first events are written one by one. After that a thread writes only facts that are new to it, and
//! an operation that it has seen before costs one look at a small table.

use super::ids::{CallLocation, Stamp, SyncObject, ThreadIdentity, fresh_number, place};
use super::{control, hub, write};
use gbt_model::messages::{
    Effect, EventId, Fact, LogEntry, MAIN_THREAD, OUTSIDE_THREAD, ObjectId, Op, Place, ThreadEvent, ThreadId,
};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// How many events of a test are kept for its diagram.
const RECORDED_EVENTS: u32 = 400;

/// The id of an event that is not kept.
pub(super) const UNLOGGED: EventId = EventId(0);

/// An operation that has happened.
pub(super) struct OpNote<'a> {
    pub op: Op,
    pub at: CallLocation,
    pub effect: Effect,
    pub object: Option<&'a SyncObject>,
    pub from: Option<Stamp>,
}

/// What only an event keeps of an operation.
#[derive(Default)]
pub(super) struct EventExtras {
    pub causes: Vec<EventId>,
    pub met: Option<ThreadId>,
    pub timeout: Option<Duration>,
    pub cases: Vec<ObjectId>,
    pub step: Option<u32>,
}

/// A fact, by the addresses of its sites.
type Key = [usize; 4];

/// What the fast path reads. It has no destructor, so it lasts as long as the thread.
struct Hot {
    logging: Cell<bool>,
    seen: [Cell<Key>; 32],
}

thread_local! {
    static HOT: Hot = const { Hot { logging: Cell::new(true), seen: [const { Cell::new([0; 4]) }; 32] } };
    static LOCAL: RefCell<Option<ThreadRecorder>> = const { RefCell::new(None) };
}

/// The id for an event that happens now.
#[inline]
pub(super) fn next_event() -> EventId {
    if is_logging() { EventId(fresh_number()) } else { UNLOGGED }
}

/// Whether the log may still have room for events.
#[inline]
pub(super) fn is_logging() -> bool {
    HOT.with(|hot| hot.logging.get())
}

/// Records that the current thread, which runs freely, has started after the event `spawn`.
pub(super) fn record_start(at: CallLocation, spawn: EventId) {
    let detail = EventExtras { causes: vec![spawn], ..EventExtras::default() };
    OpNote::plain(Op::Start, at, None).record_with(next_event(), detail);
}

impl<'a> OpNote<'a> {
    /// An operation with one outcome and no message.
    pub fn plain(op: Op, at: CallLocation, object: Option<&'a SyncObject>) -> Self {
        Self { op, at, effect: Effect::Done, object, from: None }
    }

    /// Records it as happening now, and returns its id.
    pub fn record_now(&self) -> EventId {
        let id = next_event();
        self.record(id);
        id
    }

    /// Records it as the event `id`.
    #[inline]
    pub fn record(&self, id: EventId) {
        if id != UNLOGGED || !self.seen_lately() {
            self.record_with(id, EventExtras::default());
        }
    }

    #[cold]
    pub fn record_with(&self, id: EventId, mut detail: EventExtras) {
        let written = with_local(|local| {
            if id != UNLOGGED && (local.identity.take_room() || detail.step.is_some()) {
                detail.causes.extend(self.from.map(|stamp| stamp.event));
                detail.causes.retain(|cause| *cause != UNLOGGED);
                local.identity.write_event(id, self, detail);
            } else if !self.op.effects().is_empty() && local.facts.insert(self.key()) {
                write(&LogEntry::Fact(self.fact()));
            }
        });
        // The thread is being torn down and has no name any more.
        if written.is_none() {
            write(&LogEntry::Fact(self.fact()));
        }
    }

    #[inline]
    fn seen_lately(&self) -> bool {
        let key = self.key();
        let slot = (key[0] / 8 + key[1] / 8 * 5 + key[3]) % 32;
        HOT.with(|hot| hot.seen[slot].replace(key)) == key
    }

    #[inline]
    fn key(&self) -> Key {
        let address = |site: Option<CallLocation>| site.map_or(0, |site| std::ptr::from_ref(site).addr());
        let made_at = self.object.and_then(|object| object.made_at);
        let what = (self.op as usize) << 8 | self.effect as usize;
        [address(Some(self.at)), address(self.from.map(|stamp| stamp.at)), address(made_at), what]
    }

    fn fact(&self) -> Fact {
        Fact {
            at: place(self.at),
            op: self.op,
            effect: self.effect,
            channel: self.object.and_then(|object| object.made_at).map(place),
            bounded: self.object.is_some_and(|object| object.bounded),
            from: self.from.map(|stamp| place(stamp.at)),
        }
    }
}

impl ThreadIdentity {
    /// The identity of a thread that gbt did not spawn. libtest names the threads of its tests.
    fn adopt() -> Self {
        static HAS_MAIN: AtomicBool = AtomicBool::new(false);
        static OUTSIDERS: AtomicU32 = AtomicU32::new(0);
        let one_test = control::plan().is_some() || std::env::var_os(gbt_model::store::TEST_VAR).is_some();
        let may_be_test = std::thread::current().name().is_some_and(|name| !name.starts_with("tokio-"));
        let is_main = may_be_test && !(one_test && HAS_MAIN.swap(true, Relaxed));
        let name = match is_main {
            true => MAIN_THREAD.to_owned(),
            false => format!("{OUTSIDE_THREAD}#{}", OUTSIDERS.fetch_add(1, Relaxed) + 1),
        };
        let identity = Self { id: ThreadId(fresh_number()), name, spawned_at: None, events: Arc::default() };
        hub::adopt(&identity);
        identity
    }

    fn take_room(&self) -> bool {
        let limit = if control::plan().is_some() { control::LOGGED_EVENTS } else { RECORDED_EVENTS };
        if self.events.load(Relaxed) <= limit {
            let taken = self.events.fetch_add(1, Relaxed);
            if taken < limit {
                return true;
            }
            write(&LogEntry::Full);
        }
        HOT.with(|hot| hot.logging.set(false));
        false
    }

    fn write_event(&self, id: EventId, note: &OpNote, detail: EventExtras) {
        let EventExtras { causes, met, timeout, cases, step } = detail;
        let (thread, fact, object) = (self.id, note.fact(), note.object.map(|object| object.id));
        write(&LogEntry::Event(ThreadEvent { id, thread, fact, object, causes, met, timeout, cases, step }));
    }
}

/// What a thread or a task keeps. Dropping it is its exit.
pub(super) struct ThreadRecorder {
    identity: ThreadIdentity,
    /// How many threads it has spawned at each place.
    spawned: Vec<(Place, u32)>,
    facts: BTreeSet<Key>,
}

impl ThreadRecorder {
    pub fn new(identity: ThreadIdentity) -> Self {
        write(&LogEntry::Thread(identity.id, identity.name.clone()));
        Self { identity, spawned: Vec::new(), facts: BTreeSet::new() }
    }
}

impl Drop for ThreadRecorder {
    fn drop(&mut self) {
        let identity = &self.identity;
        hub::exit(identity.id, |id| {
            if let Some(at) = identity.spawned_at
                && identity.take_room()
            {
                identity.write_event(id, &OpNote::plain(Op::Exit, at, None), EventExtras::default());
            }
        });
    }
}

fn with_local<R>(work: impl FnOnce(&mut ThreadRecorder) -> R) -> Option<R> {
    let run = |local: &RefCell<Option<ThreadRecorder>>| {
        Some(work(
            local.try_borrow_mut().ok()?.get_or_insert_with(|| ThreadRecorder::new(ThreadIdentity::adopt())),
        ))
    };
    LOCAL.try_with(run).ok().flatten()
}

/// The current thread, unless it is being torn down.
pub(super) fn current() -> Option<ThreadId> {
    with_local(|local| local.identity.id)
}

/// Makes the current thread act for `actor`, and gives the one that it has acted for.
pub(super) fn exchange(actor: Option<ThreadRecorder>) -> Option<ThreadRecorder> {
    let mut actor = actor;
    _ = LOCAL.try_with(|local| std::mem::swap(&mut *local.borrow_mut(), &mut actor));
    actor
}

/// The current thread, if it is the test's or was spawned in gbt's sight.
pub(super) fn known() -> Option<ThreadId> {
    let known = |local: &RefCell<Option<ThreadRecorder>>| {
        let local = local.try_borrow().ok()?;
        let identity = &local.as_ref()?.identity;
        (identity.spawned_at.is_some() || identity.name == MAIN_THREAD).then_some(identity.id)
    };
    LOCAL.try_with(known).ok().flatten()
}

/// Whether the current thread is called `name`.
pub(super) fn is_named(name: &str) -> bool {
    with_local(|local| local.identity.name == name).unwrap_or(false)
}

/// The identity of the thread that the current one is about to spawn at `at`.
pub(super) fn child(at: CallLocation) -> ThreadIdentity {
    let place = place(at);
    let named = with_local(|local| {
        let known = local.spawned.iter().position(|(other, _)| *other == place);
        let index = known.unwrap_or_else(|| {
            local.spawned.push((place.clone(), 0));
            local.spawned.len() - 1
        });
        local.spawned[index].1 += 1;
        let own = format!("{place}#{}", local.spawned[index].1);
        let parent = &local.identity;
        let name = if parent.name == MAIN_THREAD { own } else { format!("{}>{own}", abridged(&parent.name)) };
        (name, parent.events.clone())
    });
    let (name, events) = named.unwrap_or_else(|| (format!("{OUTSIDE_THREAD}>{place}"), Arc::default()));
    ThreadIdentity { id: ThreadId(fresh_number()), name, spawned_at: Some(at), events }
}

/// Keeps names short where each thread spawns its successor.
fn abridged(name: &str) -> String {
    if name.len() <= 200 { name.to_owned() } else { gbt_model::ContentHash::of(name).to_string() }
}

/// Gives the current thread, which has just begun, the identity that its parent made.
pub(super) fn become_child(identity: ThreadIdentity) {
    LOCAL.set(Some(ThreadRecorder::new(identity)));
}
