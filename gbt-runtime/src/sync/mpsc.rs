//! Stands in for [`std::sync::mpsc`]. Each message carries the place of its send.

use super::control;
use super::ids::{CallLocation, Stamp, SyncObject};
use super::queue::{self, Queue};
use super::receiving::receiving;
use super::recorder::{OpNote, next_event};
use super::request::{Patience, QueueEnd};
use gbt_model::messages::{Effect, Op};
use std::fmt;
use std::panic::Location;
use std::sync::mpsc as real;
use std::time::Duration;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

/// An end of std's channel, or under control of the scheduler's.
enum Inner<R, T> {
    Real(R, SyncObject),
    Controlled(Queue<T>),
}

impl<R: Clone, T> Clone for Inner<R, T> {
    fn clone(&self) -> Self {
        match self {
            Self::Real(end, object) => Self::Real(end.clone(), *object),
            Self::Controlled(queue) => Self::Controlled(queue.clone()),
        }
    }
}

/// As [`std::sync::mpsc::Sender`].
pub struct Sender<T>(Inner<real::Sender<(T, Stamp)>, T>);

/// As [`std::sync::mpsc::SyncSender`].
pub struct SyncSender<T>(Inner<real::SyncSender<(T, Stamp)>, T>);

/// As [`std::sync::mpsc::Receiver`].
pub struct Receiver<T>(Inner<real::Receiver<(T, Stamp)>, T>);

/// As [`std::sync::mpsc::channel`].
#[must_use]
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = open(Location::caller(), None, real::channel);
    (Sender(sender), receiver)
}

/// As [`std::sync::mpsc::sync_channel`].
#[must_use]
#[track_caller]
pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let (sender, receiver) = open(Location::caller(), Some(bound), || real::sync_channel(bound));
    (SyncSender(sender), receiver)
}

fn open<S, T>(
    at: CallLocation,
    capacity: Option<usize>,
    real: impl FnOnce() -> (S, real::Receiver<(T, Stamp)>),
) -> (Inner<S, T>, Receiver<T>) {
    if control::plan().is_some() {
        let (sender, receiver) = queue::open(at, capacity, true);
        return (Inner::Controlled(sender), Receiver(Inner::Controlled(receiver)));
    }
    let (object, (sender, receiver)) = (SyncObject::channel(at, capacity.is_some()), real());
    (Inner::Real(sender, object), Receiver(Inner::Real(receiver, object)))
}

/// The stamp of a send that begins now. It is taken first, so that the send precedes its receive.
fn stamp(at: CallLocation) -> Stamp {
    Stamp { at, event: next_event() }
}

fn record_send(op: Op, object: &SyncObject, stamp: Stamp, effect: Effect) {
    OpNote { op, at: stamp.at, effect, object: Some(object), from: None }.record(stamp.event);
}

fn record_receive(op: Op, at: CallLocation, object: &SyncObject, result: Result<Stamp, Effect>) {
    let effect = result.err().unwrap_or(Effect::Received);
    OpNote { op, at, effect, object: Some(object), from: result.ok() }.record(next_event());
}

impl<R, T> Inner<R, T> {
    #[inline]
    fn send(
        &self,
        value: T,
        at: CallLocation,
        send: impl FnOnce(&R, (T, Stamp)) -> Result<(), SendError<(T, Stamp)>>,
    ) -> Result<(), SendError<T>> {
        match self {
            Self::Real(sender, object) => {
                let stamp = stamp(at);
                match send(sender, (value, stamp)) {
                    Ok(()) => {
                        record_send(Op::Send, object, stamp, Effect::Sent);
                        Ok(())
                    }
                    Err(SendError((value, _))) => {
                        record_send(Op::Send, object, stamp, Effect::Disconnected);
                        Err(SendError(value))
                    }
                }
            }
            Self::Controlled(queue) => {
                queue.send(value, at, Patience::Endless).map_err(|(_, value)| SendError(value))
            }
        }
    }
}

impl<T> Sender<T> {
    /// As [`std::sync::mpsc::Sender::send`].
    #[track_caller]
    pub fn send(&self, t: T) -> Result<(), SendError<T>> {
        self.0.send(t, Location::caller(), real::Sender::send)
    }
}

impl<T> SyncSender<T> {
    /// As [`std::sync::mpsc::SyncSender::send`].
    #[track_caller]
    pub fn send(&self, t: T) -> Result<(), SendError<T>> {
        self.0.send(t, Location::caller(), real::SyncSender::send)
    }

    /// As [`std::sync::mpsc::SyncSender::try_send`].
    #[track_caller]
    pub fn try_send(&self, t: T) -> Result<(), TrySendError<T>> {
        let at = Location::caller();
        let result = match &self.0 {
            Inner::Real(sender, object) => {
                let stamp = stamp(at);
                let result = sender.try_send((t, stamp)).map_err(|error| match error {
                    TrySendError::Full((value, _)) => (Effect::Full, value),
                    TrySendError::Disconnected((value, _)) => (Effect::Disconnected, value),
                });
                let effect = result.as_ref().err().map_or(Effect::Sent, |(effect, _)| *effect);
                record_send(Op::TrySend, object, stamp, effect);
                result
            }
            Inner::Controlled(queue) => queue.send(t, at, Patience::None),
        };
        result.map_err(|(effect, value)| match effect {
            Effect::Full => TrySendError::Full(value),
            _ => TrySendError::Disconnected(value),
        })
    }
}

impl<T> Receiver<T> {
    #[inline]
    fn receive(&self, at: CallLocation, patience: Patience) -> Result<T, Effect> {
        let (receiver, object) = match &self.0 {
            Inner::Real(receiver, object) => (receiver, object),
            Inner::Controlled(queue) => return queue.receive(at, patience),
        };
        let effect = match patience {
            Patience::Endless => match receiver.recv() {
                Ok(message) => return Ok(opened(Op::Recv, at, object, message)),
                Err(RecvError) => Effect::Disconnected,
            },
            Patience::None => match receiver.try_recv() {
                Ok(message) => return Ok(opened(Op::TryRecv, at, object, message)),
                Err(TryRecvError::Empty) => Effect::Empty,
                Err(TryRecvError::Disconnected) => Effect::Disconnected,
            },
            Patience::Limited { timeout, .. } => match receiver.recv_timeout(timeout) {
                Ok(message) => return Ok(opened(Op::RecvTimeout, at, object, message)),
                Err(RecvTimeoutError::Timeout) => Effect::TimedOut,
                Err(RecvTimeoutError::Disconnected) => Effect::Disconnected,
            },
        };
        record_receive(patience.op(QueueEnd::Receiver), at, object, Err(effect));
        Err(effect)
    }
}

#[inline]
fn opened<T>(op: Op, at: CallLocation, object: &SyncObject, (value, stamp): (T, Stamp)) -> T {
    record_receive(op, at, object, Ok(stamp));
    value
}

receiving!();

macro_rules! iterator_debug {
    ($($name:ident<$($life:lifetime,)? T>),*) => {$(
        impl<T: fmt::Debug> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("rx", &self.rx).finish()
            }
        }
    )*};
}

iterator_debug!(Iter<'_, T>, TryIter<'_, T>, IntoIter<T>);

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for SyncSender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

macro_rules! opaque_debug {
    ($($name:ident),*) => {$(
        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque_debug!(Sender, SyncSender, Receiver);
