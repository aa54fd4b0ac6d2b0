//! The verdicts of earlier runs, and when they still hold.
//!
//! A mutant can take a test into code that the baseline never reached, so no edit can be shown to be beside the
//! point. Verdicts are therefore kept under one key, which covers all that a test can depend on.

use super::Allowance;
use crate::Events;
use crate::rewriting::Build;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::{Basis, Now, holds};
use gbt_analysis::mutation::Profile;
use gbt_model::mutation::{MutantId, Verdict};
use gbt_model::{ContentHash, Hasher};
use gbt_program::QuotedNames;
use gbt_runner::{Needs, TestCase};
use gbt_store::{Store, Stored, files, migrate};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A larger file counts by its length and time, and not by its content.
const LARGEST_READ: u64 = 256 << 10;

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
}

/// A verdict, and what it rests on.
#[derive(Debug, Serialize, Deserialize)]
pub struct MutantDecision {
    pub verdict: Verdict,
    /// The tests that failed or timed out.
    pub blamed: Vec<usize>,
    pub matrix: bool,
}

/// The journal. Version 2 only added a kind of entry.
pub const VERDICTS: Stored<JournalEntry> = Stored::new("verdicts", &[migrate::<JournalEntry, _>]);

/// The journal in `store`, if it still holds.
pub fn load(store: &Store, now: &dyn Now, events: &Events) -> Vec<JournalEntry> {
    let (entries, fault) = store.read_journal(&VERDICTS);
    fault.inspect(|fault| events.warn(&fault.to_string()));
    match &entries[..] {
        [JournalEntry::Baseline { key, .. }, JournalEntry::Needs(_), ..]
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
    build: &Build,
    quoted: &QuotedNames,
    store: &Store,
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

    let packages = build.workspace.packages.iter().map(|package| package.folder());
    let tops: BTreeSet<&Utf8Path> = packages.chain([build.workspace.root.as_path()]).collect();
    let mut walk = InputWalk {
        tops: &tops,
        outputs: [&build.workspace.target_dir, store.folder()],
        quoted,
        links: BTreeSet::new(),
    };
    tops.iter().for_each(|top| walk.hash_folder(top, &mut hasher));
    ContentHash(hasher.finish())
}

/// A walk over the files that tests may read.
struct InputWalk<'a> {
    /// The folders of the workspace and its members.
    tops: &'a BTreeSet<&'a Utf8Path>,
    outputs: [&'a Utf8Path; 2],
    quoted: &'a QuotedNames,
    /// Where the links that it followed led, since they may go round in a circle.
    links: BTreeSet<Utf8PathBuf>,
}

impl InputWalk<'_> {
    fn hash_folder(&mut self, folder: &Utf8Path, hasher: &mut Hasher) {
        for path in files::entries(folder) {
            let Ok(about) = path.metadata() else { continue };
            // Beside a manifest is where logs and reports land, so a file there counts only if code names it.
            let named = || self.quoted.has_file(path.file_name().unwrap_or_default());
            if about.is_dir() {
                let is_new_link = |links: &mut BTreeSet<_>| {
                    path.canonicalize_utf8().is_ok_and(|target| links.insert(target))
                };
                if self.may_hold_data(&path) && (!path.is_symlink() || is_new_link(&mut self.links)) {
                    self.hash_folder(&path, hasher);
                }
            } else if about.is_file() && (!self.tops.contains(folder) || named()) {
                let content = (about.len() <= LARGEST_READ).then(|| std::fs::read(&path).ok()).flatten();
                hasher.text(path.as_str());
                hasher.bytes(&content.unwrap_or_else(|| format!("{:?}", files::stamp(&path)).into()));
            }
        }
    }

    fn may_hold_data(&self, folder: &Utf8Path) -> bool {
        let is_output = self.outputs.contains(&folder) || folder.join("CACHEDIR.TAG").exists();
        let is_store = Store::at(folder).path_of(&VERDICTS).exists();
        let of_tools =
            matches!(folder.file_name(), Some(".git" | ".hg" | ".jj" | "node_modules" | "mutants.out"));
        !(is_output || is_store || of_tools || self.tops.contains(folder))
    }
}
