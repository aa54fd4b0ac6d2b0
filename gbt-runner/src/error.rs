//! What can go wrong, in words that name the cause and the remedy.

use camino::Utf8PathBuf;
use gbt_store::StoreError;
use std::io;
use std::path::Path;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that ends a command.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or a program could not be used.
    #[error(transparent)]
    File(#[from] StoreError),
    /// Cargo refused the workspace or the flags; its own words.
    #[error("{0}")]
    Cargo(String),
    /// The workspace does not compile. The compiler's errors have been emitted as listener.
    #[error("the build failed")]
    BuildFailed,
    /// The user's compiler cannot build gbt's runtime.
    #[error(
        "gbt's runtime does not compile with {version}; it needs Rust {} or later, with std\n{output}",
        env!("CARGO_PKG_RUST_VERSION")
    )]
    Runtime {
        /// The compiler.
        version: String,
        /// What it printed.
        output: String,
    },
    /// A test target would not say which tests it has.
    #[error("cannot list the tests of {target}\n{output}")]
    Listing {
        /// The target.
        target: String,
        /// What it printed.
        output: String,
    },
    /// A setting is wrong.
    #[error("in [{table}] of {manifest}: {message}")]
    Setting {
        /// The manifest that holds it.
        manifest: Utf8PathBuf,
        /// Its table.
        table: String,
        /// What is wrong.
        message: String,
    },
    /// Tests that have to pass did not; which, and what to do.
    #[error("{0}")]
    TestsFailed(String),
    /// The work was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// An argument, a setting or some data is wrong; the cause and the remedy.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// An [`Error::Invalid`].
    pub fn invalid(message: impl std::fmt::Display) -> Self {
        Self::Invalid(message.to_string())
    }
}

/// Adds the action and the path to an I/O error.
pub trait IoContext<T> {
    /// Turns a failure into "cannot `action` `path`: …".
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| StoreError::io(action, path, source).into())
    }
}
