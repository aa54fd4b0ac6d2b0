//! The `cargo gbt` command: arguments, settings, wiring, progress and exit codes.

mod arguments;
mod commands;
mod context;
mod error;
mod freshness;
mod git;
mod patch;
mod settings;
mod symbolic;
mod ui;

use clap::Parser;
use error::{Error, Status};
use gbt_runner::Registered;
use std::process::ExitCode;

/// Every mode that a command builds in. The compiler wrapper is this same program, and looks them up here.
const MODES: &[Registered] = &[
    // One line for each mode.
    Registered::of::<gbt_runner::Coverage>(),
    Registered::of::<gbt_runner::Trials>(),
    Registered::of::<gbt_runner::Rehearsal>(),
    Registered::of::<gbt_runner::mutation::Mutants>(),
    Registered::of::<gbt_runner::propagation::Traces>(),
    Registered::of::<gbt_runner::generation::Generation>(),
    Registered::of::<gbt_runner::messages::Messages>(),
];

/// Glass-box testing for stable Rust: per-test coverage, mutation testing and test generation
#[derive(Debug, Parser)]
#[command(name = "cargo-gbt", bin_name = "cargo gbt", version, max_term_width = 110, styles = ui::HELP_STYLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: arguments::GlobalArgs,
}

fn main() -> ExitCode {
    if let Some(ended) = gbt_runner::run_helper(MODES) {
        return ended.unwrap_or_else(|error| Error::from(error).report());
    }
    // Cargo passes the subcommand's name on; a direct call has none.
    let arguments =
        std::env::args_os().enumerate().filter(|(index, argument)| *index != 1 || argument != "gbt");
    match Cli::try_parse_from(arguments.map(|(_, argument)| argument)) {
        Ok(Cli { command, global }) => {
            ui::choose_color(global.color);
            command.run(&global).map_or_else(Error::report, ExitCode::from)
        }
        Err(error) => {
            _ = error.print();
            // clap's own code for wrong usage is 2, which here means a missed gate.
            if error.use_stderr() { Status::Invalid } else { Status::Fine }.into()
        }
    }
}
