//! `cargo gbt generate`.

mod summary;

pub use summary::{bugs_json, write_bugs};

use crate::arguments::{CargoArgs, seconds};
use crate::conclusion::Conclusion;
use crate::context::Context;
use camino::Utf8PathBuf;
use gbt_engine::Result;
use gbt_engine::generation::{Fitness, GenerateRequest, SearchOptions, generate};
use regex::Regex;
use std::num::NonZeroU64;
use std::time::Duration;

/// How long the search goes on if nothing else limits it.
const DEFAULT_BUDGET: Duration = Duration::from_secs(30);

/// Find inputs for the branches that the tests miss, and write tests with them
#[derive(Debug, clap::Args)]
pub struct GenerateArgs {
    /// Cover only the functions whose path matches
    #[arg(long = "re", value_name = "REGEX")]
    only: Vec<Regex>,
    /// What covers a branch, and what guides the search
    #[arg(long, value_enum, default_value_t = FitnessName::Hybrid)]
    fitness: FitnessName,
    /// Do at most the work that an ordinary machine does in this time [default: 30, unless --evaluations is given]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// Run at most this many candidates for branches, and as many for mutants
    #[arg(long, value_name = "N")]
    evaluations: Option<NonZeroU64>,
    /// The seed of the search's choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write the tests to this file, such as tests/generated.rs [default: standard output]
    #[arg(long, value_name = "FILE")]
    output_path: Option<Utf8PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output_path")]
    force: bool,
    /// Also call this function, though it is unsafe or can reach files, the network or other processes
    #[arg(long, value_name = "FUNCTION")]
    allow: Vec<String>,
    /// Do not run the existing tests; cover everything anew
    #[arg(long)]
    from_scratch: bool,
    /// Do not add tests below, at and above the values that parameters are compared with
    #[arg(long)]
    no_boundaries: bool,
    /// Do not compile and rerun the tests before writing them
    #[arg(long)]
    no_rerun: bool,
    /// Print the summary as JSON
    #[arg(long, requires = "output_path")]
    json: bool,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FitnessName {
    /// Any call covers a branch
    Branch,
    /// A public function is covered only by calling it directly
    Direct,
    /// As direct, but indirect calls guide the search
    Hybrid,
    /// No guidance: the baseline
    Random,
}

pub fn run(Context { engine, ui }: &Context, args: &GenerateArgs) -> Result<Conclusion> {
    let request = args.request();
    let generated = generate(engine, &request)?;
    let summary = summary::Summary { request: &request, generated: &generated };
    // The summary goes to standard output, unless the tests do.
    match &request.output {
        Some(_) if args.json => ui.print(format_args!("{:#}\n", summary.json()))?,
        Some(_) => ui.print(summary)?,
        None => {
            ui.print(if generated.tests.is_empty() { "" } else { &generated.text })?;
            ui.note(format_args!("\n{}", summary.to_string().trim_end()));
        }
    }
    Ok(Conclusion::Fine)
}

impl GenerateArgs {
    fn request(&self) -> GenerateRequest {
        let fitness = match self.fitness {
            FitnessName::Branch => Fitness::Branch,
            FitnessName::Direct => Fitness::Direct,
            FitnessName::Hybrid => Fitness::Hybrid,
            FitnessName::Random => Fitness::Random,
        };
        let time = self.budget.or(self.evaluations.is_none().then_some(DEFAULT_BUDGET));
        GenerateRequest {
            selection: self.cargo.selection(),
            only: self.only.clone(),
            allow: self.allow.clone(),
            search: SearchOptions {
                fitness,
                seed: self.seed,
                time,
                evaluations: self.evaluations.map(u64::from),
            },
            from_scratch: self.from_scratch,
            boundaries: !self.no_boundaries,
            rerun: !self.no_rerun,
            output: self.output_path.clone(),
            force: self.force,
        }
    }
}
