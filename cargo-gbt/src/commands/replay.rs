//! `cargo gbt replay`.

use super::messages::RedirectArgs;
use crate::arguments::{CargoArgs, seconds_or_zero};
use crate::conclusion::Conclusion;
use crate::context::Context;
use camino::Utf8PathBuf;
use gbt_engine::Result;
use gbt_engine::messages::{ReplayFailure, ReplayRequest, replay};
use gbt_model::words::counted;
use gbt_report::terminal::{BAD, GOOD};
use gbt_report::text::printable;
use std::time::Duration;

/// Run a test in the order that a script gives
#[derive(Debug, clap::Args)]
pub struct ReplayArgs {
    /// A script from `cargo gbt messages --explore`, or one of your own
    script: Utf8PathBuf,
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
        script: args.script.clone(),
        selection: args.cargo.selection(),
        reach: args.redirect.reach(),
        stepping: args.step,
        repeat: args.repeat,
        timeout: args.timeout,
    };
    let Some(report) = replay(engine, &request)? else { return Ok(Conclusion::Fine) };
    let times = if args.repeat > 1 {
        format!(", {} of {} runs failed", report.failures, args.repeat)
    } else {
        String::new()
    };
    let what = format!("{}, after {}{times}", printable(&report.test), counted(report.steps, "step"));
    let Some(ReplayFailure { kind, details, output }) = report.first_failure else {
        ui.print(format!("{GOOD}passed{GOOD:#}: {what}\n"))?;
        return Ok(Conclusion::Fine);
    };
    ui.note(output.trim());
    let details: String = details.iter().map(|line| format!("    {}\n", printable(line))).collect();
    ui.print(format!("{BAD}{}{BAD:#} in {what}\n{details}", kind.word()))?;
    if !args.step {
        ui.print("\nNext: add `--step` to walk through it\n")?;
    }
    Ok(Conclusion::GateMissed)
}
