//! The flags of `mutate`.

use crate::arguments::{CargoArgs, PatchArgs, seconds};
use gbt_analysis::gate::Percent;
use gbt_engine::mutation::{Allowance, CargoMutantsSettings, MutantChoice};
use gbt_engine::{Engine, Result};
use gbt_model::mutation::{MutantId, Operator, Shard};
use regex::Regex;
use std::num::NonZeroU64;
use std::time::Duration;

/// Make small changes to the code, and see whether the tests notice
#[derive(Debug, clap::Args)]
pub struct MutateArgs {
    /// Print the mutants, and run no test
    #[arg(long)]
    pub list: bool,
    /// With --list, print JSON
    #[arg(long, requires = "list")]
    pub json: bool,
    /// Go on after a mutant's first kill, and name the tests that kill nothing
    #[arg(long)]
    pub matrix: bool,
    /// Say why each survivor survived, and what would kill it
    #[arg(long, conflicts_with = "list")]
    pub explain: bool,
    /// Pass with survivors if the score is at least this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_under: Option<Percent>,
    /// Judge every mutant anew, whatever earlier runs found
    #[arg(long)]
    pub no_cache: bool,
    /// Judge every mutant that takes a build of its own, however many there are
    #[arg(long)]
    pub rebuild: bool,
    /// Mutate only the code under `#[gbt::instrument]`
    #[arg(long)]
    pub annotated: bool,
    /// Print the results in the mutation-testing-report-schema
    #[arg(long, conflicts_with = "list")]
    pub mutation_json: bool,
    /// With --mutation-json, write to this file and not to standard output
    #[arg(long, value_name = "PATH", requires = "mutation_json")]
    pub output_path: Option<camino::Utf8PathBuf>,
    /// Write mutants.out in this folder, with a list for each fate
    #[arg(long, short, value_name = "DIR", conflicts_with = "list")]
    pub output: Option<camino::Utf8PathBuf>,
    #[command(flatten, next_help_heading = "Choosing mutants")]
    pub choice: ChoiceArgs,
    #[command(flatten, next_help_heading = "Limits")]
    pub limits: LimitArgs,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

/// The flags that choose mutants.
#[derive(Debug, Default, clap::Args)]
pub struct ChoiceArgs {
    /// Only in these files; a glob without `/` matches a name in any folder
    #[arg(long, short, value_name = "GLOB")]
    file: Vec<String>,
    /// Not in these files
    #[arg(long, short, value_name = "GLOB")]
    exclude_file: Vec<String>,
    /// Only those whose function or whose line in --list matches
    #[arg(long, value_name = "REGEX")]
    re: Vec<Regex>,
    /// Not those whose function or whose line in --list matches
    #[arg(long, short = 'E', value_name = "REGEX")]
    exclude_re: Vec<Regex>,
    /// Only of these operators
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    operator: Vec<Operator>,
    /// Not in calls of these functions, methods or macros
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip_calls: Vec<String>,
    /// Do not read .cargo/mutants.toml
    #[arg(long)]
    no_config: bool,
    /// Only these mutants
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    id: Vec<MutantId>,
    /// Only part K of N, counting from 0
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    patch: PatchArgs,
}

/// The flags that limit what a mutant may use.
#[derive(Debug, Default, clap::Args)]
pub struct LimitArgs {
    /// The time for each test [default: 3 s and 5 times what it takes on the original]
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The steps for each test [default: 4 million and 20 times what it takes on the original]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU64>,
    /// The memory for each process [default: 2048]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(16..=1 << 30))]
    max_memory: Option<u64>,
    /// Let a test run for several mutants at once, even if it uses a fixed path or port
    #[arg(long)]
    overlap: bool,
}

impl LimitArgs {
    pub fn allowance(&self) -> Allowance {
        Allowance {
            time: self.timeout,
            baseline_time: None,
            steps: self.max_steps.map(NonZeroU64::get),
            memory: self.max_memory.map(|mebibytes| mebibytes << 20),
            overlap: self.overlap,
        }
    }
}

impl ChoiceArgs {
    pub fn choice(&self, engine: &Engine) -> Result<MutantChoice> {
        Ok(MutantChoice {
            files: self.file.clone(),
            excluded_files: self.exclude_file.clone(),
            patterns: self.re.clone(),
            excluded_patterns: self.exclude_re.clone(),
            operators: self.operator.clone(),
            ids: self.id.clone(),
            shard: self.shard,
            skipped_calls: self.skip_calls.clone(),
            foreign: if self.no_config { Default::default() } else { CargoMutantsSettings::load(engine)? },
            change: self.patch.change()?,
        })
    }
}

/// A percentage, also in the form that `report --fail-under` has.
fn percent(text: &str) -> Result<Percent, String> {
    text.strip_prefix("mutation=").unwrap_or(text).parse()
}
