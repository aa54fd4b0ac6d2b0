//! The runs in a store: which of them count, and how a new one joins or replaces them.
//!
//! A run's file is named `SEQUENCE-SLOT[-first].gbt`. The runs that count are the last one marked `first`
//! and those after it, and of those with one slot, the last. So the one rename that adds a run also retires
//! those that it replaces, and a command that is killed before it removes them does no harm.

mod file;
mod merge;
mod plain;
mod scope;
mod snapshot;

pub use scope::{Extent, RunOrders, RunScope};
pub use snapshot::Snapshot;

use crate::inventory::{Inventory, by_bytes};
use crate::rewriting::Build;
use crate::{Engine, Events};
use camino::Utf8PathBuf;
use file::{RunFile, RunInfo};
use gbt_analysis::Run;
use gbt_model::ContentHash;
use gbt_runner::{Error, Result, Selection};
use gbt_store::{EXTENSION, FileProblem, RUNS, Store, StoreError, UNFINISHED, files};
use std::collections::BTreeSet;
use std::time::SystemTime;

/// The runs of tests in one store.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub store: &'a Store,
    pub events: &'a Events,
}

impl Engine {
    pub(crate) fn runs(&self) -> Runs<'_> {
        Runs { store: &self.store, events: &self.events }
    }

    /// Stores a run of `build`, in which only `annotated` code may be measured. With `orders`, it can be brought up to date. A
    /// repeated run takes the place of its forerunner, so the store stays small.
    pub(crate) fn save_run(
        &self,
        run: Run,
        build: &Build,
        snapshot: &Snapshot,
        (annotated, orders): (bool, Option<RunOrders>),
        saving: Saving,
    ) -> Result<()> {
        let (selection, quoted) = (&build.selection, snapshot.quoted_names());
        let inventory = Inventory::take(self, build, snapshot.basis(), &quoted, by_bytes);
        let scope = RunScope {
            inventory,
            extent: Extent {
                measured: snapshot.targets.values().map(|target| target.package.clone()).collect(),
                ..Extent::of(build, annotated)
            },
            unheard: build.unheard.lock().clone(),
            orders,
        };
        let packages: Vec<_> = self.workspace.selected(selection).map(|package| &package.name).collect();
        let Selection { feature_flags, target_flags, profile, platform, test_arguments, .. } = selection;
        let flags = ["RUSTFLAGS", "RUSTUP_TOOLCHAIN"].map(std::env::var_os);
        let asked = (packages, feature_flags, target_flags, profile, platform, test_arguments, flags);
        let (runs, slot) = (self.runs(), ContentHash::of(format!("{asked:?}")));
        let _lock = self.lock_store()?;
        let id = ContentHash::of(format!(
            "{:?} {} {}",
            SystemTime::now(),
            std::process::id(),
            self.store.folder()
        ));
        let info = RunInfo::new(id, &run, snapshot, scope);
        let adds = saving == Saving::Add && runs.latest_plain_run().is_none() && self.can_add(&info, slot);
        file::write(&runs.next_path(slot, !adds), &info, run, snapshot)?;
        runs.remove_retired()
    }

    /// Whether a run can be added to those that are there.
    fn can_add(&self, info: &RunInfo, slot: ContentHash) -> bool {
        let others = self.runs().current_entries().into_iter().filter(|entry| entry.slot != slot.to_string());
        let conflict = others.filter_map(|entry| RunFile::open(&entry.path).ok()).find_map(|other| {
            let changed = || self.changed_files(&other.info.scope.inventory.basis).into_iter();
            // What this run's tests wrote is no change to what the others ran.
            let is_input = |file: &String| {
                info.scope.inventory.basis.covers(file) && !info.scope.inventory.unsettled.contains(file)
            };
            info.conflict(&other.info)
                .or_else(|| changed().find(is_input).map(|file| format!("{file} has changed")))
        });
        conflict
            .inspect(|why| self.events.warn(&format!("this run replaces the earlier ones, because {why}")))
            .is_none()
    }
}

/// What the store holds about the tests, as it was recorded.
#[derive(Clone, Debug, Default)]
pub struct LoadedRun {
    /// The sum of the runs that count.
    pub run: Run,
    /// The files that it measured, and that `--package` or `--exclude` keeps out of the totals.
    pub uncounted: BTreeSet<String>,
    /// The scope of each of those runs. Plain `cargo test` has none.
    pub scopes: Vec<RunScope>,
    /// Why some runs, or parts of one, cannot be read.
    pub unreadable: Vec<String>,
}

/// What becomes of the earlier runs when one is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saving {
    /// They are dropped.
    Replace,
    /// They are kept, if they measured the same code and made another selection.
    Add,
}

#[derive(Debug)]
struct Entry {
    pub path: Utf8PathBuf,
    sequence: u64,
    slot: String,
    first: bool,
}

impl Entry {
    fn at(path: Utf8PathBuf) -> Option<Self> {
        let mut words = path.file_stem().filter(|_| path.extension() == Some(EXTENSION))?.split('-');
        let (sequence, slot) = (words.next()?.parse().ok()?, words.next()?.to_owned());
        Some(Self { sequence, slot, first: words.next() == Some("first"), path })
    }
}

impl Runs<'_> {
    /// The latest results, from `cargo gbt test` or plain `cargo test`. Files that cannot be read are named
    /// in warnings and passed over. With `None`, tell the user [`Runs::emptiness`].
    pub fn load_run(&self) -> Option<LoadedRun> {
        self.load(&|_| true)
    }

    /// As [`Runs::load_run`], but quicker: functions in other files than `file` may be missing.
    pub fn load_run_of(&self, file: &str) -> Option<LoadedRun> {
        self.load(&|other| other == file)
    }

    /// The sources behind [`Runs::load_run`]. Plain `cargo test` keeps none.
    pub fn load_snapshot(&self) -> Option<Snapshot> {
        let runs = self.latest_plain_run().is_none().then(|| self.read_runs(&|_| false, true))?;
        runs.into_iter().flatten().map(|(_, (_, snapshot))| snapshot).reduce(|mut sum, more| {
            sum.absorb(more);
            sum
        })
    }

    /// The scope of each run of `cargo gbt test` that counts, and can be read.
    pub fn scopes(&self) -> Vec<RunScope> {
        self.current_entries()
            .iter()
            .filter_map(|entry| Some(RunFile::open(&entry.path).ok()?.info.scope))
            .collect()
    }

    /// When the latest results were written.
    pub fn last_run_time(&self) -> Option<SystemTime> {
        let saved = self.entries().into_iter().filter_map(|entry| Some(files::stamp(&entry.path)?.1));
        saved.chain(plain::latest(self.store).map(|(time, _)| time)).max()
    }

    /// As [`Runs::load_run`], for an operation that cannot do without.
    pub fn require_run(&self) -> Result<LoadedRun> {
        self.load_run().ok_or_else(|| self.emptiness())
    }

    /// The error for a store without results, which says how to get some.
    pub fn emptiness(&self) -> Error {
        Error::Invalid(format!(
            "there are no results in {}\n\
             Run `cargo gbt test` to measure the whole workspace.\n\
             Or put #[gbt::instrument] on some functions and run `cargo test`. That needs `gbt` in \
             [dependencies], and again in [dev-dependencies] with features = [\"enable\"].",
            self.store.folder()
        ))
    }

    fn load(&self, wanted: &dyn Fn(&str) -> bool) -> Option<LoadedRun> {
        let (mut infos, mut runs, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(folder) = self.latest_plain_run() {
            let run;
            (run, unreadable) = plain::load(&folder);
            runs.extend(run);
        } else {
            self.warn_of_foreign_files();
            for read in self.read_runs(wanted, false) {
                match read {
                    Ok((info, (run, _))) => _ = (infos.push(info), runs.push(run)),
                    Err(error) => unreadable.push(error.to_string()),
                }
            }
        }
        unreadable.iter().for_each(|problem| self.events.warn(problem));
        let mut runs = runs.into_iter();
        let mut run = runs.next()?;
        runs.for_each(|more| run.absorb(more));
        run.normalize();
        let uncounted = RunInfo::uncounted(&infos);
        Some(LoadedRun {
            run,
            uncounted,
            scopes: infos.into_iter().map(|info| info.scope).collect(),
            unreadable,
        })
    }

    fn warn_of_foreign_files(&self) {
        for path in files::entries(&self.store.folder().join(RUNS)) {
            if !path.file_name().is_some_and(|name| name.starts_with('.'))
                && Entry::at(path.clone()).is_none()
            {
                self.events.warn(&StoreError::Unreadable { path, problem: FileProblem::Foreign }.to_string());
            }
        }
    }

    fn read_runs(
        &self,
        wanted: &dyn Fn(&str) -> bool,
        with_snapshot: bool,
    ) -> Vec<Result<(RunInfo, (Run, Snapshot))>> {
        // An open file stays whole when another command replaces it. One that went between the listing and
        // the opening has a successor.
        let opened = loop {
            let entries = self.current_entries();
            let opened: Vec<_> = entries.iter().map(|entry| RunFile::open(&entry.path)).collect();
            if entries.iter().all(|entry| entry.path.symlink_metadata().is_ok()) {
                break opened;
            }
        };
        let read = opened
            .into_iter()
            .map(|file| file.and_then(|file| Ok((file.info.clone(), file.read(wanted, with_snapshot)?))));
        read.collect()
    }

    /// The folder of the last plain `cargo test`, if that came after the last `cargo gbt test`.
    fn latest_plain_run(&self) -> Option<Utf8PathBuf> {
        let (time, folder) = plain::latest(self.store)?;
        let superseded = self
            .entries()
            .iter()
            .filter_map(|entry| files::stamp(&entry.path))
            .any(|(_, saved)| saved >= time);
        (!superseded).then_some(folder)
    }

    fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<_> =
            files::entries(&self.store.folder().join(RUNS)).into_iter().filter_map(Entry::at).collect();
        entries.sort_by_key(|entry| entry.sequence);
        entries
    }

    fn current_entries(&self) -> Vec<Entry> {
        let mut current: Vec<Entry> = Vec::new();
        for entry in self.entries() {
            current.retain(|earlier| !entry.first && earlier.slot != entry.slot);
            current.push(entry);
        }
        current
    }

    fn next_path(&self, slot: ContentHash, first: bool) -> Utf8PathBuf {
        let sequence = self.entries().last().map_or(1, |last| last.sequence.saturating_add(1));
        let mark = if first { "-first" } else { "" };
        self.store.folder().join(format!("{RUNS}/{sequence:06}-{slot}{mark}.{EXTENSION}"))
    }

    /// Removes the runs that no longer count, oldest first, and what killed commands left half written.
    fn remove_retired(&self) -> Result<()> {
        let current = self.current_entries();
        let retired =
            self.entries().into_iter().filter(|entry| current.iter().all(|kept| kept.path != entry.path));
        let mut unfinished = files::entries(&self.store.folder().join(RUNS));
        unfinished.retain(|path| path.file_name().is_some_and(|name| name.starts_with(UNFINISHED)));
        Ok(retired.map(|entry| entry.path).chain(unfinished).try_for_each(|path| files::remove(&path))?)
    }
}
