//! `cargo gbt explain`, and what `mutate --explain` adds to a run.

pub mod findings;
mod solver;

use super::mutate::{ChoiceArgs, LimitArgs, open_lab, print};
use crate::arguments::CargoArgs;
use crate::context::Context;
use crate::error::{Result, Status};
use findings::{Inquiry, keep_verdicts, missed};
use gbt_analysis::propagation::{Explanation, Findings, Masked};
use gbt_model::mutation::{Judged, MutantId, MutationRun, Status as Fate};
use gbt_report::mutation::write_mutant;
use gbt_report::propagation::{TracedMutants, write_paths, write_survivors};
use gbt_report::terminal::HEADING;
use gbt_report::text::printable;
use gbt_report::{Section, Sources};
use gbt_runner::Build;
use gbt_runner::mutation::{Catalog, CrateMutants, Mutants, Options};
use std::io::{self, Write};

/// Say why one mutant survived, and what would kill it
#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// The mutant, as `mutate` prints it
    id: MutantId,
    /// Print the mutant's entry of the JSON report
    #[arg(long)]
    json: bool,
    /// The longest slice or string that the solver tries [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=64))]
    bound: Option<usize>,
    /// As for `mutate`: build only the mutants under `#[gbt::instrument]`
    #[arg(long)]
    annotated: bool,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(context: &Context, args: &ExplainArgs) -> Result<Status> {
    let choice = ChoiceArgs::only(args.id);
    let subject =
        Subject { choice: &choice, annotated: args.annotated, limits: &args.limits, cargo: &args.cargo };
    subject.inquire(context, |inquiry, run, build| {
        let judged = &run.mutants[0];
        let mutant = [&judged.mutant];
        if judged.verdict.status == Fate::Survived {
            inquiry.follow(&mutant, &[])?;
            // Where its own function loses the difference, another path through it may not.
            if matches!(
                inquiry.findings.explained[&args.id].explanation,
                Explanation::Masked(Masked { visible: None, .. })
            ) {
                inquiry.follow(&[], &mutant)?;
            }
            let solved = match solver::solve(context, build, &judged.mutant, args.bound) {
                Ok(input) => solver::confirm(context, &args.cargo.selection(), &judged.mutant, &input)?,
                Err(solved) => solved,
            };
            inquiry.add_solved(args.id, solved)?;
        }
        let findings = &inquiry.findings;
        print(context, |out| match args.json {
            true => writeln!(out, "{:#}", TracedMutants::new(run.clone(), findings.clone()).json()[0]),
            false => write_one(judged, findings, &inquiry.sources(run), out),
        })
    })
}

/// The mutants that a command is about, and how they are judged.
pub struct Subject<'a> {
    pub choice: &'a ChoiceArgs,
    pub annotated: bool,
    pub limits: &'a LimitArgs,
    pub cargo: &'a CargoArgs,
}

impl Subject<'_> {
    /// Judges the mutants, or takes the verdicts of an earlier run that still hold, and hands them to `inquire`.
    pub fn inquire(
        &self,
        context: &Context,
        inquire: impl FnOnce(&mut Inquiry<'_>, &MutationRun, &Build<CrateMutants>) -> Result<()>,
    ) -> Result<Status> {
        let (choice, selection) = (self.choice.check(context)?, self.cargo.selection());
        let build = context.build(&selection, &Mutants { annotated: self.annotated })?;
        let mut catalog = Catalog::of(&build, &selection);
        choice.apply(&mut catalog)?;
        let options = Options { allowance: self.limits.allowance(context), ..Options::default() };
        let mut lab = open_lab(context, &build, options)?;
        let mut run = lab.judge(&catalog, &|_, _| {})?;
        run.shards.extend(self.choice.shard);
        let mut inquiry = Inquiry::open(context, &selection, &lab)?;
        keep_verdicts(context, &run)?;
        inquire(&mut inquiry, &run, &build).map(|()| Status::Fine)
    }
}

fn write_one(judged: &Judged, findings: &Findings, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let mutant = &judged.mutant;
    write_mutant(judged, sources.get(&mutant.file).text(), out)?;
    let advice = match judged.verdict.status {
        Fate::Survived => write_survivors(&[mutant], findings, sources, out)?,
        _ => None,
    };
    if let Some(Ok(propagation)) = findings.measured.get(&mutant.id) {
        writeln!(out, "{HEADING}Its paths{HEADING:#}, the one that loses least first:")?;
        write_paths(propagation, out)?;
        writeln!(out)?;
    }
    let otherwise = "this mutant does not survive; `cargo gbt mutate --explain` explains those that do";
    writeln!(out, "{HEADING}Next:{HEADING:#} {}", printable(advice.as_deref().unwrap_or(otherwise)))
}

/// Explains the survivors of `run`, and prints that unless `is_silent`. Returns the advice that serves the most.
pub fn explain_survivors(
    inquiry: &mut Inquiry<'_>,
    run: &MutationRun,
    is_silent: bool,
) -> Result<Option<String>> {
    let (survivors, mut advice) = (missed(run), None);
    inquiry.follow(&survivors, &[])?;
    if !is_silent {
        print(inquiry.context, |out| {
            write_survivors(&survivors, &inquiry.findings, &inquiry.sources(run), out).map(|it| advice = it)
        })?;
    }
    Ok(advice)
}
