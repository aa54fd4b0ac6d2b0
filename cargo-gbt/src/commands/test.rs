//! `cargo gbt test`.

use super::report::{ReportArgs, ReportRequest};
use crate::arguments::CargoArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::{Result, TestRequest};

/// Instrument the workspace, run its tests, and report
#[derive(Debug, clap::Args)]
pub struct TestArgs {
    /// Run only the tests whose names hold this
    #[arg(value_name = "TESTNAME")]
    filter: Option<String>,
    /// Accepted as `cargo test` takes it; all tests always run
    #[arg(long = "no-fail-fast", hide = true)]
    _no_fail_fast: bool,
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
    /// Print no report, and add to the runs in the store, so that feature sets add up
    #[arg(long, conflicts_with_all = ["OutputArgs", "GateArgs"])]
    no_report: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(context: &Context, args: &TestArgs) -> Result<Conclusion> {
    let TestArgs { annotated, states, data_flow, assertions, messages, no_report, .. } = *args;
    let mut selection = args.cargo.selection();
    selection.test_arguments.extend(args.filter.clone());
    let report = ReportRequest::new(context, &args.report)?;
    let request =
        TestRequest { selection, annotated, states, data_flow, assertions, messages, adds: no_report };
    let status = Conclusion::from(gbt_engine::test(&context.engine, &request)?);
    if no_report {
        context.ui.status("Stored", "the results; `cargo gbt report` shows them");
        return Ok(status);
    }
    Ok(status.max(report.show()?))
}
