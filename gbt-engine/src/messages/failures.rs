//! Makes a failing run into a failure that can be shown: one that repeats, with a short script and its story.

use super::controlled::for_replay;
use super::{Controlled, OrderOutcome, run_controlled, scripts};
use gbt_analysis::messages::{Anchor, Failure, FailureKind, Script, shrink, steps_of, story};
use gbt_model::messages::{MAIN_THREAD, OUTSIDE_THREAD, Op, SchedulePlan, Step};
use gbt_runner::{Exit, Result, TestCase, Workspace};
use gbt_store::Store;
use std::time::{Duration, Instant};

/// How many events of a failing run are kept for its diagram.
const DIAGRAM_EVENTS: usize = 400;

/// How many runs may go into shrinking one script.
const SHRINKING_RUNS: u32 = 200;

/// How often in a row a shrunk script must fail.
const CONFIRMATIONS: u32 = 3;

/// libtest's exit code after a failure, by which time the test's thread has ended.
const TEST_FAILED: Exit = Exit::Code(101);

/// The terms under which the failures of one test are looked into. The durations are those of its runs.
pub struct Investigation<'a> {
    pub case: &'a TestCase,
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    pub patience: Duration,
    pub horizon: Duration,
    pub limit: Duration,
    pub real_time: bool,
    /// How long one script may be shrunk.
    pub time: Duration,
}

impl Investigation<'_> {
    /// The failure of `run`, with its script saved. There is none if no script repeats it, unless it `is_known_to_recur`.
    pub fn confirm(&self, run: &Controlled, is_known_to_recur: bool) -> Result<Option<Failure>> {
        let (mut whole, start) = (steps_to_failure(run), Instant::now());
        let mut repeated = self.repeat(&whole, run)?;
        // The threads of a dependency can have other names in each run.
        let named: Vec<_> =
            whole.iter().filter(|step| !step.thread.starts_with(OUTSIDE_THREAD)).cloned().collect();
        if named.len() < whole.len()
            && let Some(again) = self.repeat(&named, run)?
        {
            (whole, repeated) = (named, Some(again));
        }
        let Some(repeated) = repeated else {
            let remark = "(its script did not fail again: something besides the order varies)";
            return is_known_to_recur.then(|| self.save(whole, run, Some(remark))).transpose();
        };
        let (mut runs, mut trouble) = (0, Ok(()));
        let short = shrink(whole.clone(), |steps| {
            runs += 1;
            let goes_on = runs <= SHRINKING_RUNS && start.elapsed() < self.time && trouble.is_ok();
            let again = goes_on.then(|| self.repeat(steps, run))?;
            again.map(|again| again.is_some()).map_err(|error| trouble = Err(error)).ok()
        });
        trouble?;
        let mut last = None;
        for _ in 0..if start.elapsed() < self.time { CONFIRMATIONS } else { 1 } {
            last = self.repeat(&short, run)?;
            if last.is_none() {
                break;
            }
        }
        let (steps, run) = last.map_or((whole, repeated), |run| (short, run));
        self.save(steps, &run, None).map(Some)
    }

    /// The run of `steps`, if it fails as `first` did.
    fn repeat(&self, steps: &[Step], first: &Controlled) -> Result<Option<Controlled>> {
        let run = run_controlled(
            self.case,
            &for_replay(self.plan(steps.to_vec()), self.patience, self.horizon),
            self.limit,
        )?;
        let is_alike = match (&run.verdict, &first.verdict) {
            (OrderOutcome::Failed(kind, _, at), OrderOutcome::Failed(first, _, first_at)) => {
                (kind, at) == (first, first_at)
            }
            _ => false,
        };
        Ok(is_alike.then_some(run))
    }

    fn plan(&self, steps: Vec<Step>) -> SchedulePlan {
        SchedulePlan { steps, real_time: self.real_time, ..SchedulePlan::default() }
    }

    fn save(&self, steps: Vec<Step>, run: &Controlled, remark: Option<&str>) -> Result<Failure> {
        let (case, root, plan) = (self.case, &self.workspace.root, self.plan(steps));
        let (kind, mut details, at) = match run.verdict.clone() {
            OrderOutcome::Failed(kind, details, at) => (kind, details, at),
            _ => (FailureKind::Failed, Vec::new(), None),
        };
        details.extend(remark.map(str::to_owned));
        let lines = Anchor::places(&plan)
            .into_iter()
            .filter_map(|at| Some((at.clone(), scripts::anchor(root, &at)?)))
            .collect();
        let script = Script { test: case.name.clone(), target: Some(case.target.clone()), plan, lines };
        let first = format!("An order in which {} ends in a {}:", case.name, kind.word());
        let last = "Run it with `cargo gbt replay`. What no step names happens as it is needed.".to_owned();
        let heading: Vec<_> = [first]
            .into_iter()
            .chain(details.iter().map(|line| format!("    {line}")))
            .chain([last])
            .collect();
        let path =
            scripts::save(&self.store.folder().join("scripts"), &case.name, &script.to_toml(&heading))?;
        let story =
            story(&run.log, |at| scripts::anchor(root, at).map(|anchor| anchor.code).unwrap_or_default());
        let (mut log, held_up) =
            (run.log.clone(), run.log.notes.held_up.as_ref().map_or(Duration::ZERO, |held| held.time));
        if let Some(cut) = log.events.keys().nth(DIAGRAM_EVENTS).copied() {
            log.events.split_off(&cut);
            log.truncated = true;
        }
        Ok(Failure {
            kind,
            details,
            at,
            script: self.workspace.relative(&path),
            log: Some(log),
            story,
            held_up,
        })
    }
}

/// The steps of `run`, without what happened after its failure.
fn steps_to_failure(run: &Controlled) -> Vec<Step> {
    let mut steps = steps_of(&run.log);
    let is_afterwards =
        |step: &mut Step| step.op == Op::Cancel || run.exit == TEST_FAILED && step.thread != MAIN_THREAD;
    while steps.pop_if(is_afterwards).is_some() {}
    steps
}
