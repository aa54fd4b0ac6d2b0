//! The runs in a store: which of them count, and how a new one joins or replaces them.
//!
//! A run's file is named `SEQUENCE-SLOT[-first].gbt`. The runs that count are the last one marked `first`
//! and those after it, and of those with one slot, the last. So the one rename that adds a run also retires
//! those that it replaces, and a command that is killed before it removes them does no harm.

use super::run_file::{self, RunFile, RunInfo};
use super::{EXTENSION, FileProblem, Snapshot, Store, plain};
use crate::{Error, Events, Result, files};
use camino::Utf8PathBuf;
use gbt_analysis::Run;
use gbt_model::ContentHash;
use std::collections::BTreeSet;
use std::time::SystemTime;

pub const FOLDER: &str = "runs";

/// What the store holds about the tests, as it was recorded.
#[derive(Clone, Debug)]
pub struct LoadedRun {
    /// The sum of the runs that count.
    pub run: Run,
    /// Whether plain `cargo test` made it, and not `cargo gbt test`.
    pub is_plain: bool,
    /// The files that it measured, and that `--package` or `--exclude` keeps out of the totals.
    pub uncounted: BTreeSet<String>,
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
pub(super) struct Entry {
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

impl Store {
    /// The latest results, from `cargo gbt test` or plain `cargo test`. Files that cannot be read are named
    /// in warnings and passed over. With `None`, tell the user [`Store::emptiness`].
    pub fn load_run(&self, events: &dyn Events) -> Option<LoadedRun> {
        self.load(&|_| true, events)
    }

    /// As [`Store::load_run`], but quicker: functions in other files than `file` may be missing.
    pub fn load_run_of(&self, file: &str, events: &dyn Events) -> Option<LoadedRun> {
        self.load(&|it| it == file, events)
    }

    /// The sources behind [`Store::load_run`]. Plain `cargo test` keeps none.
    pub fn load_snapshot(&self, events: &dyn Events) -> Option<Snapshot> {
        let runs = self.latest_plain_run().is_none().then(|| self.read_runs(&|_| false, true, events))?;
        runs.into_iter().map(|(_, (_, snapshot))| snapshot).reduce(|mut sum, more| {
            sum.absorb(more);
            sum
        })
    }

    /// When the latest results were written.
    pub fn last_run_time(&self) -> Option<SystemTime> {
        let saved = self.entries().into_iter().filter_map(|it| Some(files::stamp(&it.path)?.1));
        saved.chain(plain::latest(self).map(|(time, _)| time)).max()
    }

    /// The error for a store without results, which says how to get some.
    pub fn emptiness(&self) -> Error {
        Error::Invalid(format!(
            "there are no results in {}\n\
             Run `cargo gbt test` to measure the whole workspace.\n\
             Or put #[gbt::instrument] on some functions and run `cargo test`. That needs `gbt` in \
             [dependencies], and again in [dev-dependencies] with features = [\"enable\"].",
            self.folder
        ))
    }

    /// Saves a run. `selection` stands for the packages, features and tests that it was asked for.
    pub fn save_run(
        &self,
        run: Run,
        snapshot: &Snapshot,
        selection: ContentHash,
        saving: Saving,
        events: &dyn Events,
    ) -> Result<()> {
        let _lock = self.lock(events)?;
        let id = ContentHash::of(format!("{:?} {} {}", SystemTime::now(), std::process::id(), self.folder));
        let info = RunInfo::new(id, &run, snapshot);
        let adds = saving == Saving::Add
            && self.latest_plain_run().is_none()
            && self.accepts(&info, selection, events);
        run_file::write(&self.next_path(selection, !adds), &info, run, snapshot)?;
        self.remove_retired()
    }

    /// Whether a run can be added to those that are there.
    fn accepts(&self, info: &RunInfo, slot: ContentHash, events: &dyn Events) -> bool {
        let others = self.current_entries().into_iter().filter(|entry| entry.slot != slot.to_string());
        let conflict =
            others.filter_map(|entry| RunFile::open(&entry.path).ok()).find_map(|it| info.conflict(&it.info));
        conflict
            .inspect(|it| events.warn(&format!("this run replaces the earlier ones, because {it}")))
            .is_none()
    }

    fn load(&self, wanted: &dyn Fn(&str) -> bool, events: &dyn Events) -> Option<LoadedRun> {
        if let Some(folder) = self.latest_plain_run() {
            return Some(LoadedRun {
                run: plain::load(&folder, events)?,
                is_plain: true,
                uncounted: BTreeSet::new(),
            });
        }
        let (infos, runs): (Vec<_>, Vec<_>) = self.read_runs(wanted, false, events).into_iter().unzip();
        let mut runs = runs.into_iter().map(|(run, _)| run);
        let mut run = runs.next()?;
        runs.for_each(|more| run.absorb(more));
        run.normalize();
        Some(LoadedRun { run, is_plain: false, uncounted: RunInfo::uncounted(&infos) })
    }

    fn read_runs(
        &self,
        wanted: &dyn Fn(&str) -> bool,
        with_snapshot: bool,
        events: &dyn Events,
    ) -> Vec<(RunInfo, (Run, Snapshot))> {
        for path in files::entries(&self.folder.join(FOLDER)) {
            if !path.file_name().is_some_and(|name| name.starts_with('.'))
                && Entry::at(path.clone()).is_none()
            {
                events.warn(&Error::Unreadable { path, problem: FileProblem::Foreign }.to_string());
            }
        }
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
        read.filter_map(|run| run.inspect_err(|error| events.warn(&error.to_string())).ok()).collect()
    }

    /// The folder of the last plain `cargo test`, if that came after the last `cargo gbt test`.
    pub(super) fn latest_plain_run(&self) -> Option<Utf8PathBuf> {
        let (time, folder) = plain::latest(self)?;
        let superseded =
            self.entries().iter().filter_map(|it| files::stamp(&it.path)).any(|(_, it)| it >= time);
        (!superseded).then_some(folder)
    }

    fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<_> =
            files::entries(&self.folder.join(FOLDER)).into_iter().filter_map(Entry::at).collect();
        entries.sort_by_key(|entry| entry.sequence);
        entries
    }

    pub(super) fn current_entries(&self) -> Vec<Entry> {
        let mut current: Vec<Entry> = Vec::new();
        for entry in self.entries() {
            current.retain(|earlier| !entry.first && earlier.slot != entry.slot);
            current.push(entry);
        }
        current
    }

    pub(super) fn next_path(&self, slot: ContentHash, first: bool) -> Utf8PathBuf {
        let sequence = self.entries().last().map_or(1, |last| last.sequence.saturating_add(1));
        let mark = if first { "-first" } else { "" };
        self.folder.join(format!("{FOLDER}/{sequence:06}-{slot}{mark}.{EXTENSION}"))
    }

    /// Removes the runs that no longer count, oldest first, and what killed commands left half written.
    pub(super) fn remove_retired(&self) -> Result<()> {
        let current = self.current_entries();
        let retired =
            self.entries().into_iter().filter(|entry| current.iter().all(|it| it.path != entry.path));
        let mut unfinished = files::entries(&self.folder.join(FOLDER));
        unfinished
            .retain(|path| path.file_name().is_some_and(|name| name.starts_with(super::file::UNFINISHED)));
        retired.map(|entry| entry.path).chain(unfinished).try_for_each(|path| files::remove(&path))
    }
}
