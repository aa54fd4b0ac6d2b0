//! What an operation tells whoever is watching: data, for a terminal or an editor to put into words.

use gbt_model::mutation::{Mutant, Verdict};
use gbt_runner::{Listener, Notice};
use gbt_store::StoreError;
use std::sync::Arc;
use std::time::Duration;

/// Something that happened. Long work is a phase: `Started`, one `Advanced` for each step, then `Finished`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant's line says what its fields are")]
pub enum Event<'a> {
    /// Cargo's output, a wait for a lock, or a warning.
    Notice(Notice<'a>),
    /// What the user might try, since the operation is about to fail.
    Hint(&'a str),
    /// A phase of so many steps began.
    Started { phase: Phase, steps: usize },
    /// A step of the phase ended.
    Advanced(Advance<'a>),
    /// The phase ended.
    Finished,
    /// A test failed; its output says how.
    TestFailed { name: &'a str, target: &'a str, output: &'a str },
    /// A test passed, and its output was asked for.
    TestPrinted { name: &'a str, output: &'a str },
    /// A test has its outcome.
    TestEnded(&'a gbt_model::TestEnding),
    /// All selected tests have run.
    Tested { passed: usize, failed: usize, ignored: usize, duration: Duration },
    /// Of all viable mutants, some have verdicts from an earlier run that still hold.
    Reusing { known: usize, all: usize },
    /// A mutant in the file whose text is `source` has a verdict. It comes again if a flaky test changes that.
    Judged { mutant: &'a Mutant, verdict: &'a Verdict, source: &'a str },
    /// The solver's input, or random ones, are about to run on the original and on a mutant.
    ConfirmingKill,
    /// The solver has answered all its questions.
    Solved { questions: usize, duration: Duration },
    /// Some tests were added to a file, or with `None`, it can hold none of them and was left as it was.
    WroteTests { file: &'a camino::Utf8Path, tests: Option<usize> },
    /// The program that makes the search's calls is being compiled.
    CompilingHarness,
    /// The search begins, through so many functions.
    Searching { functions: usize, fitness: gbt_search::Fitness, seed: u64 },
    /// The search has covered more.
    Covered(SearchProgress),
    /// The search has ended.
    Searched(SearchProgress),
    /// So many generated tests are about to be compiled and rerun.
    Checking { tests: usize },
    /// A test is about to run in the order of a script that has so many steps.
    Replaying { test: &'a str, steps: usize },
}

/// A stretch of work whose length is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Running tests, to see what they cover.
    Testing,
    /// Running tests with no mutant on.
    Baseline,
    /// Judging mutants.
    Mutating,
    /// Judging the mutants that each take a build.
    Rebuilding,
    /// Following survivors' errors.
    Explaining,
    /// Recording the inputs that the tests give each function.
    Recording,
    /// Running each mutant on those inputs.
    Measuring,
    /// Asking the solver.
    Solving,
    /// Running tests, to see what they could assert.
    Observing,
    /// Running the inputs or the tests that were found.
    Confirming,
    /// Searching for inputs.
    Searching,
    /// Running tests in other orders.
    Exploring,
}

/// The step of a [`Phase`] that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advance<'a> {
    /// That of the test, function or property of this name.
    Named(&'a str),
    /// That of a mutant.
    Mutant {
        /// How many of the phase have survived so far.
        survivors: usize,
    },
    /// A share of the search's budget.
    Search(SearchProgress),
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct SearchProgress {
    pub evaluations: u64,
    pub elapsed: Duration,
    pub covered: usize,
    pub branches: usize,
}

/// Where events go. Any thread can emit them.
#[derive(Clone)]
pub struct Events(Arc<dyn Fn(Event<'_>) + Send + Sync>);

impl Events {
    /// Events that go to `receive`.
    pub fn new(receive: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(receive))
    }

    /// Passes on one event.
    pub fn emit(&self, event: Event<'_>) {
        (self.0)(event);
    }

    /// Tells of something that the user should know, though the work goes on.
    pub fn warn(&self, message: &str) {
        self.notice(Notice::Warning(message));
    }

    /// Does `work` as a phase, which is finished however the work ends.
    pub fn phase<T>(&self, phase: Phase, steps: usize, work: impl FnOnce() -> T) -> T {
        self.emit(Event::Started { phase, steps });
        let done = work();
        self.emit(Event::Finished);
        done
    }

    /// Ends the step of the test, function or property `name`.
    pub fn advance(&self, name: &str) {
        self.emit(Event::Advanced(Advance::Named(name)));
    }

    /// What was `read` from a store. A file that cannot be read is named in a warning, and counts as absent.
    pub(crate) fn or_warn<T>(&self, read: Result<T, StoreError>) -> Option<T> {
        read.inspect_err(|error| self.warn(&error.to_string())).ok()
    }

    pub(crate) fn waiting_for_store(&self) {
        self.notice(Notice::Blocked("the store"));
    }
}

impl Listener for Events {
    fn notice(&self, notice: Notice<'_>) {
        self.emit(Event::Notice(notice));
    }
}
