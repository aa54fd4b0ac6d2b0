//! What the threads of one test did.

use super::{Ending, EventId, Fact, LogEntry, Op, ThreadEvent, ThreadId};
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
            LogEntry::Fact(fact) if fact.op.effects().is_empty() => {}
            LogEntry::Fact(fact) => _ = self.facts.insert(fact),
            LogEntry::Full => self.truncated = true,
            LogEntry::Overridden(index) => _ = self.overridden.insert(index),
            LogEntry::Deadlock(threads) => self.ending = Some(Ending::Deadlock(threads)),
            LogEntry::Stalled(threads) => self.ending = Some(Ending::Stalled(threads)),
            LogEntry::Refused(reason) => self.ending = Some(Ending::Refused(reason)),
            LogEntry::Quit => self.ending = Some(Ending::Quit),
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
