//! `replay`: running a test in the order that a script gives.

use super::controlled::{OrderOutcome, for_replay, run_controlled};
use super::record::build;
use super::scripts;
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

const REMEDY: &str = "If the code has changed, `--regression` runs what is left of the order, and `cargo gbt messages --explore` writes new scripts.";

/// Some scripts, and how to run them.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ReplayRequest {
    /// Their files, or folders of those.
    pub scripts: Vec<Utf8PathBuf>,
    /// Whether an order that the program can no longer take is followed as far as it goes, and is no error.
    pub regression: bool,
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
    pub script: Utf8PathBuf,
    pub test: String,
    pub steps: usize,
    pub failures: u32,
    /// The first of those.
    pub first_failure: Option<ReplayFailure>,
    /// Why the script was not followed to its end, if it was not.
    pub departure: Option<String>,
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

/// Runs the scripts, and gives `show` the report of each. It stops if the user quits while stepping.
pub fn replay(
    engine: &Engine,
    request: &ReplayRequest,
    mut show: impl FnMut(ReplayReport) -> Result<()>,
) -> Result<()> {
    let mut scripts = Vec::new();
    for path in files(&request.scripts)? {
        let script = read(engine, &path, request.regression).map_err(|reason| refusal(&path, reason))?;
        scripts.push((path, script));
    }
    let selection = selection(engine, &request.selection, scripts.iter().map(|(_, script)| script));
    let build = build(engine, &selection, CounterOptions::default(), request.reach, request.stepping)?;
    for (path, script) in scripts {
        let case = find_test(engine, &build, &script)?.map_err(|reason| refusal(&path, reason))?;
        let Some(report) = run(engine, request, &case, path, script.plan)? else { break };
        show(report)?;
    }
    Ok(())
}

fn refusal(script: &Utf8Path, reason: String) -> Error {
    Error::invalid(format!("{script}: {reason}"))
}

/// `paths`, with the scripts in each folder in its place.
fn files(paths: &[Utf8PathBuf]) -> Result<Vec<Utf8PathBuf>> {
    let mut all = Vec::new();
    for path in paths {
        let mut found = if path.is_dir() { gbt_store::files::entries(path) } else { vec![path.clone()] };
        found.retain(|file| file == path || file.extension() == Some("toml"));
        if found.is_empty() {
            return Err(refusal(path, "it holds no script; those end in `.toml`".to_owned()));
        }
        found.sort();
        all.append(&mut found);
    }
    Ok(all)
}

fn run(
    engine: &Engine,
    request: &ReplayRequest,
    case: &TestCase,
    script: Utf8PathBuf,
    plan: SchedulePlan,
) -> Result<Option<ReplayReport>> {
    let ReplayRequest { stepping, timeout, .. } = *request;
    let (test, steps) = (case.name.clone(), plan.steps.len());
    let mut report = ReplayReport { script, test, steps, failures: 0, first_failure: None, departure: None };
    engine.events.emit(Event::Replaying { test: &report.test, steps });
    let mut plan = for_replay(SchedulePlan { stepping, ..plan }, PATIENCE.min(timeout / 2), timeout);
    for _ in 0..request.repeat {
        let mut run = run_controlled(case, &plan, timeout)?;
        if let (OrderOutcome::Refused(reason), true) = (&run.verdict, request.regression && !plan.lenient) {
            (report.departure, plan.lenient) = (Some(reason.clone()), true);
            run = run_controlled(case, &plan, timeout)?;
        }
        let (kind, details) = match run.verdict {
            OrderOutcome::Passed => continue,
            OrderOutcome::Quit => return Ok(None),
            OrderOutcome::Refused(reason) => {
                // A panic is often why a later step could not happen.
                if run.output.contains(" panicked at ") {
                    engine.events.emit(Event::Hint(run.output.trim()));
                }
                return Err(refusal(&report.script, format!("{reason}\n{REMEDY}")));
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

/// Reads the script at `path`, and finds its places in the source. Reports give paths from the workspace's root.
///
/// A fix is likely to change some of its lines. For a `regression` test the steps at those are left out.
fn read(engine: &Engine, path: &Utf8Path, regression: bool) -> Result<Script, String> {
    let root = &engine.workspace.root;
    let bytes = std::fs::read(path).or_else(|error| std::fs::read(root.join(path)).map_err(|_| error));
    let mut script = Script::parse(&bytes.map_err(|error| format!("cannot read it: {error}"))?)
        .map_err(|error| error.to_string())?;
    let lost = scripts::relocate(root, &mut script);
    if let Some((place, code)) = lost.first() {
        let reason = format!("the line that was {place}, `{code}`, has changed");
        if !regression {
            return Err(format!("{reason}; the script is out of date\n{REMEDY}"));
        }
        engine.events.warn(&format!("{path}: {reason}, so its steps are left out"));
    }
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

/// What was `asked`, or the packages of `scripts` if that names none and Cargo would not pick them all.
fn selection<'a>(engine: &Engine, asked: &Selection, scripts: impl Iterator<Item = &'a Script>) -> Selection {
    let mut selection = asked.clone();
    let names: Vec<_> = scripts.filter_map(|script| script.target.as_deref()?.split("::").next()).collect();
    let members = || engine.workspace.packages.iter().filter(|member| names.contains(&member.name.as_str()));
    if selection.packages.is_empty() && !selection.workspace && members().any(|member| !member.is_default) {
        selection.packages.extend(members().map(|member| member.name.clone()));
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
