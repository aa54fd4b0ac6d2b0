//! Waiting on several channel operations at once.

use super::errors::*;
use super::timer::Timer;
use super::{MessageSource, Receiver, Sender};
use crate::sync::ids::CallLocation;
use crate::sync::queue::Queue;
use crate::sync::request::{Grant, OpRequest, Patience, SelectCase, ThreadAction, Transfer};
use crate::sync::world::scatter;
use crate::sync::{engine, values};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::time::{Duration, Instant};

/// A set of channel operations, of which one is done.
#[derive(Clone, Default)]
pub struct Select<'a> {
    operations: Vec<(usize, Operation<'a>)>,
    added: usize,
    biased: bool,
}

#[derive(Clone, Copy)]
enum Operation<'a> {
    Channel(SelectCase),
    Timer(&'a Timer),
    Never,
}

/// The operation that was selected, which must be completed.
#[must_use]
pub struct SelectedOperation<'a> {
    index: usize,
    // The destructor is kept apart from the lifetime, so that an arm of `select!` may replace its receiver.
    pending: Unfinished,
    channels: PhantomData<&'a ()>,
}

struct Unfinished(Option<FoundCase>);

enum FoundCase {
    Channel(Box<Grant>),
    Time(Instant),
}

impl<'a> Select<'a> {
    /// An empty set, whose ready operations take turns.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty set, whose first ready operation is taken.
    pub fn new_biased() -> Self {
        Self { biased: true, ..Self::default() }
    }

    /// Adds a send, and returns its index.
    pub fn send<T>(&mut self, s: &'a Sender<T>) -> usize {
        self.add(Operation::Channel(s.0.case()))
    }

    /// Adds a receive, and returns its index.
    pub fn recv<T>(&mut self, r: &'a Receiver<T>) -> usize {
        self.add(match &r.0 {
            MessageSource::Queue(queue) => Operation::Channel(queue.case()),
            MessageSource::Timer(timer, _) => Operation::Timer(timer),
            MessageSource::Never => Operation::Never,
        })
    }

    fn add(&mut self, operation: Operation<'a>) -> usize {
        self.operations.push((self.added, operation));
        self.added += 1;
        self.added - 1
    }

    /// Removes the operation with this index.
    #[track_caller]
    pub fn remove(&mut self, index: usize) {
        assert!(index < self.added, "index out of bounds; {index} >= {}", self.added);
        let position = self.operations.iter().position(|(other, _)| *other == index);
        self.operations.remove(position.expect("no operation with this index"));
    }

    /// Waits until an operation can be done, and selects it.
    #[track_caller]
    pub fn select(&mut self) -> SelectedOperation<'a> {
        let selected = self.complete(Location::caller(), self.endless());
        selected.expect("an endless wait has no time to run out")
    }

    /// Selects an operation that can be done now.
    #[track_caller]
    pub fn try_select(&mut self) -> Result<SelectedOperation<'a>, TrySelectError> {
        self.complete(Location::caller(), Patience::None).ok_or(TrySelectError)
    }

    /// As [`select`](Self::select), for `timeout` at most.
    #[track_caller]
    pub fn select_timeout(&mut self, timeout: Duration) -> Result<SelectedOperation<'a>, SelectTimeoutError> {
        self.complete(Location::caller(), Patience::timeout(timeout)).ok_or(SelectTimeoutError)
    }

    /// As [`select`](Self::select), until `deadline` at most.
    #[track_caller]
    pub fn select_deadline(
        &mut self,
        deadline: Instant,
    ) -> Result<SelectedOperation<'a>, SelectTimeoutError> {
        self.complete(Location::caller(), Patience::until(deadline)).ok_or(SelectTimeoutError)
    }

    /// Waits until an operation can be done, and returns its index.
    #[track_caller]
    pub fn ready(&mut self) -> usize {
        self.peek(self.endless()).expect("an endless wait has no time to run out")
    }

    /// The index of an operation that can be done now.
    #[track_caller]
    pub fn try_ready(&mut self) -> Result<usize, TryReadyError> {
        self.peek(Patience::None).ok_or(TryReadyError)
    }

    /// As [`ready`](Self::ready), for `timeout` at most.
    #[track_caller]
    pub fn ready_timeout(&mut self, timeout: Duration) -> Result<usize, ReadyTimeoutError> {
        self.peek(Patience::timeout(timeout)).ok_or(ReadyTimeoutError)
    }

    /// As [`ready`](Self::ready), until `deadline` at most.
    #[track_caller]
    pub fn ready_deadline(&mut self, deadline: Instant) -> Result<usize, ReadyTimeoutError> {
        self.peek(Patience::until(deadline)).ok_or(ReadyTimeoutError)
    }

    #[track_caller]
    fn endless(&self) -> Patience {
        assert!(!self.operations.is_empty(), "no operations have been added to `Select`");
        Patience::Endless
    }

    #[track_caller]
    fn peek(&self, patience: Patience) -> Option<usize> {
        self.find(Location::caller(), patience, true).map(|(index, _)| index)
    }

    pub(super) fn complete(&self, at: CallLocation, patience: Patience) -> Option<SelectedOperation<'a>> {
        let (index, found) = self.find(at, patience, false)?;
        Some(SelectedOperation { index, pending: Unfinished(Some(found)), channels: PhantomData })
    }

    /// The world knows no timers: to it, the first that is due is the selection's deadline.
    fn find(&self, at: CallLocation, patience: Patience, peek: bool) -> Option<(usize, FoundCase)> {
        let channel = |(index, operation): &(usize, Operation)| match operation {
            Operation::Channel(case) => Some((*index, *case)),
            _ => None,
        };
        let (indexes, cases): (Vec<_>, Vec<_>) = self.operations.iter().filter_map(channel).unzip();
        let fire = |(index, timer): (usize, &Timer)| {
            let time = if peek { timer.due().filter(|_| timer.is_due()) } else { timer.take() };
            Some((index, FoundCase::Time(time?)))
        };
        let order = self.preferences();
        let timers = || order.iter().filter_map(as_timer);
        loop {
            if let Some(found) =
                order.iter().take_while(|index| channel(index).is_none()).filter_map(as_timer).find_map(fire)
            {
                return Some(found);
            }
            let due = timers().filter_map(|(_, timer)| timer.due()).min();
            let due = due
                .filter(|due| patience != Patience::None && patience.deadline().is_none_or(|end| *due < end));
            let transfer = Transfer { cases: cases.clone(), biased: self.biased, peek, text: None };
            let patience = due.map_or(patience, Patience::until);
            let grant = engine::perform(OpRequest { at, action: ThreadAction::Transfer(transfer), patience });
            if !grant.choice.effect.gave_up() {
                return Some((indexes[grant.choice.case], FoundCase::Channel(Box::new(grant))));
            }
            // Another receiver of the same timer may have been quicker.
            let found = timers().find_map(fire);
            if found.is_some() || due.is_none() {
                return found;
            }
        }
    }

    /// The operations, in the order in which a timer that is due goes before the channels or after them.
    fn preferences(&self) -> Vec<(usize, Operation<'a>)> {
        thread_local!(static TURN: Cell<usize> = const { Cell::new(0) });
        let mut order = self.operations.clone();
        if !self.biased {
            order.rotate_left(scatter(TURN.replace(TURN.get().wrapping_add(1)), self.operations.len()));
        }
        order
    }
}

fn as_timer<'a>((index, operation): &(usize, Operation<'a>)) -> Option<(usize, &'a Timer)> {
    if let Operation::Timer(timer) = operation { Some((*index, timer)) } else { None }
}

impl SelectedOperation<'_> {
    /// The index of the operation.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Completes a send.
    #[track_caller]
    pub fn send<T>(mut self, s: &Sender<T>, mut msg: T) -> Result<(), SendError<T>> {
        match self.pending.0.take() {
            Some(FoundCase::Channel(grant)) if is_for(&grant, &s.0) => {
                values::apply_overrides(&mut msg, grant.request.at);
                s.0.deliver(&grant, msg).map_err(|(_, msg)| SendError(msg))
            }
            _ => panic!("passed a sender that wasn't selected"),
        }
    }

    /// Completes a receive.
    #[track_caller]
    pub fn recv<T>(mut self, r: &Receiver<T>) -> Result<T, RecvError> {
        match (self.pending.0.take(), &r.0) {
            (Some(FoundCase::Channel(grant)), MessageSource::Queue(queue)) if is_for(&grant, queue) => {
                queue.collect(&grant).map_err(|_| RecvError)
            }
            (Some(FoundCase::Time(time)), MessageSource::Timer(_, convert)) => Ok(convert(time)),
            _ => panic!("passed a receiver that wasn't selected"),
        }
    }
}

fn is_for<T>(grant: &Grant, queue: &Queue<T>) -> bool {
    grant.request.object(grant.choice.case).is_some_and(|channel| channel.id == queue.case().channel.id)
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if self.0.is_some() && !std::thread::panicking() {
            panic!("dropped `SelectedOperation` without completing the operation");
        }
    }
}

impl fmt::Debug for Select<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("Select { .. }")
    }
}

impl fmt::Debug for SelectedOperation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("SelectedOperation { .. }")
    }
}
