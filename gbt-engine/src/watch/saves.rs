//! Noticing saves.
//!
//! A change to Rust source or a manifest calls off the work in hand. Any other file may be one that the tests write, so it
//! is looked at only when the work is done, and counts if it has made the recorded run stale.

use crate::Engine;
use crate::disk::{is_litter, is_tools};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::FileBasis;
use gbt_model::ContentHash;
use gbt_model::words::some_of;
use gbt_runner::{CancelToken, Error, IoContext, Result};
use gbt_store::files;
use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

/// An editor or git is taken to be done once it has been quiet for so long, or has been waited for so often.
const QUIET: Duration = Duration::from_millis(15);
const MOST_WAITS: usize = 1000;

/// After so many rounds in a row that were called off, the work itself is taken to write the files that did it.
const MOST_RESTARTS: usize = 8;

/// The changes to a workspace, round by round.
#[derive(Default)]
pub struct Saves {
    /// The source that has changed in each of the last rounds.
    restless: BTreeSet<Utf8PathBuf>,
    /// How many rounds those are.
    restarts: usize,
    /// Whether the last round was for a file that changed during the one before, which may have written it.
    is_aftermath: bool,
}

/// The changes since one round began.
pub struct RoundWatcher {
    /// It is cancelled by the first change to the source.
    pub token: CancelToken,
    watcher: RecommendedWatcher,
    sources: Arc<Mutex<SourceHashes>>,
    /// The paths that have had an event, and a bell that rings for each.
    touched: Arc<Mutex<BTreeSet<Utf8PathBuf>>>,
    bell: Receiver<()>,
}

type SourceHashes = BTreeMap<Utf8PathBuf, ContentHash>;

impl Saves {
    /// Starts to watch the workspace of `engine`, for a round that is about to begin.
    pub fn follow(&self, engine: &Engine) -> Result<RoundWatcher> {
        let (token, sources, touched): (CancelToken, Arc<Mutex<SourceHashes>>, Arc<Mutex<BTreeSet<_>>>) =
            Default::default();
        let ((ring, bell), shared) = (sync_channel(1), (token.clone(), sources.clone(), touched.clone()));
        let spared = (self.restarts >= MOST_RESTARTS).then(|| self.restless.clone());
        let handler = move |event: notify::Result<notify::Event>| {
            let (token, sources, touched) = &shared;
            // Where events were lost, anything may have changed.
            let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
            let paths = paths.map(|paths| Vec::from_iter(paths.into_iter().flat_map(Utf8PathBuf::try_from)));
            let calls_off = |path: &Utf8PathBuf| {
                let then = sources.lock().get(path).copied();
                is_source(path)
                    && spared.as_ref().is_none_or(|spared| then.is_some() && !spared.contains(path))
                    && hash_of(path) != then
            };
            if paths.as_ref().is_none_or(|paths| paths.iter().any(calls_off)) {
                token.cancel();
            }
            touched.lock().extend(paths.into_iter().flatten());
            _ = ring.try_send(());
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(handler, config).map_err(refusal)?;
        let mut round = RoundWatcher { token, watcher, sources, touched, bell };
        let found = round.scan(engine)?;
        *round.sources.lock() = found;
        Ok(round)
    }

    /// Waits for a reason to start again, after a `round` that has ended or `has_failed`.
    pub fn wait(&mut self, engine: &Engine, mut round: RoundWatcher, has_failed: bool) -> Result<()> {
        let (was_called_off, was_aftermath) =
            (round.token.check().is_err(), std::mem::take(&mut self.is_aftermath));
        let during = round.quiet_events();
        let written = BTreeSet::from_iter(during.iter().filter(|path| is_source(path)).cloned());
        let was_spared = self.restarts >= MOST_RESTARTS && !written.is_empty();
        if !was_called_off && !was_spared {
            *self = Self::default();
        } else if self.restarts < MOST_RESTARTS {
            self.restarts += 1;
            self.restless.extend(written.iter().cloned());
        }
        // The round has found out which folders outside the workspace matter.
        let now = round.scan(engine)?;
        let is_outside = |path: &Utf8PathBuf| !path.starts_with(&engine.workspace.root);
        let mut then = round.sources.lock().clone();
        now.iter()
            .filter(|(path, _)| is_outside(path))
            .for_each(|(path, hash)| _ = then.entry(path.clone()).or_insert(*hash));
        if round.token.check().is_err() || now != then && !was_spared {
            return Ok(());
        }
        let is_mended = has_failed
            && during.iter().any(|path| is_data(path) && path.is_file() && !path.ends_with("Cargo.lock"));
        if !was_aftermath && (now != then || is_mended || outdates_run(engine, &during, false)) {
            self.is_aftermath = true;
            return Ok(());
        }
        if now != then {
            let names = Vec::from_iter(written.iter().map(|path| engine.workspace.relative(path)));
            let files = some_of(names.iter().map(String::as_str), 3);
            engine.events.warn(&format!("{files} changes in every round, so the results may be stale; if the build or a test writes it, have it write to `target`"));
        }
        loop {
            round
                .bell
                .recv()
                .map_err(|_| Error::invalid("the system no longer tells of changes to files"))?;
            let touched = round.quiet_events();
            // Any file may mend a failure, but for one that the round wrote itself, such as its log.
            let may_mend = has_failed && touched.iter().any(|path| !during.contains(path) && is_data(path));
            // The files of a new folder have had no events.
            let may_be_source = touched.iter().any(|path| is_source(path) || !path.is_file());
            if may_mend
                || round.token.check().is_err()
                || may_be_source && round.scan(engine)? != now
                || outdates_run(engine, &touched, true)
            {
                return Ok(());
            }
        }
    }
}

impl RoundWatcher {
    /// The paths of the events so far, once no more come.
    fn quiet_events(&self) -> BTreeSet<Utf8PathBuf> {
        _ = (0..MOST_WAITS).try_for_each(|_| self.bell.recv_timeout(QUIET));
        std::mem::take(&mut *self.touched.lock())
    }

    /// Watches each folder that is the user's, and reads the source in it.
    fn scan(&mut self, engine: &Engine) -> Result<SourceHashes> {
        let workspace = &engine.workspace;
        workspace.root.metadata().context("go on watching", &workspace.root)?;
        let scopes = engine.runs().scopes();
        let named = scopes.iter().flat_map(|scope| &scope.inventory.basis.files);
        let outside = named.filter(|(name, then)| name.starts_with("../") && **then == FileBasis::Closed);
        let outside = outside.map(|(name, _)| files::normalize(&workspace.root.join(name)));
        let members = workspace.packages.iter().map(|member| member.folder().to_owned());
        let mut pending = Vec::from_iter(outside.chain(members).chain([workspace.root.clone()]));
        let (mut seen, mut sources) = (BTreeSet::new(), BTreeMap::new());
        seen.extend([&*workspace.target_dir, engine.store.folder()].map(files::real));
        while let Some(path) = pending.pop() {
            if path.is_file() {
                sources.extend(is_source(&path).then(|| hash_of(&path)).flatten().map(|hash| (path, hash)));
            } else if is_users_folder(&path) && seen.insert(files::real(&path)) {
                match self.watcher.watch(path.as_ref(), RecursiveMode::NonRecursive) {
                    Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                        return Err(refusal(error));
                    }
                    // It has just gone, or cannot be read.
                    _ => pending.extend(files::entries(&path)),
                }
            }
        }
        Ok(sources)
    }
}

/// Whether one of the `touched` paths has made the recorded run stale. Unless the tests are `idle`, what they write does not count.
fn outdates_run(engine: &Engine, touched: &BTreeSet<Utf8PathBuf>, is_idle: bool) -> bool {
    let touched = Vec::from_iter(
        touched.iter().filter(|path| is_data(path)).map(|path| engine.workspace.relative(path)),
    );
    let scopes = if touched.is_empty() { Vec::new() } else { engine.runs().scopes() };
    let Some(inventory) = scopes.first().map(|scope| &scope.inventory) else { return false };
    let counts =
        |name: &&String| inventory.basis.covers(name) && (is_idle || !inventory.unsettled.contains(*name));
    let touched = Vec::from_iter(touched.iter().filter(counts));
    let is_touched = |file: &String| touched.iter().any(|name| Utf8Path::new(file).starts_with(name));
    !touched.is_empty() && engine.changed_files(&inventory.basis).iter().any(is_touched)
}

fn is_users_folder(path: &Utf8Path) -> bool {
    path.is_dir()
        && !is_litter(path.file_name().unwrap_or_default())
        && !is_tools(path, &files::entries(path))
}

fn is_source(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    !is_litter(name) && (name.ends_with(".rs") || name == "Cargo.toml")
}

fn is_data(path: &Utf8Path) -> bool {
    !is_litter(path.file_name().unwrap_or_default()) && !is_source(path)
}

fn hash_of(path: &Utf8Path) -> Option<ContentHash> {
    std::fs::read(path).ok().map(ContentHash::of)
}

#[expect(clippy::needless_pass_by_value, reason = "it maps an error")]
fn refusal(error: notify::Error) -> Error {
    Error::Invalid(format!(
        "cannot watch the workspace: {error}; raise the system's limit on watches, or use `watch --once`"
    ))
}
