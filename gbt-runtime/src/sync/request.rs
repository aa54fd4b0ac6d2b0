//! What a thread asks to do next, and what it is told.

use super::ids::{Identity, Object, Site, Stamp};
use gbt_model::messages::{Effect, EventId, Op, ThreadId};
use std::time::{Duration, Instant};

/// An operation that a thread is about to do.
pub(super) struct Request {
    pub at: Site,
    pub action: Action,
    pub patience: Patience,
}

pub(super) enum Action {
    Start { spawn: EventId },
    Yield,
    Sleep,
    Spawn { child: Identity, scope: Option<ScopeKey> },
    Join(ThreadId),
    JoinScope(ScopeKey),
    Transfer(Transfer),
    Close(Case),
    Lock { op: Op, mutex: Object },
    Unlock(Object),
    Wait { condvar: Object, mutex: Object },
    Arrive { barrier: Object, parties: usize },
    Wake(Object),
    Notify { condvar: Object, all: bool },
}

/// The address of a scope, which no other has while it lasts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ScopeKey(pub usize);

/// A send, a receive, or a selection among several.
pub(super) struct Transfer {
    pub cases: Vec<Case>,
    /// Whether the first case that is ready wins. Otherwise they take turns.
    pub biased: bool,
    /// Whether it only finds a case that is ready.
    pub peek: bool,
    /// The message as text, when the user is stepping.
    pub text: Option<String>,
}

/// One end of a channel.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub channel: Object,
    pub end: End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Sender,
    Receiver,
}

/// How long a thread waits for its operation to become possible.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Patience {
    None,
    Limited { timeout: Duration, deadline: Instant },
    Endless,
}

impl Patience {
    pub fn timeout(timeout: Duration) -> Self {
        Instant::now()
            .checked_add(timeout)
            .map_or(Self::Endless, |deadline| Self::Limited { timeout, deadline })
    }

    pub fn until(deadline: Instant) -> Self {
        Self::Limited { timeout: deadline.saturating_duration_since(Instant::now()), deadline }
    }

    pub fn deadline(self) -> Option<Instant> {
        if let Self::Limited { deadline, .. } = self { Some(deadline) } else { None }
    }

    pub fn duration(self) -> Option<Duration> {
        if let Self::Limited { timeout, .. } = self { Some(timeout) } else { None }
    }

    /// The operation that waits so long at `end`.
    pub fn op(self, end: End) -> Op {
        match (end, self) {
            (End::Sender, Self::Endless) => Op::Send,
            (End::Sender, Self::None) => Op::TrySend,
            (End::Sender, Self::Limited { .. }) => Op::SendTimeout,
            (End::Receiver, Self::Endless) => Op::Recv,
            (End::Receiver, Self::None) => Op::TryRecv,
            (End::Receiver, Self::Limited { .. }) => Op::RecvTimeout,
        }
    }
}

impl Request {
    /// A request that waits as long as it takes.
    pub fn new(at: Site, action: Action) -> Self {
        Self { at, action, patience: Patience::Endless }
    }

    pub fn cases(&self) -> &[Case] {
        if let Action::Transfer(transfer) = &self.action { &transfer.cases } else { &[] }
    }

    /// The operation that it is, if it takes `case`.
    pub fn op(&self, case: usize) -> Op {
        match &self.action {
            Action::Start { .. } => Op::Start,
            Action::Yield => Op::Yield,
            Action::Sleep => Op::Sleep,
            Action::Spawn { .. } => Op::Spawn,
            Action::Join(_) | Action::JoinScope(_) => Op::Join,
            Action::Transfer(transfer) => match transfer.cases.get(case) {
                Some(_) if transfer.peek => Op::Ready,
                Some(case) => self.patience.op(case.end),
                None => Op::Sleep,
            },
            Action::Close(Case { end: End::Sender, .. }) => Op::DropSender,
            Action::Close(_) => Op::DropReceiver,
            Action::Lock { op, .. } => *op,
            Action::Unlock(_) => Op::Unlock,
            Action::Wait { .. } | Action::Arrive { .. } => Op::Wait,
            Action::Wake(_) => Op::Wake,
            Action::Notify { .. } => Op::Notify,
        }
    }

    /// What it acts on, if it takes `case`.
    pub fn object(&self, case: usize) -> Option<&Object> {
        match &self.action {
            Action::Transfer(transfer) => transfer.cases.get(case).map(|case| &case.channel),
            Action::Close(Case { channel: object, .. })
            | Action::Lock { mutex: object, .. }
            | Action::Unlock(object)
            | Action::Wait { mutex: object, .. }
            | Action::Arrive { barrier: object, .. }
            | Action::Wake(object)
            | Action::Notify { condvar: object, .. } => Some(object),
            _ => None,
        }
    }

    /// The choice of giving up, for a request with too little patience.
    pub fn give_up(&self) -> Choice {
        Choice::of(match self.op(0) {
            Op::TryRecv | Op::Ready if self.patience == Patience::None => Effect::Empty,
            Op::TrySend => Effect::Full,
            Op::TryLock => Effect::WouldBlock,
            _ if matches!(self.action, Action::Sleep) => Effect::Done,
            _ => Effect::TimedOut,
        })
    }
}

/// One way in which a request can turn out now.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub effect: Effect,
    pub case: usize,
    /// The waiting receiver, and its case, that a send on a channel with no room hands its message to.
    pub meets: Option<(ThreadId, usize)>,
}

impl Choice {
    pub fn of(effect: Effect) -> Self {
        Self { effect, case: 0, meets: None }
    }
}

/// A message in a channel. Its value is kept elsewhere, under the id of its send.
#[derive(Clone)]
pub(super) struct Message {
    pub stamp: Stamp,
    pub sender: ThreadId,
    pub text: Option<String>,
}

/// An operation that has happened in the [world](super::world).
pub(super) struct Grant {
    pub id: EventId,
    pub request: Request,
    pub choice: Choice,
    pub message: Option<Message>,
    pub causes: Vec<EventId>,
    /// Whether it dropped the last of a channel's ends of one kind, or was the last to reach a barrier.
    pub last: bool,
    /// The step of the plan that it carried out.
    pub step: Option<u32>,
}
