//! `cargo gbt messages`.

use crate::arguments::{CargoArgs, seconds_or_zero};
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::Result;
use gbt_engine::messages::{Budget, RecordedMessages, messages};
use gbt_model::messages::Reach;
use gbt_report::Section;
use gbt_report::messages::MessageSection;
use std::io::{self, Write};
use std::time::Duration;

/// Show which sends reach which receives, and try other orders
#[derive(Debug, clap::Args)]
pub struct MessagesArgs {
    /// Run the tests again in other orders, and save a script for each way in which one fails
    #[arg(long)]
    explore: bool,
    /// The most runs of one test
    #[arg(long, value_name = "RUNS", default_value_t = 300, requires = "explore", value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// The time after which a test is not run again
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "explore", value_parser = seconds_or_zero)]
    max_time: Duration,
    /// The longest timeout that is made to expire; 0 makes none expire
    #[arg(long, value_name = "SECONDS", default_value = "5", requires = "explore", value_parser = seconds_or_zero)]
    max_wait: Duration,
    /// The longest that a thread is held up while others sleep [default: the test's own time, --max-wait or 1, whichever is most]
    #[arg(long, value_name = "SECONDS", requires = "explore", value_parser = seconds_or_zero)]
    max_delay: Option<Duration>,
    /// Decides the random orders; the same seed gives the same ones
    #[arg(long, value_name = "N", default_value_t = 0, requires = "explore")]
    seed: u64,
    /// Print JSON: what `report --json` has under "messages"
    #[arg(long)]
    json: bool,
    /// Print every row of each list
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    redirect: RedirectArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(Debug, clap::Args)]
pub struct RedirectArgs {
    /// Which of std's types to replace by gbt's, for a workspace that does not build with all
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = Redirect::All)]
    redirect: Redirect,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Redirect {
    /// Channels, locks, atomics, threads and tokio
    All,
    /// Channels, threads and tokio
    Channels,
    /// Only threads and tokio
    Threads,
    /// Nothing: only what is written with gbt::sync and gbt::thread is watched
    None,
}

impl RedirectArgs {
    pub fn reach(&self) -> Reach {
        match self.redirect {
            Redirect::All => Reach::Everything,
            Redirect::Channels => Reach::NoLocks,
            Redirect::Threads => Reach::Threads,
            Redirect::None => Reach::Nothing,
        }
    }
}

pub fn run(Context { engine, ui }: &Context, args: &MessagesArgs) -> Result<Conclusion> {
    let budget = args.explore.then_some(Budget {
        runs: args.budget,
        time: args.max_time,
        max_wait: args.max_wait,
        max_delay: args.max_delay,
        seed: args.seed,
    });
    let RecordedMessages { run, results } =
        messages(engine, &args.cargo.selection(), args.redirect.reach(), budget)?;
    let section =
        MessageSection::new(&run, run.select_all(), results, &|file| !engine.exclusions.contains(file));
    ui.write(|out| {
        if args.json { writeln!(out, "{:#}", section.json()) } else { write(&section, args.full, out) }
    })?;
    let of_orders =
        if section.failures().next().is_some() { Conclusion::GateMissed } else { Conclusion::Fine };
    Ok(of_orders.max(gbt_engine::outcome_of(&run).into()))
}

fn write(section: &MessageSection, full: bool, out: &mut dyn Write) -> io::Result<()> {
    if section.is_empty() {
        return writeln!(
            out,
            "No channel, lock or task that gbt watches was found in the source or the tests."
        );
    }
    section.terminal(out, full)?;
    let otherwise = "`cargo gbt report --open` draws each test's messages";
    writeln!(out, "\nNext: {}", section.next_step().as_deref().unwrap_or(otherwise))
}
