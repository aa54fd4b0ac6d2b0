//! `cargo gbt mutate`.

mod arguments;
mod lists;

pub use arguments::{ChoiceArgs, LimitArgs, MutateArgs};

use crate::arguments::CargoArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::{self, Ui, write_next};
use gbt_analysis::caveat::Caveat;
use gbt_analysis::gate::{Miss, MutationMiss};
use gbt_engine::inquiry::{self, Inquired, MutationRequest};
use gbt_engine::mutation::{CargoMutantsSettings, Catalog, JudgeOptions, MutantChoice};
use gbt_engine::{Engine, Error, Event, Events, Result, write_atomically};
use gbt_model::mutation::{Judged, MutationRun, Status};
use gbt_report::Sources;
use gbt_report::mutation::{listing, needs_attention, next_step, write_mutant, write_schema, write_summary};
use gbt_report::propagation::write_survivors;
use gbt_report::text::printable;
use std::io::{self, Write};
use std::sync::Arc;

pub fn run(Context { mut engine, ui }: Context, args: &MutateArgs) -> Result<Conclusion> {
    let mut request =
        request(&engine, args.choice.choice(&engine)?, args.annotated, &args.limits, &args.cargo);
    (request.options.matrix, request.options.fresh) = (args.matrix, args.no_cache);
    request.options.rebuild = args.rebuild;
    if args.list {
        let catalog = inquiry::list(&engine, &request)?;
        return ui.write(|out| list(&catalog, args.json, out)).map(|()| Conclusion::Fine);
    }
    let is_silent = args.mutation_json && args.output_path.is_none();
    if !is_silent {
        engine.events = announcing(ui.clone(), !args.explain);
    }
    let Inquired { run, findings, texts, caveats, change } =
        inquiry::mutate(&engine, &request, args.explain)?;
    let mut advice = None;
    if args.explain && !is_silent {
        let (survivors, sources) = (inquiry::survivors(&run), Sources::from_iter(texts));
        ui.write(|out| write_survivors(&survivors, &findings, &sources, out).map(|best| advice = best))?;
    }
    let miss = MutationMiss::of(&run, args.fail_under.or(engine.settings.mutate.fail_under), &caveats);
    let mut status = miss.map(|miss| conclusion_of(&ui, miss));
    if let Some(miss) = change.and_then(|change| Miss::of_unmutated(&run, &change)) {
        ui::error(&format!("gate missed on the changed lines: {}", printable(&miss.to_string())));
        status = Ok(Conclusion::GateMissed);
    }
    let all = [caveats, Caveat::of_mutants(&run)].concat();
    if let Some(path) = &args.output_path {
        write_atomically(path, |out| write_schema(&run, &all, out))?;
    }
    args.output.iter().try_for_each(|parent| lists::write(parent, &run, &all))?;
    ui.write(|out| if is_silent { write_schema(&run, &all, out) } else { conclude(&run, advice, out) })?;
    status.map_err(Error::invalid)
}

/// The request that the flags of a command on mutants make.
pub fn request(
    engine: &Engine,
    choice: MutantChoice,
    annotated: bool,
    limits: &LimitArgs,
    cargo: &CargoArgs,
) -> MutationRequest {
    let options = JudgeOptions { allowance: limits.allowance(), ..JudgeOptions::default() };
    let stored = choice.foreign.cargo_arguments();
    let selection = cargo.over(&stored).unwrap_or_else(|refused| {
        let file = CargoMutantsSettings::FILE;
        engine.events.warn(&format!(
            "{file}: its arguments for Cargo have no effect, since gbt does not take {refused}"
        ));
        cargo.selection()
    });
    MutationRequest { selection, annotated, choice, options }
}

/// Says why a gate on mutants was missed, if it was.
pub fn conclusion_of(ui: &Ui, miss: Option<MutationMiss>) -> Conclusion {
    match miss {
        None => return Conclusion::Fine,
        Some(MutationMiss::Survivors) => {}
        Some(MutationMiss::MostlyTimeouts) => {
            ui.warn("nearly all mutants timed out, so the limits are too tight to tell what the tests catch");
        }
        Some(MutationMiss::Under(least)) => {
            ui::error(&format!("gate missed: the mutation score is under {least}"))
        }
    }
    Conclusion::GateMissed
}

/// Events that also print each timeout, and each of the `survivors`, as soon as it is known.
fn announcing(ui: Arc<Ui>, survivors: bool) -> Events {
    Events::new(move |event| {
        let Event::Judged { mutant, verdict, source } = event else { return ui.show(event) };
        let judged = Judged { mutant: mutant.clone(), verdict: verdict.clone() };
        if survivors && needs_attention(&judged) || verdict.status == Status::Timeout {
            // If the output is gone, the closing lines say so.
            _ = ui.write(|out| write_mutant(&judged, source, out));
        }
    })
}

fn list(catalog: &Catalog, json: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut mutants = catalog.mutants().into_iter();
    if json {
        serde_json::to_writer_pretty(&mut *out, &Vec::from_iter(mutants.map(listing)))?;
        return writeln!(out);
    }
    mutants.try_for_each(|mutant| writeln!(out, "{} [{}]", printable(&mutant.to_string()), mutant.id))
}

fn conclude(run: &MutationRun, advice: Option<String>, out: &mut dyn Write) -> io::Result<()> {
    write_summary(run, false, out)?;
    let otherwise = match run.shards.is_empty() {
        true => "`cargo gbt report --open` shows each mutant in the source.",
        false => "`cargo gbt merge DIR…` adds the other shards.",
    };
    write_next(advice.or(next_step(run)).as_deref().unwrap_or(otherwise), out)
}
