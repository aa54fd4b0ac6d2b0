//! What a mutant may use before it is stopped.

use gbt_analysis::mutation::Profile;
use std::time::Duration;

/// A test that takes less is run more often, to learn more about it.
pub const QUICK: Duration = Duration::from_millis(250);

/// How long one mutant's brief runs may be waited for in vain. The rest then get their full limits.
pub const PATIENCE: Duration = Duration::from_secs(2);

/// What the short limits allow besides twice the steps of the original, and its time by the usual factor.
const BRIEF_STEPS: u64 = 100_000;
const BRIEF_TIME: Duration = Duration::from_millis(400);

const STEP_FACTOR: u64 = 20;
const SPARE_STEPS: u64 = 4_000_000;
/// A thread that waits by spinning takes as many steps as the scheduler lets it.
const SPARE_STEPS_WITH_THREADS: u64 = 200_000_000;
const TIME_FACTOR: u32 = 5;
const SPARE_TIME: Duration = Duration::from_secs(3);
const CONTROL_FACTOR: u32 = 3;
const MEMORY: u64 = 2 << 30;

/// The limits that the user chose. The others are derived from the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowance {
    /// Time on the clock, for each test.
    pub time: Option<Duration>,
    /// Time on the clock, for each test on the original. By default there is no limit.
    pub baseline_time: Option<Duration>,
    /// Steps, for each test.
    pub steps: Option<u64>,
    /// Bytes, for each process.
    pub memory: Option<u64>,
    /// Whether a test may always run beside a copy of itself.
    pub overlap: bool,
}

impl Allowance {
    /// The short limits of one process that runs `tests`.
    pub(crate) fn shortened(self, tests: &[&Profile]) -> Self {
        let steps = tests.iter().map(|test| test.seen.steps * 2).sum::<u64>() + BRIEF_STEPS;
        let time = tests.iter().map(|test| test.duration).sum::<Duration>() * TIME_FACTOR + BRIEF_TIME;
        let (may_spin, full) = (tests.iter().any(|test| test.seen.threads), self.steps_for(tests));
        let steps = if may_spin { full } else { steps.min(full) };
        Self { steps: Some(steps), time: Some(time.min(self.time_for(tests))), ..self }
    }

    /// The steps that one process may take to run `tests`.
    pub(crate) fn steps_for(self, tests: &[&Profile]) -> u64 {
        let spare =
            if tests.iter().any(|test| test.seen.threads) { SPARE_STEPS_WITH_THREADS } else { SPARE_STEPS };
        let baseline: u64 = tests.iter().map(|test| test.seen.steps).sum();
        self.steps.unwrap_or(baseline.saturating_mul(STEP_FACTOR).saturating_add(spare))
    }

    /// The time that one process may take to run `tests`.
    pub(crate) fn time_for(self, tests: &[&Profile]) -> Duration {
        self.time
            .unwrap_or(tests.iter().map(|test| test.duration).sum::<Duration>() * TIME_FACTOR + SPARE_TIME)
    }

    /// The time for `tests` on the original, once they are known to end. A limit that is meant for mutants, and too
    /// tight, must not make them look flaky.
    pub(crate) fn control_time(self, tests: &[&Profile]) -> Duration {
        Self { time: None, ..self }.time_for(tests) * CONTROL_FACTOR
    }

    /// The bytes that one process may use.
    pub(crate) fn memory(self) -> u64 {
        self.memory.unwrap_or(MEMORY)
    }
}
