//! What is known of the functions that tests have entered. A run with counters knows it, and so does one with switches.

use gbt_analysis::Run;
use gbt_model::{FunctionKey, SkipReason, Test, TestId};
use gbt_program::syntax::is_within;

/// A function that a run would have seen each test enter.
#[derive(Clone, Copy)]
pub(crate) struct WitnessedFunction<'a> {
    pub key: FunctionKey,
    pub name: &'a str,
    pub file: &'a str,
    /// Whether the compiler runs it too.
    pub is_evaluated: bool,
}

/// One run of the tests on the original.
pub(crate) trait Witness: Sync {
    fn tests(&self) -> &[Test];

    fn functions(&self) -> Vec<WitnessedFunction<'_>>;

    /// Why the function `name` in `file`, or one within it, was left out, if it was.
    fn blind_spot(&self, name: &str, file: &str) -> Option<String>;

    fn has_entered(&self, test: TestId, function: FunctionKey) -> bool;

    /// Whether `test` has entered none.
    fn is_idle(&self, test: TestId) -> bool;
}

impl Witness for Run {
    fn tests(&self) -> &[Test] {
        &self.tests
    }

    fn functions(&self) -> Vec<WitnessedFunction<'_>> {
        let functions = self.sites.functions.iter().map(|map| WitnessedFunction {
            key: map.key,
            name: &map.name,
            file: &map.file,
            is_evaluated: self.sites.evaluated.contains_key(&map.key),
        });
        functions.collect()
    }

    fn blind_spot(&self, name: &str, file: &str) -> Option<String> {
        let mut whole =
            self.sites.skipped.iter().filter(|skipped| !matches!(skipped.reason, SkipReason::Part(_)));
        Some(whole.find(|skipped| skipped.file == file && is_within(&skipped.name, name))?.reason.to_string())
    }

    fn has_entered(&self, test: TestId, function: FunctionKey) -> bool {
        self.recordings[test.index()].functions.contains_key(&function)
    }

    fn is_idle(&self, test: TestId) -> bool {
        self.recordings[test.index()].functions.is_empty()
    }
}
