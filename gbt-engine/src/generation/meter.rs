//! What hears of a search as it goes: the user, and the solver.

use crate::rewriting::Build;
use crate::{Advance, Event, Events, SearchProgress, symbolic};
use gbt_model::{Count, FunctionKey, SiteMap};
use gbt_search::{SearchGuide, SearchOptions, SearchTally};
use gbt_symbolic::{ReachGoal, SolverOptions, SolverVerdict, WorkAllowance};
use std::cell::LazyCell;
use std::time::Duration;

/// The steps of the search's phase, each a share of its budget.
pub const STEPS: usize = 100;

/// The work for one branch. The solver is wanted for what it finds at once.
const PER_BRANCH: Duration = Duration::from_millis(150);

/// Thins out the search's reports: to one for each step of the budget, and one whenever coverage has risen and the
/// time spent has doubled.
pub struct Meter<'a> {
    pub events: &'a Events,
    pub build: &'a Build,
    pub sites: &'a SiteMap,
    pub options: SearchOptions,
    pub total: usize,
    pub steps: usize,
    pub told: Option<SearchTally>,
}

impl SearchGuide for Meter<'_> {
    fn report(&mut self, now: SearchTally) {
        let of_evaluations =
            self.options.evaluations.map_or(0.0, |limit| now.evaluations as f64 / limit as f64);
        while self.steps < STEPS.min((now.spent.max(of_evaluations) * STEPS as f64) as usize) {
            self.steps += 1;
            self.events.emit(Event::Advanced(Advance::Search(self.with_total(now))));
        }
        let is_due = |last: SearchTally| {
            now.branches > last.branches && now.elapsed > last.elapsed * 2 + Duration::from_millis(100)
        };
        if self.told.is_none_or(is_due) {
            self.events.emit(Event::Covered(self.with_total(now)));
            self.told = Some(now);
        }
    }

    fn solve(&mut self, stalled: &[(FunctionKey, Count)], work: &mut Duration) -> Vec<String> {
        let program = LazyCell::new(|| symbolic::load(&self.build.workspace, &self.build.units));
        let call = |(key, taken): &(FunctionKey, Count)| {
            let function = self.sites.functions.iter().find(|function| function.key == *key)?;
            let (fork, index) = function.forks.iter().find_map(|fork| {
                Some((fork, fork.branches.iter().position(|branch| branch.taken == *taken)?))
            })?;
            *work = work.checked_sub(PER_BRANCH)?;
            let options = SolverOptions {
                allowance: WorkAllowance::of(PER_BRANCH),
                ..symbolic::options(&self.build.units)
            };
            let verdict =
                gbt_symbolic::reach(&program, &function.file, ReachGoal::Branch(fork, index), &options);
            *work += options.allowance.left();
            if let Ok(SolverVerdict::Found(witness)) = verdict {
                Some(witness.input.ok()?.call)
            } else {
                None
            }
        };
        stalled.iter().filter_map(call).collect()
    }
}

impl Meter<'_> {
    pub fn with_total(
        &self,
        SearchTally { evaluations, elapsed, branches, .. }: SearchTally,
    ) -> SearchProgress {
        SearchProgress { evaluations, elapsed, covered: branches, branches: self.total }
    }
}
