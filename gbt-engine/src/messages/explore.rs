//! Runs one test in other orders.

use super::failures::Investigation;
use super::{OrderOutcome, run_controlled};
use crate::rewriting::Build;
use crate::source_facts::SourceFacts;
use crate::{Events, Phase};
use gbt_analysis::messages::{Exploration, Explorer, ExplorerLimits, Failure};
use gbt_model::messages::SchedulePlan;
use gbt_model::{Outcome, Test};
use gbt_runner::{Confinement, Launch, Limits, Needs, Result, TestCase, Workspace, in_parallel, warn_of};
use gbt_store::Store;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// How often a test must fail in one way to be reported, if no script repeats that.
const UNREPEATED: u32 = 2;

/// What the exploration of one test may cost.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How many runs.
    pub runs: u32,
    /// The time after which no run is started.
    pub time: Duration,
    /// The longest timeout that is made to run out.
    pub max_wait: Duration,
    /// The longest that a thread is held up while time passes, if the user says.
    pub max_delay: Option<Duration>,
    /// It decides the random orders.
    pub seed: u64,
}

/// Explores each of `tests`, which come with how they ended when they ran freely.
///
/// A test that met another would seem to fail in some order, so each is watched first, to learn with which it must
/// take turns.
pub fn explore_all(
    build: &Build,
    tests: &[(&TestCase, &Test)],
    budget: Budget,
    store: &Store,
    events: &Events,
) -> Result<Vec<Exploration>> {
    let (cases, workspace) =
        (Vec::from_iter(tests.iter().map(|(case, _)| (*case).clone())), &build.workspace);
    let watch = |test: usize| {
        let limits = Limits { time: Some(patience(tests[test].1, budget)), memory: None };
        let launch = Launch { limits, confinement: Confinement::Watched, ..Launch::test(&cases[test]) };
        Ok(Needs { footprint: cases[test].launch(&launch)?.footprint, ..Needs::default() })
    };
    let source = SourceFacts::of(build);
    let needs = build.testbed.by_target(&cases, || source.guess(), watch)?;
    let is_dependent = |test: &usize| build.accompanied.lock().contains(&cases[*test].key());
    let (dependent, chosen): (Vec<_>, Vec<_>) = (0..cases.len()).partition(is_dependent);
    warn_of(
        events,
        "fails in a process of its own, so it is not explored",
        dependent.iter().map(|test| &cases[*test].name),
    );
    let turns = build.testbed.turns(&cases, &needs, source.sharing(false));
    events.phase(Phase::Exploring, chosen.len(), || {
        in_parallel(&chosen, build.testbed.jobs, |&test| {
            let (_turn, (case, baseline)) = (turns.take(&[test]), tests[test]);
            explore(case, baseline, budget, workspace, store).inspect(|_| events.advance(&case.name))
        })
    })
}

/// How long a run may stand still.
fn patience(baseline: &Test, budget: Budget) -> Duration {
    Duration::from_secs(5) + baseline.duration.unwrap_or_default().min(budget.time) * 3
}

/// Explores `case`, which ended as `baseline` when it ran freely, and saves a script for each way in which it fails.
fn explore(
    case: &TestCase,
    baseline: &Test,
    budget: Budget,
    workspace: &Workspace,
    store: &Store,
) -> Result<Exploration> {
    let (usual, Budget { runs, max_wait, seed, .. }) = (baseline.duration.unwrap_or_default(), budget);
    let (patience, start) = (patience(baseline, budget), Instant::now());
    let limit = (patience + usual.min(budget.time) * 2).saturating_add(max_wait.saturating_mul(2));
    let (horizon, max_sleep) =
        ((patience + usual) * 3, budget.max_delay.unwrap_or(usual.max(max_wait).max(Duration::from_secs(1))));
    let (test, target) = (case.name.clone(), case.target.clone());
    let run_in = |plan, real_time| {
        let plan = SchedulePlan { lenient: true, patience, horizon, max_wait, max_sleep, real_time, ..plan };
        run_controlled(case, &plan, limit)
    };
    let (mut run, mut real_time) = (run_in(SchedulePlan::default(), false)?, false);
    // It may wait for something that keeps real time, such as a thread in a C library.
    if run.verdict != OrderOutcome::Passed && baseline.outcome == Outcome::Passed {
        let again = run_in(SchedulePlan::default(), true)?;
        if again.verdict == OrderOutcome::Passed {
            (run, real_time) = (again, true);
        }
    }
    if run.verdict == OrderOutcome::Passed && run.log.threads.is_empty() {
        let unwatched = ["the process that it starts, in which its threads run".to_owned()].into();
        return Ok(Exploration { test, target, runs: 1, unwatched, ..Exploration::default() });
    }
    let investigation =
        Investigation { case, workspace, store, patience, horizon, limit, real_time, time: budget.time / 3 };
    let mut explorer = Explorer::new(ExplorerLimits { runs, max_wait, seed });
    let (mut failures, mut first_failure, mut undecided) = (Vec::<Failure>::new(), None, 0);
    let (mut attempts, mut investigating) = (BTreeMap::<_, u32>::new(), Duration::ZERO);
    loop {
        explorer.learn(&run.log, run.verdict == OrderOutcome::Passed);
        undecided += u32::from(run.verdict == OrderOutcome::OutOfTime);
        if let OrderOutcome::Failed(kind, _, at) = &run.verdict
            && !failures.iter().any(|known| (known.kind, &known.at) == (*kind, at))
        {
            let (attempts, began) = (attempts.entry((*kind, at.clone())).or_default(), Instant::now());
            *attempts += 1;
            match investigation.confirm(&run, *attempts == UNREPEATED)? {
                Some(failure) => {
                    first_failure.get_or_insert(explorer.runs());
                    failures.push(failure);
                }
                None => undecided += 1,
            }
            investigating += began.elapsed();
        }
        // A test that fails both freely and in the default order most likely fails in every order.
        let broken = baseline.outcome == Outcome::Failed
            && explorer.runs() == 1
            && run.verdict != OrderOutcome::Passed;
        let goes_on = explorer.runs() < runs && start.elapsed() - investigating < budget.time && !broken;
        let Some(plan) = goes_on.then(|| explorer.next_plan()).flatten() else { break };
        run = run_in(plan, real_time)?;
    }
    let found = explorer.finish();
    let complete = found.complete && undecided == 0;
    Ok(Exploration { test, target, failures, first_failure, undecided, complete, real_time, ..found })
}
