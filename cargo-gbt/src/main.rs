//! The `cargo gbt` command: arguments, the terminal and exit codes. The work is `gbt-engine`'s.

mod arguments;
mod commands;
mod conclusion;
mod context;
mod ui;

use clap::Parser;
use conclusion::Conclusion;
use gbt_engine::Error;
use std::process::ExitCode;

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
    if let Some(ended) = gbt_engine::run_helper() {
        return ended.unwrap_or_else(report);
    }
    // Cargo passes the subcommand's name on; a direct call has none.
    let arguments =
        std::env::args_os().enumerate().filter(|(index, argument)| *index != 1 || argument != "gbt");
    match Cli::try_parse_from(arguments.map(|(_, argument)| argument)) {
        Ok(Cli { command, global }) => {
            ui::choose_color(global.color);
            command.run(&global).map_or_else(report, ExitCode::from)
        }
        Err(error) => {
            _ = error.print();
            // clap's own code for wrong usage is 2, which here means a missed gate.
            if error.use_stderr() { Conclusion::Invalid } else { Conclusion::Fine }.into()
        }
    }
}

/// Prints the error that ends a command, and returns its exit code.
fn report(error: Error) -> ExitCode {
    ui::error(&error.to_string());
    Conclusion::from(&error).into()
}
