//! `cargo gbt explain`.

use super::mutate::{LimitArgs, request};
use crate::arguments::{CargoArgs, SearchArgs};
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::write_next;
use gbt_analysis::propagation::Findings;
use gbt_engine::Result;
use gbt_engine::inquiry::{Inquired, explain};
use gbt_engine::mutation::{CargoMutantsSettings, MutantChoice};
use gbt_model::mutation::{Judged, MutantId, Status};
use gbt_report::mutation::write_mutant;
use gbt_report::propagation::{TracedMutants, write_paths, write_survivors};
use gbt_report::terminal::HEADING;
use gbt_report::{Section, Sources};
use std::io::{self, Write};

/// Say why a mutant survived, and what would kill it
#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// The mutant, as `mutate` prints it. Several are explained with one build
    #[arg(required = true, value_name = "ID")]
    ids: Vec<MutantId>,
    /// Print each mutant's entry of the JSON report
    #[arg(long)]
    json: bool,
    /// The longest slice or string that the solver tries [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=64))]
    bound: Option<usize>,
    #[command(flatten)]
    search: SearchArgs,
    /// As for `mutate`: build only the mutants under `#[gbt::instrument]`
    #[arg(long)]
    annotated: bool,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(Context { engine, ui }: &Context, args: &ExplainArgs) -> Result<Conclusion> {
    let choice = MutantChoice {
        ids: args.ids.clone(),
        foreign: CargoMutantsSettings::load(engine)?,
        ..MutantChoice::default()
    };
    let Inquired { run, findings, texts, .. } = explain(
        engine,
        &request(engine, choice, args.annotated, &args.limits, &args.cargo),
        args.bound,
        args.search.effort(),
    )?;
    let sources = Sources::from_iter(texts);
    ui.write(|out| match args.json {
        true => {
            let entries = TracedMutants::new(run, findings).json();
            entries.as_array().into_iter().flatten().try_for_each(|entry| writeln!(out, "{entry:#}"))
        }
        false => run.mutants.iter().try_for_each(|judged| write_one(judged, &findings, &sources, out)),
    })?;
    Ok(Conclusion::Fine)
}

fn write_one(judged: &Judged, findings: &Findings, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let mutant = &judged.mutant;
    write_mutant(judged, sources.get(&mutant.file).text(), out)?;
    let advice = match judged.verdict.status {
        Status::Survived => write_survivors(&[mutant], findings, sources, out)?,
        _ => None,
    };
    if let Some(Ok(propagation)) = findings.measured.get(&mutant.id) {
        writeln!(out, "{HEADING}Its paths{HEADING:#}, the one that loses least first:")?;
        write_paths(propagation, out)?;
        writeln!(out)?;
    }
    let otherwise = "this mutant does not survive; `cargo gbt mutate --explain` explains those that do";
    write_next(advice.as_deref().unwrap_or(otherwise), out)
}
