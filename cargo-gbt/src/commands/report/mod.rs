//! `cargo gbt report`.

mod arguments;
mod output;

pub use arguments::{FilterArgs, ReportArgs, ReportCommand};

use super::mutate;
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_analysis::CoverageScope;
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::gate::{CoverageGate, Miss, MutationMiss, Refusal, require_recorded};
use gbt_analysis::propagation::Findings;
use gbt_engine::inquiry::viable;
use gbt_engine::results::{self, ResultFilter, Results};
use gbt_engine::{Error, Result};
use gbt_model::mutation::MutationRun;
use gbt_report::messages::MessageSection;
use gbt_report::propagation::{PropagationSection, TracedMutants};
use gbt_report::text::printable;
use gbt_report::{Report, Sources};
use std::mem::ManuallyDrop;

pub fn run(context: &Context, args: &ReportCommand) -> Result<Conclusion> {
    ReportRequest::new(context, &args.report, &args.package)?.show()
}

/// A report whose flags have been checked. `test` makes it first, so that a slip does not cost a whole run.
pub struct ReportRequest<'a> {
    context: &'a Context,
    args: &'a ReportArgs,
    filter: ResultFilter,
    scope: CoverageScope,
    gates: Vec<CoverageGate>,
}

impl<'a> ReportRequest<'a> {
    /// Reads the diff and the settings that `args` need.
    pub fn new(context: &'a Context, args: &'a ReportArgs, packages: &[String]) -> Result<Self> {
        let filter = ResultFilter { packages: packages.to_vec(), ..args.filter.filter()? };
        let scope = filter.scope(&context.engine, args.patch.change()?.as_ref())?;
        Ok(Self { context, args, filter, scope, gates: args.gates.gates(&context.engine.settings) })
    }

    /// Reports what is in the store, and checks the gates.
    pub fn show(&self) -> Result<Conclusion> {
        let Self { context, args, filter, scope, gates } = self;
        let (Context { engine, ui }, least_score) = (context, args.gates.mutation_score());
        let Results { run, has_run, selection, uncounted, texts, solved, mutants, messages, caveats } =
            Results::load(engine, filter, scope, args.output.mutation_json || least_score.is_some())?;
        // The process is about to end, and to free a large run piece by piece takes a sixth of its time.
        let run = ManuallyDrop::new(run);
        let sources = Sources::from_iter(texts);
        let noise_in = |text: &str| engine.noise_in(text);
        let mut report = Report::new(&run, selection.clone(), scope, &sources, &solved);
        (report.caveats, report.noise_in) = (caveats, &noise_in);
        let narrowing = args.filter.narrowing(&filter.packages).join(" ");
        if !narrowing.is_empty() {
            let has_code = !(run.sites.functions.is_empty() && run.sites.skipped.is_empty());
            if (has_run || mutants.is_some())
                && !has_code
                && mutants.as_ref().is_none_or(|(run, _)| run.mutants.is_empty())
            {
                return Err(Error::invalid(format!(
                    "the store has no code that matches {narrowing}; `cargo gbt report --full` lists what it has"
                )));
            }
            report.caveats.push(Caveat::Filtered(
                if has_run { ResultKind::Coverage } else { ResultKind::Mutants },
                narrowing,
            ));
        }
        let mutants =
            mutants.map(|(mutants, findings)| add_mutants(&mut report, mutants, findings, args.view.top));
        let counts = |file: &str| filter.keeps(engine, file) && !uncounted.contains(file);
        let messages = messages.map(|results| MessageSection::new(&run, selection, results, &counts));
        report
            .sections
            .extend(messages.filter(|section| !section.is_empty()).map(|section| Box::new(section) as _));
        if !has_run && (report.sections.is_empty() || !gates.is_empty()) {
            return Err(results::emptiness(engine));
        }
        args.view
            .gaps
            .iter()
            .flatten()
            .try_for_each(|criterion| require_recorded(&run, *criterion))
            .map_err(Error::invalid)?;
        let mut misses: Vec<_> = gates.iter().filter_map(|gate| gate.check(&report.coverage)).collect();
        let unmeasured =
            Miss::of_blind_spots(&report.unmeasured).filter(|_| scope.patch.is_some() && !gates.is_empty());
        let gated = mutants.as_ref().filter(|_| least_score.is_some());
        misses.extend(unmeasured.or_else(|| Miss::of_unmutated(gated?, scope.patch.as_ref()?)));
        output::write(context, args, &report, &misses, mutants.as_ref())?;

        for gate in gates {
            gate.can_judge(&run, scope, &report.coverage, &report.caveats).map_err(Error::invalid)?;
            let criterion = gate.threshold.criterion;
            if report.coverage.totals[criterion].total == 0 {
                ui.status("Passed", &format!("the gate on {criterion}, which has no items here"));
            }
        }
        let of_mutants = mutants.zip(least_score).map_or(Ok(None), |(run, least)| {
            match MutationMiss::of(&run, Some(least), &report.caveats) {
                Ok(_) if run.mutants.is_empty() && scope.patch.is_none() => Err(Refusal::NothingMutated),
                judged => judged,
            }
        });
        let status = mutate::conclusion_of(ui, of_mutants.map_err(Error::invalid)?);
        if misses.is_empty() {
            return Ok(status);
        }
        let misses: Vec<_> = misses.iter().map(ToString::to_string).collect();
        let of_patch = if scope.patch.is_some() { " on the changed lines" } else { "" };
        crate::ui::error(&format!("gate missed{of_patch}: {}", printable(&misses.join("; "))));
        Ok(Conclusion::GateMissed)
    }
}

/// Adds the sections on the verdicts of `mutants`, and on their propagation if that was measured.
fn add_mutants(
    report: &mut Report,
    mutants: MutationRun,
    findings: Findings,
    top: Option<usize>,
) -> MutationRun {
    let propagation = PropagationSection::new(viable(&mutants), &findings);
    let mut section = TracedMutants::new(mutants.clone(), findings);
    section.top = top;
    report.sections.push(Box::new(section));
    report.sections.extend(propagation.map(|section| Box::new(section) as _));
    mutants
}
