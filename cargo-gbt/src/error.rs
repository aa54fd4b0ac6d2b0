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
    /// The operation failed.
    #[error(transparent)]
    Engine(#[from] gbt_engine::Error),
    /// Standard output cannot be written.
    #[error("cannot write the output: {0}")]
    Output(#[source] io::Error),
}

impl Error {
    /// An error in an argument or in some data, with the cause and the remedy.
    pub fn invalid(message: impl std::fmt::Display) -> Self {
        gbt_engine::Error::invalid(message).into()
    }

    /// How to exit after it.
    pub fn status(&self) -> Status {
        use gbt_engine::Error::{BuildFailed, Listing, TestsFailed};
        match self {
            Self::Engine(BuildFailed | Listing { .. } | TestsFailed(_)) => Status::Failed,
            _ => Status::Invalid,
        }
    }
}

impl From<gbt_engine::StoreError> for Error {
    fn from(error: gbt_engine::StoreError) -> Self {
        Self::Engine(error.into())
    }
}

impl From<gbt_model::Outcome> for Status {
    fn from(outcome: gbt_model::Outcome) -> Self {
        if outcome == gbt_model::Outcome::Failed { Self::Failed } else { Self::Fine }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
