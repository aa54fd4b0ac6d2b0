//! The commands, one to a file.

mod affected;
mod clean;
mod completions;
mod explain;
mod generate;
mod harden;
mod merge;
mod messages;
mod mutate;
mod propagation;
mod properties;
mod reduce;
mod replay;
mod report;
mod review;
mod test;
mod watch;
mod who;

use crate::arguments::GlobalArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::{Engine, Result};

/// A command. The first line of its arguments' documentation is its help.
#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    Test(test::TestArgs),
    Report(report::ReportCommand),
    Review(review::ReviewArgs),
    Who(who::WhoArgs),
    Affected(affected::AffectedArgs),
    Reduce(reduce::ReduceArgs),
    Mutate(mutate::MutateArgs),
    Watch(watch::WatchArgs),
    Explain(explain::ExplainArgs),
    Harden(harden::HardenArgs),
    Propagation(propagation::PropagationArgs),
    Properties(properties::PropertiesArgs),
    Generate(generate::GenerateArgs),
    Messages(messages::MessagesArgs),
    Replay(replay::ReplayArgs),
    Merge(merge::MergeArgs),
    Clean(clean::CleanArgs),
    Completions(completions::CompletionsArgs),
}

impl Command {
    pub fn run(self, global: &GlobalArgs) -> Result<Conclusion> {
        let context = || Context::new(global, Engine::open);
        match self {
            Self::Test(args) => test::run(context()?, &args),
            Self::Report(args) => report::run(&context()?, &args),
            Self::Review(args) => review::run(context()?, &args),
            Self::Who(args) => who::run(&Context::new(global, Engine::open_for_lookup)?, &args),
            Self::Affected(args) => affected::run(&context()?, &args),
            Self::Reduce(args) => reduce::run(&context()?, &args),
            Self::Properties(args) => properties::run(&context()?, &args),
            Self::Generate(args) => generate::run(&context()?, &args),
            Self::Messages(args) => messages::run(&context()?, &args),
            Self::Replay(args) => replay::run(&context()?, &args),
            Self::Mutate(args) => mutate::run(context()?, &args),
            Self::Watch(args) => watch::run(global, &args),
            Self::Explain(args) => explain::run(&context()?, &args),
            Self::Harden(args) => harden::run(&context()?, &args),
            Self::Propagation(args) => propagation::run(&context()?, &args),
            Self::Merge(args) => merge::run(&context()?, &args),
            Self::Clean(args) => clean::run(&context()?, &args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
