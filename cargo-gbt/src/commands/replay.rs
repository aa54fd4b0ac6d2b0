//! `cargo gbt replay`.

use super::messages::RedirectArgs;
use crate::arguments::{CargoArgs, seconds_or_zero};
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::Ui;
use camino::Utf8PathBuf;
use gbt_engine::Result;
use gbt_engine::messages::{ReplayFailure, ReplayReport, ReplayRequest, replay};
use gbt_model::words::counted;
use gbt_report::terminal::{BAD, GOOD};
use gbt_report::text::printable;
use std::time::Duration;

/// Run a test in the order that a script gives
#[derive(Debug, clap::Args)]
pub struct ReplayArgs {
    /// Scripts from `cargo gbt messages --explore` or of your own, or folders of them
    #[arg(value_name = "SCRIPT", required = true)]
    scripts: Vec<Utf8PathBuf>,
    /// Follow each order as far as the code still allows, and fail only if its test does
    #[arg(long)]
    regression: bool,
    /// Stop before each event, and show it with the place of every thread
    #[arg(long)]
    step: bool,
    /// Run it this many times, and count the failures
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "step", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// The time after which a run is ended
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds_or_zero)]
    timeout: Duration,
    #[command(flatten)]
    redirect: RedirectArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(Context { engine, ui }: &Context, args: &ReplayArgs) -> Result<Conclusion> {
    let request = ReplayRequest {
        scripts: args.scripts.clone(),
        regression: args.regression,
        selection: args.cargo.selection(),
        reach: args.redirect.reach(),
        stepping: args.step,
        repeat: args.repeat,
        timeout: args.timeout,
    };
    let mut failed = Vec::new();
    replay(engine, &request, |report| {
        failed.extend(report.first_failure.is_some().then(|| report.script.clone()));
        show(ui, args, report)
    })?;
    match &failed[..] {
        [] => return Ok(Conclusion::Fine),
        _ if args.step => {}
        [_] if args.scripts == failed => ui.print("\nNext: add `--step` to walk through it\n")?,
        [first, ..] => ui.print(format!(
            "\nNext: replay {} with `--step` to walk through it\n",
            printable(first.as_str())
        ))?,
    }
    Ok(Conclusion::GateMissed)
}

fn show(ui: &Ui, args: &ReplayArgs, report: ReplayReport) -> Result<()> {
    let times = if args.repeat > 1 {
        format!(", {} of {} runs failed", report.failures, args.repeat)
    } else {
        String::new()
    };
    let extent = match &report.departure {
        Some(reason) => format!("where {}", printable(reason)),
        None => format!("after {}", counted(report.steps, "step")),
    };
    let what = format!("{}, {extent}{times}", printable(&report.test));
    let Some(ReplayFailure { kind, details, output }) = report.first_failure else {
        return ui.print(format!("{GOOD}passed{GOOD:#}: {what}\n"));
    };
    ui.note(output.trim());
    let details: String = details.iter().map(|line| format!("    {}\n", printable(line))).collect();
    ui.print(format!("{BAD}{}{BAD:#} in {what}\n{details}", kind.word()))
}
