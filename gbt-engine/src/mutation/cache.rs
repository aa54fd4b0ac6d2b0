//! What earlier runs have found, as the store keeps it: a baseline, and the trials of each mutant as they come.

use super::baseline::OriginalSuite;
use super::circumstances::Circumstances;
use crate::Events;
use gbt_analysis::mutation::Trials;
use gbt_model::mutation::{MutantId, Verdict};
use gbt_model::{ContentHash, FunctionKey};
use gbt_runner::Result;
use gbt_store::{Journal, Store, Stored};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// One step of a run, in the journal. Tests are indices into the baseline.
#[derive(Debug, Serialize, Deserialize)]
pub enum JournalEntry {
    /// The first entry, which has all that was known when the run began.
    Start(Box<Ledger>),
    Tried(MutantId, MutantRecord),
    Steady(usize),
    Flaky(usize),
    /// Any entry before version 4. Those held only for the executables of the gbt that wrote them.
    Superseded,
}

pub const VERDICTS: Stored<JournalEntry> = Stored::new("verdicts", &[superseded, superseded, superseded]);

#[expect(clippy::unnecessary_wraps, reason = "it is a migration")]
fn superseded(_: &[u8]) -> Option<JournalEntry> {
    Some(JournalEntry::Superseded)
}

/// All that is known about the mutants of one state of the workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// It is another after any change.
    pub id: ContentHash,
    pub circumstances: Circumstances,
    pub suite: OriginalSuite,
    pub records: BTreeMap<MutantId, MutantRecord>,
    /// The tests that have been shown not to be flaky.
    pub audited: BTreeSet<usize>,
}

/// What is known of one mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutantRecord {
    pub function: FunctionKey,
    pub trials: Trials,
    /// The last that it was given.
    pub verdict: Verdict,
    /// Whether that was for a matrix, unless anything has changed since.
    pub current: Option<bool>,
}

impl Ledger {
    /// The one in `store`, whatever it was made from.
    pub fn load(store: &Store, events: &Events) -> Option<Self> {
        let (entries, fault) = store.read_journal(&VERDICTS);
        fault.inspect(|fault| events.warn(&fault.to_string()));
        let mut entries = entries.into_iter();
        let JournalEntry::Start(mut ledger) = entries.next()? else { return None };
        entries.for_each(|entry| ledger.learn(entry));
        Some(*ledger)
    }

    /// Puts it in `store`, in place of any other, and opens the journal for what is learnt from now on.
    pub fn save(&self, store: &Store) -> Result<Journal<JournalEntry>> {
        Ok(store.start_journal(&VERDICTS, &[JournalEntry::Start(Box::new(self.clone()))])?)
    }

    pub fn learn(&mut self, entry: JournalEntry) {
        match entry {
            JournalEntry::Tried(id, record) => _ = self.records.insert(id, record),
            JournalEntry::Steady(test) => _ = self.audited.insert(test),
            JournalEntry::Flaky(test) => {
                self.suite.profiles[test].flaky = true;
                self.records.retain(|_, record| !record.trials.blames(test));
            }
            JournalEntry::Start(_) | JournalEntry::Superseded => {}
        }
    }
}
