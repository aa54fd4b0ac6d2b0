//! What a result was made from, and whether it still holds.
//!
//! Every stored result has a [`Basis`], and [`holds`] is the only judge of staleness. What a feature does with a
//! result that has lapsed is its own affair: some drop it, and some keep the parts that the lapse does not touch.

use gbt_model::{ContentHash, Hasher};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::SystemTime;

/// All that a result depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Basis {
    /// Files, by their paths from the workspace root.
    pub files: BTreeMap<String, FileBasis>,
    /// Nothing reads this, but the stored form has it.
    spare: Option<ContentHash>,
}

/// What must stay the same in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileBasis {
    /// Every byte.
    Bytes(ContentHash),
    /// Every line, but not how it ends, which a checkout may change. See [`FileBasis::lines`].
    Lines(ContentHash),
    /// The code, but not its tests, comments and layout.
    Code {
        /// The hash of the whole file, which spares parsing one that is untouched.
        bytes: ContentHash,
        /// What [`Now::code`] gave.
        code: ContentHash,
    },
    /// Its content is not known, so it must not be written after this.
    UntouchedSince(SystemTime),
    /// There is no file at this path or below it, but those that the basis names.
    Closed,
    /// Nothing at this path matters, nor below it unless the basis names it.
    Ignored,
    /// What a manifest says, but not the settings that only a report reads. See [`FileBasis::manifest`].
    Manifest(ContentHash),
    /// As [`FileBasis::Closed`], but only for the files that git tracks. Tools leave their output in such a folder.
    ClosedToTracked,
    /// The run wrote it, so it does not matter until git tracks it.
    Output,
}

/// A result, stored with its basis.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Based<T> {
    pub basis: Basis,
    pub value: T,
}

/// The world as it is. Whatever it cannot tell counts as changed.
pub trait Now {
    /// The content of a file.
    fn read(&self, file: &str) -> Option<Vec<u8>>;
    /// What is at a path, if anything, without what tools and editors leave behind.
    fn node(&self, path: &str) -> Option<PathNode>;
    /// Whether git tracks a file, if git is in use.
    fn is_tracked(&self, file: &str) -> Option<bool>;
    /// When a file was last written.
    fn modified(&self, file: &str) -> Option<SystemTime>;
    /// The hash of the code in `text`, without its tests, comments and layout.
    fn code(&self, text: &str) -> ContentHash;
}

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathNode {
    /// A file.
    File,
    /// A folder, with the paths of its entries.
    Folder(Vec<String>),
}

/// Why a result no longer holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lapse {
    /// The files that have changed, are gone or are new, in order.
    pub files: Vec<String>,
}

/// Whether a result that was made from `basis` is still true `now`.
pub fn holds(basis: &Basis, now: &dyn Now) -> Result<(), Lapse> {
    let changed = basis.files.iter().filter(|(file, then)| !then.is_met(file, now));
    let mut files = Vec::from_iter(changed.map(|(file, _)| file.clone()).chain(basis.strangers(now)));
    files.sort();
    if files.is_empty() { Ok(()) } else { Err(Lapse { files }) }
}

impl Basis {
    /// The basis of a result that depends on `files` alone.
    pub fn of_files<Name: Into<String>>(files: impl IntoIterator<Item = (Name, FileBasis)>) -> Self {
        Self { files: files.into_iter().map(|(file, then)| (file.into(), then)).collect(), spare: None }
    }

    /// The files in its [closed](FileBasis::Closed) paths that it does not name.
    pub fn strangers(&self, now: &dyn Now) -> Vec<String> {
        let closed = self.files.iter().filter(|(_, then)| then.is_closed());
        let (mut pending, mut found) =
            (Vec::from_iter(closed.map(|(path, by)| (path.clone(), *by))), Vec::new());
        while let Some((path, by)) = pending.pop() {
            match now.node(&path) {
                Some(PathNode::File) if by == FileBasis::Closed || now.is_tracked(&path) != Some(false) => {
                    found.push(path)
                }
                Some(PathNode::Folder(entries)) => {
                    let unnamed = entries.into_iter().filter(|entry| !self.files.contains_key(entry));
                    pending.extend(unnamed.map(|entry| (entry, by)));
                }
                _ => {}
            }
        }
        found
    }

    /// Adds the basis of another result of the same state of the workspace.
    pub fn absorb(&mut self, other: Self) {
        for (file, theirs) in other.files {
            let own = self.files.entry(file).or_insert(theirs);
            // What one run wrote, the other may have only found there.
            if !theirs.counts() || theirs == FileBasis::UNKNOWN || own.is_closed() {
                *own = theirs;
            }
        }
    }

    /// Whether it would notice a new file. The bases of earlier releases, and of plain `cargo test`, would not.
    pub fn is_closed(&self) -> bool {
        self.files.values().any(|then| then.is_closed())
    }

    /// Whether a change to `file`, or its coming, would end the result.
    pub fn covers(&self, file: &str) -> bool {
        let folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
        let nearest = [file].into_iter().chain(folders).find_map(|path| self.files.get(path));
        nearest.is_some_and(|then| then.counts())
    }

    /// A file by which `other` is known to be of another state of the workspace.
    pub fn disagreement<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let differs = |one: &'a Self, another: &'a Self| {
            let known = one.files.iter().filter(|(_, then)| then.is_content());
            let mut differing = known.filter(|(file, then)| match another.files.get(*file) {
                Some(FileBasis::Closed) => true,
                Some(theirs) => {
                    std::mem::discriminant(theirs) == std::mem::discriminant(then) && theirs != *then
                }
                None => another.covers(file),
            });
            differing.next().map(|(file, _)| file.as_str())
        };
        differs(self, other).or_else(|| differs(other, self))
    }
}

impl FileBasis {
    /// The lines of `text`.
    pub fn lines(text: &str) -> Self {
        let mut hasher = Hasher::new();
        text.lines().for_each(|line| _ = hasher.text(line));
        Self::Lines(ContentHash(hasher.finish()))
    }

    /// What the manifest with this `text` says, if it can be read. Raising a gate does not call for another run.
    pub fn manifest(text: &str) -> Option<Self> {
        fn drop_gates(table: &mut toml::Table, path: &[&str]) {
            if path.starts_with(&["metadata", "gbt"]) {
                let of_reports =
                    ["fail-under", "fail-under-file", "count-unreachable", "exclude-format-errors"];
                table.retain(|key, _| !of_reports.contains(&key));
            }
            table.retain(|key, value| {
                let path = [path, &[key]].concat();
                let inner = value.as_table_mut().filter(|_| path[0] == "metadata");
                inner.is_none_or(|inner| {
                    drop_gates(inner, &path);
                    !inner.is_empty()
                })
            });
        }
        let mut tables: toml::Table = text.parse().ok()?;
        for top in ["package", "workspace"] {
            if let Some(table) = tables.get_mut(top).and_then(toml::Value::as_table_mut) {
                drop_gates(table, &[]);
            }
        }
        Some(Self::Manifest(ContentHash::of(tables.to_string())))
    }

    /// What is known of a file whose content is not: it never holds.
    pub const UNKNOWN: Self = Self::UntouchedSince(SystemTime::UNIX_EPOCH);

    fn is_closed(self) -> bool {
        matches!(self, Self::Closed | Self::ClosedToTracked)
    }

    fn counts(self) -> bool {
        !matches!(self, Self::Ignored | Self::Output)
    }

    fn is_content(self) -> bool {
        matches!(self, Self::Bytes(_) | Self::Lines(_) | Self::Code { .. } | Self::Manifest(_))
    }

    fn is_met(self, file: &str, now: &dyn Now) -> bool {
        let text = || String::from_utf8(now.read(file)?).ok();
        match self {
            Self::Bytes(hash) => now.read(file).map(ContentHash::of) == Some(hash),
            Self::Lines(_) => text().is_some_and(|text| Self::lines(&text) == self),
            Self::Manifest(_) => text().and_then(|text| Self::manifest(&text)) == Some(self),
            Self::Code { bytes, code } => {
                text().is_some_and(|text| ContentHash::of(&text) == bytes || now.code(&text) == code)
            }
            Self::UntouchedSince(time) => now.modified(file).is_some_and(|modified| modified <= time),
            Self::Output => now.is_tracked(file) != Some(true),
            Self::Closed | Self::ClosedToTracked | Self::Ignored => true,
        }
    }
}
