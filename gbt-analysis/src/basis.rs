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
    /// A hash of the executables, and of the variables and data that they can read, if the result depends on those.
    pub environment: Option<ContentHash>,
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
    /// When a file was last written.
    fn modified(&self, file: &str) -> Option<SystemTime>;
    /// The hash of the code in `text`, without its tests, comments and layout.
    fn code(&self, text: &str) -> ContentHash;
    /// See [`Basis::environment`]. Only a build can tell.
    fn environment(&self) -> Option<ContentHash>;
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
    /// Whether the environment has changed.
    pub environment: bool,
}

/// Whether a result that was made from `basis` is still true `now`.
pub fn holds(basis: &Basis, now: &dyn Now) -> Result<(), Lapse> {
    let changed = basis.files.iter().filter(|(file, then)| !then.is_met(file, now));
    let mut files = Vec::from_iter(changed.map(|(file, _)| file.clone()).chain(basis.strangers(now)));
    files.sort();
    let environment = basis.environment.is_some() && basis.environment != now.environment();
    let lapse = Lapse { files, environment };
    if lapse == Lapse::default() { Ok(()) } else { Err(lapse) }
}

impl Basis {
    /// The basis of a result that depends on `files` alone.
    pub fn of_files<Name: Into<String>>(files: impl IntoIterator<Item = (Name, FileBasis)>) -> Self {
        Self { files: files.into_iter().map(|(file, then)| (file.into(), then)).collect(), environment: None }
    }

    /// The basis of a result that depends on all that the hash `environment` covers.
    pub fn of_environment(environment: ContentHash) -> Self {
        Self { files: BTreeMap::new(), environment: Some(environment) }
    }

    /// The files in its [closed](FileBasis::Closed) paths that it does not name.
    pub fn strangers(&self, now: &dyn Now) -> Vec<String> {
        let closed = self.files.iter().filter(|(_, then)| **then == FileBasis::Closed);
        let (mut pending, mut found) = (Vec::from_iter(closed.map(|(path, _)| path.clone())), Vec::new());
        while let Some(path) = pending.pop() {
            match now.node(&path) {
                Some(PathNode::File) => found.push(path),
                Some(PathNode::Folder(entries)) => {
                    pending.extend(entries.into_iter().filter(|entry| !self.files.contains_key(entry)));
                }
                None => {}
            }
        }
        found
    }

    /// Adds the basis of another result of the same state of the workspace.
    pub fn absorb(&mut self, other: Self) {
        for (file, theirs) in other.files {
            let own = self.files.entry(file).or_insert(theirs);
            // What one run wrote, the other may have only found there.
            if theirs == FileBasis::Ignored || theirs == FileBasis::UNKNOWN || *own == FileBasis::Closed {
                *own = theirs;
            }
        }
    }

    /// Whether it would notice a new file. The bases of earlier releases, and of plain `cargo test`, would not.
    pub fn is_closed(&self) -> bool {
        self.files.values().any(|then| *then == FileBasis::Closed)
    }

    /// Whether a change to `file`, or its coming, would end the result.
    pub fn covers(&self, file: &str) -> bool {
        let folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
        let nearest = [file].into_iter().chain(folders).find_map(|path| self.files.get(path));
        nearest.is_some_and(|then| *then != FileBasis::Ignored)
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

    /// What is known of a file whose content is not: it never holds.
    pub const UNKNOWN: Self = Self::UntouchedSince(SystemTime::UNIX_EPOCH);

    fn is_content(self) -> bool {
        matches!(self, Self::Bytes(_) | Self::Lines(_) | Self::Code { .. })
    }

    fn is_met(self, file: &str, now: &dyn Now) -> bool {
        let text = || String::from_utf8(now.read(file)?).ok();
        match self {
            Self::Bytes(hash) => now.read(file).map(ContentHash::of) == Some(hash),
            Self::Lines(_) => text().is_some_and(|text| Self::lines(&text) == self),
            Self::Code { bytes, code } => {
                text().is_some_and(|text| ContentHash::of(&text) == bytes || now.code(&text) == code)
            }
            Self::UntouchedSince(time) => now.modified(file).is_some_and(|modified| modified <= time),
            Self::Closed | Self::Ignored => true,
        }
    }
}
