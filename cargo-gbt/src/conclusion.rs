//! How a command ends.

use gbt_engine::Error;
use gbt_model::Outcome;
use std::process::ExitCode;

/// The exit codes. Of two, the greater is the one to exit with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    Fine = 0,
    /// Wrong usage, settings or data.
    Invalid = 1,
    GateMissed = 2,
    /// The build or the unmutated tests failed.
    Failed = 4,
}

impl From<&Error> for Conclusion {
    fn from(error: &Error) -> Self {
        match error {
            Error::BuildFailed | Error::Listing { .. } | Error::TestsFailed(_) => Self::Failed,
            _ => Self::Invalid,
        }
    }
}

impl From<Outcome> for Conclusion {
    fn from(outcome: Outcome) -> Self {
        if outcome == Outcome::Failed { Self::Failed } else { Self::Fine }
    }
}

impl From<Conclusion> for ExitCode {
    fn from(conclusion: Conclusion) -> Self {
        Self::from(conclusion as u8)
    }
}
