//! Tests and how they ended.

use crate::prelude::*;
use core::time::Duration;
use serde::{Deserialize, Serialize};

/// One test of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The name that `cargo test` prints.
    pub name: String,
    /// The target that holds it. Two targets can have tests of one name.
    pub target: String,
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took, if it ran in a process of its own.
    pub duration: Option<Duration>,
    /// Whether this is a thread pool that several tests shared, and not a test.
    pub shared: bool,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants with no comment speak for themselves")]
pub enum Outcome {
    Passed,
    Failed,
    /// It did not run.
    Ignored,
    /// It ran under plain `cargo test`, where the process cannot see the verdict.
    Unknown,
}

/// How one try of a test went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestTry {
    /// What it took.
    pub duration: Duration,
    /// What the test printed, if it failed or that was asked for.
    pub output: String,
}

/// How a test went, in more detail than is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestEnding {
    /// The test.
    pub test: Test,
    /// The try that decided.
    pub last: TestTry,
    /// The tries before it, which failed.
    pub failures: Vec<TestTry>,
}
