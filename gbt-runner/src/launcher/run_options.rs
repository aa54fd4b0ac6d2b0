//! A short form of the commonest [`Launch`]: one test, on the same terms as many others.

use super::{Confinement, Launch, Task, TestCase, TestRun};
use crate::isolation::Needs;
use crate::{Limits, Result};

/// How to run a test. The fields are those of a [`Launch`].
#[derive(Clone, Debug)]
pub struct RunOptions {
    /// Further variables.
    pub env: Vec<(String, String)>,
    /// Its limits.
    pub limits: Limits,
    /// Whether to collect what its processes record.
    pub trace: bool,
    /// What it can reach.
    pub setting: RunSetting,
    /// The tests to run before it, in its process.
    pub after: Vec<String>,
}

/// What a test can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunSetting {
    /// It holds a made-up input, and can write only to its own folders.
    Confined,
}

impl TestCase {
    /// Runs it.
    pub fn run(&self, options: &RunOptions) -> Result<TestRun> {
        let RunOptions { env, limits, trace, setting: RunSetting::Confined, after } = options;
        self.launch(&Launch {
            env: env.iter().map(|(name, value)| (name.as_str(), value.clone())).collect(),
            limits: *limits,
            traces: *trace,
            confinement: Confinement::Confined(Needs::NOTHING),
            ..Launch::of(Task::Test { case: self, after })
        })
    }
}
