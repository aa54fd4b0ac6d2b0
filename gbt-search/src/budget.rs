//! Budgets, which count work and not time, so that a busy machine gives the same answer.
//!
//! Work is priced in nanoseconds of an ordinary machine. The clock only guards against a price that is far too low.

use crate::{Candidate, Evaluator, Execution, Scrutiny};
use gbt_model::generation::CandidateEnding;
use std::io;
use std::time::{Duration, Instant};

const PER_REQUEST: u64 = 14_000;
const PER_RUN: u64 = 4_500;
const PER_STEP: u64 = 25;
const PER_CHECK: u64 = 1_400;
const PER_PROBE: u64 = 120;
/// For each thousand of a candidate's size.
const PER_SIZE: u64 = 180;
const PER_PANIC: u64 = 9_000;
const PER_BACKTRACE: u64 = 60_000_000;
const PER_PROCESS: u64 = 4_000_000;
const PER_MILLISECOND: u64 = 1_100_000;
const PER_TIMEOUT: u64 = 2_000_000_000;

/// The clock ends a search that has taken this many times its budget, and this much more.
const GRACE: (u32, Duration) = (4, Duration::from_secs(20));

/// Under a deadline, the work that a stage is promised may take so many times its price, and this much more.
const OVERTIME: (u32, Duration) = (4, Duration::from_secs(1));

/// An evaluator, with the work that it has done and may do.
pub(crate) struct WorkMeter<'a> {
    pub evaluator: &'a mut dyn Evaluator,
    /// All the work that there is, if it is limited.
    total: Option<u64>,
    pub spent: u64,
    /// The part of that which went to waiting.
    waited: u64,
    /// Where the present stage ends.
    pub limit: u64,
    guard: Option<Instant>,
    /// Whether the clock has cut something short.
    pub is_late: bool,
    /// The time on the clock that the stages share out, if there is a deadline; and where the present one's share ends.
    window: Option<(Instant, Duration)>,
    cutoff: Option<Instant>,
    /// The work that the present stage gets even after its cutoff, and the time by which it must have done that.
    least: u64,
    overdue: Option<Instant>,
    /// Whether a stage has ended at its cutoff.
    pub was_cut: bool,
}

impl<'a> WorkMeter<'a> {
    pub fn new(evaluator: &'a mut dyn Evaluator, budget: Option<Duration>) -> Self {
        let total = budget.map(|budget| u64::try_from(budget.as_nanos()).unwrap_or(u64::MAX));
        let guard = budget.and_then(|budget| {
            Instant::now().checked_add(budget.saturating_mul(GRACE.0).saturating_add(GRACE.1))
        });
        Self {
            evaluator,
            total,
            spent: 0,
            waited: 0,
            limit: total.unwrap_or(u64::MAX),
            guard,
            is_late: false,
            window: None,
            cutoff: None,
            least: 0,
            overdue: None,
            was_cut: false,
        }
    }

    /// Has each stage also end at its share of the time until `deadline`.
    pub fn until(self, deadline: Option<Instant>) -> Self {
        let now = Instant::now();
        Self { window: deadline.map(|deadline| (now, deadline.saturating_duration_since(now))), ..self }
    }

    /// How many percent of the budget are spent: of the work, or of the time once that has run short.
    pub fn percent(&self) -> u64 {
        let time =
            self.window.filter(|_| self.was_cut).map(|(start, all)| start.elapsed().div_duration_f64(all));
        (100.0 * self.shares()[1].max(time.unwrap_or_default()).min(1.0)) as u64
    }

    /// Starts a stage that ends once `percent` of the budget is spent, but gets `at_least` so much.
    pub fn stage(&mut self, percent: u64, at_least: Duration) {
        self.least = self.spent.saturating_add(at_least.as_nanos() as u64);
        self.limit = self.total.map_or(u64::MAX, |total| self.least.max(total / 100 * percent));
        self.cutoff = self.window.map(|(start, all)| start + all / 100 * percent as u32);
        self.overdue = Instant::now().checked_add(at_least * OVERTIME.0 + OVERTIME.1);
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.limit || self.is_late
    }

    /// How much of the stage's work, or of the whole budget, is done.
    pub fn shares(&self) -> [f64; 2] {
        [Some(self.limit), self.total].map(|end| end.map_or(0.0, |end| self.spent as f64 / end as f64))
    }

    /// Runs `trials`, or as many as come before a slow one.
    pub fn run(&mut self, trials: &[(&Candidate, Scrutiny)]) -> io::Result<Vec<Execution>> {
        let Some((_, first)) = trials.first() else { return Ok(Vec::new()) };
        let may_wait = matches!(first, Scrutiny::Confirm | Scrutiny::Inspect { .. })
            || self.waited <= self.spent / 8 + 300_000_000;
        let executions = self.evaluator.evaluate(trials, may_wait)?;
        self.spent += if first.is_fresh() { PER_PROCESS } else { PER_REQUEST };
        for ((candidate, _), execution) in trials.iter().zip(&executions) {
            self.waited += u64::from(execution.waited) * PER_MILLISECOND;
            self.spent += price(execution) + candidate.size() * PER_SIZE / 1000;
        }
        let has_passed = |time: Option<Instant>| time.is_some_and(|time| Instant::now() >= time);
        self.is_late |= has_passed(self.guard);
        if self.spent < self.limit
            && has_passed(self.cutoff)
            && (self.spent >= self.least || has_passed(self.overdue))
        {
            (self.limit, self.was_cut) = (self.spent, true);
        }
        Ok(executions)
    }

    pub fn run_one(&mut self, candidate: &Candidate, how: Scrutiny) -> io::Result<Execution> {
        self.run(&[(candidate, how)])?.pop().ok_or_else(|| io::Error::other("the evaluator ran nothing"))
    }
}

fn price(execution: &Execution) -> u64 {
    let ending = match &execution.ending {
        CandidateEnding::TimedOut => PER_TIMEOUT,
        CandidateEnding::Crashed(_) | CandidateEnding::Escaped | CandidateEnding::OutOfSteps => PER_PROCESS,
        CandidateEnding::Panicked(panic) if !panic.frames.is_empty() => PER_BACKTRACE,
        CandidateEnding::Panicked(_) => PER_PANIC,
        _ => 0,
    };
    let probes = (execution.gaps.len() + execution.sites.len() + execution.counters.len() / 4) as u64;
    let seen = execution.checks.len() as u64 * PER_CHECK + probes * PER_PROBE;
    PER_RUN
        + ending
        + seen
        + execution.work().min(1 << 32) * PER_STEP
        + u64::from(execution.waited) * PER_MILLISECOND
}
