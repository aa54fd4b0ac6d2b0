//! What the threads of one test did.

use super::wire::wire_struct;
use super::{Effect, Op, Place, Wire};
use crate::trace::RecordKind;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(pub u64);

        wire_struct!($name { 0 });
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

/// Something that happened at a site, however often and on whichever thread.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Fact {
    /// The site. For a dropped end, where its channel was made; for a start or an exit, the spawn.
    pub at: Place,
    /// What was done.
    pub op: Op,
    /// How it turned out.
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
pub struct Event {
    /// Its place in the order of the process.
    pub id: EventId,
    /// Who did it.
    pub thread: ThreadId,
    /// What happened.
    pub fact: Fact,
    /// What it was done to.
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

/// One record of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A thread and its name.
    Thread(ThreadId, String),
    /// An event.
    Event(Event),
    /// Something new that happened after the log of events was full.
    Fact(Fact),
    /// The log of events is full.
    Full,
    /// The override with this index took effect.
    Overridden(u32),
    /// The scheduler ended the run.
    Ending(Ending),
}

impl Entry {
    /// The kind of the records that hold entries.
    pub const KIND: RecordKind = RecordKind(64);
}

/// What the threads of one test did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Log {
    /// A number that stands for the process of its events. It is the key of their records.
    pub process: u64,
    /// Everything that happened at sites that coverage counts. This is never cut short.
    pub facts: BTreeSet<Fact>,
    /// The names of the threads.
    pub threads: BTreeMap<ThreadId, String>,
    /// The first events of one process.
    pub events: BTreeMap<EventId, Event>,
    /// Whether there were more events.
    pub truncated: bool,
    /// The indexes of the overrides that took effect.
    pub overridden: BTreeSet<u32>,
    /// Why the scheduler ended the run, if it did.
    pub ending: Option<Ending>,
}

impl Log {
    /// Adds one record of `process`.
    pub fn add(&mut self, process: u64, entry: Entry) {
        self.process = process;
        match entry {
            Entry::Thread(id, name) => _ = self.threads.insert(id, name),
            Entry::Event(event) => {
                self.add(process, Entry::Fact(event.fact.clone()));
                self.events.insert(event.id, event);
            }
            Entry::Fact(fact) if fact.op.effects().is_empty() => {}
            Entry::Fact(fact) => _ = self.facts.insert(fact),
            Entry::Full => self.truncated = true,
            Entry::Overridden(index) => _ = self.overridden.insert(index),
            Entry::Ending(ending) => self.ending = Some(ending),
        }
    }

    /// Adds the log of another thread, process or run. The events of two processes cannot be mixed, so of those
    /// the longer list stays.
    pub fn absorb(&mut self, mut other: Log) {
        if (other.events.len(), other.threads.len()) > (self.events.len(), self.threads.len()) {
            std::mem::swap(self, &mut other);
        }
        if self.process == other.process {
            self.threads.extend(other.threads);
            self.events.extend(other.events);
            self.truncated |= other.truncated;
        }
        self.facts.append(&mut other.facts);
        self.overridden.append(&mut other.overridden);
        self.ending = self.ending.take().or(other.ending);
    }

    /// Whether it has a second thread, even one that had not started when the test ended.
    pub fn is_threaded(&self) -> bool {
        self.threads.len() > 1 || self.events.values().any(|event| event.fact.op == Op::Spawn)
    }

    /// The name of `thread`.
    pub fn name(&self, thread: ThreadId) -> &str {
        self.threads.get(&thread).map_or("unknown", String::as_str)
    }
}

wire_struct!(Fact { at, op, effect, channel, bounded, from });
wire_struct!(Event { id, thread, fact, object, causes, met, timeout, cases, step });
wire_struct!(Waiting { thread, at, state });

fn tagged(tag: u64, value: &impl Wire, words: &mut Vec<u64>) {
    words.push(tag);
    value.put(words);
}

impl Wire for Entry {
    fn put(&self, words: &mut Vec<u64>) {
        match self {
            Self::Thread(id, name) => {
                tagged(0, id, words);
                name.put(words);
            }
            Self::Event(event) => tagged(1, event, words),
            Self::Fact(fact) => tagged(2, fact, words),
            Self::Full => words.push(3),
            Self::Overridden(index) => tagged(4, index, words),
            Self::Ending(Ending::Deadlock(threads)) => tagged(5, threads, words),
            Self::Ending(Ending::Stalled(threads)) => tagged(6, threads, words),
            Self::Ending(Ending::Refused(reason)) => tagged(7, reason, words),
            Self::Ending(Ending::Quit) => words.push(8),
        }
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        Some(match u64::get(words)? {
            0 => Self::Thread(Wire::get(words)?, Wire::get(words)?),
            1 => Self::Event(Wire::get(words)?),
            2 => Self::Fact(Wire::get(words)?),
            3 => Self::Full,
            4 => Self::Overridden(Wire::get(words)?),
            5 => Self::Ending(Ending::Deadlock(Wire::get(words)?)),
            6 => Self::Ending(Ending::Stalled(Wire::get(words)?)),
            7 => Self::Ending(Ending::Refused(Wire::get(words)?)),
            8 => Self::Ending(Ending::Quit),
            _ => return None,
        })
    }
}
