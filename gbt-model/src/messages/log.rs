//! What the threads of one test did.

use super::{Effect, Ending, EventId, Fact, HeldUp, LogEntry, Op, RunSummary, ThreadEvent, ThreadId};
use crate::prelude::*;
use alloc::collections::{BTreeMap, BTreeSet};
use serde::{Deserialize, Serialize};

/// What the threads of one test did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    /// A number that stands for the process of its events. It is the key of their records.
    pub process: u64,
    /// Everything that happened at sites that coverage counts. This is never cut short.
    pub facts: BTreeSet<Fact>,
    /// The names of the threads.
    pub threads: BTreeMap<ThreadId, String>,
    /// The first events of one process.
    pub events: BTreeMap<EventId, ThreadEvent>,
    /// Whether there were more events.
    pub truncated: bool,
    /// The indexes of the overrides that took effect.
    pub overridden: BTreeSet<u32>,
    /// Why the scheduler ended the run, if it did.
    pub ending: Option<Ending>,
    /// What else the scheduler has to say. It is not stored.
    #[serde(skip)]
    pub notes: ControlNotes,
}

/// What the scheduler says of a run, besides its events.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ControlNotes {
    /// What the test used and gbt did not watch.
    pub unwatched: BTreeSet<String>,
    /// What holds of the whole run, if it finished.
    pub summary: Option<RunSummary>,
    /// The longest that a thread was held up.
    pub held_up: Option<HeldUp>,
}

impl ControlNotes {
    fn hold_up(&mut self, other: Option<HeldUp>) {
        self.held_up = self.held_up.take().into_iter().chain(other).max_by_key(|held| held.time);
    }
}

impl Log {
    /// Adds one record of `process`.
    pub fn add(&mut self, process: u64, entry: LogEntry) {
        self.process = process;
        match entry {
            LogEntry::Thread(id, name) => _ = self.threads.insert(id, name),
            LogEntry::Event(event) => {
                self.add(process, LogEntry::Fact(event.fact.clone()));
                self.events.insert(event.id, event);
            }
            LogEntry::Fact(fact)
                if fact.op.effects().is_empty()
                    || matches!(fact.effect, Effect::Waiting | Effect::Unchanged) => {}
            LogEntry::Fact(fact) => _ = self.facts.insert(fact),
            LogEntry::Full => self.truncated = true,
            LogEntry::Overridden(index) => _ = self.overridden.insert(index),
            LogEntry::Deadlock(threads) => self.ending = Some(Ending::Deadlock(threads)),
            LogEntry::Stalled(threads) => self.ending = Some(Ending::Stalled(threads)),
            LogEntry::Refused(reason) => self.ending = Some(Ending::Refused(reason)),
            LogEntry::Quit => self.ending = Some(Ending::Quit),
            LogEntry::Unwatched(what) => _ = self.notes.unwatched.insert(what),
            LogEntry::HeldUp(held) => self.notes.hold_up(Some(held)),
            LogEntry::Finished(summary) => self.notes.summary = Some(summary),
        }
    }

    /// Adds the log of another thread, process or run. The events of two processes cannot be mixed, so of those
    /// the longer list stays.
    pub fn absorb(&mut self, mut other: Log) {
        if (other.events.len(), other.threads.len()) > (self.events.len(), self.threads.len()) {
            core::mem::swap(self, &mut other);
        }
        if self.process == other.process {
            self.threads.extend(other.threads);
            self.events.extend(other.events);
            self.truncated |= other.truncated;
        }
        self.facts.append(&mut other.facts);
        self.overridden.append(&mut other.overridden);
        self.ending = self.ending.take().or(other.ending);
        self.notes.unwatched.append(&mut other.notes.unwatched);
        self.notes.hold_up(other.notes.held_up);
        self.notes.summary = self.notes.summary.or(other.notes.summary);
    }

    /// Whether it could have gone in another order: it has a `select!`, or a second thread, even one that had not
    /// started when the test ended.
    pub fn is_threaded(&self) -> bool {
        self.threads.len() > 1
            || self.events.values().any(|event| matches!(event.fact.op, Op::Spawn | Op::Select))
    }

    /// The name of `thread`.
    pub fn name(&self, thread: ThreadId) -> &str {
        self.threads.get(&thread).map_or("unknown", String::as_str)
    }
}
