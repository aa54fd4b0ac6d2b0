//! The commands, one to a file.

mod clean;
mod completions;

use crate::arguments::GlobalArgs;
use crate::context::Context;
use crate::error::{Result, Status};

/// A command. The first line of its arguments' documentation is its help.
#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    Clean(clean::CleanArgs),
    Completions(completions::CompletionsArgs),
}

impl Command {
    pub fn run(self, global: &GlobalArgs) -> Result<Status> {
        let context = || Context::new(global);
        match self {
            Self::Clean(args) => clean::run(&context()?, &args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
