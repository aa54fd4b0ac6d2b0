//! The results on message passing in the store.

use crate::Engine;
use crate::runs::Snapshot;
use gbt_analysis::Run;
use gbt_analysis::basis::{Based, Basis, FileBasis};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::messages::MessageResults;
use gbt_model::{ContentHash, Outcome};
use gbt_runner::Result;
use gbt_store::{Stored, files, migrate};
use std::collections::{BTreeMap, BTreeSet};

const MESSAGES: Stored<Based<MessageResults>> = Stored::new("messages", &[migrate::<MessagesV1, _>]);

#[derive(serde::Deserialize)]
struct MessagesV1 {
    results: MessageResults,
    files: BTreeMap<String, ContentHash>,
}

impl From<MessagesV1> for Based<MessageResults> {
    fn from(MessagesV1 { results, files }: MessagesV1) -> Self {
        Self {
            basis: Basis::of_files(files.into_iter().map(|(file, hash)| (file, FileBasis::Bytes(hash)))),
            value: results,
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
