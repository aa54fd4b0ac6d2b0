//! What the stand-ins call the things that they record: sites, objects and threads.

use gbt_model::messages::{EventId, ObjectId, Place, ThreadId};
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// A call in the user's source.
pub(super) type CallLocation = &'static Location<'static>;

/// What a message carries besides its value.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub at: CallLocation,
    pub event: EventId,
}

/// A channel, lock or barrier.
#[derive(Clone, Copy)]
pub(super) struct SyncObject {
    pub id: ObjectId,
    /// Where it was made, if it is a channel.
    pub made_at: Option<CallLocation>,
    pub bounded: bool,
}

impl SyncObject {
    /// The library's own object at `address`.
    pub fn direct(address: usize) -> Self {
        Self { id: ObjectId::direct(address), made_at: None, bounded: false }
    }

    pub fn channel(made_at: CallLocation, bounded: bool) -> Self {
        Self { id: ObjectId(fresh_number()), made_at: Some(made_at), bounded }
    }
}

/// An id that is chosen on first use, for types whose constructor is `const`.
pub(super) struct LazyObject(AtomicU64);

impl LazyObject {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn get(&self) -> SyncObject {
        if self.0.load(Relaxed) == 0 {
            let _ = self.0.compare_exchange(0, fresh_number(), Relaxed, Relaxed);
        }
        SyncObject { id: ObjectId(self.0.load(Relaxed)), made_at: None, bounded: false }
    }
}

/// A number that no event, thread or object has, greater than all that do.
pub(super) fn fresh_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub(super) fn place(site: CallLocation) -> Place {
    Place::new(site.file(), site.line())
}

/// Who a thread is.
#[derive(Clone)]
pub(super) struct ThreadIdentity {
    pub id: ThreadId,
    pub name: String,
    pub spawned_at: Option<CallLocation>,
    /// How many events the threads of its test have asked to keep.
    pub events: Arc<AtomicU32>,
}
