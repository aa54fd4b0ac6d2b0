//! `cargo gbt review`.

use super::mutate::{ChoiceArgs, LimitArgs, request};
use crate::arguments::{CargoArgs, seconds};
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::is_cargo_status;
use camino::Utf8PathBuf;
use gbt_engine::inquiry::{ReviewRequest, review};
use gbt_engine::{Error, Event, Events, Notice, Result, SearchEffort, repository_prefix};
use gbt_report::export;
use gbt_report::review::ReviewReport;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// Say the few things that the tests of a change miss, each with a test where one is found
#[derive(Debug, clap::Args)]
pub struct ReviewArgs {
    /// The most findings
    #[arg(long, value_name = "N", default_value = "10")]
    limit: NonZeroUsize,
    /// Search for their tests as `harden` does, for this long [default: a brief search]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// Search for no tests
    #[arg(long, conflicts_with = "budget")]
    no_search: bool,
    /// Measure and mutate only the code under `#[gbt::instrument]`
    #[arg(long)]
    annotated: bool,
    #[command(flatten, next_help_heading = "Formats (with `=FILE`, several can be written in one run)")]
    formats: FormatArgs,
    #[command(flatten, next_help_heading = "Choosing the change and its mutants")]
    choice: ChoiceArgs,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(Debug, clap::Args)]
struct FormatArgs {
    /// Print JSON
    #[arg(long, value_name = "FILE", require_equals = true)]
    json: Option<Option<Utf8PathBuf>>,
    /// Print Markdown, for a pull request
    #[arg(long, value_name = "FILE", require_equals = true)]
    markdown: Option<Option<Utf8PathBuf>>,
    /// Print annotations for GitHub Actions
    #[arg(long, value_name = "FILE", require_equals = true)]
    github: Option<Option<Utf8PathBuf>>,
    /// Print SARIF, for code scanning
    #[arg(long, value_name = "FILE", require_equals = true)]
    sarif: Option<Option<Utf8PathBuf>>,
    /// Write to this file what would be printed
    #[arg(long, value_name = "PATH")]
    output_path: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, Debug)]
enum Format {
    Terminal,
    Json,
    Markdown,
    Github,
    Sarif,
}

impl FormatArgs {
    /// Each format to write, with its file unless it is printed.
    fn outputs(&self) -> Result<Vec<(Format, Option<&Utf8PathBuf>)>> {
        let Self { json, markdown, github, sarif, output_path } = self;
        let all = [
            (Format::Json, json),
            (Format::Markdown, markdown),
            (Format::Github, github),
            (Format::Sarif, sarif),
        ];
        let asked = all.into_iter().filter_map(|(format, flag)| Some((format, flag.as_ref()?.as_ref())));
        let (mut outputs, printed): (Vec<_>, Vec<_>) = asked.partition(|(_, file)| file.is_some());
        if printed.len() > 1 {
            return Err(Error::invalid(
                "only one format can be printed; give the others a file, as in --sarif=gbt.sarif",
            ));
        }
        outputs.push((printed.first().map_or(Format::Terminal, |(format, _)| *format), output_path.as_ref()));
        Ok(outputs)
    }
}

pub fn run(mut context: Context, args: &ReviewArgs) -> Result<Conclusion> {
    context.engine.events = without_repeated_warnings(context.engine.events.clone());
    let (engine, outputs) = (&context.engine, args.formats.outputs()?);
    let mutation = request(engine, args.choice.choice(engine)?, args.annotated, &args.limits, &args.cargo);
    let Some(change) = mutation.choice.change.clone() else {
        return Err(Error::invalid(
            "name the change to review, as in `--since origin/main` or `--in-diff FILE`",
        ));
    };
    let limit = args.limit.get();
    let search = if args.no_search {
        SearchEffort::None
    } else {
        args.budget.map_or(SearchEffort::Usual, SearchEffort::Budget)
    };
    let evidence = review(engine, &ReviewRequest { change, mutation, limit, search })?;
    let coverage = evidence.coverage();
    let report = ReviewReport::new(&evidence, evidence.review(&coverage), limit);
    for (format, file) in outputs {
        let prefix = || repository_prefix(&engine.workspace);
        let render = |out: &mut dyn Write| -> io::Result<()> {
            match format {
                Format::Terminal => report.terminal(out),
                Format::Json => report.json(out),
                Format::Markdown => report.markdown(out),
                Format::Github => export::github(&report.annotations(), report.caveats(), &prefix(), out),
                Format::Sarif => export::sarif(&report.annotations(), report.caveats(), &prefix(), out),
            }
        };
        context.ui.deliver(file.map(AsRef::as_ref), matches!(format, Format::Terminal), render)?;
    }
    Ok(if report.is_clean() { Conclusion::Fine } else { Conclusion::GateMissed })
}

/// Cargo prints the workspace's warnings in every build. These events pass them on for the first, and after an error.
fn without_repeated_warnings(shown: Events) -> Events {
    let is_repeat = AtomicBool::new(false);
    Events::new(move |event| {
        let Event::Notice(Notice::Cargo(line)) = event else { return shown.emit(event) };
        let plain = anstream::adapter::strip_str(line).to_string();
        if plain.starts_with("error") || plain.trim_start().starts_with("Finished") {
            is_repeat.store(!plain.starts_with("error"), Relaxed);
        }
        if is_cargo_status(line) || !is_repeat.load(Relaxed) {
            shown.emit(event);
        }
    })
}
