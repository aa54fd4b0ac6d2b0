//! A model of the threads, channels and locks: which operations can happen, and what each changes.
//!
//! Whoever schedules can only pick among [`World::choices`], so no order is taken that std would not allow.

use super::ids::{CallLocation, Stamp, ThreadIdentity, fresh_number};
use super::request::{
    Birth, Grant, Message, OpRequest, Patience, QueueEnd, ScopeKey, SelectCase, ThreadAction, Transfer,
    Turnout,
};
use gbt_model::messages::{Effect, EventId, ObjectId, Op, ThreadId};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar};
use std::task::Waker;

#[derive(Default)]
pub(super) struct World {
    /// Under control, every living thread. Otherwise, those that wait here.
    pub threads: BTreeMap<ThreadId, Thread>,
    pub channels: BTreeMap<ObjectId, ChannelState>,
    /// Who holds each mutex, and where it took it.
    pub holders: BTreeMap<ObjectId, (ThreadId, CallLocation)>,
    /// The threads that have ended, with their names and exits.
    pub ended: BTreeMap<ThreadId, (String, EventId)>,
    /// The exits of the threads of each open scope.
    scope_exits: BTreeMap<ScopeKey, Vec<EventId>>,
    /// Who waits on a condition variable or at a barrier, in order of arrival.
    waiters: Vec<(ObjectId, ThreadId)>,
    /// How many selections there have been, so that their cases take turns.
    pub turn: usize,
    /// Whether something has happened whose alternatives the events do not show.
    pub is_inexact: bool,
}

#[derive(Default)]
pub(super) struct Thread {
    /// Empty for a thread that the scheduler does not control.
    pub name: String,
    pub pending: Option<OpRequest>,
    /// The answer to its last request, until it wakes and takes it.
    pub grant: Option<Grant>,
    pub wake: Arc<Condvar>,
    pub last_seen: Option<CallLocation>,
    /// How a task is reached that any thread of a pool may poll.
    pub pooled: Option<Pooled>,
    /// Where it last began to await something, and what.
    pub awaits: Option<(CallLocation, &'static str)>,
    /// How often it has done each operation at each line.
    counts: BTreeMap<(u32, Op, &'static str), u32>,
    pub scope: Option<ScopeKey>,
    /// A message that was handed to its pending request, and the case that takes it.
    handed: Option<(usize, Message)>,
    /// The event that ends its wait on a condition variable or at a barrier.
    notice: Option<EventId>,
    /// How many others held or waited for the mutex at its site when it asked for it.
    rivals: usize,
}

/// A task of a pool. Its executor learns that it was woken only when the scheduler wants it to go on.
pub(super) struct Pooled {
    /// The executor's waker.
    pub summons: Waker,
    pub state: PoolState,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PoolState {
    /// A thread of the pool has it.
    Polled { is_woken: bool },
    /// None has. If it was woken, it has a request all the same.
    Absent,
    /// The executor has been told to poll it.
    Summoned,
    /// It was summoned in vain, since every thread of the pool has another task.
    Stranded,
}

impl Thread {
    pub fn named(identity: &ThreadIdentity) -> Self {
        Self { name: identity.name.clone(), last_seen: identity.spawned_at, ..Self::default() }
    }
}

pub(super) struct ChannelState {
    pub queue: VecDeque<Message>,
    pub capacity: Option<usize>,
    pub senders: usize,
    pub receivers: usize,
}

impl ChannelState {
    pub fn count(&mut self, end: QueueEnd) -> &mut usize {
        match end {
            QueueEnd::Sender => &mut self.senders,
            QueueEnd::Receiver => &mut self.receivers,
        }
    }
}

impl World {
    /// Notes that `id` has come to `request`.
    pub fn arrive(&mut self, id: ThreadId, request: OpRequest) {
        let rivals = match &request.action {
            ThreadAction::Lock { mutex, .. } => self.rivals(mutex.id, request.at),
            _ => 0,
        };
        let thread = self.threads.entry(id).or_default();
        (thread.rivals, thread.last_seen, thread.pending) = (rivals, Some(request.at), Some(request));
    }

    /// Where `id` is, if it is a task of a pool.
    pub fn pool_state(&self, id: ThreadId) -> Option<PoolState> {
        Some(self.threads.get(&id)?.pooled.as_ref()?.state)
    }

    pub fn set_pool_state(&mut self, id: ThreadId, state: PoolState) {
        self.threads
            .get_mut(&id)
            .and_then(|task| task.pooled.as_mut())
            .into_iter()
            .for_each(|pooled| pooled.state = state);
    }

    /// Notes that the task `id` of a pool was woken.
    pub fn wake(&mut self, id: ThreadId) {
        let Some(Thread { pooled: Some(pooled), pending, last_seen: Some(at), awaits, .. }) =
            self.threads.get_mut(&id)
        else {
            return;
        };
        match &mut pooled.state {
            PoolState::Polled { is_woken } => *is_woken = true,
            _ => {
                _ = pending
                    .get_or_insert_with(|| OpRequest::plain(awaits.map_or(at, |(at, _)| at), Op::Resume))
            }
        }
    }

    /// Notes that a poll of the task `id` has ended, and so left a thread free.
    pub fn suspend(&mut self, id: ThreadId) {
        let is_woken = self.pool_state(id) == Some(PoolState::Polled { is_woken: true });
        self.set_pool_state(id, PoolState::Absent);
        if is_woken {
            self.wake(id);
        }
        self.unstrand();
    }

    fn unstrand(&mut self) {
        let pooled = self.threads.values_mut().filter_map(|task| task.pooled.as_mut());
        pooled
            .filter(|pooled| pooled.state == PoolState::Stranded)
            .for_each(|pooled| pooled.state = PoolState::Absent);
    }

    /// Which of its kind at its site the request of `id` is, as an `op`.
    pub fn nth(&self, id: ThreadId, op: Op) -> u32 {
        let count = || {
            self.threads.get(&id)?.counts.get(&(self.request(id)?.at.line(), op, self.request(id)?.at.file()))
        };
        count().map_or(1, |count| count + 1)
    }

    /// Changes how often `id` has done `op` at `at`.
    pub fn count(&mut self, id: ThreadId, at: CallLocation, op: Op, change: i32) {
        if let Some(thread) = self.threads.get_mut(&id) {
            let count = thread.counts.entry((at.line(), op, at.file())).or_default();
            *count = count.saturating_add_signed(change);
        }
    }

    fn rivals(&self, mutex: ObjectId, at: CallLocation) -> usize {
        let waits = |request: &OpRequest| {
            request.op(0) == Op::Lock
                && request.at == at
                && request.object(0).is_some_and(|object| object.id == mutex)
        };
        let holds = self.holders.get(&mutex).is_some_and(|(_, site)| *site == at);
        self.pending().filter(|(_, request)| waits(request)).count() + usize::from(holds)
    }

    pub fn pending(&self) -> impl Iterator<Item = (ThreadId, &OpRequest)> {
        self.threads.iter().filter_map(|(id, thread)| Some((*id, thread.pending.as_ref()?)))
    }

    pub fn request(&self, id: ThreadId) -> Option<&OpRequest> {
        self.threads.get(&id)?.pending.as_ref()
    }

    pub fn name(&self, id: ThreadId) -> &str {
        let living = self.threads.get(&id).map(|thread| &thread.name);
        living.or_else(|| Some(&self.ended.get(&id)?.0)).map_or("", String::as_str)
    }

    /// The ways in which the request of `id` can turn out without waiting, best first.
    pub fn choices(&self, id: ThreadId) -> Vec<Turnout> {
        let Some(request) = self.request(id) else { return Vec::new() };
        let thread = &self.threads[&id];
        let when = |ready: bool, effect| if ready { vec![Turnout::of(effect)] } else { Vec::new() };
        let choices = match &request.action {
            ThreadAction::Sleep | ThreadAction::Expire { .. } => Vec::new(),
            _ if self.pool_state(id) == Some(PoolState::Stranded) => Vec::new(),
            // A thread that joins itself does not wait: std panics.
            ThreadAction::Join(other) => {
                when(*other == id || !self.threads.contains_key(other), Effect::Done)
            }
            ThreadAction::Direct(call) if call.is_open => when(true, Effect::Waiting),
            ThreadAction::Branch(count) => {
                let branch = |case| Turnout { case, ..Turnout::of(Effect::Done) };
                rotated(*count, Some(self.turn)).map(branch).collect()
            }
            ThreadAction::JoinScope(scope) => {
                when(self.threads.values().all(|thread| thread.scope != Some(*scope)), Effect::Done)
            }
            ThreadAction::Transfer(transfer) => match &thread.handed {
                Some((case, _)) => vec![Turnout { case: *case, ..Turnout::of(Effect::Received) }],
                None => self.transfers(id, request.patience, transfer),
            },
            ThreadAction::Lock { op, mutex } => {
                let effect = match op {
                    Op::Lock => Effect::contention(thread.rivals),
                    Op::TryLock => Effect::Acquired,
                    _ => Effect::Done,
                };
                when(!self.holders.contains_key(&mutex.id), effect)
            }
            ThreadAction::Wake(_) => when(thread.notice.is_some(), Effect::Done),
            _ => when(true, Effect::Done),
        };
        if choices.is_empty() && request.patience == Patience::None {
            vec![request.give_up()]
        } else {
            choices
        }
    }

    /// The choice that `id` makes when left to itself.
    pub fn natural_choice(&self, id: ThreadId) -> Option<Turnout> {
        let choice = *self.choices(id).first()?;
        // A sender that already waits on a channel with no room must not be overlooked.
        let offered = |case: &SelectCase| case.end == QueueEnd::Receiver && self.is_offered(id, case);
        let defers = choice.meets.is_none() && self.request(id)?.cases().iter().any(offered);
        (!defers).then_some(choice)
    }

    fn is_offered(&self, receiver: ThreadId, case: &SelectCase) -> bool {
        let meets = |choice: &Turnout| choice.meets.is_some_and(|(other, _)| other == receiver);
        self.channels.get(&case.channel.id).is_some_and(|channel| channel.capacity == Some(0))
            && self.pending().any(|(sender, _)| self.choices(sender).iter().any(meets))
    }

    fn transfers(&self, id: ThreadId, patience: Patience, transfer: &Transfer) -> Vec<Turnout> {
        let choice = |index: usize| {
            let case = &transfer.cases[index];
            let channel = self.channels.get(&case.channel.id)?;
            let mut meets = None;
            let effect = match case.end {
                QueueEnd::Receiver if !channel.queue.is_empty() => Effect::Received,
                QueueEnd::Receiver if channel.senders == 0 => Effect::Disconnected,
                QueueEnd::Sender if channel.receivers == 0 => Effect::Disconnected,
                QueueEnd::Sender if channel.capacity.is_none_or(|room| channel.queue.len() < room) => {
                    Effect::Sent
                }
                _ if channel.capacity != Some(0) => return None,
                _ if transfer.peek => self.counterpart(id, case, patience).map(|_| Effect::Done)?,
                QueueEnd::Receiver => return None,
                QueueEnd::Sender => {
                    meets = Some(self.counterpart(id, case, patience)?);
                    Effect::Sent
                }
            };
            Some(Turnout { effect: if transfer.peek { Effect::Done } else { effect }, case: index, meets })
        };
        self.preferences(transfer).filter_map(choice).collect()
    }

    /// The cases of `transfer`, in the order in which they are considered.
    fn preferences(&self, transfer: &Transfer) -> impl Iterator<Item = usize> + use<> {
        rotated(transfer.cases.len(), if transfer.biased { None } else { Some(self.turn) })
    }

    /// A thread that stands at the other end of `case`, and its case. One of the two must be able to wait.
    fn counterpart(&self, id: ThreadId, case: &SelectCase, patience: Patience) -> Option<(ThreadId, usize)> {
        let opposite = |other: &SelectCase| other.channel.id == case.channel.id && other.end != case.end;
        self.pending().find_map(|(other, request)| {
            let free = other != id && self.threads[&other].handed.is_none() && request.op(0) != Op::Ready;
            let waits = patience != Patience::None || request.patience != Patience::None;
            let ThreadAction::Transfer(transfer) = &request.action else { return None };
            let case = self.preferences(transfer).find(|index| opposite(&transfer.cases[*index]));
            Some((other, case.filter(|_| free && waits)?))
        })
    }

    /// The message that `id` gets with `choice`.
    pub fn incoming(&self, id: ThreadId, choice: Turnout) -> Option<&Message> {
        let queued = || self.channels.get(&self.request(id)?.object(choice.case)?.id)?.queue.front();
        let handed = self.threads.get(&id)?.handed.as_ref().map(|(_, message)| message);
        handed.or_else(queued).filter(|_| choice.effect == Effect::Received)
    }

    /// Makes the request of `id` happen, and wakes the thread.
    pub fn commit(&mut self, id: ThreadId, choice: Turnout, step: Option<u32>) {
        let Some(request) = self.threads.get_mut(&id).and_then(|thread| thread.pending.take()) else {
            return;
        };
        let event = EventId(fresh_number());
        let mut grant =
            Grant { id: event, request, choice, message: None, causes: Vec::new(), last: false, step };
        self.apply(id, &mut grant);
        self.count(id, grant.request.at, grant.request.op(choice.case), 1);
        let thread = self.threads.entry(id).or_default();
        thread.awaits = None;
        thread.grant = Some(grant);
        thread.wake.notify_one();
    }

    fn apply(&mut self, id: ThreadId, grant: &mut Grant) {
        let (at, event) = (grant.request.at, grant.id);
        match &grant.request.action {
            ThreadAction::Start { spawn } | ThreadAction::Expire { set: spawn, .. } => {
                grant.causes.push(*spawn)
            }
            ThreadAction::Sleep | ThreadAction::Direct(_) => {}
            // It may be a look at something that has no events.
            ThreadAction::Yield => self.is_inexact = true,
            ThreadAction::Branch(_) => (self.turn, self.is_inexact) = (self.turn.wrapping_add(1), true),
            ThreadAction::Spawn { child, birth } => {
                let mut thread = Thread::named(child);
                match *birth {
                    Birth::Thread(scope) => {
                        (thread.pending, thread.scope) =
                            (Some(OpRequest::new(at, ThreadAction::Start { spawn: event })), scope);
                    }
                    Birth::Task => self.is_inexact = true,
                    Birth::Timer { after, is_timeout } => {
                        let action = ThreadAction::Expire { set: event, is_timeout };
                        thread.pending = Some(OpRequest { at, action, patience: Patience::timeout(after) });
                        self.is_inexact = true;
                    }
                }
                self.threads.insert(child.id, thread);
            }
            ThreadAction::Join(other) => grant.causes.extend(self.ended.get(other).map(|(_, exit)| *exit)),
            ThreadAction::JoinScope(scope) => {
                grant.causes = self.scope_exits.remove(scope).unwrap_or_default()
            }
            ThreadAction::Transfer(transfer) => {
                let is_rendezvous = |case: &SelectCase| {
                    self.channels.get(&case.channel.id).is_some_and(|channel| channel.capacity == Some(0))
                };
                self.is_inexact |=
                    transfer.peek || !matches!(&transfer.cases[..], [case] if !is_rendezvous(case));
                let message = Message { stamp: Stamp { at, event }, sender: id, text: transfer.text.clone() };
                grant.message = self.transfer(transfer, grant.choice, message);
            }
            ThreadAction::Close(case) => grant.last = self.close(case),
            ThreadAction::Lock { .. } if grant.choice.effect == Effect::WouldBlock => {}
            ThreadAction::Lock { mutex, .. } => _ = self.holders.insert(mutex.id, (id, at)),
            ThreadAction::Unlock(mutex) => _ = self.holders.remove(&mutex.id),
            ThreadAction::Wait { condvar, mutex } => {
                self.holders.remove(&mutex.id);
                self.waiters.push((condvar.id, id));
            }
            ThreadAction::Arrive { barrier, parties } => {
                self.waiters.push((barrier.id, id));
                self.is_inexact = true;
                grant.last = self.waiters.iter().filter(|(at, _)| *at == barrier.id).count() >= *parties;
                self.notify(barrier.id, if grant.last { usize::MAX } else { 0 }, event);
            }
            ThreadAction::Wake(_) => {
                self.waiters.retain(|(_, waiter)| *waiter != id);
                grant.causes.extend(self.threads.get_mut(&id).and_then(|thread| thread.notice.take()));
            }
            ThreadAction::Notify { condvar, all } => {
                // std could wake any of them.
                self.is_inexact |=
                    !all && self.waiters.iter().filter(|(at, _)| *at == condvar.id).count() > 1;
                self.notify(condvar.id, if *all { usize::MAX } else { 1 }, event)
            }
        }
    }

    /// Sends `outgoing` or receives, as `choice` says, and returns what was received.
    fn transfer(&mut self, transfer: &Transfer, choice: Turnout, outgoing: Message) -> Option<Message> {
        self.turn = self.turn.wrapping_add(usize::from(transfer.cases.len() > 1));
        let queue = &mut self.channels.get_mut(&transfer.cases.get(choice.case)?.channel.id)?.queue;
        match (choice.effect, choice.meets) {
            (Effect::Sent, Some((other, case))) => {
                self.threads.get_mut(&other)?.handed = Some((case, outgoing))
            }
            (Effect::Sent, None) => queue.push_back(outgoing),
            (Effect::Received, _) => {
                let handed = self.threads.get_mut(&outgoing.sender)?.handed.take();
                return handed.map(|(_, message)| message).or_else(|| queue.pop_front());
            }
            _ => {}
        }
        None
    }

    fn close(&mut self, case: &SelectCase) -> bool {
        let Some(channel) = self.channels.get_mut(&case.channel.id) else { return false };
        *channel.count(case.end) -= 1;
        let last = *channel.count(case.end) == 0;
        if channel.senders + channel.receivers == 0 {
            self.channels.remove(&case.channel.id);
        }
        last
    }

    fn notify(&mut self, object: ObjectId, mut count: usize, notice: EventId) {
        self.waiters.retain(|(at, waiter)| {
            let wakes = *at == object && count > 0;
            if wakes && let Some(thread) = self.threads.get_mut(waiter) {
                thread.notice = Some(notice);
                count -= 1;
            }
            !wakes
        });
    }

    /// Notes that `id` ended with the event `exit`.
    pub fn end(&mut self, id: ThreadId, exit: EventId) {
        let Some(thread) = self.threads.remove(&id) else { return };
        if let Some(scope) = thread.scope {
            self.scope_exits.entry(scope).or_default().push(exit);
        }
        self.ended.insert(id, (thread.name, exit));
        self.unstrand();
    }
}

/// The numbers below `count`, from the one that begins this `turn`, or else from 0.
fn rotated(count: usize, turn: Option<usize>) -> impl Iterator<Item = usize> {
    let first = turn.map_or(0, |turn| scatter(turn, count));
    (first..count).chain(0..first)
}

/// A number below `count` for each `turn`. Plain rotation would fall into step with a loop, and starve a case.
pub(super) fn scatter(turn: usize, count: usize) -> usize {
    gbt_model::Hasher::new().word(turn as u64).finish() as usize % count.max(1)
}
