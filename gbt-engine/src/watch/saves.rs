//! Noticing saves.
//!
//! A change to Rust source or a manifest calls off the work in hand. Any other file may be one that the tests write, so it
//! is looked at only when the work is done, and counts if it has made the recorded run stale.

use crate::Engine;
use crate::disk::{is_litter, is_tools};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::FileBasis;
use gbt_model::ContentHash;
use gbt_runner::{CancelToken, Error, Result};
use gbt_store::files;
use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

/// An editor or git is taken to be done once it has been quiet for so long, or has been waited for so often.
const QUIET: Duration = Duration::from_millis(30);
const MOST_WAITS: usize = 1000;

/// Why it is time to start again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchCause {
    /// A file was saved.
    Save,
    /// A file other than source changed during the work, which may have written it.
    Aftermath,
}

/// The changes to a workspace since some work began.
pub struct Saves {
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
    /// Starts to watch the workspace of `engine`.
    pub fn follow(engine: &Engine) -> Result<Self> {
        let (token, sources, touched): (CancelToken, Arc<Mutex<SourceHashes>>, Arc<Mutex<BTreeSet<_>>>) =
            Default::default();
        let ((ring, bell), shared) = (sync_channel(1), (token.clone(), sources.clone(), touched.clone()));
        let handler = move |event: notify::Result<notify::Event>| {
            let (token, sources, touched) = &shared;
            // Where events were lost, anything may have changed.
            let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
            let paths = paths.map(|paths| Vec::from_iter(paths.into_iter().flat_map(Utf8PathBuf::try_from)));
            let has_changed =
                |path: &Utf8PathBuf| is_source(path) && hash_of(path) != sources.lock().get(path).copied();
            if paths.as_ref().is_none_or(|paths| paths.iter().any(has_changed)) {
                token.cancel();
            }
            touched.lock().extend(paths.into_iter().flatten());
            _ = ring.try_send(());
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(handler, config).map_err(refusal)?;
        let mut saves = Self { token, watcher, sources, touched, bell };
        let found = saves.scan(engine)?;
        *saves.sources.lock() = found;
        Ok(saves)
    }

    /// Waits for a reason to start again. Work that has had its `cause` in the aftermath of other work has none of its own.
    pub fn wait(mut self, engine: &Engine, cause: WatchCause) -> Result<WatchCause> {
        let mut is_idle = false;
        loop {
            _ = (0..MOST_WAITS).try_for_each(|_| self.bell.recv_timeout(QUIET));
            let touched = std::mem::take(&mut *self.touched.lock());
            // The files of a new folder have had no events.
            let has_folder = touched.iter().any(|path| !path.is_file());
            if self.token.check().is_err() || has_folder && self.scan(engine)? != *self.sources.lock() {
                return Ok(WatchCause::Save);
            }
            if (is_idle || cause == WatchCause::Save) && outdates_run(engine, &touched, is_idle) {
                return Ok(if is_idle { WatchCause::Save } else { WatchCause::Aftermath });
            }
            self.bell.recv().map_err(|_| Error::invalid("the system no longer tells of changes to files"))?;
            is_idle = true;
        }
    }

    /// Watches each folder that is the user's, and reads the source in it.
    fn scan(&mut self, engine: &Engine) -> Result<SourceHashes> {
        let workspace = &engine.workspace;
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
    let touched =
        touched.iter().filter(|path| !is_litter(path.file_name().unwrap_or_default()) && !is_source(path));
    let (touched, scopes) =
        (Vec::from_iter(touched.map(|path| engine.workspace.relative(path))), engine.runs().scopes());
    let Some(inventory) = scopes.first().map(|scope| &scope.inventory) else {
        return is_idle && !touched.is_empty();
    };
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

fn hash_of(path: &Utf8Path) -> Option<ContentHash> {
    std::fs::read(path).ok().map(ContentHash::of)
}

#[expect(clippy::needless_pass_by_value, reason = "it maps an error")]
fn refusal(error: notify::Error) -> Error {
    Error::Invalid(format!(
        "cannot watch the workspace: {error}; raise the system's limit on watches, or use `watch --once`"
    ))
}
