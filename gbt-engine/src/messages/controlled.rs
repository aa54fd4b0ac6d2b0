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

const PANICKED: &str = " panicked at ";

/// What the message of a panic holds that only passes on that of a thread or a task.
const RELAYS: [&str; 5] =
    ["Any { .. }", "JoinError::Panic", "a scoped thread panicked", "PoisonError", "RecvError"];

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
    let verdict = judge(&run, &log, plan, &case.name);
    Ok(Controlled { log, exit: run.exit, output: run.output, verdict })
}

fn judge(run: &TestRun, log: &Log, plan: &SchedulePlan, test: &str) -> OrderOutcome {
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
            let otherwise =
                || returned_error(&run.output).unwrap_or_else(|| vec![format!("the test {}", run.exit)]);
            let (details, at) = fatal_panic(&run.output, test).unwrap_or_else(|| (otherwise(), None));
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

/// The place and the message of the panic in `output` that made `test` fail.
///
/// That is its own thread's, unless that only passes on another's. Other threads may be meant to panic.
fn fatal_panic(output: &str, test: &str) -> Option<(Vec<String>, Option<Place>)> {
    let panics: Vec<_> =
        output.match_indices(PANICKED).filter_map(|(at, _)| read_panic(output, at)).collect();
    let is_own =
        |thread: &str| [test, "main"].iter().any(|name| thread.contains(&format!("thread '{name}'")));
    let is_relayed =
        |message: &[String]| message.iter().any(|line| RELAYS.iter().any(|sign| line.contains(sign)));
    let own = panics.iter().position(|(thread, _, message)| is_own(thread) && !is_relayed(message));
    let (_, at, message) = panics.get(own.unwrap_or(0))?;
    let earlier = own
        .and_then(|own| panics[..own].last())
        .map(|(_, at, _)| format!("(another thread had panicked at {at})"));
    let details = [format!("panicked at {at}:")].into_iter().chain(message.iter().cloned()).chain(earlier);
    Some((details.collect(), Some(at.clone())))
}

/// What libtest printed in `output` of an `Err` that the test returned.
fn returned_error(output: &str) -> Option<Vec<String>> {
    let lines = output[output.rfind("\nError: ").or(output.find("Error: "))?..]
        .lines()
        .take_while(|line| !line.ends_with("FAILED"));
    Some(lines.filter(|line| !line.is_empty()).take(PANIC_LINES).map(str::to_owned).collect())
}

/// The text that names the thread, the place and the message of the panic that is announced at `offset`.
fn read_panic(output: &str, offset: usize) -> Option<(&str, Place, Vec<String>)> {
    let mut lines = output[offset + PANICKED.len()..].lines();
    // The column is that of the rewritten text.
    let at = lines.next()?.trim_end_matches(':').rsplit_once(':')?.0.parse().ok()?;
    let message = lines.take_while(|line| {
        !line.is_empty() && !line.starts_with("note: run with") && !line.ends_with("FAILED")
    });
    let message = as_written(&Vec::from_iter(message).join("\n"));
    Some((
        output[..offset].rsplit('\n').next()?,
        at,
        message.lines().take(PANIC_LINES).map(str::to_owned).collect(),
    ))
}

/// A panic's `message`, in which `assert!` may have quoted rewritten code.
fn as_written(message: &str) -> String {
    let mut text = message.replace(&format!(".{CALL_PREFIX}await()"), "").replace(CALL_PREFIX, "");
    while let Some(start) = text.find("::__gbt::sync::direct::")
        && let Some(open) = text[start..].find('(')
    {
        let mut depth = 0;
        let close = text[start..].find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ')' && depth == 0
        });
        close.into_iter().for_each(|close| _ = text.remove(start + close));
        text.replace_range(start..=start + open, "");
    }
    text.replace("::__gbt::sync::all::", "std::")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fatal(own: &str) -> Vec<String> {
        let output = format!(
            "\nthread '<unnamed>' (7) panicked at src/a.rs:3:9:\nboom\n\nthread 'tests::t' (6) panicked at src/a.rs:8:5:\n{own}\nFAILED\n"
        );
        fatal_panic(&output, "tests::t").unwrap().0
    }

    #[test]
    fn a_panic_that_is_passed_on_is_shown_where_it_began() {
        assert_eq!(
            fatal("called `Result::unwrap()` on an `Err` value: Any { .. }"),
            ["panicked at src/a.rs:3:", "boom"]
        );
    }

    #[test]
    fn an_error_that_is_returned_is_shown() {
        let output =
            "running 1 test\nError: no reply\n\nCaused by:\n    timed out\ntest t ... FAILED\n\nfailures:\n";
        assert_eq!(returned_error(output).unwrap(), ["Error: no reply", "Caused by:", "    timed out"]);
    }

    #[test]
    fn the_test_s_own_assertion_is_shown_as_it_is_written() {
        let expected = [
            "panicked at src/a.rs:8:",
            "assertion failed: timeout(ms(1), rx.recv()).await",
            "(another thread had panicked at src/a.rs:3)",
        ];
        assert_eq!(
            fatal(
                "assertion failed: timeout(::__gbt::sync::direct::timeout(ms(1)), rx.__gbt_recv()).__gbt_await().await"
            ),
            expected
        );
    }
}
