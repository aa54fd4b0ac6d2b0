//! What can go wrong with a file, in words that name the cause and the remedy.

use camino::Utf8PathBuf;
use std::io;
use std::path::Path;

/// The result of anything in this crate.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A file that could not be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The system refused.
    #[error("cannot {action} {path}: {source}")]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file or program.
        path: String,
        /// The system's answer.
        source: io::Error,
    },
    /// A stored file does not hold what it should.
    #[error("{path} {problem}")]
    Unreadable {
        /// The file.
        path: Utf8PathBuf,
        /// What is wrong with it.
        problem: FileProblem,
    },
    /// Nothing can be written to the store.
    #[error("cannot write to the store {0}: {1}; set GBT_DIR to another folder")]
    Unwritable(Utf8PathBuf, io::Error),
}

impl StoreError {
    /// "cannot `action` `path`: `source`".
    pub fn io(action: &'static str, path: impl AsRef<Path>, source: io::Error) -> Self {
        Self::Io { action, path: path.as_ref().display().to_string(), source }
    }
}

/// What is wrong with a stored file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileProblem {
    /// Something else wrote it.
    #[error("is not a file that gbt keeps there; remove it")]
    Foreign,
    /// Its end is missing.
    #[error("is cut short; run the command that made it again")]
    Truncated,
    /// Its content has changed.
    #[error("is damaged; run the command that made it again")]
    Damaged,
    /// A later release wrote it.
    #[error("was written by a newer gbt (format {0}); update gbt, or run `cargo gbt clean`")]
    Newer(u32),
    /// An earlier release wrote it.
    #[error("was written by an older gbt (format {0}); run the command that made it again")]
    Older(u32),
}

pub(crate) trait IoContext<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| StoreError::io(action, path, source))
    }
}
