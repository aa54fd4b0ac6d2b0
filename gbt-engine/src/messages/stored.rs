//! The results on message passing in the store.

use crate::Engine;
use crate::runs::Snapshot;
use gbt_analysis::Run;
use gbt_analysis::basis::{Based, Basis, FileBasis};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::messages::{Exploration, Failure, FailureKind, MessageResults, Unreached};
use gbt_model::messages::{Fact, Graph, Log, Place};
use gbt_model::{ContentHash, Outcome};
use gbt_runner::Result;
use gbt_store::{Stored, files, migrate};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};

const MESSAGES: Stored<Based<MessageResults>> =
    Stored::new("messages", &[migrate::<MessagesV1, _>, migrate::<MessagesV2, _>]);

#[derive(Deserialize)]
struct MessagesV1 {
    results: ResultsV2,
    files: BTreeMap<String, ContentHash>,
}

#[derive(Deserialize)]
struct MessagesV2(Based<ResultsV2>);

#[derive(Deserialize)]
struct ResultsV2 {
    graph: Graph,
    explorations: Vec<ExplorationV2>,
    budget: String,
    unreached: Vec<Unreached>,
    blind_spots: Vec<String>,
}

#[derive(Deserialize)]
struct ExplorationV2 {
    test: String,
    target: String,
    runs: u32,
    runs_for_pairs: u32,
    facts: BTreeSet<Fact>,
    pairs: Vec<((Place, Place), bool)>,
    failures: Vec<FailureV2>,
    undecided: u32,
    untried: u32,
    untried_examples: Vec<String>,
    long_waits: Vec<String>,
    partial: bool,
}

#[derive(Deserialize)]
struct FailureV2 {
    kind: FailureKind,
    details: Vec<String>,
    at: Option<Place>,
    script: String,
    log: Option<Log>,
}

impl From<MessagesV1> for Based<MessageResults> {
    fn from(MessagesV1 { results, files }: MessagesV1) -> Self {
        let basis = Basis::of_files(files.into_iter().map(|(file, hash)| (file, FileBasis::Bytes(hash))));
        MessagesV2(Based { basis, value: results }).into()
    }
}

impl From<MessagesV2> for Based<MessageResults> {
    fn from(MessagesV2(Based { basis, value }): MessagesV2) -> Self {
        let ResultsV2 { graph, explorations, budget, unreached, blind_spots } = value;
        let explorations = explorations.into_iter().map(Exploration::from).collect();
        Self { basis, value: MessageResults { graph, explorations, budget, unreached, blind_spots } }
    }
}

impl From<ExplorationV2> for Exploration {
    fn from(old: ExplorationV2) -> Self {
        let failure = |FailureV2 { kind, details, at, script, log }| Failure {
            kind,
            details,
            at,
            script,
            log,
            story: Vec::new(),
            held_up: Default::default(),
        };
        Self {
            test: old.test,
            target: old.target,
            runs: old.runs,
            runs_for_pairs: old.runs_for_pairs,
            facts: old.facts,
            pairs: old.pairs,
            failures: old.failures.into_iter().map(failure).collect(),
            undecided: old.undecided,
            untried: old.untried,
            untried_examples: old.untried_examples,
            long_waits: old.long_waits,
            partial: old.partial,
            ..Self::default()
        }
    }
}

/// Stores `results`, which were found in the files of `snapshot`. Sites are lines, so line ends do not matter.
pub fn save(engine: &Engine, results: MessageResults, snapshot: &Snapshot) -> Result<MessageResults> {
    let files = snapshot.files.iter().map(|(file, then)| {
        (file, then.text.as_deref().map_or(FileBasis::Bytes(then.hash), FileBasis::lines))
    });
    let stored = Based { basis: Basis::of_files(files), value: results };
    engine.store.write(&MESSAGES, &stored)?;
    Ok(stored.value)
}

/// Removes the results, whose run is being replaced.
pub fn forget(engine: &Engine) -> Result<()> {
    Ok(files::remove(&engine.store.path_of(&MESSAGES))?)
}

/// The results that go with `run`: empty ones if there are none, and `None` once their sites may have moved.
pub fn load(engine: &Engine, run: &Run, caveats: &mut Vec<Caveat>) -> Option<MessageResults> {
    // The stored results belong to the command line's run, and not to a later one of plain `cargo test`.
    let is_plain = run.tests.iter().all(|test| test.outcome == Outcome::Unknown);
    let Based { mut basis, value: results } = engine
        .stored_unless(&MESSAGES, ResultKind::Messages, caveats)
        .filter(|_| !is_plain)
        .unwrap_or_default();
    let observed =
        run.recordings.iter().flat_map(|recording| &recording.messages.facts).map(|fact| &fact.at.file);
    let with_sites: BTreeSet<_> =
        results.graph.sites.iter().map(|site| &site.at.file).chain(observed).collect();
    basis.files.retain(|file, _| with_sites.contains(file));
    let Err(lapse) = engine.holds(&basis) else { return Some(results) };
    caveats.push(Caveat::Stale(ResultKind::Messages, lapse.files));
    None
}
