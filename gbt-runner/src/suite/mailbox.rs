//! The folder in which the processes of one run leave what they record.

use crate::notice::warn_of;
use crate::{IoContext, Listener, Result, sys};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::store::LOST;
use gbt_store::files;
use std::collections::BTreeMap;
use std::{fmt, io};

/// How the runtime's warning starts when it cannot even leave a note of a loss.
const WARNING: &str = "warning: gbt cannot write to ";

/// A folder that any user's process can write to. It is removed when this is dropped.
pub struct Mailbox {
    pub folder: Utf8PathBuf,
    _removal: tempfile::TempDir,
}

/// Why a process could not record all that it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The system refused, with this code.
    Refused(i32),
    /// It passed the size that a trace can have.
    TooMuch,
    /// In words.
    Other(String),
}

impl Mailbox {
    pub fn new(scratch: &Utf8Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch).context("write to", scratch)?;
        sys::open_to_all(folder.path()).context("write to", scratch)?;
        Ok(Self { folder: folder.path().to_string_lossy().into_owned().into(), _removal: folder })
    }

    /// Makes an empty file in it, for processes to append to.
    pub fn file(&self, name: &str) -> Result<Utf8PathBuf> {
        let path = self.folder.join(name);
        std::fs::write(&path, "").and_then(|()| sys::open_to_all(path.as_ref())).context("create", &path)?;
        Ok(path)
    }

    /// What a process has said that it lost: here, or else in its `output`.
    pub fn loss(&self, output: &str) -> Option<Loss> {
        let warned = || {
            Some(Loss::Other(format!("it cannot write to {}", output.split_once(WARNING)?.1.lines().next()?)))
        };
        files::entries(&self.folder).iter().find_map(|path| Loss::noted_by(path)).or_else(warned)
    }
}

impl Loss {
    /// The loss with the system's error `code`, or with 0.
    pub fn of(code: i32) -> Self {
        if code == 0 { Self::TooMuch } else { Self::Refused(code) }
    }

    /// The loss that `path` tells of, if it is such a note.
    pub fn noted_by(path: &Utf8Path) -> Option<Self> {
        path.file_name()?.rsplit_once(LOST)?.1.parse().ok().map(Self::Refused)
    }

    /// Whether the machine is at fault, and not the test, so that other tests will fare no better.
    pub fn is_full_disk(&self) -> bool {
        let is_full = |kind| matches!(kind, io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        matches!(self, Self::Refused(code) if is_full(io::Error::from_raw_os_error(*code).kind()))
    }
}

/// Names the tests that had each of `losses`, and says what follows from it.
pub fn warn_of_losses<'a>(
    losses: impl Iterator<Item = (&'a Loss, &'a String)>,
    consequence: &str,
    listener: &dyn Listener,
) {
    let mut tests = BTreeMap::<_, Vec<_>>::new();
    losses.for_each(|(loss, test)| tests.entry(loss.to_string()).or_default().push(test));
    tests
        .into_iter()
        .for_each(|(loss, tests)| warn_of(listener, &format!("{loss}, so {consequence}"), tests));
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(code) => match io::Error::from_raw_os_error(*code) {
                error if error.kind() == io::ErrorKind::FileTooLarge => {
                    f.write_str("a process has a limit on the size of its files")
                }
                error => write!(f, "a process could not write its record: {error}"),
            },
            Self::TooMuch => f.write_str("a process recorded more than a trace can hold"),
            Self::Other(why) => f.write_str(why),
        }
    }
}
