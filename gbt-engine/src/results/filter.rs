//! Which tests and which code count.

use crate::settings::closest;
use crate::{Engine, FileChoice, SourceChange};
use gbt_analysis::{CoverageScope, Run, SelectedTests};
use gbt_model::Exemption;
use gbt_model::words::some_of;
use gbt_runner::{Error, Result};
use globset::GlobBuilder;
use regex::Regex;

/// The most test names that a message lists.
const NAMES_LISTED: usize = 10;

/// What the user has asked to count, besides what the settings say.
#[derive(Clone, Debug, Default)]
pub struct ResultFilter {
    /// Names or globs of the only tests that count.
    pub only_tests: Vec<String>,
    /// The only members that count, if any are named.
    pub packages: Vec<String>,
    /// The members that do not.
    pub excluded_packages: Vec<String>,
    /// The files that count.
    pub files: FileChoice,
    /// What the name of a function must match to count, if anything.
    pub functions: Vec<Regex>,
    /// The paths of the files that do not count.
    pub ignored_files: Vec<Regex>,
    /// Whether blocks that hold only `unreachable!()` count.
    pub count_unreachable: bool,
    /// Whether the error side of `write!(…)?` in formatting impls is left out.
    pub exclude_format_errors: bool,
}

impl ResultFilter {
    /// Whether the results of `file` count.
    pub fn keeps(&self, engine: &Engine, file: &str) -> bool {
        // A pattern that was written for cargo-llvm-cov may expect a `/` before the first folder.
        let ignores = |pattern: &Regex| pattern.is_match(file) || pattern.is_match(&format!("/{file}"));
        !engine.exclusions.contains(file)
            && !self.ignored_files.iter().any(ignores)
            && self.chooses(engine, file)
    }

    pub(super) fn chooses(&self, engine: &Engine, file: &str) -> bool {
        let holder = once_cell::unsync::Lazy::new(|| {
            engine.workspace.holder_of(&gbt_store::files::normalize(&engine.workspace.root.join(file)))
        });
        let is_in =
            |specs: &[String]| specs.iter().any(|spec| holder.is_some_and(|member| member.matches(spec)));
        self.files.contains(file)
            && (self.packages.is_empty() || is_in(&self.packages))
            && !is_in(&self.excluded_packages)
    }

    /// Leaves in `run` only the functions that count, with what lies in them.
    pub(super) fn retain_functions(&self, run: &mut Run) {
        if !self.functions.is_empty() {
            let (is_named, sites) =
                (|name: &str| self.functions.iter().any(|pattern| pattern.is_match(name)), &mut run.sites);
            sites.functions.retain(|function| is_named(&function.name));
            sites.skipped.retain(|skipped| is_named(&skipped.name));
            let functions = &sites.functions;
            sites.properties.retain(|property| {
                functions
                    .iter()
                    .any(|function| function.file == property.file && function.span.holds(property.span))
            });
        }
    }

    fn check_packages(&self, engine: &Engine) -> Result<()> {
        let members = &engine.workspace.packages;
        let mut specs = self.packages.iter().chain(&self.excluded_packages);
        specs.find(|spec| !members.iter().any(|member| member.matches(spec))).map_or(Ok(()), |spec| {
            let names = some_of(members.iter().map(|member| member.name.as_str()), NAMES_LISTED);
            Err(Error::invalid(format!("no member is called `{spec}`; the members are: {names}")))
        })
    }

    /// The items that count: all but the exempt ones, or only those that a `change` touched.
    pub fn scope(&self, engine: &Engine, change: Option<&SourceChange>) -> Result<CoverageScope> {
        self.check_packages(engine)?;
        let patch = change.map(|change| change.lines(engine)).transpose()?;
        if patch.as_ref().is_some_and(|lines| lines.files().next().is_none()) {
            engine.events.warn("the change touches no Rust file, so there is nothing to cover");
        }
        let unreachable = !(self.count_unreachable || engine.settings.count_unreachable);
        let format_errors = self.exclude_format_errors || engine.settings.exclude_format_errors;
        let exemptions = [(unreachable, Exemption::Unreachable), (format_errors, Exemption::FormatError)];
        Ok(CoverageScope {
            exemptions: exemptions.into_iter().filter_map(|(on, kind)| on.then_some(kind)).collect(),
            patch,
        })
    }

    /// The tests that count. Each pattern must match one.
    pub(super) fn selection(&self, run: &Run) -> Result<SelectedTests> {
        if self.only_tests.is_empty() {
            return Ok(run.select_all());
        }
        let mut selected = Vec::new();
        for pattern in &self.only_tests {
            // A doctest's name can hold brackets, so a name always stands for itself.
            let mut found = run.select(|test| test.name == *pattern);
            if found.is_empty() {
                let glob = GlobBuilder::new(pattern)
                    .build()
                    .map_err(|error| Error::invalid(format!("--only-tests: {error}")))?;
                let matcher = glob.compile_matcher();
                found = run.select(|test| matcher.is_match(&test.name));
            }
            if found.is_empty() {
                return Err(no_such_test(run, pattern));
            }
            selected.extend(found.iter());
        }
        Ok(SelectedTests::of(selected))
    }
}

fn no_such_test(run: &Run, pattern: &str) -> Error {
    let names = || run.tests.iter().map(|test| test.name.as_str());
    let advice = if names().any(|name| name.contains(pattern)) {
        format!("a pattern must match the whole name, so try '*{pattern}*'")
    } else if let Some(meant) = closest(pattern, names()) {
        format!("did you mean `{meant}`?")
    } else {
        format!("the tests are: {}", some_of(names(), NAMES_LISTED))
    };
    Error::invalid(format!("no test matches `{pattern}`; {advice}"))
}
