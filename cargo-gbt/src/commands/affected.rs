//! `cargo gbt affected`.

use super::report::{print_names, some_of};
use super::test::{measure, status_of};
use crate::arguments::CargoArgs;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::git::Base;
use gbt_report::text::counted;
use gbt_runner::{Affected, Baseline, Build, Coverage, CrateSites, Events, TestCase, TestName, Workspace};

/// The most reasons, or names, that a message lists.
const LISTED: usize = 10;

/// List the tests that a change can affect
#[derive(Debug, clap::Args)]
pub struct AffectedArgs {
    /// Besides what changed after the recorded run, what changed since HEAD parted from this git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Also run them. The recorded run stays as it is
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(context: &Context, args: &AffectedArgs) -> Result<Status> {
    let Context { workspace, store, ui, .. } = context;
    let since = args.since.as_deref().map(|revision| baseline(workspace, revision)).transpose()?;
    let run = store.load_run(ui).ok_or_else(|| store.emptiness())?.run;
    let snapshot = store.load_snapshot(ui);
    if snapshot.is_none() && since.is_none() {
        return Err(Error::invalid(
            "plain `cargo test` keeps no copy of the sources; pass --since REV, or record with `cargo gbt test`",
        ));
    }
    let mut affected = Affected::new(workspace, &run, snapshot.as_ref(), since.as_ref());
    explain(context, &affected);
    let needs_build = !affected.unlisted.is_empty() || args.run && !affected.tests.is_empty();
    let built = match needs_build.then(|| build(context, args, &affected)).transpose() {
        Err(error) if !args.run => {
            ui.warn(&format!("new doctests, and tests that macros declare, are not listed: {error}"));
            None
        }
        built => built?,
    };
    affected.add_listed(built.iter().flat_map(|(_, tests)| tests).map(name_of));
    print_names(context, affected.tests.iter().map(|(_, name)| name.as_str()))?;
    let recorded = run.tests.iter().filter(|test| !test.shared).count();
    ui.status(
        "Affected",
        &format!("{}; the recorded run has {recorded}", counted(affected.tests.len(), "test")),
    );
    match built.filter(|_| args.run) {
        Some((build, tests)) => run_affected(context, &affected, &build, tests),
        None => Ok(Status::Fine),
    }
}

fn baseline(workspace: &Workspace, revision: &str) -> Result<Baseline> {
    let base = Base::of(workspace, revision)?;
    let text = |file: &str| String::from_utf8(base.read(file).filter(|_| file.ends_with(".rs"))?).ok();
    let changed = base.changed_files()?.into_iter().map(|file| (file.clone(), text(&file)));
    // Other untracked files are mostly the output of tools, this one among them.
    let matters = |file: &String| file.ends_with(".rs") || file.split('/').any(|it| it == "tests");
    let new = base.untracked_files()?.into_iter().filter(matters).map(|file| (file, None));
    Ok(Baseline { files: changed.chain(new).collect() })
}

fn explain(context: &Context, affected: &Affected) {
    for (why, count) in affected.reasons.iter().take(LISTED) {
        let why = gbt_report::text::printable(why);
        context.ui.note(format_args!("note: {why}; that selects every test that can depend on it ({count})"));
    }
    if affected.reasons.len() > LISTED {
        context.ui.note(format_args!(
            "note: and {} of that kind",
            counted(affected.reasons.len() - LISTED, "more change")
        ));
    }
}

/// Builds the packages that the flags select, or else those of the affected tests, and lists their tests.
fn build(
    context: &Context,
    args: &AffectedArgs,
    affected: &Affected,
) -> Result<(Build<CrateSites>, Vec<TestCase>)> {
    let mut selection = args.cargo.selection();
    if selection.packages.is_empty() && !selection.workspace {
        let members = context.workspace.packages.iter().map(|it| it.name.clone());
        selection.packages = members.filter(|it| affected.packages().contains(it.as_str())).collect();
    }
    let build = context.build(&selection, &Coverage::default())?;
    // Listing doctests compiles them, which is slow.
    let tests = if affected.needs_doctests(args.run) {
        build.tests(&context.ui)?
    } else {
        build.tests_without_doctests(&context.ui)?
    };
    Ok((build, tests))
}

fn run_affected(
    context: &Context,
    affected: &Affected,
    build: &Build<CrateSites>,
    mut tests: Vec<TestCase>,
) -> Result<Status> {
    // A run of plain `cargo test` does not know its tests' targets, so the name alone decides.
    let names: std::collections::BTreeSet<&str> =
        affected.tests.iter().map(|(_, name)| name.as_str()).collect();
    tests.retain(|test| names.contains(test.name.as_str()));
    let absent: Vec<_> =
        names.into_iter().filter(|name| tests.iter().all(|test| test.name != *name)).collect();
    if !absent.is_empty() {
        context.ui.warn(&format!(
            "this build lacks {}; pass the features and targets of the recorded run to include them",
            some_of(absent, LISTED)
        ));
    }
    Ok(status_of(&measure(context, build, &tests)?))
}

fn name_of(test: &TestCase) -> TestName {
    (test.target.clone(), test.name.clone())
}
