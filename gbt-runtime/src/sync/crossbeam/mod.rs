//! Stands in for `crossbeam_channel` 0.5. The runtime can link no other crate, so this is built on gbt's own queue.

mod errors;
mod macros;
mod selection;
mod timer;

pub use crate::{__gbt_select as select, __gbt_select_biased as select_biased};
pub use errors::*;
pub use selection::{Select, SelectedOperation};

use super::ids::CallLocation;
use super::queue::{self, Queue};
use super::receiving::receiving;
use super::request::Patience;
use super::thread::glance;
use gbt_model::messages::Effect;
use std::fmt;
use std::iter::FusedIterator;
use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, Instant};
use timer::Timer;

/// The sending side of a channel.
pub struct Sender<T>(Queue<T>);

/// The receiving side of a channel.
pub struct Receiver<T>(MessageSource<T>);

enum MessageSource<T> {
    Queue(Queue<T>),
    /// The function is the identity; it is there because only a `Receiver<Instant>` has a timer.
    Timer(Arc<Timer>, fn(Instant) -> T),
    Never,
}

/// Makes a channel with no limit on its messages.
#[track_caller]
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = queue::open(Location::caller(), None, true);
    (Sender(sender), Receiver(MessageSource::Queue(receiver)))
}

/// Makes a channel with room for `cap` messages.
#[track_caller]
pub fn bounded<T>(cap: usize) -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = queue::open(Location::caller(), Some(cap), false);
    (Sender(sender), Receiver(MessageSource::Queue(receiver)))
}

fn timer(due: Option<Instant>, period: Option<Duration>) -> Receiver<Instant> {
    Receiver(due.map_or(MessageSource::Never, |due| {
        MessageSource::Timer(Arc::new(Timer::new(due, period)), |time| time)
    }))
}

/// A receiver that gets one message after `duration`.
pub fn after(duration: Duration) -> Receiver<Instant> {
    timer(Instant::now().checked_add(duration), None)
}

/// A receiver that gets one message at `when`.
pub fn at(when: Instant) -> Receiver<Instant> {
    timer(Some(when), None)
}

/// A receiver that gets a message every `duration`.
pub fn tick(duration: Duration) -> Receiver<Instant> {
    timer(Instant::now().checked_add(duration), Some(duration))
}

/// A receiver that never gets a message.
pub const fn never<T>() -> Receiver<T> {
    Receiver(MessageSource::Never)
}

impl<T> Sender<T> {
    /// Sends, and waits for room if it must.
    #[track_caller]
    pub fn send(&self, msg: T) -> Result<(), SendError<T>> {
        self.0.send(msg, Location::caller(), Patience::Endless).map_err(|(_, msg)| SendError(msg))
    }

    /// Sends if there is room.
    #[track_caller]
    pub fn try_send(&self, msg: T) -> Result<(), TrySendError<T>> {
        self.0.send(msg, Location::caller(), Patience::None).map_err(|(effect, msg)| match effect {
            Effect::Full => TrySendError::Full(msg),
            _ => TrySendError::Disconnected(msg),
        })
    }

    /// Sends, and waits for room for `timeout` at most.
    #[track_caller]
    pub fn send_timeout(&self, msg: T, timeout: Duration) -> Result<(), SendTimeoutError<T>> {
        self.send_within(msg, Patience::timeout(timeout))
    }

    /// Sends, and waits for room until `deadline` at most.
    #[track_caller]
    pub fn send_deadline(&self, msg: T, deadline: Instant) -> Result<(), SendTimeoutError<T>> {
        self.send_within(msg, Patience::until(deadline))
    }

    #[track_caller]
    fn send_within(&self, msg: T, patience: Patience) -> Result<(), SendTimeoutError<T>> {
        self.0.send(msg, Location::caller(), patience).map_err(|(effect, msg)| match effect {
            Effect::TimedOut => SendTimeoutError::Timeout(msg),
            _ => SendTimeoutError::Disconnected(msg),
        })
    }

    /// How many messages the channel holds.
    #[track_caller]
    pub fn len(&self) -> usize {
        glance();
        self.0.len()
    }

    /// How many it has room for, if there is a limit.
    pub fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }

    /// Whether both belong to one channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        self.0.case().channel.id == other.0.case().channel.id
    }
}

impl<T> Receiver<T> {
    /// Waits for a message until `deadline` at most.
    #[track_caller]
    pub fn recv_deadline(&self, deadline: Instant) -> Result<T, RecvTimeoutError> {
        self.receive(Location::caller(), Patience::until(deadline)).map_err(Self::timeout_error)
    }

    fn receive(&self, at: CallLocation, patience: Patience) -> Result<T, Effect> {
        if let MessageSource::Queue(queue) = &self.0 {
            return queue.receive(at, patience);
        }
        let mut select = Select::new();
        select.recv(self);
        select.complete(at, patience).ok_or(Effect::TimedOut)?.recv(self).map_err(|_| Effect::Disconnected)
    }

    /// How many messages the channel holds.
    #[track_caller]
    pub fn len(&self) -> usize {
        glance();
        match &self.0 {
            MessageSource::Queue(queue) => queue.len(),
            MessageSource::Timer(timer, _) => usize::from(timer.is_due()),
            MessageSource::Never => 0,
        }
    }

    /// How many it has room for, if there is a limit.
    pub fn capacity(&self) -> Option<usize> {
        match &self.0 {
            MessageSource::Queue(queue) => queue.capacity(),
            MessageSource::Timer(..) => Some(1),
            MessageSource::Never => Some(0),
        }
    }

    /// Whether both belong to one channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (MessageSource::Queue(a), MessageSource::Queue(b)) => a.case().channel.id == b.case().channel.id,
            (MessageSource::Timer(a, _), MessageSource::Timer(b, _)) => Arc::ptr_eq(a, b),
            (MessageSource::Never, MessageSource::Never) => true,
            _ => false,
        }
    }
}

macro_rules! fullness {
    ($($name:ident),*) => {$(
        impl<T> $name<T> {
            /// Whether the channel holds no message.
            #[track_caller]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Whether it has no room.
            #[track_caller]
            pub fn is_full(&self) -> bool {
                Some(self.len()) == self.capacity()
            }
        }
    )*};
}

fullness!(Sender, Receiver);

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            MessageSource::Queue(queue) => MessageSource::Queue(queue.clone()),
            MessageSource::Timer(timer, convert) => MessageSource::Timer(timer.clone(), *convert),
            MessageSource::Never => MessageSource::Never,
        })
    }
}

receiving!();

impl<T> FusedIterator for Iter<'_, T> {}
impl<T> FusedIterator for IntoIter<T> {}

macro_rules! padded_debug {
    ($($name:ident<$($life:lifetime,)? T>),*) => {$(
        impl<T> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(concat!(stringify!($name), " { .. }"))
            }
        }
    )*};
}

padded_debug!(Sender<T>, Receiver<T>, Iter<'_, T>, TryIter<'_, T>, IntoIter<T>);
