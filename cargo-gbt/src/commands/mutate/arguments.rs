//! The flags and settings of `mutate`.

use crate::arguments::{CargoArgs, seconds, whole_seconds};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::patch::PatchArgs;
use gbt_analysis::diff::ChangedLines;
use gbt_model::Span;
use gbt_model::mutation::{Mutant, MutantId, Operator, Shard};
use gbt_report::gate::Percent;
use gbt_runner::Exclusions;
use gbt_runner::mutation::{Allowance, Catalog};
use regex::{Regex, RegexSet};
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
    /// Mutate only the code under `#[gbt::instrument]`
    #[arg(long)]
    pub annotated: bool,
    /// Print the results in the mutation-testing-report-schema
    #[arg(long, conflicts_with = "list")]
    pub mutation_json: bool,
    /// With --mutation-json, write to this file and not to standard output
    #[arg(long, value_name = "PATH", requires = "mutation_json")]
    pub output_path: Option<camino::Utf8PathBuf>,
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
    /// Only these mutants
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    id: Vec<MutantId>,
    /// Only part K of N, counting from 0
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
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

/// The table `mutate` of the settings.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MutateSettings {
    /// Added to `--exclude-re`.
    exclude_re: Vec<String>,
    /// The default of `--fail-under`.
    pub fail_under: Option<Percent>,
    /// The default of `--timeout`.
    timeout: Option<NonZeroU64>,
    /// The default of `--max-steps`.
    max_steps: Option<NonZeroU64>,
}

impl LimitArgs {
    pub fn allowance(&self, context: &Context) -> Allowance {
        let settings = &context.settings.mutate;
        Allowance {
            time: self.timeout.or(settings.timeout.map(whole_seconds)),
            baseline_time: context.settings.test_timeout.map(whole_seconds),
            steps: self.max_steps.or(settings.max_steps).map(NonZeroU64::get),
            memory: self.max_memory.map(|it| it << 20),
            overlap: self.overlap,
        }
    }
}

/// [`ChoiceArgs`], checked.
pub struct Choice<'a> {
    args: &'a ChoiceArgs,
    files: Exclusions,
    excluded_files: Exclusions,
    excluded_by_setting: RegexSet,
    changed: Option<ChangedLines>,
}

impl ChoiceArgs {
    /// The choice of one mutant.
    pub fn only(id: MutantId) -> Self {
        Self { id: vec![id], ..Self::default() }
    }

    /// Reads the globs and the diff, so that a slip shows before the build.
    pub fn check(&self, context: &Context) -> Result<Choice<'_>> {
        let globs = |globs: &[String]| {
            let anywhere = |it: &String| {
                if it.contains('/') { it.trim_start_matches("./").into() } else { format!("**/{it}") }
            };
            Exclusions::try_from(globs.iter().map(anywhere).collect::<Vec<String>>())
        };
        let patterns = RegexSet::new(&context.settings.mutate.exclude_re);
        Ok(Choice {
            args: self,
            files: globs(&self.file)?,
            excluded_files: globs(&self.exclude_file)?,
            excluded_by_setting: patterns
                .map_err(|it| Error::invalid(format!("the setting `mutate.exclude-re`: {it}")))?,
            changed: self.patch.changed_lines(&context.workspace)?,
        })
    }
}

impl Choice<'_> {
    /// Leaves in `catalog` only what was chosen. Filters that match nothing are an error, since a gate would
    /// then pass on a slip; a diff or a shard may well hold no mutant.
    pub fn apply(&self, catalog: &mut Catalog) -> Result<()> {
        let ChoiceArgs { file, re, operator, id, shard, .. } = self.args;
        let all = catalog.mutants().len();
        if let Some(id) = id.iter().find(|id| catalog.mutants().iter().all(|it| it.id != **id)) {
            return Err(Error::invalid(format!(
                "there is no mutant {id}; `cargo gbt mutate --list` shows the ids"
            )));
        }
        catalog.skipped.retain(|it| self.keeps_file(&it.file) && self.touches(&it.file, it.span));
        catalog
            .skipped
            .retain(|it| id.is_empty() && (re.is_empty() || re.iter().any(|re| re.is_match(&it.name))));
        catalog.retain(|it| self.matches(it));
        let narrowed = !(file.is_empty() && re.is_empty() && operator.is_empty());
        if narrowed && catalog.mutants().is_empty() && catalog.skipped.is_empty() {
            return Err(Error::invalid(format!(
                "the filters match none of the {all} mutants; `cargo gbt mutate --list` shows them all"
            )));
        }
        catalog.retain(|it| self.touches(&it.file, it.span) && shard.is_none_or(|shard| shard.holds(it.id)));
        Ok(())
    }

    fn matches(&self, mutant: &Mutant) -> bool {
        let ChoiceArgs { re, exclude_re, operator, id, .. } = self.args;
        let texts = [&mutant.function, &mutant.to_string()];
        let any = |patterns: &[Regex]| patterns.iter().any(|re| texts.iter().any(|it| re.is_match(it)));
        self.keeps_file(&mutant.file)
            && (re.is_empty() || any(re))
            && !any(exclude_re)
            && !texts.iter().any(|it| self.excluded_by_setting.is_match(it))
            && (operator.is_empty() || operator.contains(&mutant.operator))
            && (id.is_empty() || id.contains(&mutant.id))
    }

    fn keeps_file(&self, file: &str) -> bool {
        (self.args.file.is_empty() || self.files.contains(file)) && !self.excluded_files.contains(file)
    }

    fn touches(&self, file: &str, span: Span) -> bool {
        self.changed.as_ref().is_none_or(|it| it.touches(file, span))
    }
}

/// A percentage, also in the form that `report --fail-under` has.
fn percent(text: &str) -> Result<Percent, String> {
    text.strip_prefix("mutation=").unwrap_or(text).parse()
}
