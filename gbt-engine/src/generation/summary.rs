//! All that `generate` has to say.

use crate::PossibleBug;
use std::time::Duration;

/// The tests that were found, and what they come to.
#[derive(Clone, Debug, Default)]
pub struct Generated {
    /// The source of their file.
    pub text: String,
    /// The name of each, and how many calls it makes.
    pub tests: Vec<(String, usize)>,
    /// How many candidates the search ran.
    pub evaluations: u64,
    /// How long it took.
    pub elapsed: Duration,
    /// How many branches the selected functions have.
    pub branches: usize,
    /// How many of them the existing tests take.
    pub before: usize,
    /// The names of those that the existing and the new tests take.
    pub covered: Vec<String>,
    /// How many of the selected functions are exported and safe to call.
    pub safe_functions: usize,
    /// How many of those the existing and the new tests run.
    pub called_functions: usize,
    /// How many mutants lie in the code that the existing tests do not run.
    pub mutants: usize,
    /// How many of those the new tests were seen to kill.
    pub killed: usize,
    /// Whether the existing tests left anything to aim at.
    pub had_goals: bool,
    /// Whether any function can be called.
    pub can_call: bool,
    /// How many tests were dropped because they did not do the same each time.
    pub flaky: usize,
    /// How many were dropped because they did not compile.
    pub uncompilable: usize,
    /// The inputs on which the crate panicked, crashed or did not finish.
    pub possible_bugs: Vec<PossibleBug>,
    /// The selected functions that were never called.
    pub not_called: Vec<PassedOver>,
    /// Whether one of those would be called if the user allowed it.
    pub has_precautions: bool,
    /// The selected functions that have no probes, and so no goals.
    pub not_measured: Vec<PassedOver>,
}

/// A function that got no test.
#[derive(Clone, Debug, serde::Serialize)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct PassedOver {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub reason: String,
}
