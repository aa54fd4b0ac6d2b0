//! The flags that several commands share.

use camino::Utf8PathBuf;
use clap::{Args, ColorChoice};
use gbt_engine::{IoContext, LONGEST_TIME, Result, Selection, SourceChange};
use std::io::Read;
use std::num::NonZeroUsize;
use std::time::Duration;

/// The flags of every command.
#[derive(Debug, Args)]
#[command(next_help_heading = "Common options", next_display_order = 900)]
pub struct GlobalArgs {
    /// The Cargo.toml of the workspace, or of the package to use by default
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<Utf8PathBuf>,
    /// Cargo's target directory, which holds the store and gbt's builds
    #[arg(long, global = true, value_name = "DIR")]
    pub target_dir: Option<Utf8PathBuf>,
    /// Let mutants and made-up calls write here too
    #[arg(long, global = true, value_name = "PATH")]
    pub allow_write: Vec<Utf8PathBuf>,
    /// Turn off the rules that fold noise, such as logging and capacities
    #[arg(long, global = true)]
    pub show_noise: bool,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        env = "CARGO_TERM_COLOR",
        hide_env = true,
        default_value = "auto"
    )]
    pub color: ColorChoice,
}

/// Cargo's selection flags, for the commands that build. Flatten it last, since it sets the help's heading.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Selection, as for `cargo test`")]
pub struct CargoArgs {
    /// Only this package
    #[arg(long, short, value_name = "SPEC")]
    package: Vec<String>,
    /// All packages of the workspace
    #[arg(long, alias = "all")]
    workspace: bool,
    /// Leave out this package
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    exclude: Vec<String>,
    /// Features to turn on, separated by commas or spaces
    #[arg(long, short = 'F')]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Turn off the default features
    #[arg(long)]
    no_default_features: bool,
    /// The library's unit tests
    #[arg(long)]
    lib: bool,
    /// The unit tests of all binaries
    #[arg(long)]
    bins: bool,
    /// The unit tests of this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// All unit and integration tests, without doctests
    #[arg(long)]
    tests: bool,
    /// This integration test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// The tests in all examples
    #[arg(long)]
    examples: bool,
    /// The tests in this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// All benches, each run once
    #[arg(long)]
    benches: bool,
    /// This bench, run once
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// All of the above, without doctests
    #[arg(long)]
    all_targets: bool,
    /// Only the doctests
    #[arg(long)]
    doc: bool,
    /// Build with the release profile
    #[arg(long, short, conflicts_with = "profile")]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Build for this platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
    /// How many compilers and tests to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Arguments for the tests, such as a name to filter by or `--skip NAME`
    #[arg(last = true, value_name = "TEST_ARGS")]
    test_arguments: Vec<String>,
}

impl CargoArgs {
    /// The selection that the flags make, where `stored` arguments fill in what they leave open. If those cannot be read, it gives
    /// the one at fault.
    pub fn over(&self, stored: &[String]) -> Result<Selection, String> {
        use clap::FromArgMatches;
        let command =
            Self::augment_args(clap::Command::new("").no_binary_name(true).args_override_self(true));
        let parsed =
            command.try_get_matches_from(stored).and_then(|matches| Self::from_arg_matches(&matches));
        let refused = |error: clap::Error| {
            error.get(clap::error::ContextKind::InvalidArg).map_or(stored.join(" "), ToString::to_string)
        };
        let (base, mut own) = (parsed.map_err(refused)?.selection(), self.selection());
        if own.packages.is_empty() && !own.workspace {
            (own.packages, own.workspace, own.exclude) = (base.packages, base.workspace, base.exclude);
        }
        if own.target_flags.is_empty() {
            own.target_flags = base.target_flags;
        }
        for (flags, more) in
            [(&mut own.feature_flags, base.feature_flags), (&mut own.other_flags, base.other_flags)]
        {
            let more = Vec::from_iter(more.into_iter().filter(|flag| !flags.contains(flag)));
            flags.extend(more);
        }
        own.test_arguments.extend(base.test_arguments);
        Ok(Selection {
            profile: own.profile.or(base.profile),
            platform: own.platform.or(base.platform),
            ..own
        })
    }

    /// The selection that the flags make.
    pub fn selection(&self) -> Selection {
        let features =
            [("all-features", self.all_features), ("no-default-features", self.no_default_features)];
        let kinds = [
            ("lib", self.lib),
            ("bins", self.bins),
            ("tests", self.tests),
            ("examples", self.examples),
            ("benches", self.benches),
            ("all-targets", self.all_targets),
            ("doc", self.doc),
        ];
        let named =
            [("bin", &self.bin), ("test", &self.test), ("example", &self.example), ("bench", &self.bench)];
        Selection {
            packages: self.package.clone(),
            workspace: self.workspace,
            exclude: self.exclude.clone(),
            feature_flags: flags(&features, &[("features", &self.features)]),
            target_flags: flags(&kinds, &named),
            profile: self.profile.clone().or(self.release.then(|| "release".into())),
            platform: self.target.clone(),
            other_flags: flags(
                &[("locked", self.locked), ("offline", self.offline), ("frozen", self.frozen)],
                &[],
            ),
            jobs: self.jobs.map(usize::from),
            test_arguments: self.test_arguments.clone(),
        }
    }
}

fn flags(switches: &[(&str, bool)], lists: &[(&str, &Vec<String>)]) -> Vec<String> {
    let switches = switches.iter().filter(|(_, on)| *on).map(|(name, _)| format!("--{name}"));
    let values =
        lists.iter().flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
    switches.chain(values).collect()
}

/// The value of a flag that takes a time.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
    let time =
        number.and_then(|number| Duration::try_from_secs_f64(number.min(LONGEST_TIME.as_secs_f64())).ok());
    time.filter(|time| !time.is_zero()).ok_or("write a number of seconds above 0, such as 20 or 0.5")
}

/// The same, where 0 has a meaning.
pub fn seconds_or_zero(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    time.filter(|time| *time <= LONGEST_TIME).ok_or("expected a number of seconds, such as 2 or 0.5")
}

/// `--in-diff` and `--since`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct PatchArgs {
    /// Only the lines that this unified diff adds or edits; `-` reads it from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "since")]
    in_diff: Option<Utf8PathBuf>,
    /// Only the lines that changed since HEAD parted from this git revision, committed or not
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

impl PatchArgs {
    /// The change that a flag names. It may read standard input, so call it once.
    pub fn change(&self) -> Result<Option<SourceChange>> {
        let Some(file) = self.in_diff.clone() else { return Ok(self.since.clone().map(SourceChange::Since)) };
        let mut bytes = Vec::new();
        match file.as_str() {
            "-" => _ = std::io::stdin().read_to_end(&mut bytes).context("read", "standard input")?,
            _ => bytes = std::fs::read(&file).context("read", &file)?,
        }
        Ok(Some(SourceChange::Diff { file, bytes }))
    }
}

/// The search that follows the solver.
#[derive(Debug, clap::Args)]
pub struct SearchArgs {
    /// Where the solver has no answer, search with the work that an ordinary machine does in this time [default: 2 to 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<std::time::Duration>,
    /// Ask the solver alone
    #[arg(long, conflicts_with = "budget")]
    no_search: bool,
}

impl SearchArgs {
    pub fn effort(&self) -> gbt_engine::SearchEffort {
        use gbt_engine::SearchEffort;
        if self.no_search {
            SearchEffort::None
        } else {
            self.budget.map_or(SearchEffort::Usual, SearchEffort::Budget)
        }
    }
}
