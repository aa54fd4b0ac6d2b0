//! What a tested process writes down of its threads.

use super::{Effect, Op, Place};
use crate::prelude::*;
use core::fmt;
use core::time::Duration;

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(pub u64);

        wire!(@fields $name: 0);
    )*};
}

numbers! {
    /// An event of one process. Later events have greater numbers.
    EventId;
    /// A thread of one process. Only its name means something in another run.
    ThreadId;
    /// A channel, mutex, condition variable or barrier of one process.
    ObjectId;
}

impl ObjectId {
    const DIRECT: u64 = 1 << 63;

    /// The id of an object that is the library's own and no stand-in, from its address.
    pub fn direct(address: usize) -> Self {
        Self(address as u64 | Self::DIRECT)
    }

    /// Whether it is such an object. gbt sees the calls of its methods, and has no model of it.
    pub fn is_direct(self) -> bool {
        self.0 & Self::DIRECT != 0
    }
}

wire! {
    /// Something that happened at a site, however often and on whichever thread.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Fact {
        /// The site. For a dropped end, where its channel was made; for a start or an exit, the spawn.
        pub at: Place,
        pub op: Op,
        pub effect: Effect,
        /// Where the channel was made.
        pub channel: Option<Place>,
        /// Whether a send on the channel can have to wait.
        pub bounded: bool,
        /// Where the message that it got was sent.
        pub from: Option<Place>,
    }

    /// One operation of one thread.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct ThreadEvent {
        /// Its place in the order of the process.
        pub id: EventId,
        pub thread: ThreadId,
        pub fact: Fact,
        pub object: Option<ObjectId>,
        /// The events that it waited for: a message's send, a start's spawn, a join's exits, a wake's notice.
        pub causes: Vec<EventId>,
        /// The receiver that a send met on a channel with no room.
        pub met: Option<ThreadId>,
        /// How long it was ready to wait.
        pub timeout: Option<Duration>,
        /// The channels of a selection, in the order of its cases. Empty for any other operation.
        pub cases: Vec<ObjectId>,
        /// The step of the plan that it carried out, from 0.
        pub step: Option<u32>,
    }

    /// A thread that was ready, and did not go on while time passed.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct HeldUp {
        /// The place of that among the events.
        pub id: EventId,
        /// Its name.
        pub thread: String,
        /// The site of its next operation.
        pub at: Place,
        /// For how long, so far.
        pub time: Duration,
    }

    /// What the scheduler knows of a run that has finished.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RunSummary {
        /// It never had a choice.
        pub is_only_order: bool,
        /// The events show all that could have gone otherwise.
        pub is_exact: bool,
        /// Tasks ran on a thread of the test, in the order that their executor chose.
        pub has_local_tasks: bool,
    }

    /// Where a thread stands.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Waiting {
        /// Its name.
        pub thread: String,
        /// Where it waits, or where it was last seen.
        pub at: Place,
        /// What it does there, as words that follow its name.
        pub state: String,
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.thread, self.state)
    }
}

/// Why the scheduler ended a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Ending {
    /// Every thread waits for another.
    Deadlock(Vec<Waiting>),
    /// Nothing happened for a long time, but some thread is out of the scheduler's sight.
    Stalled(Vec<Waiting>),
    /// The script cannot go on, for this reason.
    Refused(String),
    /// The user stopped stepping.
    Quit,
}

wire! {
    /// The payload, as words, of one [record](crate::trace::RecordKind::Message) of a trace.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[expect(missing_docs, reason = "the variants with no comment speak for themselves")]
    pub enum LogEntry {
        Thread(ThreadId, String),
        Event(ThreadEvent),
        /// Something new that happened after the log of events was full.
        Fact(Fact),
        Full,
        /// The override with this index took effect.
        Overridden(u32),
        /// The scheduler ended the run: [`Ending::Deadlock`].
        Deadlock(Vec<Waiting>),
        Stalled(Vec<Waiting>),
        Refused(String),
        Quit,
        /// The test used this, which gbt does not watch.
        Unwatched(String),
        HeldUp(HeldUp),
        /// Nothing more will happen: the test has ended, or its threads are deadlocked.
        Finished(RunSummary),
    }
}

impl From<Ending> for LogEntry {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Deadlock(threads) => Self::Deadlock(threads),
            Ending::Stalled(threads) => Self::Stalled(threads),
            Ending::Refused(reason) => Self::Refused(reason),
            Ending::Quit => Self::Quit,
        }
    }
}
