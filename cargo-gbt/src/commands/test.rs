//! `cargo gbt test`.

use super::report::{ReportArgs, ReportRequest};
use crate::arguments::CargoArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use camino::Utf8PathBuf;
use gbt_engine::{Engine, Event, Events, Result, TestRequest};
use gbt_report::export;
use std::sync::mpsc::channel;

/// Instrument the workspace, run its tests, and report
#[derive(Debug, clap::Args)]
pub struct TestArgs {
    /// Run only the tests whose names hold this
    #[arg(value_name = "TESTNAME")]
    filter: Option<String>,
    /// Measure only what has #[gbt::instrument]
    #[arg(long)]
    annotated: bool,
    /// Also record values, for squeeziness
    #[arg(long)]
    states: bool,
    /// Also record which definition each use saw, for c_use and p_use
    #[arg(long)]
    data_flow: bool,
    /// Take the conditions of assert!, debug_assert! and ensure! in product code as properties
    #[arg(long)]
    assertions: bool,
    /// Also record which sends reach which receives, and contention on locks
    #[arg(long)]
    messages: bool,
    /// Run a test that fails up to N more times, and count it as passed if one try does
    #[arg(long, value_name = "N")]
    retries: Option<u8>,
    /// Write each test's outcome, duration and failures as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<Utf8PathBuf>,
    /// Do not let a test that fails decide the exit code
    #[arg(long)]
    ignore_run_fail: bool,
    /// Compile the members with `--cfg coverage`, as cargo-llvm-cov does
    #[arg(long)]
    cfg_coverage: bool,
    /// Do not, and do not warn of code that asks for it
    #[arg(long, conflicts_with = "cfg_coverage")]
    no_cfg_coverage: bool,
    /// Print no report, and add to the runs in the store, so that feature sets add up
    #[arg(long, conflicts_with_all = ["OutputArgs", "GateArgs"])]
    no_report: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(mut context: Context, args: &TestArgs) -> Result<Conclusion> {
    let TestArgs { annotated, states, data_flow, assertions, messages, no_report, .. } = *args;
    let mut selection = args.cargo.selection();
    selection.test_arguments.extend(args.filter.clone());
    let Engine { settings, events, .. } = &mut context.engine;
    settings.retries = args.retries.unwrap_or(settings.retries);
    if args.cfg_coverage || args.no_cfg_coverage {
        settings.cfg_coverage = Some(args.cfg_coverage);
    }
    let ((ended, endings), shown) = (channel(), events.clone());
    *events = Events::new(move |event| match event {
        Event::TestEnded(ending) => _ = ended.send(ending.clone()),
        _ => shown.emit(event),
    });
    let report = ReportRequest::new(&context, &args.report, &[])?;
    let request =
        TestRequest { selection, annotated, states, data_flow, assertions, messages, adds: no_report };
    let outcome = gbt_engine::test(&context.engine, &request)?;
    let status = if args.ignore_run_fail { Conclusion::Fine } else { outcome.into() };
    if let Some(path) = &args.junit {
        context
            .ui
            .deliver(Some(path), false, |out| export::junit(&Vec::from_iter(endings.try_iter()), out))?;
    }
    if no_report {
        context.ui.status("Stored", "the results; `cargo gbt report` shows them");
        return Ok(status);
    }
    Ok(status.max(report.show()?))
}
