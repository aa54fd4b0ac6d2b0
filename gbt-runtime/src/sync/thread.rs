//! Stands in for [`std::thread`]. A thread is named for where, and in what order, it was spawned.

use super::ids::{CallLocation, ThreadIdentity};
use super::recorder::{self, OpNote};
use super::request::{Birth, OpRequest, Patience, ScopeKey, ThreadAction};
use super::{control, engine, hub};
use gbt_model::messages::{self as model, EventId, Op};
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::thread as real;
use std::time::Duration;
use std::{fmt, io};

pub use std::thread::*;

/// As [`std::thread::Builder`].
#[must_use = "must eventually spawn the thread"]
pub struct Builder(real::Builder);

/// As [`std::thread::JoinHandle`].
pub struct JoinHandle<T>(real::JoinHandle<T>, model::ThreadId);

/// As [`std::thread::Scope`].
#[repr(transparent)]
pub struct Scope<'scope, 'env: 'scope>(real::Scope<'scope, 'env>);

/// As [`std::thread::ScopedJoinHandle`].
pub struct ScopedJoinHandle<'scope, T>(real::ScopedJoinHandle<'scope, T>, model::ThreadId);

/// A thread or a task that is about to be spawned.
pub(super) struct UnbornThread {
    pub identity: ThreadIdentity,
    pub at: CallLocation,
    pub spawn: EventId,
}

impl UnbornThread {
    pub fn new(at: CallLocation, birth: Birth) -> Self {
        let identity = recorder::child(at);
        let spawn = match control::plan() {
            Some(_) => {
                engine::perform(OpRequest::new(at, ThreadAction::Spawn { child: identity.clone(), birth })).id
            }
            None => OpNote::plain(Op::Spawn, at, None).record_now(),
        };
        Self { identity, at, spawn }
    }

    /// Makes the current thread this child.
    fn begin(self) {
        let id = self.identity.id;
        recorder::become_child(self.identity);
        if control::plan().is_some() {
            engine::start(id);
        } else {
            recorder::record_start(self.at, self.spawn);
        }
    }

    /// The body of the thread that runs `f`.
    fn body<T>(self, f: impl FnOnce() -> T) -> impl FnOnce() -> T {
        move || {
            self.begin();
            f()
        }
    }

    /// Spawns a thread by giving `start` its child, and returns the real handle and the thread's id.
    fn launch<H>(
        at: CallLocation,
        scope: Option<ScopeKey>,
        start: impl FnOnce(Self) -> io::Result<H>,
    ) -> io::Result<(H, model::ThreadId)> {
        let child = Self::new(at, Birth::Thread(scope));
        let id = child.identity.id;
        start(child).map(|handle| (handle, id)).inspect_err(|_| hub::exit(id, |_| {}))
    }
}

/// Waits, under control, until the scheduler lets `action` happen.
fn pause(at: CallLocation, action: ThreadAction) {
    if control::plan().is_some() {
        engine::perform(OpRequest::new(at, action));
    }
}

/// Lets other threads go first, because the current one is about to look at something that they change.
#[track_caller]
pub(super) fn glance() {
    pause(Location::caller(), ThreadAction::Yield);
}

fn join<R>(id: model::ThreadId, at: CallLocation, real: impl FnOnce() -> R) -> R {
    pause(at, ThreadAction::Join(id));
    let result = real();
    if control::plan().is_none() {
        OpNote::plain(Op::Join, at, None).record_now();
    }
    result
}

#[track_caller]
fn is_finished(id: model::ThreadId, really: impl FnOnce() -> bool) -> bool {
    glance();
    match control::plan() {
        Some(_) => hub::with_world(|world| world.ended.contains_key(&id)),
        None => really(),
    }
}

/// As [`std::thread::spawn`].
#[track_caller]
pub fn spawn<F, T>(f: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    Builder::new().spawn(f).expect("failed to spawn thread")
}

/// As [`std::thread::scope`].
#[track_caller]
pub fn scope<'env, F, T>(f: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let at = Location::caller();
    real::scope(|scope| {
        let scope = stand_in(scope);
        // The scheduler must see the wait for the scope's threads, also after a panic.
        let result = catch_unwind(AssertUnwindSafe(|| f(scope)));
        pause(at, ThreadAction::JoinScope(scope.key()));
        result.unwrap_or_else(|panic| resume_unwind(panic))
    })
}

/// The stand-in for std's `scope`. It must last as long as that does, which nothing made inside the scope can.
#[allow(unsafe_code)]
fn stand_in<'scope, 'env>(scope: &'scope real::Scope<'scope, 'env>) -> &'scope Scope<'scope, 'env> {
    // SAFETY: `Scope` is a transparent wrapper of std's, with the same lifetimes.
    unsafe { &*std::ptr::from_ref(scope).cast() }
}

/// As [`std::thread::sleep`].
#[track_caller]
pub fn sleep(dur: Duration) {
    if control::plan().is_none() {
        return real::sleep(dur);
    }
    engine::perform(OpRequest {
        at: Location::caller(),
        action: ThreadAction::Sleep,
        patience: Patience::timeout(dur),
    });
}

/// As [`std::thread::sleep_ms`].
#[deprecated = "replaced by `std::thread::sleep`"]
#[track_caller]
pub fn sleep_ms(ms: u32) {
    sleep(Duration::from_millis(ms.into()));
}

/// As [`std::thread::yield_now`].
#[track_caller]
pub fn yield_now() {
    glance();
    real::yield_now();
}

/// As [`std::thread::park`].
#[track_caller]
pub fn park() {
    real::park();
    glance();
}

/// As [`std::thread::park_timeout`].
#[track_caller]
pub fn park_timeout(dur: Duration) {
    real::park_timeout(dur);
    glance();
}

impl Builder {
    /// As [`std::thread::Builder::new`].
    #[expect(clippy::new_without_default, reason = "std's has no `Default`")]
    pub fn new() -> Self {
        Self(real::Builder::new())
    }

    /// As [`std::thread::Builder::name`].
    pub fn name(self, name: String) -> Self {
        Self(self.0.name(name))
    }

    /// As [`std::thread::Builder::stack_size`].
    pub fn stack_size(self, size: usize) -> Self {
        Self(self.0.stack_size(size))
    }

    /// As [`std::thread::Builder::spawn`].
    #[track_caller]
    pub fn spawn<F, T>(self, f: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let (handle, id) =
            UnbornThread::launch(Location::caller(), None, |child| self.0.spawn(child.body(f)))?;
        Ok(JoinHandle(handle, id))
    }

    /// As [`std::thread::Builder::spawn_unchecked`].
    ///
    /// # Safety
    ///
    /// The thread must not outlive anything that `f` or its result borrows.
    #[allow(unsafe_code)]
    #[track_caller]
    pub unsafe fn spawn_unchecked<F, T>(self, f: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send,
        T: Send,
    {
        // SAFETY: the caller vouches for `f`, and the child borrows nothing.
        let start = |child: UnbornThread| unsafe { self.0.spawn_unchecked(child.body(f)) };
        let (handle, id) = UnbornThread::launch(Location::caller(), None, start)?;
        Ok(JoinHandle(handle, id))
    }

    /// As [`std::thread::Builder::spawn_scoped`].
    #[track_caller]
    pub fn spawn_scoped<'scope, 'env, F, T>(
        self,
        scope: &'scope Scope<'scope, 'env>,
        f: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        let start = |child: UnbornThread| self.0.spawn_scoped(&scope.0, child.body(f));
        let (handle, id) = UnbornThread::launch(Location::caller(), Some(scope.key()), start)?;
        Ok(ScopedJoinHandle(handle, id))
    }
}

impl<'scope> Scope<'scope, '_> {
    /// As [`std::thread::Scope::spawn`].
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, f: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        Builder::new().spawn_scoped(self, f).expect("failed to spawn thread")
    }

    fn key(&self) -> ScopeKey {
        ScopeKey(std::ptr::from_ref(self).addr())
    }
}

macro_rules! handle_methods {
    ($name:ident<$($life:lifetime,)? T>) => {
        impl<T> $name<$($life,)? T> {
            #[doc = concat!("As [`std::thread::", stringify!($name), "::thread`].")]
            #[must_use]
            pub fn thread(&self) -> &Thread {
                self.0.thread()
            }

            #[doc = concat!("As [`std::thread::", stringify!($name), "::join`].")]
            #[track_caller]
            pub fn join(self) -> Result<T> {
                join(self.1, Location::caller(), || self.0.join())
            }

            #[doc = concat!("As [`std::thread::", stringify!($name), "::is_finished`].")]
            #[track_caller]
            pub fn is_finished(&self) -> bool {
                is_finished(self.1, || self.0.is_finished())
            }
        }

        impl<T> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

handle_methods!(JoinHandle<T>);
handle_methods!(ScopedJoinHandle<'_, T>);

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(unix)]
impl<T> std::os::unix::thread::JoinHandleExt for JoinHandle<T> {
    fn as_pthread_t(&self) -> std::os::unix::thread::RawPthread {
        self.0.as_pthread_t()
    }

    fn into_pthread_t(self) -> std::os::unix::thread::RawPthread {
        self.0.into_pthread_t()
    }
}
