//! The `cargo gbt` command: arguments, the terminal and exit codes. The work is `gbt-engine`'s.

mod arguments;
mod commands;
mod conclusion;
mod context;
mod habits;
mod ui;

use clap::{CommandFactory, Parser};
use conclusion::Conclusion;
use gbt_engine::Error;
use std::process::ExitCode;

/// Glass-box testing for stable Rust: per-test coverage, mutation testing and test generation
#[derive(Debug, Parser)]
#[command(name = "cargo-gbt", bin_name = "cargo gbt", version, max_term_width = 110, args_override_self = true, styles = ui::HELP_STYLES)]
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
    let mut given = std::env::args_os().peekable();
    let (program, _) = (given.next(), given.next_if(|argument| argument == "gbt"));
    let (definition, mut warnings) = (Cli::command(), Vec::new());
    let commands = Vec::from_iter(definition.get_subcommands().map(clap::Command::get_name));
    let arguments = match habits::translate(given.collect(), &commands, &mut |warning| warnings.push(warning))
    {
        Ok(arguments) => arguments,
        Err(error) => return report(error),
    };
    match Cli::try_parse_from(program.into_iter().chain(arguments)) {
        Ok(Cli { command, global }) => {
            ui::choose_color(global.color);
            warnings.iter().for_each(|warning| ui::Ui::new(global.quiet).warn(warning));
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
