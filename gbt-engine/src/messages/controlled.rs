//! Runs one test under a plan, and says what came of it.

use gbt_analysis::messages::FailureKind;
use gbt_model::Outcome;
use gbt_model::messages::{CALL_PREFIX, Ending, Log, PLAN_VAR, Place, SchedulePlan};
use gbt_model::wire::Wire;
use gbt_runner::{Console, Error, Exit, Launch, Limits, Mail, Result, TestCase, TestRun};
use std::time::Duration;

const PLAN_FILE: &str = "plan";

/// How many threads a pool of tokio's has under control, unless the test says. A script must not depend on the machine.
const WORKERS: (&str, &str) = ("TOKIO_WORKER_THREADS", "4");

/// The longest sleep that overtakes a thread which polls, in the replay of a script.
const REPLAY_SLEEP: Duration = Duration::from_secs(5);

/// How many lines of a panic's message are kept.
const PANIC_LINES: usize = 4;

/// A run under control.
#[derive(Clone, Debug)]
pub struct Controlled {
    /// What its threads did.
    pub log: Log,
    pub exit: Exit,
    /// What it printed, unless the user was stepping.
    pub output: String,
    pub verdict: OrderOutcome,
}

/// What a [`Controlled`] run amounts to.
#[derive(Clone, Debug, PartialEq)]
pub enum OrderOutcome {
    Passed,
    /// It failed in this way; the lines say more, and the place is the one to look at first.
    Failed(FailureKind, Vec<String>, Option<Place>),
    /// The plan could not be followed, for this reason.
    Refused(String),
    /// It was still at work when its time ran out.
    OutOfTime,
    /// The user stopped stepping.
    Quit,
}

/// `script` as a replay runs it. Shrinking runs its scripts so too, so that they give the same order.
pub fn for_replay(script: SchedulePlan, patience: Duration, horizon: Duration) -> SchedulePlan {
    SchedulePlan { patience, horizon, max_wait: REPLAY_SLEEP, max_sleep: REPLAY_SLEEP, ..script }
}

/// Runs `case` under `plan`, for `limit` at most. With [`SchedulePlan::stepping`] it has the terminal, and no limit.
pub fn run_controlled(case: &TestCase, plan: &SchedulePlan, limit: Duration) -> Result<Controlled> {
    let given = Some((PLAN_FILE, plan.to_bytes()));
    let run = case.launch(&Launch {
        env: vec![("RUST_BACKTRACE", "0".into()), (WORKERS.0, WORKERS.1.into())],
        limits: Limits { time: Some(limit), memory: None },
        console: if plan.stepping { Console::User } else { Console::Captured },
        traces: true,
        mail: Some(Mail { variable: PLAN_VAR, named: Some(PLAN_FILE), given, wanted: None, mark: None }),
        ..Launch::test(case)
    })?;
    let unreadable = |error| Error::Invalid(format!("the trace of {} cannot be read, as {error}", case.name));
    let log = run.recording().map_err(unreadable)?.0.messages;
    let verdict = judge(&run, &log, plan);
    Ok(Controlled { log, exit: run.exit, output: run.output, verdict })
}

fn judge(run: &TestRun, log: &Log, plan: &SchedulePlan) -> OrderOutcome {
    let stuck = |kind, threads: &[gbt_model::messages::Waiting]| {
        let at = threads.iter().map(|thread| &thread.at).min().cloned();
        OrderOutcome::Failed(kind, threads.iter().map(ToString::to_string).collect(), at)
    };
    match &log.ending {
        Some(Ending::Refused(reason)) => return OrderOutcome::Refused(reason.clone()),
        Some(Ending::Quit) => return OrderOutcome::Quit,
        _ => {}
    }
    if let Some(reason) = unfulfilled(run, log, plan).filter(|_| !plan.lenient) {
        return OrderOutcome::Refused(reason);
    }
    match &log.ending {
        Some(Ending::Deadlock(threads)) => stuck(FailureKind::Deadlock, threads),
        Some(Ending::Stalled(threads)) => stuck(FailureKind::Hang, threads),
        _ if run.exit == Exit::TimedOut => OrderOutcome::OutOfTime,
        _ if run.outcome == Outcome::Passed => OrderOutcome::Passed,
        _ => {
            let (details, at) =
                first_panic(&run.output).unwrap_or_else(|| (vec![format!("the test {}", run.exit)], None));
            OrderOutcome::Failed(FailureKind::Failed, details, at)
        }
    }
}

/// What `plan` asked for and the process ended without.
fn unfulfilled(run: &TestRun, log: &Log, plan: &SchedulePlan) -> Option<String> {
    let why = match log.threads.is_empty() {
        true => "the test uses no channel, lock or thread that gbt watches".to_owned(),
        false if log.ending.is_some() => "the threads came to a standstill first".to_owned(),
        false => format!("the test {} first", run.exit),
    };
    let done = log.events.values().filter_map(|event| event.step).max().map_or(0, |last| last as usize + 1);
    if let Some(step) = plan.steps.get(done) {
        return Some(format!("step {} ({step}) cannot happen: {why}", done + 1));
    }
    if plan.window.is_some() && log.threads.is_empty() {
        return Some(format!("the window never opened: {why}"));
    }
    let (index, unused) = (0..).zip(&plan.overrides).find(|(index, _)| !log.overridden.contains(index))?;
    Some(format!(
        "override {} cannot happen: no such message was sent or received at {}",
        index + 1,
        unused.at
    ))
}

/// The place and the message of the first panic in `output`.
fn first_panic(output: &str) -> Option<(Vec<String>, Option<Place>)> {
    let mut lines = output.split_once(" panicked at ")?.1.lines();
    // The column is that of the rewritten text.
    let at: Place = lines.next()?.trim_end_matches(':').rsplit_once(':')?.0.parse().ok()?;
    let message =
        lines.take_while(|line| !line.is_empty() && !line.starts_with("note: run with") && *line != "FAILED");
    let details = [format!("panicked at {at}:")].into_iter().chain(message.take(PANIC_LINES).map(as_written));
    Some((details.collect(), Some(at)))
}

/// A `line` of a panic's message, in which `assert!` may have quoted rewritten code.
fn as_written(line: &str) -> String {
    let line = line.replace(&format!(".{CALL_PREFIX}await()"), "").replace(CALL_PREFIX, "");
    line.replace("::__gbt::sync::all::", "std::").replace("::__gbt::sync::direct::", "")
}
