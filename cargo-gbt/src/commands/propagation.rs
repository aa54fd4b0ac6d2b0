//! `cargo gbt propagation`.

use super::explain::Subject;
use super::explain::findings::viable;
use super::mutate::{ChoiceArgs, LimitArgs, print};
use crate::arguments::CargoArgs;
use crate::context::Context;
use crate::error::{Result, Status};
use gbt_report::Section;
use gbt_report::propagation::PropagationSection;
use gbt_report::terminal::HEADING;
use gbt_report::text::printable;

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

pub fn run(context: &Context, args: &PropagationArgs) -> Result<Status> {
    let subject =
        Subject { choice: &args.choice, annotated: args.annotated, limits: &args.limits, cargo: &args.cargo };
    subject.inquire(context, |inquiry, run, _| {
        let mutants = viable(run);
        inquiry.follow(&[], &mutants)?;
        print(context, |out| {
            let Some(section) = PropagationSection::new(mutants, &inquiry.findings) else {
                return writeln!(
                    out,
                    "There is no mutant here that compiles; `cargo gbt mutate --list` shows them all."
                );
            };
            section.terminal(out, args.full)?;
            let otherwise = "`--full` shows the paper's figures, and `cargo gbt report --open` plots them";
            writeln!(
                out,
                "\n{HEADING}Next:{HEADING:#} {}",
                printable(section.next_step().as_deref().unwrap_or(otherwise))
            )
        })
    })
}
