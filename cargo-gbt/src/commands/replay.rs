//! `cargo gbt replay`.

use super::messages::{RedirectArgs, build, seconds};
use super::report::some_of;
use crate::arguments::CargoArgs;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::messages::{FailureKind, Script};
use gbt_model::messages::Plan;
use gbt_report::terminal::{BAD, GOOD};
use gbt_report::text::{counted, printable};
use gbt_runner::messages::{Controlled, Messages, Verdict, run_controlled};
use gbt_runner::{Build, CrateSites, Events, Selection, TestCase};
use std::time::Duration;

/// How long every thread may stand still, some of them out of sight, before the run is given up.
const PATIENCE: Duration = Duration::from_secs(10);

/// Run a test in the order that a script gives
#[derive(Debug, clap::Args)]
pub struct ReplayArgs {
    /// A script from `cargo gbt messages --explore`, or one of your own
    script: Utf8PathBuf,
    /// Stop before each event, and show it with the place of every thread
    #[arg(long)]
    step: bool,
    /// Run it this many times, and count the failures
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "step", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// The time after which a run is ended
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    redirect: RedirectArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(context: &Context, args: &ReplayArgs) -> Result<Status> {
    let refuse = |reason: String| Error::invalid(format!("{}: {reason}", args.script));
    let script = read(context, &args.script).map_err(refuse)?;
    let mode = Messages { shows: args.step, ..args.redirect.mode(Default::default()) };
    let build = build(context, &selection(context, args, &script), &mode)?;
    let case = find_test(context, &build, &script)?.map_err(refuse)?;
    let steps = counted(script.plan.steps.len(), "step");
    context.ui.status("Replaying", &format!("{}, in {steps}", printable(&case.name)));
    let plan = Plan { stepping: args.step, patience: PATIENCE.min(args.timeout / 2), ..script.plan };
    let (mut failures, mut first_failure) = (0, None);
    for _ in 0..args.repeat {
        let run = run_controlled(&case, &plan, args.timeout)?;
        match &run.verdict {
            Verdict::Passed => {}
            Verdict::Quit => return Ok(Status::Fine),
            Verdict::Refused(reason) => {
                show_panics(context, &run);
                return Err(refuse(format!(
                    "{reason}\nIf the code has changed, `cargo gbt messages --explore` writes new scripts."
                )));
            }
            Verdict::Failed(..) | Verdict::OutOfTime => {
                failures += 1;
                first_failure.get_or_insert(run);
            }
        }
    }
    let (name, times) = (
        printable(&case.name),
        if args.repeat > 1 { format!(", {failures} of {} runs failed", args.repeat) } else { String::new() },
    );
    let Some(run) = first_failure else {
        context.ui.print(format!("{GOOD}passed{GOOD:#}: {name}, after {steps}{times}\n"))?;
        return Ok(Status::Fine);
    };
    context.ui.note(run.output.trim());
    let (kind, details) = match run.verdict {
        Verdict::Failed(kind, details, _) => (kind, details),
        _ => (
            FailureKind::Hang,
            vec![format!("it was still running after {:?}; `--timeout` allows more", args.timeout)],
        ),
    };
    let details: String = details.iter().map(|line| format!("    {}\n", printable(line))).collect();
    context.ui.print(format!("{BAD}{}{BAD:#} in {name}, after {steps}{times}\n{details}", kind.word()))?;
    if !args.step {
        context.ui.print("\nNext: add `--step` to walk through it\n")?;
    }
    Ok(Status::GateMissed)
}

/// A panic is often why a later step could not happen.
fn show_panics(context: &Context, run: &Controlled) {
    if run.output.contains(" panicked at ") {
        context.ui.note(run.output.trim());
    }
}

/// Reads the script at `path`, and checks that its places exist. Reports give paths from the workspace's root.
fn read(context: &Context, path: &Utf8Path) -> Result<Script, String> {
    let root = &context.workspace.root;
    let bytes = std::fs::read(path).or_else(|error| std::fs::read(root.join(path)).map_err(|_| error));
    let script = Script::parse(&bytes.map_err(|error| format!("cannot read it: {error}"))?)
        .map_err(|error| error.to_string())?;
    let steps = script
        .plan
        .steps
        .iter()
        .zip(1..)
        .filter_map(|(step, number)| Some((step.at.as_ref()?, "step", number)));
    let overrides = script.plan.overrides.iter().zip(1..).map(|(it, number)| (&it.at, "override", number));
    let mut places = steps.chain(overrides).filter(|(at, ..)| !at.file.starts_with('/'));
    match places.find(|(at, ..)| !root.join(&at.file).is_file()) {
        Some((at, what, number)) => Err(format!(
            "{what} {number} is at {at}, but the workspace has no such file; the script is out of date"
        )),
        None => Ok(script),
    }
}

/// The flags' selection, or the script's package if they name none and Cargo would not pick it.
fn selection(context: &Context, args: &ReplayArgs, script: &Script) -> Selection {
    let mut selection = args.cargo.selection();
    let package = script.target.as_deref().and_then(|target| target.split("::").next());
    let package =
        context.workspace.packages.iter().find(|it| Some(it.name.as_str()) == package && !it.is_default);
    if selection.packages.is_empty() && !selection.workspace {
        selection.packages.extend(package.map(|package| package.name.clone()));
    }
    selection
}

/// The test that `script` names, or why there is none.
fn find_test(
    context: &Context,
    build: &Build<CrateSites>,
    script: &Script,
) -> Result<Result<TestCase, String>> {
    let is_doctest = script.test.contains("(line ");
    let tests =
        if is_doctest { build.doctests(&context.ui)? } else { build.tests_without_doctests(&context.ui)? };
    let named: Vec<_> = tests.iter().filter(|case| case.name == script.test).collect();
    let targets = some_of(named.iter().map(|case| case.target.as_str()), 5);
    let fitting: Vec<_> =
        named.iter().filter(|case| script.target.as_ref().is_none_or(|it| *it == case.target)).collect();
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
