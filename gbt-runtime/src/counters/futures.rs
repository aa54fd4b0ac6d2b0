//! The frames of futures, which come and go with each poll, and the iterators of loops.

use super::local::Local;
use super::probes::hit;
use crate::platform::Bank;
use core::cell::Cell;
use core::pin::Pin;
use core::task::{Context, Poll};

/// A local of a probe that must not take `Send` or `Sync` away from the future that holds it.
pub struct Shareable<T>(pub(crate) T);

// SAFETY: it wraps only the runtime's own locals. One task uses such a local, on one thread at a time, and what
// it points to is either a bank or an argument that the same future holds, and answers for.
unsafe impl<T> Send for Shareable<T> {}
// SAFETY: a shared reference to a future gives no way to its locals.
unsafe impl<T> Sync for Shareable<T> {}
impl<T> core::panic::UnwindSafe for Shareable<T> {}
impl<T> core::panic::RefUnwindSafe for Shareable<T> {}

/// One run of an async function, block or closure. It is on a thread's stack only while it is polled, and
/// counts in the records of whichever thread that is.
pub struct AsyncFrame {
    key: u64,
    slots: usize,
    is_closure: bool,
    entered: Shareable<Cell<Option<Entered>>>,
}

#[derive(Clone, Copy)]
struct Entered {
    thread: usize,
    outer: u64,
    bank: Bank,
}

impl AsyncFrame {
    /// Starts a future of the function `key`, and counts it in `slot`, which is 0 for the function itself.
    pub fn enter(key: u64, slots: usize, slot: usize) -> Self {
        let frame = Self { key, slots, is_closure: slot != 0, entered: Shareable(Cell::new(None)) };
        frame.bank().bump(slot);
        frame
    }

    /// The counters on the current thread. An `.await` inside a macro can move a future unseen, so it checks.
    pub fn bank(&self) -> Bank {
        let local = Local::current();
        if let Some(entered) = self.entered.0.get()
            && entered.thread == local.id()
        {
            return entered.bank;
        }
        let (outer, bank) = local.push(self.key, self.slots, self.is_closure);
        self.entered.0.set(Some(Entered { thread: local.id(), outer, bank }));
        bank
    }

    /// Takes the future off the thread's stack, until its next probe.
    pub fn leave(&self) {
        if let Some(entered) = self.entered.0.take() {
            let local = Local::current();
            if entered.thread == local.id() {
                local.pop(entered.outer);
            }
        }
    }
}

impl Drop for AsyncFrame {
    fn drop(&mut self) {
        self.leave();
    }
}

/// An awaited future, which takes its awaiter's frame off the stack whenever it is pending.
pub struct Wait<'a, F> {
    future: F,
    frame: &'a AsyncFrame,
}

/// Stands around the operand of `.await`.
#[inline]
#[track_caller]
pub fn wait<F: IntoFuture>(future: F, frame: &AsyncFrame) -> Wait<'_, F::IntoFuture> {
    Wait { future: future.into_future(), frame }
}

impl<F: Future> Future for Wait<'_, F> {
    type Output = F::Output;

    #[track_caller]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let frame = self.frame;
        frame.bank();
        // SAFETY: `Wait` has no `Drop`, is `Unpin` only if the future is, and never moves it.
        let polled = unsafe { self.map_unchecked_mut(|wait| &mut wait.future) }.poll(context);
        if polled.is_pending() {
            frame.leave();
        }
        polled
    }
}

/// The iterator of a `for` that can also end by `break`. It counts its own end.
pub struct Each<I, C> {
    iterator: I,
    counters: C,
    slot: usize,
}

/// Stands around the iterator of a `for`.
#[inline(always)]
pub fn each<I: IntoIterator>(iterable: I, bank: Bank, slot: usize) -> Each<I::IntoIter, Bank> {
    Each { iterator: iterable.into_iter(), counters: bank, slot }
}

/// Stands around the iterator of a `for` in async code.
pub fn each_async<I: IntoIterator>(
    iterable: I,
    frame: &AsyncFrame,
    slot: usize,
) -> Each<I::IntoIter, &AsyncFrame> {
    Each { iterator: iterable.into_iter(), counters: frame, slot }
}

/// Stands around the iterator of a `for` in code that has no frame, and may change thread.
pub fn each_loose<I: IntoIterator>(
    iterable: I,
    key: u64,
    slots: usize,
    slot: usize,
) -> Each<I::IntoIter, (u64, usize)> {
    Each { iterator: iterable.into_iter(), counters: (key, slots), slot }
}

impl<I: Iterator> Iterator for Each<I, (u64, usize)> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = self.iterator.next();
        if item.is_none() {
            super::stack::bank(self.counters.0, self.counters.1).bump(self.slot);
        }
        item
    }
}

impl<I: Iterator> Iterator for Each<I, Bank> {
    type Item = I::Item;

    #[inline(always)]
    #[expect(clippy::redundant_pattern_matching, reason = "unoptimised, `is_none` is a call")]
    fn next(&mut self) -> Option<I::Item> {
        let item = self.iterator.next();
        if let None = item {
            hit(self.counters, self.slot);
        }
        item
    }
}

impl<I: Iterator> Iterator for Each<I, &AsyncFrame> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = self.iterator.next();
        if item.is_none() {
            self.counters.bank().bump(self.slot);
        }
        item
    }
}
