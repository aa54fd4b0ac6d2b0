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
    /// When a file was last written.
    fn modified(&self, file: &str) -> Option<SystemTime>;
    /// The hash of the code in `text`, without its tests, comments and layout.
    fn code(&self, text: &str) -> ContentHash;
    /// See [`Basis::environment`]. Only a build can tell.
    fn environment(&self) -> Option<ContentHash>;
}

/// Why a result no longer holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lapse {
    /// The files that have changed or are gone, in order.
    pub files: Vec<String>,
    /// Whether the environment has changed.
    pub environment: bool,
}

/// Whether a result that was made from `basis` is still true `now`.
pub fn holds(basis: &Basis, now: &dyn Now) -> Result<(), Lapse> {
    let changed = basis.files.iter().filter(|(file, then)| !then.is_met(file, now));
    let lapse = Lapse {
        files: changed.map(|(file, _)| file.clone()).collect(),
        environment: basis.environment.is_some() && basis.environment != now.environment(),
    };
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
}

impl FileBasis {
    /// The lines of `text`.
    pub fn lines(text: &str) -> Self {
        let mut hasher = Hasher::new();
        text.lines().for_each(|line| _ = hasher.text(line));
        Self::Lines(ContentHash(hasher.finish()))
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
        }
    }
}
