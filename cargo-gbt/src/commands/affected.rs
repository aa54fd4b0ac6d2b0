//! `cargo gbt affected`.

use crate::arguments::CargoArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::{AffectedTests, Result};
use gbt_model::words::counted;
use gbt_report::text::printable;

/// The most reasons that are listed.
const LISTED: usize = 10;

/// List the tests that a change can affect
#[derive(Debug, clap::Args)]
pub struct AffectedArgs {
    /// Besides what changed after the recorded run, what changed since HEAD parted from this git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Also run them, and bring the recorded run up to date
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(Context { engine, ui }: &Context, args: &AffectedArgs) -> Result<Conclusion> {
    let mut affected = AffectedTests::select(engine, args.since.as_deref())?;
    for (why, count) in affected.reasons().iter().take(LISTED) {
        ui.note(format_args!(
            "note: {}; that selects every test that can depend on it ({count})",
            printable(why)
        ));
    }
    if let more @ 1.. = affected.reasons().len().saturating_sub(LISTED) {
        ui.note(format_args!("note: and {} of that kind", counted(more, "more change")));
    }
    for caveat in affected.caveats.iter().filter(|_| !args.run) {
        ui.note(format_args!(
            "note: {}; `--run` adds the tests that it lacks",
            printable(&caveat.to_string())
        ));
    }
    affected.complete(args.cargo.selection(), args.run)?;
    ui.print_names(affected.names())?;
    let tests = counted(affected.names().len(), "test");
    ui.status("Affected", &format!("{tests}; the recorded run has {}", affected.recorded));
    Ok(if args.run { affected.run()?.into() } else { Conclusion::Fine })
}
