//! What can go wrong with a file, in words that name the cause and the remedy.

use camino::Utf8PathBuf;
use std::io;
use std::path::Path;

/// The result of anything in this crate.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A file that could not be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum StoreError {
    #[error("cannot {action} {path}: {source}")]
    Io { action: &'static str, path: String, source: io::Error },
    #[error("{path} {problem}")]
    Unreadable { path: Utf8PathBuf, problem: FileProblem },
    #[error("cannot write to the store {0}: {1}; set GBT_DIR to another folder")]
    Unwritable(Utf8PathBuf, io::Error),
}

/// What is wrong with a stored file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum FileProblem {
    #[error("is not a file that gbt keeps there; remove it")]
    Foreign,
    #[error("is cut short; run the command that made it again")]
    Truncated,
    #[error("is damaged; run the command that made it again")]
    Damaged,
    #[error("was written by a newer gbt (format {0}); update gbt, or run `cargo gbt clean`")]
    Newer(u32),
    #[error("was written by an older gbt (format {0}); run the command that made it again")]
    Older(u32),
}

/// Adds the action and the path to an I/O error.
pub trait IoContext<T> {
    /// Turns a failure into "cannot `action` `path`: …". The action is a verb, and the path may be a program.
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| StoreError::Io { action, path: path.as_ref().display().to_string(), source })
    }
}
