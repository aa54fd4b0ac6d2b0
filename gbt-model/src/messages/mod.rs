//! Message passing: what the source says, what a test did, and the order that a test is asked to take.

mod entry;
#[cfg(feature = "serde")]
mod graph;
#[cfg(feature = "serde")]
mod log;
mod plan;

use crate::prelude::*;

pub use entry::{
    Ending, EventId, Fact, HeldUp, LogEntry, ObjectId, RunSummary, ThreadEvent, ThreadId, Waiting,
};
#[cfg(feature = "serde")]
pub use graph::{Channel, Flow, FlowNode, Graph, OpSite, ThreadSite};
#[cfg(feature = "serde")]
pub use log::{ControlNotes, Log};
pub use plan::{Choosing, Haste, Marker, Override, SchedulePlan, Step, Window};

use core::fmt;
use core::str::FromStr;

/// The variable that names the file of a [`SchedulePlan`]. With it set, the process runs under control.
pub const PLAN_VAR: &str = "GBT_PLAN";

/// The variable that tells the facade's build that the injected runtime has channels and threads.
pub const MODE_VAR: &str = "GBT_MESSAGES";

/// The name of the thread that runs the test.
pub const MAIN_THREAD: &str = "main";

/// What the name begins with of a thread that was spawned out of gbt's sight.
pub const OUTSIDE_THREAD: &str = "outside";

/// What is put before the name of a method, so that its call is watched.
pub const CALL_PREFIX: &str = "__gbt_";

/// How much of a crate is redirected to the runtime's stand-ins. Each is less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Reach {
    /// Channels, threads and locks.
    Everything,
    /// Channels and threads, for a crate that hands a `Mutex` to code that is not rewritten.
    NoLocks,
    /// Only threads, for one that does so with a channel.
    Threads,
    /// Nothing.
    Nothing,
}

impl Reach {
    /// The next smaller one.
    pub fn less(self) -> Option<Self> {
        [Self::NoLocks, Self::Threads, Self::Nothing].into_iter().find(|less| *less > self)
    }

    /// Whether it takes in the sites of `op`.
    pub fn watches(self, op: Op) -> bool {
        self <= if op.locks() { Self::Everything } else { Self::NoLocks }
    }
}

wire! {
    /// A line of a file. Columns are left out because rewriting moves them.
    #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[cfg_attr(feature = "serde", serde(into = "String", try_from = "String"))]
    pub struct Place {
        /// The path, relative to the workspace root.
        pub file: String,
        /// The line, from 1.
        pub line: u32,
    }
}

impl Place {
    /// The place at `line` of `file`, whose path may be spelled in any way that rustc or Windows does.
    pub fn new(file: &str, line: u32) -> Self {
        let mut parts = Vec::new();
        for part in file.split(['/', '\\']) {
            match part {
                "." => {}
                ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        Self { file: parts.join("/"), line }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.to_string()
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.trim().rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        match parts {
            Some((file, line @ 1..)) if !file.is_empty() => Ok(Self::new(file, line)),
            _ => Err(format!("`{text}` is not a place; write it as FILE:LINE, such as src/lib.rs:12")),
        }
    }
}

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Defines an enum that scripts and JSON spell as words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $noun:literal { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        named! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
            #[cfg_attr(feature = "serde", serde(into = "&'static str", try_from = "String"))]
            pub enum $name, by word {
                $($(#[$variant_doc])* $variant = $word,)*
            }
        }

        impl From<$name> for &'static str {
            fn from(value: $name) -> Self {
                value.word()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                Self::ALL.into_iter().find(|value| value.word() == text.trim()).ok_or_else(|| {
                    format!("`{text}` is not {}; use one of {}", $noun, [$($word),*].join(", "))
                })
            }
        }
    };
}

words! {
    /// Something that a thread does and that other threads can notice.
    Op, "an operation" {
        /// A spawned thread begins.
        Start = "start",
        /// A thread ends.
        Exit = "exit",
        /// It starts another thread.
        Spawn = "spawn",
        /// It waits for another thread to end.
        Join = "join",
        /// It sleeps.
        Sleep = "sleep",
        /// It lets others run, or looks at a thread or a channel without changing it.
        Yield = "yield",
        /// It sends, and waits for room if it must.
        Send = "send",
        /// It sends if there is room.
        TrySend = "try_send",
        /// It sends, and waits a limited time for room.
        SendTimeout = "send_timeout",
        /// It waits for a message.
        Recv = "recv",
        /// It takes a message if there is one.
        TryRecv = "try_recv",
        /// It waits a limited time for a message.
        RecvTimeout = "recv_timeout",
        /// It waits until an operation of a selection would not block.
        Ready = "ready",
        /// It drops a sender.
        DropSender = "drop_sender",
        /// It drops a receiver.
        DropReceiver = "drop_receiver",
        /// It waits for a mutex.
        Lock = "lock",
        /// It takes a mutex if that is free.
        TryLock = "try_lock",
        /// It takes a mutex back after waiting on a condition variable.
        Relock = "relock",
        /// It releases a mutex.
        Unlock = "unlock",
        /// It begins to wait on a condition variable or at a barrier.
        Wait = "wait",
        /// It stops waiting on a condition variable or at a barrier.
        Wake = "wake",
        /// It notifies a condition variable.
        Notify = "notify",
        /// It reads an atomic, or looks at the state of something that is shared.
        Load = "load",
        /// It writes an atomic.
        Store = "store",
        /// It reads and changes something that is shared, in one step.
        Update = "update",
        /// It waits for a lock or a permit whose release gbt does not see.
        Acquire = "acquire",
        /// It waits for such a lock, to share it with other readers.
        Share = "share",
        /// It takes such a lock or permit if that is free.
        TryAcquire = "try_acquire",
        /// It goes on with such a lock or permit.
        Hold = "hold",
        /// A task, or a thread that awaits, goes on after it was woken.
        Resume = "resume",
        /// Tokio's `select!` chooses the branch that it polls first.
        Select = "select",
        /// It asks for a task to be cancelled.
        Abort = "abort",
        /// A task is dropped before its end.
        Cancel = "cancel",
        /// It starts one of tokio's timers, which is named as a thread is.
        SetTimer = "set_timer",
        /// Such a timer runs out.
        Expire = "expire",
    }
}

words! {
    /// How an operation turned out.
    Effect, "an outcome" {
        /// It has only one outcome.
        Done = "done",
        /// The message went into the channel.
        Sent = "sent",
        /// It got a message.
        Received = "received",
        /// There was no message.
        Empty = "empty",
        /// There was no room.
        Full = "full",
        /// The other end was gone.
        Disconnected = "disconnected",
        /// The time ran out.
        TimedOut = "timed_out",
        /// `try_lock` got the mutex.
        Acquired = "acquired",
        /// `try_lock` found the mutex taken.
        WouldBlock = "would_block",
        /// No other thread held or waited for the mutex at this site.
        Uncontended = "uncontended",
        /// One other thread did.
        OneOther = "one_other",
        /// Two or more did.
        ManyOthers = "many_others",
        /// It began, and had to wait. If it ever ends, that is another event.
        Waiting = "waiting",
        /// A receiver of a broadcast had missed messages.
        Lagged = "lagged",
        /// An update found another value than it expected, or nothing to do.
        Unchanged = "unchanged",
    }
}

impl Op {
    /// Whether it puts a message into a channel.
    pub fn sends(self) -> bool {
        matches!(self, Self::Send | Self::TrySend | Self::SendTimeout)
    }

    /// Whether it takes a message from a channel.
    pub fn receives(self) -> bool {
        matches!(self, Self::Recv | Self::TryRecv | Self::RecvTimeout)
    }

    /// Whether it asks for a mutex.
    pub fn locks(self) -> bool {
        matches!(self, Self::Lock | Self::TryLock | Self::Relock)
    }

    /// The outcomes that a script can ask of it.
    pub fn outcomes(self) -> Vec<Effect> {
        use Effect::*;
        let further: &[Effect] = match self {
            Self::Send | Self::SendTimeout => &[Waiting, Unchanged],
            Self::Recv => &[Waiting, Lagged],
            Self::TryRecv => &[Lagged],
            Self::Ready => &[Done, Empty, TimedOut],
            Self::Wake | Self::Wait | Self::Acquire | Self::Share => &[Done, TimedOut, Waiting],
            Self::TryAcquire => &[Done, WouldBlock],
            Self::Update => &[Done, Unchanged, Waiting],
            Self::Join | Self::Abort => &[Done, Empty, Waiting],
            Self::Expire => &[Done, TimedOut],
            _ if self.effects().is_empty() => &[Done],
            _ => &[],
        };
        [self.effects(), further].concat()
    }

    /// The outcomes that coverage counts for a site of this operation.
    pub fn effects(self) -> &'static [Effect] {
        use Effect::*;
        match self {
            Self::Send => &[Sent, Disconnected],
            Self::TrySend => &[Sent, Full, Disconnected],
            Self::SendTimeout => &[Sent, TimedOut, Disconnected],
            Self::Recv => &[Received, Disconnected],
            Self::TryRecv => &[Received, Empty, Disconnected],
            Self::RecvTimeout => &[Received, TimedOut, Disconnected],
            Self::Lock => &[Uncontended, OneOther, ManyOthers],
            Self::TryLock => &[Acquired, WouldBlock],
            _ => &[],
        }
    }
}

impl Effect {
    /// CodeCover's class for a lock that `others` threads hold or wait for at the same site.
    pub fn contention(others: usize) -> Self {
        match others {
            0 => Self::Uncontended,
            1 => Self::OneOther,
            _ => Self::ManyOthers,
        }
    }

    /// Whether the operation gave up and changed nothing.
    pub fn gave_up(self) -> bool {
        matches!(self, Self::Empty | Self::Full | Self::TimedOut | Self::WouldBlock)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_has_one_spelling() {
        for text in ["src/a.rs:3", r"src\a.rs:3", "./src/a.rs:3", "tests/../src/a.rs:3", " src/a.rs:3 "] {
            assert_eq!(text.parse::<Place>().unwrap().to_string(), "src/a.rs:3");
        }
        for text in ["src/a.rs", "src/a.rs:0", ":3", "src/a.rs:x"] {
            assert!(text.parse::<Place>().is_err(), "{text}");
        }
    }

    /// Catches `replace the body with None` in `Reach::less`, and 4 more.
    #[test]
    fn reach_less_returns_threads() {
        assert_eq!(Reach::NoLocks.less(), Some(Reach::Threads));
    }

    /// Catches `replace the body with true` in `Reach::watches`, and 7 more.
    #[test]
    fn reach_watches_edge_cases() {
        assert!(Reach::Everything.watches(Op::Send));
        assert!(Reach::NoLocks.watches(Op::Send));
        assert!(!Reach::NoLocks.watches(Op::Lock));
    }

    /// Catches `replace the body with true` in `Op::sends`, and 4 more.
    #[test]
    fn op_sends_edge_cases() {
        assert!(!Op::Start.sends());
        assert!(Op::Send.sends());
        assert!(Op::TrySend.sends());
        assert!(Op::SendTimeout.sends());
    }

    /// Catches `delete the alternative Self::RecvTimeout` in `Op::receives`, and 1 more.
    #[test]
    fn op_receives_edge_cases() {
        assert!(Op::RecvTimeout.receives());
        assert!(Op::TryRecv.receives());
    }

    /// Catches `replace the body with true` in `Effect::gave_up`, and 4 more.
    #[test]
    fn effect_gave_up_edge_cases() {
        assert!(!Effect::Done.gave_up());
        assert!(Effect::Empty.gave_up());
        assert!(Effect::TimedOut.gave_up());
        assert!(Effect::WouldBlock.gave_up());
    }

    /// Catches `delete the alternative Self::Full` in `Effect::gave_up`.
    #[test]
    fn a_send_to_a_full_channel_gave_up() {
        assert!(Effect::Full.gave_up());
    }
}
