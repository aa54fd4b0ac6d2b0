//! `cargo gbt report`.

mod arguments;
mod output;
mod sections;

pub use arguments::{FilterArgs, ReportArgs};
pub use gbt_runner::some_of;

use super::mutate;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::freshness;
use gbt_analysis::{Run, Scope};
use gbt_model::{Criterion, SkipReason, Skipped};
use gbt_report::Report;
use gbt_report::gate::Gate;
use gbt_runner::Events;

pub fn run(context: &Context, args: &ReportArgs) -> Result<Status> {
    Request::new(context, args)?.show()
}

/// A report whose flags have been checked. `test` makes it first, so that a slip does not cost a whole run.
pub struct Request<'a> {
    context: &'a Context,
    args: &'a ReportArgs,
    scope: Scope,
    gates: Vec<Gate>,
}

impl<'a> Request<'a> {
    /// Reads the diff and the settings that `args` need.
    pub fn new(context: &'a Context, args: &'a ReportArgs) -> Result<Self> {
        let patch = args.patch.changed_lines(&context.workspace)?;
        if patch.as_ref().is_some_and(|it| it.files().next().is_none()) {
            context.ui.warn("the change touches no Rust file, so there is nothing to cover");
        }
        let scope = Scope { exemptions: args.filter.exemptions(&context.settings), patch };
        Ok(Self { context, args, scope, gates: args.gates.gates(&context.settings) })
    }

    /// Reports what is in the store, and checks the gates.
    pub fn show(&self) -> Result<Status> {
        let Self { context, args, scope, .. } = self;
        let loaded = context.store.load_run(&context.ui);
        let has_run = loaded.is_some();
        let (mut run, uncounted) = loaded.map(|loaded| (loaded.run, loaded.uncounted)).unwrap_or_default();
        run.retain_files(|file| !uncounted.contains(file));
        let keeps = |file: &str| args.filter.keeps(context, file);
        let excluded = excluded_by_settings(context, &run);
        run.retain_files(keeps);
        run.sites.skipped.extend(excluded);
        let mut sources = freshness::refresh(context, &mut run);
        let mutants = mutate::stored::load(context, scope, &keeps);
        let least_score = args.gates.mutation_score();
        if mutants.is_none() && (args.output.mutation_json || least_score.is_some()) {
            return Err(Error::invalid("the store holds no mutants; run `cargo gbt mutate` first"));
        }
        // The text that `mutate` kept may be out of date, and every position in a report is one of today's.
        for file in mutants.iter().flat_map(|mutants| mutants.sources.keys()) {
            sources.insert(file, freshness::text_now(context, file));
        }
        let selection = if has_run { args.filter.selection(&run)? } else { run.select_all() };
        let mut report = Report::new(&run, selection, scope, &sources, &sections::solved(context));
        report.sections = sections::sections(
            context,
            &report,
            &|file| keeps(file) && !uncounted.contains(file),
            mutants.clone(),
        );
        if !has_run && (report.sections.is_empty() || !self.gates.is_empty()) {
            return Err(context.store.emptiness().into());
        }
        args.view.gaps.iter().flatten().try_for_each(|it| require_measured(&report, *it))?;
        let misses: Vec<_> = self.gates.iter().filter_map(|gate| gate.check(&report.coverage)).collect();
        output::write(context, args, &report, &misses, mutants.as_ref())?;
        self.check_gates_can_judge(&report)?;
        let of_mutants =
            mutants.zip(least_score).map(|(run, least)| mutate::stored::gate(context, &run, least));
        let of_mutants = of_mutants.unwrap_or(Ok(Status::Fine))?;
        if misses.is_empty() {
            return Ok(of_mutants);
        }
        let misses: Vec<_> = misses.iter().map(ToString::to_string).collect();
        let of_patch = if scope.patch.is_some() { " on the changed lines" } else { "" };
        crate::ui::error(&format!("gate missed{of_patch}: {}", misses.join("; ")));
        Ok(Status::GateMissed)
    }

    /// A gate must not pass because what would fail it was left out.
    fn check_gates_can_judge(&self, report: &Report) -> Result<()> {
        for gate in &self.gates {
            let criterion = gate.threshold.criterion;
            require_measured(report, criterion)?;
            if let Some(stale) = report.skipped().find(|it| it.reason == SkipReason::Stale) {
                let name = &stale.name;
                return Err(Error::invalid(format!(
                    "cannot check the gates: `{name}` changed since the tests ran; run them again"
                )));
            }
            if report.coverage.files.is_empty() && self.scope.patch.is_none() {
                return Err(Error::invalid("cannot check the gates: no function was measured"));
            }
            if report.coverage.totals[criterion].total == 0 {
                self.context
                    .ui
                    .status("Passed", &format!("the gate on {criterion}, which has no items here"));
            }
        }
        Ok(())
    }
}

/// Refuses a criterion that the run did not record.
pub fn require_measured(report: &Report, criterion: Criterion) -> Result<()> {
    match report.measures(criterion) {
        true => Ok(()),
        false => {
            Err(Error::invalid(format!("{criterion} was not recorded; run `cargo gbt test --data-flow`")))
        }
    }
}

/// Prints test names for a script: one a line, sorted, and each once.
pub fn print_names<'a>(context: &Context, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let names: std::collections::BTreeSet<_> = names.into_iter().collect();
    context.ui.print(
        names.into_iter().map(|it| format!("{}\n", gbt_report::text::printable(it))).collect::<String>(),
    )
}

/// The functions in the files that settings exclude, which the report still lists as skipped.
fn excluded_by_settings(context: &Context, run: &Run) -> Vec<Skipped> {
    let measured = run.sites.functions.iter().map(|it| (&it.file, it.span, &it.name));
    let all = measured.chain(run.sites.skipped.iter().map(|it| (&it.file, it.span, &it.name)));
    all.filter(|(file, ..)| context.exclusions.contains(file))
        .map(|(file, span, name)| Skipped {
            file: file.clone(),
            span,
            name: name.clone(),
            reason: SkipReason::Setting,
        })
        .collect()
}
