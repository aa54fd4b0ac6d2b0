//! `cargo gbt completions`.

use crate::error::{Result, Status};
use clap::CommandFactory;
use clap_complete::Shell;

/// Print a script that completes gbt's commands and flags in a shell
#[derive(Debug, clap::Args)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

pub fn run(args: &CompletionsArgs) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "cargo-gbt", &mut script);
    crate::ui::print(String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
