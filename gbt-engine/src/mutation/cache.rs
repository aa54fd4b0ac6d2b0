//! The verdicts of earlier runs, and when they still hold.
//!
//! A mutant can take a test into code that the baseline never reached, so no edit can be shown to be beside the
//! point. Verdicts are therefore kept under one key, which covers all that a test can depend on.

use super::Allowance;
use super::baseline::BaselineFindings;
use crate::inventory::{Inventory, by_bytes};
use crate::rewriting::Build;
use crate::{Engine, Events};
use gbt_analysis::basis::{Basis, Now, holds};
use gbt_analysis::mutation::Profile;
use gbt_model::mutation::{MutantId, Verdict};
use gbt_model::{ContentHash, Hasher};
use gbt_program::QuotedNames;
use gbt_runner::{Needs, TestCase};
use gbt_store::{Store, Stored, files, migrate};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Variables that std, Cargo, test frameworks or the C library read.
const PREFIXES: [&str; 7] = ["RUST", "CARGO", "PROPTEST_", "QUICKCHECK_", "LANG", "LC_", "TZ"];

/// One step of a run, in the journal. Tests are indices into the baseline, which is the first entry.
#[derive(Debug, Serialize, Deserialize)]
pub enum JournalEntry {
    Baseline {
        key: ContentHash,
        profiles: Vec<Profile>,
    },
    Decided(MutantId, MutantDecision),
    Steady(usize),
    Flaky(usize),
    /// Of each test. It is the second entry, from version 2 on.
    Needs(Vec<Needs>),
    /// The third entry, from version 3 on.
    Findings(BaselineFindings),
}

/// A verdict, and what it rests on.
#[derive(Debug, Serialize, Deserialize)]
pub struct MutantDecision {
    pub verdict: Verdict,
    /// The tests that failed or timed out.
    pub blamed: Vec<usize>,
    pub matrix: bool,
}

/// The journal. Versions 2 and 3 only added kinds of entry.
pub const VERDICTS: Stored<JournalEntry> =
    Stored::new("verdicts", &[migrate::<JournalEntry, _>, migrate::<JournalEntry, _>]);

/// The journal in `store`, if it still holds.
pub fn load(store: &Store, now: &dyn Now, events: &Events) -> Vec<JournalEntry> {
    let (entries, fault) = store.read_journal(&VERDICTS);
    fault.inspect(|fault| events.warn(&fault.to_string()));
    match &entries[..] {
        [JournalEntry::Baseline { key, .. }, JournalEntry::Needs(_), JournalEntry::Findings(_), ..]
            if holds(&Basis::of_environment(*key), now).is_ok() =>
        {
            entries
        }
        _ => Vec::new(),
    }
}

/// A hash of the executables, the tests' arguments and limits, and the files and variables that they may read.
/// Cargo makes new executables after any change to code, dependencies, flags or compiler.
pub fn key(
    engine: &Engine,
    build: &Build,
    quoted: &QuotedNames,
    tests: &[TestCase],
    allowance: Allowance,
) -> ContentHash {
    let artifacts =
        build.units.iter().flat_map(|unit| &unit.artifacts).chain(tests.iter().map(|test| &test.executable));
    let stamps: Vec<_> =
        BTreeSet::from_iter(artifacts).into_iter().map(|file| (file, files::stamp(file))).collect();
    let names: Vec<_> =
        tests.iter().map(|test| (&test.target, &test.name, test.arguments_and_runner())).collect();
    let mut hasher = Hasher::new();
    hasher.text(&format!(
        "{:?}",
        (stamps, names, allowance, build.environment_hash(), build.testbed.sandbox.writable())
    ));

    let is_read =
        |name: &str| PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || quoted.has_variable(name);
    let variables = std::env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy()));
    hasher.text(&format!("{:?}", variables.collect::<BTreeMap<_, _>>()));

    let inventory = Inventory::take(engine, build, Basis::default(), quoted, by_bytes);
    hasher.text(&format!("{:?}", inventory.basis));
    ContentHash(hasher.finish())
}
