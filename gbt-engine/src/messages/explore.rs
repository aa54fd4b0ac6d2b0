//! Runs one test in other orders.

use super::{Controlled, OrderOutcome, run_controlled, scripts};
use crate::rewriting::Build;
use crate::source_facts::SourceFacts;
use crate::{Events, Phase};
use gbt_analysis::messages::{Exploration, Explorer, Failure};
use gbt_model::messages::SchedulePlan;
use gbt_model::{Outcome, Test};
use gbt_runner::{Confinement, Launch, Limits, Needs, Result, TestCase, Workspace, in_parallel, warn_of};
use gbt_store::Store;
use std::time::{Duration, Instant};

/// How many events of a failing run are kept for its diagram.
const DIAGRAM_EVENTS: usize = 400;

/// What the exploration of one test may cost.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How many runs.
    pub runs: u32,
    /// The time after which no run is started.
    pub time: Duration,
    /// The longest timeout that is waited out.
    pub max_wait: Duration,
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

/// Explores `case`, which ended as `baseline` when it ran freely, and saves a script for each failing order.
fn explore(
    case: &TestCase,
    baseline: &Test,
    budget: Budget,
    workspace: &Workspace,
    store: &Store,
) -> Result<Exploration> {
    let usual = baseline.duration.unwrap_or_default().min(budget.time);
    let patience = patience(baseline, budget);
    let (limit, start) =
        ((patience + usual * 2).saturating_add(budget.max_wait.saturating_mul(2)), Instant::now());
    let (mut explorer, mut failures, mut undecided) =
        (Explorer::new(budget.max_wait), Vec::<Failure>::new(), 0);
    let mut next = Some(SchedulePlan { lenient: true, ..SchedulePlan::default() });
    while let Some(plan) = next {
        let run = run_controlled(case, &SchedulePlan { patience, ..plan }, limit)?;
        explorer.learn(&run.log, run.verdict == OrderOutcome::Passed);
        undecided += u32::from(run.verdict == OrderOutcome::OutOfTime);
        if let OrderOutcome::Failed(kind, details, at) = run.verdict.clone() {
            let mut failure = Failure { kind, details, at, script: String::new(), log: None };
            let script = scripts::script_of(case, &run);
            let text = script.to_toml(&heading(case, &failure));
            failure.script =
                workspace.relative(&scripts::save(&store.folder().join("scripts"), &case.name, &text)?);
            if !failures.iter().any(|other| other.resembles(&failure)) {
                let again = run_controlled(case, &SchedulePlan { patience, ..script.plan }, limit)?;
                confirm(&mut failure, run, &again);
            }
            if failures.iter().all(|other| other.script != failure.script) {
                failures.push(failure);
            }
        }
        // A test that fails both freely and in the default order most likely fails in every order.
        let broken = baseline.outcome == Outcome::Failed && explorer.runs() == 1 && !failures.is_empty();
        let goes_on = explorer.runs() < budget.runs && start.elapsed() < budget.time && !broken;
        next = goes_on.then(|| explorer.next_plan()).flatten();
    }
    Ok(Exploration {
        test: case.name.clone(),
        target: case.target.clone(),
        failures,
        undecided,
        ..explorer.finish()
    })
}

/// Keeps the diagram of the first failure of its kind, and says so if its script did not fail `again`.
fn confirm(failure: &mut Failure, run: Controlled, again: &Controlled) {
    let mut log = run.log;
    if let Some(cut) = log.events.keys().nth(DIAGRAM_EVENTS).copied() {
        log.events.split_off(&cut);
        log.truncated = true;
    }
    failure.log = Some(log);
    if !matches!(again.verdict, OrderOutcome::Failed(kind, ..) if kind == failure.kind) {
        failure
            .details
            .push("(its script did not fail again: something besides the order varies)".to_owned());
    }
}

fn heading(case: &TestCase, failure: &Failure) -> Vec<String> {
    let first = format!("An order in which {} ends in a {}:", case.name, failure.kind.word());
    let details = failure.details.iter().map(|line| format!("    {line}"));
    let last = "Run it with `cargo gbt replay`. Delete steps to leave them to the scheduler.".to_owned();
    [first].into_iter().chain(details).chain([last]).collect()
}
