//! `replay`: running a test in the order that a script gives.

use super::controlled::{OrderOutcome, run_controlled};
use super::record::build;
use crate::coverage::CounterOptions;
use crate::rewriting::Build;
use crate::{Engine, Event};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::messages::{FailureKind, Script};
use gbt_model::messages::{Reach, SchedulePlan};
use gbt_model::words::some_of;
use gbt_runner::{Error, Result, Selection, TestCase};
use std::time::Duration;

/// How long every thread may stand still, some of them out of sight, before the run is given up.
const PATIENCE: Duration = Duration::from_secs(10);

/// A script, and how to run it.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ReplayRequest {
    pub script: Utf8PathBuf,
    pub selection: Selection,
    /// The most that is redirected.
    pub reach: Reach,
    /// Whether the test stops before each event, and talks to the user's terminal.
    pub stepping: bool,
    /// How often to run it.
    pub repeat: u32,
    /// The time after which a run is ended.
    pub timeout: Duration,
}

/// How the runs of a script ended.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ReplayReport {
    pub test: String,
    pub steps: usize,
    pub failures: u32,
    /// The first of those.
    pub first_failure: Option<ReplayFailure>,
}

/// A run that failed.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ReplayFailure {
    pub kind: FailureKind,
    /// What went wrong, line by line.
    pub details: Vec<String>,
    pub output: String,
}

/// Runs a script. There is no report if the user quit while stepping.
pub fn replay(engine: &Engine, request: &ReplayRequest) -> Result<Option<ReplayReport>> {
    let ReplayRequest { reach, stepping, timeout, .. } = *request;
    let refuse = |reason: String| Error::invalid(format!("{}: {reason}", request.script));
    let script = read(engine, &request.script).map_err(refuse)?;
    let build = build(
        engine,
        &selection(engine, &request.selection, &script),
        CounterOptions::default(),
        reach,
        stepping,
    )?;
    let case = find_test(engine, &build, &script)?.map_err(refuse)?;
    let mut report = ReplayReport {
        test: case.name.clone(),
        steps: script.plan.steps.len(),
        failures: 0,
        first_failure: None,
    };
    engine.events.emit(Event::Replaying { test: &report.test, steps: report.steps });
    let plan = SchedulePlan { stepping, patience: PATIENCE.min(timeout / 2), ..script.plan };
    for _ in 0..request.repeat {
        let run = run_controlled(&case, &plan, timeout)?;
        let (kind, details) = match run.verdict {
            OrderOutcome::Passed => continue,
            OrderOutcome::Quit => return Ok(None),
            OrderOutcome::Refused(reason) => {
                // A panic is often why a later step could not happen.
                if run.output.contains(" panicked at ") {
                    engine.events.emit(Event::Hint(run.output.trim()));
                }
                let remedy = "If the code has changed, `cargo gbt messages --explore` writes new scripts.";
                return Err(refuse(format!("{reason}\n{remedy}")));
            }
            OrderOutcome::Failed(kind, details, _) => (kind, details),
            OrderOutcome::OutOfTime => (
                FailureKind::Hang,
                vec![format!("it was still running after {timeout:?}; `--timeout` allows more")],
            ),
        };
        report.failures += 1;
        report.first_failure.get_or_insert(ReplayFailure { kind, details, output: run.output });
    }
    Ok(Some(report))
}

/// Reads the script at `path`, and checks that its places exist. Reports give paths from the workspace's root.
fn read(engine: &Engine, path: &Utf8Path) -> Result<Script, String> {
    let root = &engine.workspace.root;
    let bytes = std::fs::read(path).or_else(|error| std::fs::read(root.join(path)).map_err(|_| error));
    let script = Script::parse(&bytes.map_err(|error| format!("cannot read it: {error}"))?)
        .map_err(|error| error.to_string())?;
    let steps = script
        .plan
        .steps
        .iter()
        .zip(1..)
        .filter_map(|(step, number)| Some((step.at.as_ref()?, "step", number)));
    let overrides =
        script.plan.overrides.iter().zip(1..).map(|(forced, number)| (&forced.at, "override", number));
    let mut places = steps.chain(overrides).filter(|(at, ..)| !at.file.starts_with('/'));
    match places.find(|(at, ..)| !root.join(&at.file).is_file()) {
        Some((at, what, number)) => Err(format!(
            "{what} {number} is at {at}, but the workspace has no such file; the script is out of date"
        )),
        None => Ok(script),
    }
}

/// What was `asked`, or the script's package if that names none and Cargo would not pick it.
fn selection(engine: &Engine, asked: &Selection, script: &Script) -> Selection {
    let mut selection = asked.clone();
    let package = script.target.as_deref().and_then(|target| target.split("::").next());
    let package = engine
        .workspace
        .packages
        .iter()
        .find(|member| Some(member.name.as_str()) == package && !member.is_default);
    if selection.packages.is_empty() && !selection.workspace {
        selection.packages.extend(package.map(|package| package.name.clone()));
    }
    selection
}

/// The test that `script` names, or why there is none.
fn find_test(engine: &Engine, build: &Build, script: &Script) -> Result<Result<TestCase, String>> {
    let is_doctest = script.test.contains("(line ");
    let tests = if is_doctest {
        build.doctests(&|_| true, &engine.events)?
    } else {
        build.tests_without_doctests(&engine.events)?
    };
    let named: Vec<_> = tests.iter().filter(|case| case.name == script.test).collect();
    let targets = some_of(named.iter().map(|case| case.target.as_str()), 5);
    let fitting: Vec<_> = named
        .iter()
        .filter(|case| script.target.as_ref().is_none_or(|target| *target == case.target))
        .collect();
    Ok(match fitting[..] {
        [case] if case.runs() => Ok((*case).clone()),
        [_] => Err(format!("the test `{}` is ignored; add `-- --include-ignored`", script.test)),
        [] if named.is_empty() => {
            let nearest = tests.iter().min_by_key(|case| strsim::levenshtein(&case.name, &script.test));
            let nearest = nearest.map_or(String::new(), |case| format!(" (the nearest is `{}`)", case.name));
            Err(format!(
                "there is no test `{}`{nearest}; correct `test`, or pass the `--features` that it needs",
                script.test
            ))
        }
        _ => Err(format!("the test `{}` is in {targets}; set `target` to one of them", script.test)),
    })
}
