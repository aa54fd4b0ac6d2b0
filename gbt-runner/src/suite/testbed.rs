//! Where the tests of a build run: how many at once, which take turns, and what they may write.

use crate::isolation::{Needs, NextestSettings, Sandbox, Sharing, Turns};
use crate::launcher::{Launcher, LocalLauncher, TestCase};
use crate::sys::Terminal;
use crate::{CancelToken, Result, in_parallel};
use gbt_store::files;
use std::collections::BTreeSet;
use std::sync::Arc;

/// All that running tests takes, apart from the tests. It needs no build, so a decision that rests on it can be tested
/// with a launcher that starts nothing.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Testbed {
    pub launcher: Arc<dyn Launcher>,
    pub token: CancelToken,
    pub jobs: usize,
    /// Whether there is a terminal for a test to [read](crate::Console::Terminal).
    pub has_terminal: bool,
    nextest: NextestSettings,
    pub sandbox: Arc<Sandbox>,
}

/// What the source says of tests that have not been watched.
#[derive(Clone, Debug)]
pub enum SharingGuess {
    /// They use nothing that processes share.
    Independent,
    /// They may.
    Shared {
        /// The functions and modules whose tests take a lock, which only one process would see.
        turn_takers: BTreeSet<String>,
    },
}

impl Testbed {
    /// One whose processes are started by `launcher`, and for which the user has set nothing.
    pub fn with(launcher: Arc<dyn Launcher>, token: CancelToken, jobs: usize) -> Self {
        let (has_terminal, nextest, sandbox) = Default::default();
        Self { launcher, token, jobs, has_terminal, nextest, sandbox }
    }

    /// One that starts processes on this machine.
    pub(crate) fn local(
        sandbox: Sandbox,
        terminal: Option<Terminal>,
        nextest: NextestSettings,
        token: &CancelToken,
        jobs: usize,
    ) -> Self {
        let (sandbox, has_terminal) = (Arc::new(sandbox), terminal.is_some());
        let launcher = Arc::new(LocalLauncher::new(sandbox.clone(), terminal, token.clone()));
        Self { launcher, token: token.clone(), jobs, has_terminal, nextest, sandbox }
    }

    /// Calls `run` with the index of each of `tests`, and returns the results in that order.
    ///
    /// If the code uses what processes share, one target runs at a time, and so do those of its tests that take a lock.
    /// That guess spares tests from meeting; a caller must still run alone those that fail.
    pub fn by_target<R: Send>(
        &self,
        tests: &[TestCase],
        guess: impl FnOnce() -> SharingGuess,
        run: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (mut turns, indices) = (self.nextest.turns(tests, self.jobs), Vec::from_iter(0..tests.len()));
        let guess = if self.jobs > 1 { guess() } else { SharingGuess::Independent };
        if let SharingGuess::Shared { turn_takers } = &guess {
            let takes_turns =
                |test: &usize| tests[*test].name.split("::").any(|name| turn_takers.contains(name));
            turns.add(1, indices.iter().copied().filter(takes_turns).map(|test| (test, 1)));
        }
        let (is_independent, mut results) = (matches!(guess, SharingGuess::Independent), Vec::new());
        for stage in indices.chunk_by(|one, next| is_independent || tests[*one].target == tests[*next].target)
        {
            results.extend(in_parallel(stage, self.jobs, |&test| {
                let _turn = turns.take(&[test]);
                run(test)
            })?);
        }
        Ok(results)
    }

    /// The turns that `tests` take, once their `needs` are known.
    pub fn turns(&self, tests: &[TestCase], needs: &[Needs], sharing: Sharing) -> Turns {
        let footprints: Vec<_> = needs.iter().map(|needs| needs.footprint.as_ref()).collect();
        let mut turns = self.nextest.turns(tests, self.jobs).with_footprints(&footprints, sharing);
        // Whatever the user allows: the guard of one copy would take the other's changes for the user's files.
        for (test, _) in needs.iter().enumerate().filter(|(_, needs)| !self.sandbox.granted(needs).is_empty())
        {
            turns.add(1, [(test, 1)]);
        }
        turns
    }

    /// Does `run`, and then clears away what tests with `needs` have left in the target directory, though on the
    /// original they do not. A lock file that stayed would fail them in every later run.
    pub fn tidying<'a, T>(&self, needs: impl Iterator<Item = &'a Needs>, run: impl FnOnce() -> T) -> T {
        let transient = Vec::from_iter(needs.flat_map(|needs| self.sandbox.transient(needs)));
        let ran = run();
        transient.into_iter().for_each(|path| _ = files::remove(path));
        ran
    }
}
