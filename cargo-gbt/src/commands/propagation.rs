//! `cargo gbt propagation`.

use super::mutate::{ChoiceArgs, LimitArgs, request};
use crate::arguments::CargoArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::write_next;
use gbt_engine::Result;
use gbt_engine::inquiry::{Inquired, propagation, viable};
use gbt_report::Section;
use gbt_report::propagation::PropagationSection;

/// Measure how often a fault's error is lost before the output, and where
#[derive(Debug, clap::Args)]
pub struct PropagationArgs {
    /// Show every place, the paper's tables, and the figures of every mutant
    #[arg(long)]
    full: bool,
    /// Mutate only the code under `#[gbt::instrument]`
    #[arg(long)]
    annotated: bool,
    #[command(flatten, next_help_heading = "Choosing mutants")]
    choice: ChoiceArgs,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(Context { engine, ui }: &Context, args: &PropagationArgs) -> Result<Conclusion> {
    let request = request(engine, args.choice.choice(engine)?, args.annotated, &args.limits, &args.cargo);
    let Inquired { run, findings, .. } = propagation(engine, &request)?;
    ui.write(|out| {
        let Some(section) = PropagationSection::new(viable(&run), &findings) else {
            return writeln!(
                out,
                "There is no mutant here that compiles; `cargo gbt mutate --list` shows them all."
            );
        };
        section.terminal(out, args.full)?;
        writeln!(out)?;
        let otherwise = "`--full` shows the paper's figures, and `cargo gbt report --open` plots them";
        write_next(section.next_step().as_deref().unwrap_or(otherwise), out)
    })?;
    Ok(Conclusion::Fine)
}
