//! Stands in for [`std::sync::Condvar`], which must take the stand-in's guard, and for [`std::sync::Barrier`].

use super::ids::{CallLocation, LazyObject};
use super::mutex::{MutexGuard, map_result};
use super::request::{OpRequest, Patience, ThreadAction};
use super::{control, engine};
use gbt_model::messages::Effect;
use std::fmt;
use std::panic::Location;
use std::sync::{self as real, LockResult};
use std::time::{Duration, Instant};

/// As [`std::sync::Condvar`].
pub struct Condvar {
    object: LazyObject,
    inner: real::Condvar,
}

/// As [`std::sync::WaitTimeoutResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether the wait ended because its time ran out.
    #[must_use]
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

type Timed<'a, T> = LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>;

impl Condvar {
    /// As [`std::sync::Condvar::new`].
    #[must_use]
    pub const fn new() -> Self {
        Self { object: LazyObject::new(), inner: real::Condvar::new() }
    }

    /// As [`std::sync::Condvar::wait`].
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        map_result(self.wait_for(guard, Location::caller(), Patience::Endless), |(guard, _)| guard)
    }

    /// As [`std::sync::Condvar::wait_while`].
    #[track_caller]
    pub fn wait_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>>
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(&mut *guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// As [`std::sync::Condvar::wait_timeout`].
    #[track_caller]
    pub fn wait_timeout<'a, T>(&self, guard: MutexGuard<'a, T>, dur: Duration) -> Timed<'a, T> {
        self.wait_for(guard, Location::caller(), Patience::timeout(dur))
    }

    /// As [`std::sync::Condvar::wait_timeout_ms`].
    #[deprecated = "replaced by `std::sync::Condvar::wait_timeout`"]
    #[track_caller]
    pub fn wait_timeout_ms<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        ms: u32,
    ) -> LockResult<(MutexGuard<'a, T>, bool)> {
        map_result(self.wait_timeout(guard, Duration::from_millis(ms.into())), |(guard, result)| {
            (guard, !result.0)
        })
    }

    /// As [`std::sync::Condvar::wait_timeout_while`].
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        dur: Duration,
        mut condition: F,
    ) -> Timed<'a, T>
    where
        F: FnMut(&mut T) -> bool,
    {
        let start = Instant::now();
        while condition(&mut *guard) {
            match dur.checked_sub(start.elapsed()) {
                Some(left) => guard = self.wait_timeout(guard, left)?.0,
                None => return Ok((guard, WaitTimeoutResult(true))),
            }
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    /// As [`std::sync::Condvar::notify_one`].
    #[track_caller]
    pub fn notify_one(&self) {
        self.notify(Location::caller(), false);
    }

    /// As [`std::sync::Condvar::notify_all`].
    #[track_caller]
    pub fn notify_all(&self) {
        self.notify(Location::caller(), true);
    }

    fn notify(&self, at: CallLocation, all: bool) {
        if control::plan().is_some() {
            engine::perform(OpRequest::new(at, ThreadAction::Notify { condvar: self.object.get(), all }));
        } else if all {
            self.inner.notify_all();
        } else {
            self.inner.notify_one();
        }
    }

    fn wait_for<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        at: CallLocation,
        patience: Patience,
    ) -> Timed<'a, T> {
        if control::plan().is_some() {
            return guard.released(at, |watch| {
                let condvar = self.object.get();
                engine::perform(OpRequest::new(
                    at,
                    ThreadAction::Wait { condvar, mutex: watch.object.get() },
                ));
                let woken = engine::perform(OpRequest { at, action: ThreadAction::Wake(condvar), patience });
                WaitTimeoutResult(woken.choice.effect == Effect::TimedOut)
            });
        }
        let (inner, mutex, hold) = guard.into_parts();
        hold.suspend();
        let result = match patience.duration() {
            Some(timeout) => {
                map_result(self.inner.wait_timeout(inner, timeout), |(guard, end)| (guard, end.timed_out()))
            }
            None => map_result(self.inner.wait(inner), |inner| (inner, false)),
        };
        map_result(result, |(inner, timed_out)| (mutex.resume(inner, at), WaitTimeoutResult(timed_out)))
    }
}

impl Default for Condvar {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

/// As [`std::sync::Barrier`].
pub struct Barrier {
    object: LazyObject,
    parties: usize,
    inner: real::Barrier,
}

/// As [`std::sync::BarrierWaitResult`].
#[derive(Debug)]
pub struct BarrierWaitResult {
    is_leader: bool,
}

impl BarrierWaitResult {
    /// Whether this thread is the one leader of its round.
    #[must_use]
    pub fn is_leader(&self) -> bool {
        self.is_leader
    }
}

impl Barrier {
    /// As [`std::sync::Barrier::new`].
    #[must_use]
    pub const fn new(n: usize) -> Self {
        Self { object: LazyObject::new(), parties: n, inner: real::Barrier::new(n) }
    }

    /// As [`std::sync::Barrier::wait`].
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        if control::plan().is_none() {
            return BarrierWaitResult { is_leader: self.inner.wait().is_leader() };
        }
        let (at, barrier) = (Location::caller(), self.object.get());
        let arrival =
            engine::perform(OpRequest::new(at, ThreadAction::Arrive { barrier, parties: self.parties }));
        engine::perform(OpRequest::new(at, ThreadAction::Wake(barrier)));
        BarrierWaitResult { is_leader: arrival.last }
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
