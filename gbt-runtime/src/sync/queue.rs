//! A channel whose order and blocking the [world](super::world) decides. Only the values are kept here.

use super::ids::{CallLocation, SyncObject};
use super::request::{Grant, OpRequest, Patience, QueueEnd, SelectCase, ThreadAction, Transfer};
use super::world::ChannelState;
use super::{engine, hub, lock, recorder, values};
use gbt_model::messages::{Effect, EventId};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

/// One end of a channel.
pub(super) struct Queue<T> {
    shared: Arc<Shared<T>>,
    end: QueueEnd,
}

struct Shared<T> {
    object: SyncObject,
    made_at: CallLocation,
    capacity: Option<usize>,
    /// Whether unread messages are dropped with the last receiver, or only with the channel.
    discards: bool,
    /// The values, under the ids of their sends. `None` once they have been discarded.
    values: Mutex<Option<VecDeque<(EventId, T)>>>,
    delivered: Condvar,
}

/// Makes a channel, and returns its sender and its receiver.
pub(super) fn open<T>(
    made_at: CallLocation,
    capacity: Option<usize>,
    discards: bool,
) -> (Queue<T>, Queue<T>) {
    let object = register(made_at, capacity);
    let values = Mutex::new(Some(VecDeque::new()));
    let shared = Arc::new(Shared { object, made_at, capacity, discards, values, delivered: Condvar::new() });
    (Queue { shared: shared.clone(), end: QueueEnd::Sender }, Queue { shared, end: QueueEnd::Receiver })
}

fn register(made_at: CallLocation, capacity: Option<usize>) -> SyncObject {
    // The test's thread must be known before any that it starts out of gbt's sight.
    recorder::current();
    let object = SyncObject::channel(made_at, capacity.is_some());
    let channel = ChannelState { queue: VecDeque::new(), capacity, senders: 1, receivers: 1 };
    hub::with_world(|world| world.channels.insert(object.id, channel));
    object
}

fn transfer(case: SelectCase, at: CallLocation, patience: Patience, text: Option<String>) -> Grant {
    let transfer = Transfer { cases: vec![case], biased: true, peek: false, text };
    engine::perform(OpRequest { at, action: ThreadAction::Transfer(transfer), patience })
}

impl<T> Queue<T> {
    pub fn case(&self) -> SelectCase {
        SelectCase { channel: self.shared.object, end: self.end }
    }

    pub fn capacity(&self) -> Option<usize> {
        self.shared.capacity
    }

    pub fn len(&self) -> usize {
        let id = self.shared.object.id;
        hub::with_world(|world| world.channels.get(&id).map_or(0, |channel| channel.queue.len()))
    }

    pub fn send(&self, mut value: T, at: CallLocation, patience: Patience) -> Result<(), (Effect, T)> {
        values::apply_overrides(&mut value, at);
        let text = values::text_of(&mut value);
        self.deliver(&transfer(self.case(), at, patience, text), value)
    }

    /// Completes a send that has happened in the world.
    pub fn deliver(&self, grant: &Grant, value: T) -> Result<(), (Effect, T)> {
        if grant.choice.effect != Effect::Sent {
            return Err((grant.choice.effect, value));
        }
        if let Some(values) = &mut *lock(&self.shared.values) {
            values.push_back((grant.id, value));
            self.shared.delivered.notify_all();
        }
        Ok(())
    }

    pub fn receive(&self, at: CallLocation, patience: Patience) -> Result<T, Effect> {
        self.collect(&transfer(self.case(), at, patience, None))
    }

    /// Completes a receive that has happened in the world. The sender may still be about to deliver.
    pub fn collect(&self, grant: &Grant) -> Result<T, Effect> {
        let id = grant.message.as_ref().ok_or(grant.choice.effect)?.stamp.event;
        let mut guard = lock(&self.shared.values);
        let mut value = loop {
            let values = guard.as_mut().ok_or(Effect::Disconnected)?;
            let index = values.iter().position(|(sent, _)| *sent == id);
            match index.and_then(|index| values.remove(index)) {
                Some((_, value)) => break value,
                None => guard = self.shared.delivered.wait(guard).unwrap_or_else(PoisonError::into_inner),
            }
        };
        drop(guard);
        values::apply_overrides(&mut value, grant.request.at);
        Ok(value)
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        let (id, end) = (self.shared.object.id, self.end);
        hub::with_world(|world| world.channels.get_mut(&id).map(|channel| *channel.count(end) += 1));
        Self { shared: self.shared.clone(), end }
    }
}

impl<T> Drop for Queue<T> {
    fn drop(&mut self) {
        let grant = engine::perform(OpRequest::new(self.shared.made_at, ThreadAction::Close(self.case())));
        if grant.last && self.end == QueueEnd::Receiver && self.shared.discards {
            // A message's destructor is user code, so it runs after the lock is released.
            let unread = lock(&self.shared.values).take();
            drop(unread);
        }
    }
}
