//! The inputs on which the original ends badly, in words.

use super::worker::CONFIRMING;
use gbt_model::generation::{CallPanic, CandidateEnding};
use gbt_search::{Api, Suspect};

/// An input that ended badly.
#[derive(Clone, Debug)]
pub struct PossibleBug {
    /// How it ended.
    pub kind: BugKind,
    /// The details, on one line.
    pub what: String,
    /// The smallest such input, as the statements of a test.
    pub statements: Vec<String>,
}

/// How an input ended badly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum BugKind {
    Panic,
    Crash,
    Hang,
}

impl PossibleBug {
    pub(crate) fn of(suspect: &Suspect, api: &Api) -> Self {
        let (kind, what) = match &suspect.ending {
            CandidateEnding::Panicked(CallPanic { place, message, .. }) => {
                // A property names its atoms with the probes in them.
                let message =
                    Vec::from_iter(message.lines().filter(|line| !line.contains("__gbt"))).join(" ");
                // A place in std or in a dependency says less than the input does.
                (
                    BugKind::Panic,
                    if place.starts_with('/') || place.is_empty() {
                        message
                    } else {
                        format!("{message} ({place})")
                    },
                )
            }
            CandidateEnding::Crashed(reason) => (BugKind::Crash, format!("the process {reason}")),
            CandidateEnding::TimedOut => {
                (BugKind::Hang, format!("no answer within {} seconds", CONFIRMING.time.as_secs()))
            }
            _ => {
                (BugKind::Hang, format!("not finished after {} million steps", CONFIRMING.steps / 1_000_000))
            }
        };
        Self { kind, what, statements: suspect.statements(api) }
    }
}
