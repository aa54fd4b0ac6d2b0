//! What can go wrong, in words that name the cause and the remedy.

use camino::Utf8PathBuf;
use gbt_store::StoreError;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that ends a command.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum Error {
    #[error(transparent)]
    File(#[from] StoreError),
    /// Cargo refused the workspace or the flags; its own words.
    #[error("{0}")]
    Cargo(String),
    /// The workspace does not compile. The compiler's errors have been passed on as notices.
    #[error("the build failed")]
    BuildFailed,
    #[error(
        "gbt's runtime does not compile with {version}; it needs Rust {} or later, with std\n{output}",
        env!("CARGO_PKG_RUST_VERSION")
    )]
    Runtime { version: String, output: String },
    #[error("cannot list the tests of {target}\n{output}")]
    Listing { target: String, output: String },
    #[error("in [{table}] of {manifest}: {message}")]
    Setting { manifest: Utf8PathBuf, table: String, message: String },
    /// Tests that have to pass did not; which, and what to do.
    #[error("{0}")]
    TestsFailed(String),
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
