//! `cargo gbt generate`.

mod evaluator;
mod job;
mod summary;

use crate::arguments::{CargoArgs, seconds};
use crate::context::Context;
use crate::error::{Error, Result, Status};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_engine::generation::{Generation, Library, Measured};
use gbt_engine::{CrateSites, Events};
use gbt_model::{Recording, SiteMap};
use gbt_runner::{Build, IoContext, Package, Selection, TargetKind};
use gbt_search::{Fitness, Options};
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
    /// Search for at most this long [default: 30, unless --evaluations is given]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// Run at most this many candidates. With the same seed, such a run repeats exactly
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

pub fn run(context: &Context, args: &GenerateArgs) -> Result<Status> {
    args.check_output()?;
    let asked = args.cargo.selection();
    let package = the_library(context, &asked)?;
    let selection = Selection {
        packages: vec![package.name.clone()],
        workspace: false,
        exclude: Vec::new(),
        ..asked.clone()
    };
    // `--doc` is the one way to have `cargo test` build a library, and nothing else, for others to link.
    let library_alone = Selection { target_flags: vec!["--doc".into()], ..selection.clone() };
    let mode = Generation::default();
    let mut build =
        context.engine.build(if args.from_scratch { &library_alone } else { &selection }, &mode)?;
    let mut sites = sites_of(&build, &context.engine.events);
    let existing = if args.from_scratch {
        Recording::default()
    } else {
        existing_coverage(context, args, &build, &sites)?
    };
    if Library::find(&build, &package.name).is_none() {
        build = context.engine.build(&library_alone, &mode)?;
        sites = sites_of(&build, &context.engine.events);
    }
    let library = Library::find(&build, &package.name).ok_or_else(|| {
        Error::invalid(format!("tests cannot link `{}`; add \"rlib\" to its crate-type", package.name))
    })?;
    Library::announce_confinement(&context.engine.events);
    let job = job::Job { context, args, package, selection: &selection, library: &library, sites, existing };
    let outcome = job.run()?;
    summary::deliver(context, args, &outcome)?;
    Ok(Status::Fine)
}

/// The one selected package with a library.
fn the_library<'a>(context: &'a Context, selection: &'a Selection) -> Result<&'a Package> {
    let has_library = |package: &&Package| package.targets.iter().any(|it| it.kind == TargetKind::Lib);
    match context.engine.workspace.selected(selection).filter(has_library).collect::<Vec<_>>()[..] {
        [package] => Ok(package),
        [] => Err(Error::invalid(
            "no selected package has a library, and generated tests can call only a library's public functions; \
             check `-p`, or move the code to src/lib.rs",
        )),
        ref several => {
            let names: Vec<&str> = several.iter().map(|it| it.name.as_str()).collect();
            Err(Error::invalid(format!(
                "tests are generated for one library at a time; choose with `-p`: {}",
                names.join(", ")
            )))
        }
    }
}

fn sites_of(build: &Build<Measured>, events: &Events) -> SiteMap {
    CrateSites::join(build.units.iter().filter_map(|unit| Some(&unit.output.as_ref()?.sites)), events)
}

/// What the existing tests cover, without those in the file that is about to be replaced.
fn existing_coverage(
    context: &Context,
    args: &GenerateArgs,
    build: &Build<Measured>,
    sites: &SiteMap,
) -> Result<Recording> {
    let output = args.output_path.as_ref().and_then(|path| path.canonicalize_utf8().ok());
    let replaced = context
        .engine
        .workspace
        .targets()
        .find(|it| output.is_some() && it.root_file.canonicalize_utf8().ok() == output);
    let mut tests = build.tests(&context.engine.events)?;
    tests.retain(|test| replaced.is_none_or(|target| target.label() != test.target));
    if tests.is_empty() {
        return Ok(Recording::default());
    }
    let run = gbt_engine::coverage::measure(&context.engine, build, sites.clone(), &tests, None)?;
    if gbt_engine::coverage::outcome_of(&run) == gbt_model::Outcome::Failed {
        return Err(gbt_engine::Error::TestsFailed(
            "the existing tests fail, so today's behaviour is not worth pinning; fix them, or pass --from-scratch".into(),
        ).into());
    }
    let mut all = Recording::default();
    run.recordings.into_iter().for_each(|recording| all.absorb(recording));
    Ok(all)
}

impl GenerateArgs {
    fn options(&self) -> Options {
        let fitness = match self.fitness {
            FitnessName::Branch => Fitness::Branch,
            FitnessName::Direct => Fitness::Direct,
            FitnessName::Hybrid => Fitness::Hybrid,
            FitnessName::Random => Fitness::Random,
        };
        let time = self.budget.or(self.evaluations.is_none().then_some(DEFAULT_BUDGET));
        Options { fitness, seed: self.seed, time, evaluations: self.evaluations.map(u64::from) }
    }

    fn selects(&self, function: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| pattern.is_match(function))
    }

    /// Whether the user has named `function`: with `--allow`, or with a `--re` that is nothing but its name.
    fn allows(&self, function: &str) -> bool {
        let exact =
            self.only.iter().map(|pattern| pattern.as_str().trim_start_matches('^').trim_end_matches('$'));
        self.allow.iter().map(String::as_str).chain(exact).any(|name| is_named(function, name))
    }

    /// The output path, if it may be written.
    fn check_output(&self) -> Result<Option<&Utf8Path>> {
        let Some(path) = &self.output_path else { return Ok(None) };
        match path.symlink_metadata() {
            Ok(_) if path.is_dir() => {
                Err(Error::invalid(format!("{path} is a folder; name a file, such as tests/generated.rs")))
            }
            Ok(_) if !self.force => Err(Error::invalid(format!(
                "{path} exists; pass --force to replace it, or choose another name"
            ))),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(error).context("write", path).map_err(Into::into)
            }
            _ => Ok(Some(path)),
        }
    }
}

/// Whether `name` is the path `function`, or its last names.
fn is_named(function: &str, name: &str) -> bool {
    function
        .strip_suffix(name.trim_start_matches("::"))
        .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}
