//! How a command ends: its errors and exit codes.

use std::io;
use std::process::ExitCode;

/// The result of a command, or of a part of one.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exit codes. Of two, the greater is the one to exit with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// All is well.
    Fine = 0,
    /// Wrong usage, settings or data.
    Invalid = 1,
    /// A gate was missed.
    GateMissed = 2,
    /// The build or the unmutated tests failed.
    Failed = 4,
}

/// Why a command could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Cargo, a test process or the store.
    #[error(transparent)]
    Runner(#[from] gbt_runner::Error),
    /// An argument or some data is wrong; the cause and the remedy.
    #[error("{0}")]
    Invalid(String),
    /// A setting is wrong.
    #[error("in [{table}] of {manifest}: {message}")]
    Setting { manifest: camino::Utf8PathBuf, table: String, message: String },
    /// Tests that have to pass did not; which, and what to do.
    #[error("{0}")]
    TestsFailed(String),
    /// Standard output cannot be written.
    #[error("cannot write the output: {0}")]
    Output(#[source] io::Error),
}

impl Error {
    /// An [`Error::Invalid`].
    pub fn invalid(message: impl std::fmt::Display) -> Self {
        Self::Invalid(message.to_string())
    }

    /// Prints the error, and returns its exit code.
    pub fn report(self) -> ExitCode {
        let status = match &self {
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return Status::Fine.into(),
            Self::Runner(gbt_runner::Error::BuildFailed | gbt_runner::Error::Listing { .. })
            | Self::TestsFailed(_) => Status::Failed,
            _ => Status::Invalid,
        };
        crate::ui::error(&self.to_string());
        status.into()
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
