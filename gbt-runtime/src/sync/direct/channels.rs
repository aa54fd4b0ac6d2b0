//! Tells which send a message of tokio's came from.
//!
//! The message cannot carry that, so each channel has a list of its sends. A receiver knows how many messages it has
//! still to read, which gives the place in that list, also if a dependency has taken some.

use super::{Begun, Call, mark_inexact, target_of};
use crate::sync::ids::{Stamp, SyncObject};
use crate::sync::request::Message;
use crate::sync::{control, hub, lock, recorder, values};
use gbt_model::messages::{Effect, EventId, Op};
use std::any::type_name;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::panic::Location;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// How many sends of one channel are remembered.
const REMEMBERED: usize = 1 << 16;

/// The channels, by their addresses. A new one takes the place of one that has been freed.
static CHANNELS: Mutex<BTreeMap<usize, Arc<ChannelLog>>> = Mutex::new(BTreeMap::new());

/// How a channel hands out its messages.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// Each once, in order.
    Queue,
    /// Each to every receiver, in order.
    Broadcast,
    /// Only the last.
    Latest,
}

struct ChannelLog {
    object: SyncObject,
    history: Mutex<SendHistory>,
}

#[derive(Default)]
struct SendHistory {
    last: VecDeque<Message>,
    sent: usize,
    received: usize,
}

/// The `len` of a receiver in a version of tokio that has none.
#[allow(clippy::len_without_is_empty)]
pub trait Uncounted {
    /// It is not known.
    fn len(&self) -> usize {
        usize::MAX
    }
}

impl<T: ?Sized> Uncounted for T {}

/// The outcome of a send that fails only if nobody can receive.
pub fn sent<T, E>(result: &Result<T, E>) -> Effect {
    if result.is_ok() { Effect::Sent } else { Effect::Disconnected }
}

/// The outcome of a try that got no message.
pub fn missing(is_empty: bool) -> Effect {
    if is_empty { Effect::Empty } else { Effect::Disconnected }
}

fn channel_at(address: usize) -> Option<Arc<ChannelLog>> {
    lock(&CHANNELS).get(&address).cloned()
}

/// Notes the `ends` of a channel that the caller has made.
#[track_caller]
pub fn opened<S, R>(ends: (S, R)) -> (S, R) {
    let address = target_of(&ends.0);
    if address != 0 && address == target_of(&ends.1) {
        let bounded = type_name::<S>().starts_with("tokio::sync::mpsc::bounded");
        let object = SyncObject { made_at: Some(Location::caller()), bounded, ..SyncObject::direct(address) };
        lock(&CHANNELS).insert(address, Arc::new(ChannelLog { object, history: Mutex::default() }));
    }
    ends
}

/// A call on the channel at `address`, and the channel's list. One that a dependency made has none.
#[track_caller]
fn call_on(op: Op, address: usize) -> (Call, Option<Arc<ChannelLog>>) {
    let (call, channel) = (Call::at(op, address), channel_at(address));
    (Call { object: channel.as_ref().map(|channel| channel.object).or(call.object), ..call }, channel)
}

/// A send.
pub struct Outgoing(Call, Option<Arc<ChannelLog>>);

impl Outgoing {
    /// The caller's `op` on `sender`, with a message that a script may replace.
    #[track_caller]
    pub fn new<S, T>(op: Op, sender: &S, message: &mut T) -> Self {
        let (mut call, channel) = call_on(op, target_of(sender));
        values::apply_overrides(message, call.at);
        call.text = values::text_of(message);
        Self(call, channel)
    }

    /// The same for a message that is made in place.
    #[track_caller]
    pub fn in_place<S>(sender: &S) -> Self {
        let (call, channel) = call_on(Op::Send, target_of(sender));
        Self(call, channel)
    }

    /// Does `poll`, and lists the message if it is sent. The list stays locked meanwhile, unless `poll` `may_block`.
    fn poll<R>(
        &self,
        may_block: bool,
        poll: impl FnOnce() -> Poll<R>,
        judge: impl FnOnce(&R) -> Effect,
    ) -> Poll<R> {
        let sent = |begun: &Begun| {
            let event = begun.event();
            let history = || self.1.as_ref().map(|channel| lock(&channel.history));
            let early = if may_block { None } else { history() };
            poll().map(|result| {
                let effect = judge(&result);
                if let Some(mut history) = early.or_else(history).filter(|_| effect == Effect::Sent) {
                    let excess = history.last.len().saturating_sub(REMEMBERED);
                    history.last.drain(..excess);
                    history.last.push_back(message(&self.0, event));
                    history.sent += 1;
                }
                (result, effect, event)
            })
        };
        self.0.attempt(sent).map(|((result, effect, event), begun)| {
            end_send(begun, event, effect);
            result
        })
    }

    /// Sends by `work`. `judge` says how that turned out.
    pub fn now<R>(self, may_block: bool, work: impl FnOnce() -> R, judge: impl FnOnce(&R) -> Effect) -> R {
        match self.poll(may_block, || Poll::Ready(work()), judge) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("the poll above is ready"),
        }
    }

    /// Sends by `work`, on a channel that keeps only its last message. That is listed first, since `work` may block.
    pub fn latest<R>(self, work: impl FnOnce() -> R, judge: impl FnOnce(&R) -> Effect) -> R {
        let Self(call, channel) = self;
        let (begun, mut earlier) = (call.begin(), VecDeque::new());
        let event = begun.event();
        let mut exchange = |with: Option<Message>| {
            earlier.extend(with);
            channel.iter().for_each(|channel| std::mem::swap(&mut lock(&channel.history).last, &mut earlier));
        };
        exchange(Some(message(&call, event)));
        let result = work();
        let effect = judge(&result);
        if effect != Effect::Sent {
            exchange(None);
        }
        end_send(begun, event, effect);
        result
    }

    /// Sends by `future`.
    pub async fn future<F: Future>(self, future: F, judge: fn(&F::Output) -> Effect) -> F::Output {
        let mut future = pin!(future);
        poll_fn(|context| self.poll(false, || future.as_mut().poll(context), judge)).await
    }
}

fn message(send: &Call, event: EventId) -> Message {
    Message {
        stamp: Stamp { at: send.at, event },
        sender: recorder::current().unwrap_or_default(),
        text: send.text.clone(),
    }
}

/// A send is recorded as the `event` that its message names, which precedes the receive.
fn end_send(begun: Begun, event: EventId, effect: Effect) {
    match begun.1 {
        Some(_) => begun.finish(effect),
        None => begun.0.record(event, effect, None),
    }
}

/// A receive.
pub struct Incoming {
    call: Call,
    channel: Option<Arc<ChannelLog>>,
    flavour: Flavour,
    begun: Option<Begun>,
}

impl Incoming {
    /// The caller's `op` on `receiver`.
    #[track_caller]
    pub fn new<R>(op: Op, flavour: Flavour, receiver: &R) -> Self {
        Self::at(op, flavour, target_of(receiver))
    }

    #[track_caller]
    pub(super) fn at(op: Op, flavour: Flavour, address: usize) -> Self {
        let (call, channel) = call_on(op, address);
        Self { call, channel, flavour, begun: None }
    }

    /// Receives by one `poll`.
    pub fn poll<R>(&mut self, poll: impl FnOnce() -> Poll<R>) -> Poll<R> {
        self.call.attempt(|_| poll()).map(|(result, begun)| {
            self.begun = Some(begun);
            result
        })
    }

    /// Receives by `work`.
    pub fn now<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.begun = Some(self.call.begin());
        work()
    }

    /// Receives by `future`.
    pub async fn future<F: Future>(&mut self, future: F) -> F::Output {
        let mut future = pin!(future);
        poll_fn(|context| self.poll(|| future.as_mut().poll(context))).await
    }

    /// Ends it with a `message`, which a script may replace, or else without. `unread` says how many the receiver has
    /// still to read, or `usize::MAX` if it cannot.
    pub fn end<T>(&mut self, message: Result<&mut T, Effect>, unread: impl FnOnce() -> usize) {
        let Some(begun) = self.begun.take() else { return };
        mark_inexact();
        match message {
            Ok(message) => {
                begun.end(Effect::Received, self.send_of(unread), Vec::new());
                values::apply_overrides(message, self.call.at);
            }
            Err(effect) => begun.end(effect, None, Vec::new()),
        }
    }

    /// Ends it with `count` messages, of which the event has the last.
    pub fn end_many(&mut self, count: usize, unread: impl Fn() -> usize) {
        for later in (1..count).rev() {
            let from = self.send_of(|| unread().saturating_add(later));
            self.call.record(recorder::UNLOGGED, Effect::Received, from);
        }
        self.end((count > 0).then_some(&mut ()).ok_or(Effect::Disconnected), unread);
    }

    fn send_of(&self, unread: impl FnOnce() -> usize) -> Option<Message> {
        let mut history = lock(&self.channel.as_ref()?.history);
        history.received += 1;
        let unread = match (self.flavour, unread()) {
            (Flavour::Latest, _) => Some(0),
            (Flavour::Queue, usize::MAX) => history.sent.checked_sub(history.received),
            // A message came from a send that is not watched, so the list is out of step.
            (Flavour::Queue, unread) if history.received + unread > history.sent => None,
            (_, unread) => Some(unread),
        };
        let index = unread.and_then(|unread| history.last.len().checked_sub(unread.saturating_add(1)));
        let message = index.map(|index| history.last[index].clone());
        if self.flavour != Flavour::Broadcast {
            history.last.drain(..index.unwrap_or(0));
        }
        drop(history);
        if message.is_none() && self.flavour != Flavour::Latest && control::plan().is_some() {
            hub::with_scheduler(|scheduler, _| {
                scheduler.report.unwatched("sends through a permit or a dependency")
            });
        }
        message
    }
}
