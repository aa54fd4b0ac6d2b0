//! The flags of `report`, which `test` takes too.

use crate::arguments::PatchArgs;
use camino::Utf8PathBuf;
use gbt_analysis::gate::{CoverageGate, Percent, Threshold};
use gbt_engine::results::ResultFilter;
use gbt_engine::{FileChoice, Settings};
use gbt_model::Criterion;
use regex::Regex;

/// Show what is in the store
#[derive(Debug, clap::Args)]
pub struct ReportCommand {
    #[command(flatten)]
    pub(super) report: ReportArgs,
    /// Only the code of this package
    #[arg(long, short, value_name = "SPEC", help_heading = "What counts")]
    pub(super) package: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub(super) view: ViewArgs,
    #[command(flatten)]
    pub(super) output: OutputArgs,
    #[command(flatten)]
    pub(super) filter: FilterArgs,
    #[command(flatten)]
    pub(super) patch: PatchArgs,
    #[command(flatten)]
    pub(super) gates: GateArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Detail")]
pub(super) struct ViewArgs {
    /// Show what is missing, as snippets of source [default: function, statement, branch, condition, mcdc]
    #[arg(long, value_name = "CRITERIA", num_args = 0..=1, value_delimiter = ',')]
    pub gaps: Option<Vec<Criterion>>,
    /// Show the N most important gaps and survivors, and no noise
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// List the lines that never ran
    #[arg(long)]
    pub show_missing_lines: bool,
    /// List every function and shorten no list; with --json, add every item and its count
    #[arg(long)]
    pub full: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Formats")]
pub(super) struct OutputArgs {
    /// Print JSON
    #[arg(long, group = "format")]
    pub json: bool,
    /// Print LCOV, with lines, functions and branches
    #[arg(long, group = "format")]
    pub lcov: bool,
    /// In LCOV, write a TN record for each test
    #[arg(long, requires = "lcov")]
    pub lcov_per_test: bool,
    /// In LCOV, add MCDC records, which need lcov 2.3 or later
    #[arg(long, requires = "lcov")]
    pub lcov_mcdc: bool,
    /// In LCOV, write absolute paths
    #[arg(long, requires = "lcov")]
    pub lcov_absolute_paths: bool,
    /// Print Cobertura XML
    #[arg(long, group = "format")]
    pub cobertura: bool,
    /// In Cobertura, give each line's branches; pycobertura then counts a partly covered line as missed
    #[arg(long, requires = "cobertura")]
    pub cobertura_branches: bool,
    /// Print Codecov's own JSON, which has partly covered lines
    #[arg(long, group = "format")]
    pub codecov: bool,
    /// Print SARIF, for code scanning
    #[arg(long, group = "format")]
    pub sarif: bool,
    /// Print the mutants in the mutation-testing-report-schema
    #[arg(long, group = "format")]
    pub mutation_json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, group = "format")]
    pub markdown: bool,
    /// Print annotations for GitHub Actions
    #[arg(long, group = "format", alias = "github-annotations", alias = "annotations")]
    pub github: bool,
    /// Write to this file, and not to standard output; with --html alone, to this folder
    #[arg(long, value_name = "PATH")]
    pub output_path: Option<Utf8PathBuf>,
    /// Write the HTML report, to html/ in the store
    #[arg(long)]
    pub html: bool,
    /// Write the HTML report and open it in a browser
    #[arg(long)]
    pub open: bool,
    /// Write the HTML report to html/ in this folder
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<Utf8PathBuf>,
}

/// The flags that choose the tests and the code that count.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "What counts")]
pub struct FilterArgs {
    /// Only the tests whose whole name matches, such as 'parser::*'; can be repeated
    #[arg(long, value_name = "GLOB")]
    only_tests: Vec<String>,
    /// Only these files; a glob without `/` matches a name in any folder
    #[arg(long, short, value_name = "GLOB")]
    file: Vec<String>,
    /// Only the functions whose path matches
    #[arg(long, value_name = "REGEX")]
    re: Vec<Regex>,
    /// Leave out the code of this package; its tests still count
    #[arg(long, value_name = "SPEC")]
    exclude_from_report: Vec<String>,
    /// Leave out the files whose path matches
    #[arg(long, value_name = "REGEX")]
    ignore_filename_regex: Vec<Regex>,
    /// Count blocks that hold only `unreachable!()`
    #[arg(long)]
    count_unreachable: bool,
    /// Leave out the error side of `write!(…)?` in formatting impls
    #[arg(long)]
    exclude_format_errors: bool,
}

impl FilterArgs {
    pub fn filter(&self) -> gbt_engine::Result<ResultFilter> {
        Ok(ResultFilter {
            packages: Vec::new(),
            excluded_packages: self.exclude_from_report.clone(),
            files: FileChoice::new(&self.file, &[])?,
            functions: self.re.clone(),
            only_tests: self.only_tests.clone(),
            ignored_files: self.ignore_filename_regex.clone(),
            count_unreachable: self.count_unreachable,
            exclude_format_errors: self.exclude_format_errors,
        })
    }

    /// The flags by which it, with `packages`, asks for only some of the code.
    pub fn narrowing(&self, packages: &[String]) -> Vec<String> {
        let patterns = Vec::from_iter(self.re.iter().map(Regex::to_string));
        let lists = [("package", packages), ("file", &self.file), ("re", &patterns)];
        lists
            .iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| format!("--{flag}={value}")))
            .collect()
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gates (a miss exits with 2)")]
pub(super) struct GateArgs {
    /// The least total coverage or mutation score, such as branch=80 or mutation=90; can be repeated
    #[arg(long, value_name = "CRITERION=PERCENT", value_delimiter = ',')]
    fail_under: Vec<Demand>,
    /// The least coverage of each file; can be repeated
    #[arg(long, value_name = "CRITERION=PERCENT", value_delimiter = ',', alias = "fail-under-per-file")]
    fail_under_file: Vec<Threshold>,
    /// The same as --fail-under line=PERCENT
    #[arg(long, value_name = "PERCENT")]
    fail_under_lines: Option<Percent>,
    /// The same as --fail-under function=PERCENT
    #[arg(long, value_name = "PERCENT")]
    fail_under_functions: Option<Percent>,
    /// The same as --fail-under block=PERCENT
    #[arg(long, value_name = "PERCENT")]
    fail_under_regions: Option<Percent>,
    /// The same as --fail-under-file line=PERCENT
    #[arg(long, value_name = "PERCENT")]
    fail_under_file_lines: Option<Percent>,
}

/// A value of `--fail-under`.
#[derive(Clone, Copy, Debug)]
enum Demand {
    Coverage(Threshold),
    Mutation(Percent),
}

impl std::str::FromStr for Demand {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("mutation=") {
            Some(least) => least.parse().map(Self::Mutation),
            None => text.parse().map(Self::Coverage),
        }
    }
}

impl GateArgs {
    /// The least mutation score, if one is asked for.
    pub fn mutation_score(&self) -> Option<Percent> {
        self.fail_under
            .iter()
            .rev()
            .find_map(|demand| if let Demand::Mutation(least) = demand { Some(*least) } else { None })
    }

    /// The gates of the settings and the flags. A flag replaces the setting for its criterion.
    pub fn gates(&self, settings: &Settings) -> Vec<CoverageGate> {
        let (mut total, mut of_files) = (settings.fail_under.clone(), settings.fail_under_file.clone());
        for demand in &self.fail_under {
            if let Demand::Coverage(Threshold { criterion, least }) = *demand {
                total.insert(criterion, least);
            }
        }
        total.extend(self.fail_under_lines.map(|least| (Criterion::Line, least)));
        total.extend(self.fail_under_functions.map(|least| (Criterion::Function, least)));
        total.extend(self.fail_under_regions.map(|least| (Criterion::Block, least)));
        of_files.extend(self.fail_under_file.iter().map(|threshold| (threshold.criterion, threshold.least)));
        of_files.extend(self.fail_under_file_lines.map(|least| (Criterion::Line, least)));
        let gate = |per_file| {
            move |(criterion, least)| CoverageGate { threshold: Threshold { criterion, least }, per_file }
        };
        total.into_iter().map(gate(false)).chain(of_files.into_iter().map(gate(true))).collect()
    }
}
