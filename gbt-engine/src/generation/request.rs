//! What `generate` is asked for.

use camino::{Utf8Path, Utf8PathBuf};
use gbt_runner::{Error, IoContext, Result, Selection};
use gbt_search::SearchOptions;
use regex::Regex;

/// The functions to cover, how to search, and where the tests go.
#[derive(Clone, Debug)]
pub struct GenerateRequest {
    /// The library's package, and its existing tests.
    pub selection: Selection,
    /// What the path of a function must match, if anything.
    pub only: Vec<Regex>,
    /// The functions to call although they are unsafe or reach outside their process.
    pub allow: Vec<String>,
    /// The search's fitness, seed and budget.
    pub search: SearchOptions,
    /// Whether to cover everything anew, and not run the existing tests.
    pub from_scratch: bool,
    /// Whether to add tests below, at and above the values that parameters are compared with.
    pub boundaries: bool,
    /// Whether to compile and rerun the tests, and drop those that fail.
    pub rerun: bool,
    /// The file to write them to.
    pub output: Option<Utf8PathBuf>,
    /// Whether that file may be replaced.
    pub force: bool,
}

impl GenerateRequest {
    pub(super) fn selects(&self, function: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| pattern.is_match(function))
    }

    /// Whether the user has named `function`: with `--allow`, or with a `--re` that is nothing but its name.
    pub(super) fn allows(&self, function: &str) -> bool {
        let exact =
            self.only.iter().map(|pattern| pattern.as_str().trim_start_matches('^').trim_end_matches('$'));
        self.allow.iter().map(String::as_str).chain(exact).any(|name| is_named(function, name))
    }

    /// The output path, if it may be written.
    pub(super) fn check_output(&self) -> Result<Option<&Utf8Path>> {
        let Some(path) = &self.output else { return Ok(None) };
        match path.symlink_metadata() {
            Ok(_) if path.is_dir() => {
                Err(Error::invalid(format!("{path} is a folder; name a file, such as tests/generated.rs")))
            }
            Ok(_) if !self.force => Err(Error::invalid(format!(
                "{path} exists; pass --force to replace it, or choose another name"
            ))),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Ok(Err(error).context("write", path)?)
            }
            _ => Ok(Some(path)),
        }
    }
}

/// Whether `name` is the path `function`, or its last names.
pub(super) fn is_named(function: &str, name: &str) -> bool {
    function
        .strip_suffix(name.trim_start_matches("::"))
        .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}
