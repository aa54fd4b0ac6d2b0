//! Stands in for [`std::sync::Mutex`], and counts contention as CodeCover does.

use super::ids::{CallLocation, LazyObject};
use super::recorder::OpNote;
use super::request::{OpRequest, Patience, ThreadAction};
use super::{control, engine, lock};
use gbt_model::messages::{Effect, Op};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{self as real, LockResult, PoisonError, TryLockError, TryLockResult};

/// As [`std::sync::Mutex`].
pub struct Mutex<T: ?Sized> {
    watch: LockWatch,
    inner: real::Mutex<T>,
}

/// As [`std::sync::MutexGuard`].
#[must_use = "if unused the Mutex will immediately unlock"]
#[clippy::has_significant_drop]
pub struct MutexGuard<'a, T: ?Sized + 'a> {
    // The real guard is dropped first, so the mutex is free by the time that the scheduler says so.
    inner: real::MutexGuard<'a, T>,
    mutex: &'a Mutex<T>,
    hold: Hold<'a>,
}

/// The part of a mutex that does not depend on its type.
pub(super) struct LockWatch {
    pub object: LazyObject,
    /// How many threads hold or wait for the mutex, at each site.
    users: real::Mutex<Vec<(CallLocation, usize)>>,
    /// Whether a hold has poisoned it that the real mutex knows nothing of.
    is_poisoned: AtomicBool,
}

/// The right to the real mutex. Dropping it is the `unlock` event.
pub(super) struct Hold<'a> {
    watch: &'a LockWatch,
    at: CallLocation,
    /// Whether it began before its thread panicked, though its real guard is younger.
    poisons: bool,
}

impl LockWatch {
    fn hold(&self, at: CallLocation) -> Hold<'_> {
        Hold { watch: self, at, poisons: false }
    }

    fn with_poison<R>(&self, result: LockResult<R>) -> LockResult<R> {
        result.and_then(
            |value| if self.is_poisoned.load(Relaxed) { Err(PoisonError::new(value)) } else { Ok(value) },
        )
    }

    /// Changes the count of users at `at`, and returns what it was.
    fn count(&self, at: CallLocation, change: isize) -> usize {
        let mut users = lock(&self.users);
        let index = users.iter().position(|(site, _)| std::ptr::eq(*site, at) || *site == at);
        let index = index.unwrap_or_else(|| {
            users.push((at, 0));
            users.len() - 1
        });
        let before = users[index].1;
        users[index].1 = before.saturating_add_signed(change);
        before
    }

    /// Asks the scheduler for the mutex, or else counts this thread among its users. `None` if it is refused.
    fn approach(&self, op: Op, at: CallLocation) -> Option<Effect> {
        if control::plan().is_none() {
            let others = self.count(at, 1);
            return Some(if op == Op::Lock { Effect::contention(others) } else { Effect::Done });
        }
        let patience = if op == Op::TryLock { Patience::None } else { Patience::Endless };
        let action = ThreadAction::Lock { op, mutex: self.object.get() };
        Some(engine::perform(OpRequest { at, action, patience }).choice.effect)
            .filter(|effect| !effect.gave_up())
    }

    /// Records an operation, unless the scheduler has.
    fn record(&self, op: Op, at: CallLocation, effect: Effect) {
        if control::plan().is_none() {
            OpNote { op, at, effect, object: Some(&self.object.get()), from: None }.record_now();
        }
    }
}

impl Hold<'_> {
    /// Ends the hold with no `unlock` event, for a wait on a condition variable.
    pub fn suspend(self) {
        self.watch.count(self.at, -1);
        std::mem::forget(self);
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        if self.poisons {
            self.watch.is_poisoned.store(true, Relaxed);
        }
        if control::plan().is_some() {
            engine::perform(OpRequest::new(self.at, ThreadAction::Unlock(self.watch.object.get())));
        } else {
            self.watch.count(self.at, -1);
        }
    }
}

pub(super) fn map_result<A, B>(result: LockResult<A>, convert: impl FnOnce(A) -> B) -> LockResult<B> {
    match result {
        Ok(value) => Ok(convert(value)),
        Err(poisoned) => Err(PoisonError::new(convert(poisoned.into_inner()))),
    }
}

impl<T> Mutex<T> {
    /// As [`std::sync::Mutex::new`].
    pub const fn new(t: T) -> Self {
        Self {
            watch: LockWatch {
                object: LazyObject::new(),
                users: real::Mutex::new(Vec::new()),
                is_poisoned: AtomicBool::new(false),
            },
            inner: real::Mutex::new(t),
        }
    }

    /// As [`std::sync::Mutex::into_inner`].
    pub fn into_inner(self) -> LockResult<T> {
        self.watch.with_poison(self.inner.into_inner())
    }
}

impl<T: ?Sized> Mutex<T> {
    /// As [`std::sync::Mutex::lock`].
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        self.acquire(Op::Lock, Location::caller())
    }

    /// As [`std::sync::Mutex::try_lock`].
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let at = Location::caller();
        self.watch.approach(Op::TryLock, at).ok_or(TryLockError::WouldBlock)?;
        let hold = self.watch.hold(at);
        let result = match self.inner.try_lock() {
            Ok(inner) => Ok(inner),
            Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
            Err(TryLockError::WouldBlock) => {
                self.watch.record(Op::TryLock, at, Effect::WouldBlock);
                return Err(TryLockError::WouldBlock);
            }
        };
        self.watch.record(Op::TryLock, at, Effect::Acquired);
        Ok(map_result(self.watch.with_poison(result), |inner| MutexGuard { inner, mutex: self, hold })?)
    }

    /// As [`std::sync::Mutex::is_poisoned`].
    pub fn is_poisoned(&self) -> bool {
        self.inner.is_poisoned() || self.watch.is_poisoned.load(Relaxed)
    }

    /// As [`std::sync::Mutex::clear_poison`].
    pub fn clear_poison(&self) {
        self.inner.clear_poison();
        self.watch.is_poisoned.store(false, Relaxed);
    }

    /// As [`std::sync::Mutex::get_mut`].
    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        self.watch.with_poison(self.inner.get_mut())
    }

    fn acquire(&self, op: Op, at: CallLocation) -> LockResult<MutexGuard<'_, T>> {
        let effect = self.watch.approach(op, at).unwrap_or(Effect::Done);
        let result = self.watch.with_poison(self.inner.lock());
        self.watch.record(op, at, effect);
        map_result(result, |inner| MutexGuard { inner, mutex: self, hold: self.watch.hold(at) })
    }

    /// The guard for a real one that a condition variable gave back.
    pub(super) fn resume<'a>(
        &'a self,
        inner: real::MutexGuard<'a, T>,
        at: CallLocation,
    ) -> MutexGuard<'a, T> {
        self.watch.count(at, 1);
        MutexGuard { inner, mutex: self, hold: self.watch.hold(at) }
    }
}

impl<'a, T: ?Sized> MutexGuard<'a, T> {
    /// Gives up the mutex while `wait` runs, and takes it back, as a condition variable does: a thread that is
    /// unwinding poisons it only when it lets go for good.
    pub(super) fn released<R>(
        self,
        at: CallLocation,
        wait: impl FnOnce(&LockWatch) -> R,
    ) -> LockResult<(Self, R)> {
        let (inner, mutex, hold) = self.into_parts();
        let (was_poisoned, mut poisons) = (mutex.inner.is_poisoned(), hold.poisons);
        hold.suspend();
        drop(inner);
        if !was_poisoned && mutex.inner.is_poisoned() {
            mutex.inner.clear_poison();
            poisons = true;
        }
        let waited = wait(&mutex.watch);
        map_result(mutex.acquire(Op::Relock, at), |mut guard| {
            guard.hold.poisons = poisons;
            (guard, waited)
        })
    }

    pub(super) fn into_parts(self) -> (real::MutexGuard<'a, T>, &'a Mutex<T>, Hold<'a>) {
        (self.inner, self.mutex, self.hold)
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Mutex<T> {
    fn from(t: T) -> Self {
        Self::new(t)
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for MutexGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl<T: ?Sized + fmt::Display> fmt::Display for MutexGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
