//! `cargo gbt mutate`.

mod arguments;
pub mod stored;

pub use arguments::{ChoiceArgs, LimitArgs, MutateArgs, MutateSettings};

use crate::commands::explain::explain_survivors;
use crate::commands::explain::findings::Inquiry;
use crate::commands::report::some_of;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use gbt_model::mutation::{Judged, Mutant, MutationRun, Status as Fate, Verdict};
use gbt_report::gate::Percent;
use gbt_report::mutation::{is_missed, listing, next_step, write_mutant, write_schema, write_summary};
use gbt_report::terminal::HEADING;
use gbt_report::text::{counted, printable};
use gbt_runner::mutation::{Catalog, CrateMutants, Lab, Mutants, Options};
use gbt_runner::store::write_atomically;
use gbt_runner::{Build, Event, Events};
use std::io::{self, Write};

pub fn run(context: &Context, args: &MutateArgs) -> Result<Status> {
    let choice = args.choice.check(context)?;
    let selection = args.cargo.selection();
    let build = context.build(&selection, &Mutants { annotated: args.annotated })?;
    let mut catalog = Catalog::of(&build, &selection);
    catalog.warnings.iter().for_each(|it| context.ui.warn(it));
    choice.apply(&mut catalog)?;
    if args.list {
        return list(context, &catalog, args.json).map(|()| Status::Fine);
    }
    let options =
        Options { matrix: args.matrix, fresh: args.no_cache, allowance: args.limits.allowance(context) };
    let mut lab = open_lab(context, &build, options)?;
    let is_silent = args.mutation_json && args.output_path.is_none();
    let mut run = lab.judge(&catalog, &|mutant, verdict| {
        if !(is_silent || args.explain && verdict.status == Fate::Survived) {
            announce(context, &catalog, mutant, verdict);
        }
    })?;
    run.shards.extend(args.choice.shard);
    let mut inquiry = Inquiry::open(context, &selection, &lab)?;
    context.store.write(&run)?;
    let advice = if args.explain { explain_survivors(&mut inquiry, &run, is_silent)? } else { None };
    inquiry.findings.apply(&mut run);
    warn_of_oddities(context, &run);
    let status = gate(context, &run, args.fail_under.or(context.settings.mutate.fail_under));
    match (&args.output_path, is_silent) {
        (Some(path), _) => write_atomically(path, |out| write_schema(&run, out))?,
        (None, true) => return print(context, |out| write_schema(&run, out)).map(|()| status),
        (None, false) => {}
    }
    print(context, |out| conclude(&run, advice, out))?;
    Ok(status)
}

/// Runs the baseline of `build`, which has to pass.
pub fn open_lab<'a>(
    context: &'a Context,
    build: &'a Build<CrateMutants>,
    options: Options,
) -> Result<Lab<'a>> {
    let lab = Lab::open(build, &context.store, options, &context.ui)?.map_err(|failures| {
        for it in &failures {
            context.ui.emit(Event::TestFailed {
                name: &it.test.name,
                target: &it.test.target,
                output: &it.output,
            });
        }
        Error::TestsFailed(format!(
            "{} failed with no mutant on: {}\nFix that first, or leave a test out with `-- --skip NAME`.",
            counted(failures.len(), "test"),
            some_of(failures.iter().map(|it| &*it.test.name), 10),
        ))
    })?;
    if lab.tests.is_empty() {
        context.ui.warn("no test was selected, so every mutant survives");
    }
    Ok(lab)
}

fn list(context: &Context, catalog: &Catalog, json: bool) -> Result<()> {
    print(context, |out| {
        if json {
            serde_json::to_writer_pretty(
                &mut *out,
                &Vec::from_iter(catalog.mutants().into_iter().map(listing)),
            )?;
            return writeln!(out);
        }
        catalog
            .mutants()
            .into_iter()
            .try_for_each(|it| writeln!(out, "{} [{}]", printable(&it.to_string()), it.id))
    })
}

/// Prints a verdict that needs attention, as soon as it is known.
fn announce(context: &Context, catalog: &Catalog, mutant: &Mutant, verdict: &Verdict) {
    let judged = Judged { mutant: mutant.clone(), verdict: verdict.clone() };
    if is_missed(&judged) || verdict.status == Fate::Timeout {
        // If the output is gone, the closing lines say so.
        _ = print(context, |out| write_mutant(&judged, &catalog.sources[&mutant.file], out));
    }
}

fn warn_of_oddities(context: &Context, run: &MutationRun) {
    for test in &run.flaky {
        context.ui.warn(&format!("{} is flaky: it passes only sometimes, so it kills nothing", test.name));
    }
    for judged in
        run.mutants.iter().filter(|it| it.mutant.accepted.is_some() && it.verdict.status == Fate::Killed)
    {
        let Mutant { id, file, .. } = &judged.mutant;
        context.ui.warn(&format!("{file} accepts mutant {id}, which a test now kills; remove the comment"));
    }
    for file in stored::changed_files(context, run) {
        context
            .ui
            .warn(&format!("{file} changed during the run; if you did not edit it, a test or a mutant did"));
    }
}

/// Any survivor fails the run, unless a score is asked for.
fn gate(context: &Context, run: &MutationRun, least: Option<Percent>) -> Status {
    let score = run.score();
    let passes = match least {
        _ if score.mostly_timeouts() => {
            context.ui.warn(
                "nearly all mutants timed out, so the limits are too tight to tell what the tests catch",
            );
            false
        }
        None => score.survived == 0,
        Some(least) => {
            let met = score.fraction().is_none_or(|it| least.is_met_by(it));
            if !met {
                crate::ui::error(&format!("gate missed: the mutation score is under {least}"));
            }
            met
        }
    };
    if passes { Status::Fine } else { Status::GateMissed }
}

fn conclude(run: &MutationRun, advice: Option<String>, out: &mut dyn Write) -> io::Result<()> {
    write_summary(run, false, out)?;
    let otherwise = match run.shards.is_empty() {
        true => "`cargo gbt report --open` shows each mutant in the source.",
        false => "`cargo gbt merge DIR…` adds the other shards.",
    };
    writeln!(
        out,
        "{HEADING}Next:{HEADING:#} {}",
        printable(advice.or(next_step(run)).as_deref().unwrap_or(otherwise))
    )
}

/// Prints what `write` writes. A reader that has gone away must not hide a missed gate.
pub fn print(context: &Context, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut text = Vec::new();
    write(&mut text).map_err(Error::Output)?;
    match context.ui.print(String::from_utf8_lossy(&text)) {
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed,
    }
}
