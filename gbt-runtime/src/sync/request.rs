//! What a thread asks to do next, and what it is told.

use super::ids::{CallLocation, Stamp, SyncObject, ThreadIdentity};
use gbt_model::messages::{Effect, EventId, Op, ThreadId};
use std::time::{Duration, Instant};

/// An operation that a thread is about to do.
pub(super) struct OpRequest {
    pub at: CallLocation,
    pub action: ThreadAction,
    pub patience: Patience,
}

pub(super) enum ThreadAction {
    Start {
        spawn: EventId,
    },
    Yield,
    Sleep,
    Spawn {
        child: ThreadIdentity,
        birth: Birth,
    },
    Join(ThreadId),
    JoinScope(ScopeKey),
    Transfer(Transfer),
    Close(SelectCase),
    Lock {
        op: Op,
        mutex: SyncObject,
    },
    Unlock(SyncObject),
    Wait {
        condvar: SyncObject,
        mutex: SyncObject,
    },
    Arrive {
        barrier: SyncObject,
        parties: usize,
    },
    Wake(SyncObject),
    Notify {
        condvar: SyncObject,
        all: bool,
    },
    /// A call of a library's own method. It can always begin, and the library decides what comes of it.
    Direct(DirectCall),
    /// A choice among so many branches.
    Branch(usize),
    /// What a timer does, after the event that `set` it.
    Expire {
        set: EventId,
        is_timeout: bool,
    },
}

/// What is spawned.
#[derive(Clone, Copy)]
pub(super) enum Birth {
    Thread(Option<ScopeKey>),
    /// It runs on the threads of an executor, and asks to start once it is polled.
    Task,
    /// It has no code, and only runs out.
    Timer {
        after: Duration,
        is_timeout: bool,
    },
}

pub(super) struct DirectCall {
    pub op: Op,
    pub object: Option<SyncObject>,
    /// Whether it may have to wait, or has several outcomes. The caller then says how it ended.
    pub is_open: bool,
    /// The message as text, when the user is stepping.
    pub text: Option<String>,
}

/// The address of a scope, which no other has while it lasts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ScopeKey(pub usize);

/// A send, a receive, or a selection among several.
pub(super) struct Transfer {
    pub cases: Vec<SelectCase>,
    /// Whether the first case that is ready wins. Otherwise they take turns.
    pub biased: bool,
    /// Whether it only finds a case that is ready.
    pub peek: bool,
    /// The message as text, when the user is stepping.
    pub text: Option<String>,
}

/// One end of a channel.
#[derive(Clone, Copy)]
pub(super) struct SelectCase {
    pub channel: SyncObject,
    pub end: QueueEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum QueueEnd {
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
    pub fn op(self, end: QueueEnd) -> Op {
        match (end, self) {
            (QueueEnd::Sender, Self::Endless) => Op::Send,
            (QueueEnd::Sender, Self::None) => Op::TrySend,
            (QueueEnd::Sender, Self::Limited { .. }) => Op::SendTimeout,
            (QueueEnd::Receiver, Self::Endless) => Op::Recv,
            (QueueEnd::Receiver, Self::None) => Op::TryRecv,
            (QueueEnd::Receiver, Self::Limited { .. }) => Op::RecvTimeout,
        }
    }
}

impl OpRequest {
    /// A request that waits as long as it takes.
    pub fn new(at: CallLocation, action: ThreadAction) -> Self {
        Self { at, action, patience: Patience::Endless }
    }

    /// A request that happens when nothing else is asked of it.
    pub fn plain(at: CallLocation, op: Op) -> Self {
        Self::new(at, ThreadAction::Direct(DirectCall { op, object: None, is_open: false, text: None }))
    }

    /// Whether only its caller will know how it turns out.
    pub fn is_open(&self) -> bool {
        matches!(self.action, ThreadAction::Direct(DirectCall { is_open: true, .. }))
    }

    /// Whether the end of its time is a failure to get something, and not the end of a sleep.
    pub fn is_timeout(&self) -> bool {
        self.give_up().effect == Effect::TimedOut
    }

    pub fn cases(&self) -> &[SelectCase] {
        if let ThreadAction::Transfer(transfer) = &self.action { &transfer.cases } else { &[] }
    }

    /// The operation that it is, if it takes `case`.
    pub fn op(&self, case: usize) -> Op {
        match &self.action {
            ThreadAction::Start { .. } => Op::Start,
            ThreadAction::Yield => Op::Yield,
            ThreadAction::Sleep => Op::Sleep,
            ThreadAction::Spawn { birth: Birth::Timer { .. }, .. } => Op::SetTimer,
            ThreadAction::Spawn { .. } => Op::Spawn,
            ThreadAction::Direct(call) => call.op,
            ThreadAction::Branch(_) => Op::Select,
            ThreadAction::Expire { .. } => Op::Expire,
            ThreadAction::Join(_) | ThreadAction::JoinScope(_) => Op::Join,
            ThreadAction::Transfer(transfer) => match transfer.cases.get(case) {
                Some(_) if transfer.peek => Op::Ready,
                Some(case) => self.patience.op(case.end),
                None => Op::Sleep,
            },
            ThreadAction::Close(SelectCase { end: QueueEnd::Sender, .. }) => Op::DropSender,
            ThreadAction::Close(_) => Op::DropReceiver,
            ThreadAction::Lock { op, .. } => *op,
            ThreadAction::Unlock(_) => Op::Unlock,
            ThreadAction::Wait { .. } | ThreadAction::Arrive { .. } => Op::Wait,
            ThreadAction::Wake(_) => Op::Wake,
            ThreadAction::Notify { .. } => Op::Notify,
        }
    }

    /// What it acts on, if it takes `case`.
    pub fn object(&self, case: usize) -> Option<&SyncObject> {
        match &self.action {
            ThreadAction::Transfer(transfer) => transfer.cases.get(case).map(|case| &case.channel),
            ThreadAction::Close(SelectCase { channel: object, .. })
            | ThreadAction::Lock { mutex: object, .. }
            | ThreadAction::Unlock(object)
            | ThreadAction::Wait { mutex: object, .. }
            | ThreadAction::Arrive { barrier: object, .. }
            | ThreadAction::Wake(object)
            | ThreadAction::Notify { condvar: object, .. } => Some(object),
            ThreadAction::Direct(call) => call.object.as_ref(),
            _ => None,
        }
    }

    /// The choice of giving up, for a request with too little patience.
    pub fn give_up(&self) -> Turnout {
        Turnout::of(match self.op(0) {
            Op::TryRecv | Op::Ready if self.patience == Patience::None => Effect::Empty,
            Op::TrySend => Effect::Full,
            Op::TryLock => Effect::WouldBlock,
            _ if matches!(
                self.action,
                ThreadAction::Sleep | ThreadAction::Expire { is_timeout: false, .. }
            ) =>
            {
                Effect::Done
            }
            _ => Effect::TimedOut,
        })
    }
}

/// One way in which a request can turn out now.
#[derive(Clone, Copy)]
pub(super) struct Turnout {
    pub effect: Effect,
    pub case: usize,
    /// The waiting receiver, and its case, that a send on a channel with no room hands its message to.
    pub meets: Option<(ThreadId, usize)>,
}

impl Turnout {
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
    pub request: OpRequest,
    pub choice: Turnout,
    pub message: Option<Message>,
    pub causes: Vec<EventId>,
    /// Whether it dropped the last of a channel's ends of one kind, or was the last to reach a barrier.
    pub last: bool,
    /// The step of the plan that it carried out.
    pub step: Option<u32>,
}
