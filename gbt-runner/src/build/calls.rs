//! How Cargo would have run the tests.
//!
//! Cargo is told that gbt is its test runner and its rustdoc. In those parts gbt only prints how it was
//! called, which gives each test executable's exact environment without imitating Cargo's rules.

use super::BuildPlan;
use crate::{IoContext, Result, helper};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitCode};

/// What starts a line of Cargo's output that is a [`CargoCall`].
const PREFIX: &str = "gbt-call ";

/// One program that Cargo ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CargoCall {
    pub is_rustdoc: bool,
    /// For a test, the executable comes first.
    pub arguments: Vec<String>,
    pub folder: Utf8PathBuf,
    /// The variables that Cargo set or changed.
    pub variables: Vec<(String, String)>,
}

impl CargoCall {
    /// The call on `line`, if it is one, without the variables that `cargo` itself was given.
    pub fn parse(line: &str, cargo: &Command) -> Option<Self> {
        let mut call: Self = serde_json::from_str(line.strip_prefix(PREFIX)?).ok()?;
        call.variables.retain(|(name, value)| {
            let set = cargo.get_envs().find(|(set, _)| *set == name.as_str());
            let given = set.map_or_else(|| std::env::var_os(name), |(_, value)| value.map(Into::into));
            given.is_none_or(|given| given != value.as_str())
        });
        call.variables.sort();
        Some(call)
    }

    /// The value that Cargo gave a variable.
    pub fn variable(&self, name: &str) -> Option<String> {
        let set = self.variables.iter().find(|(set, _)| set == name);
        set.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    /// The package that it is for.
    pub fn package(&self) -> String {
        self.variable("CARGO_PKG_NAME").unwrap_or_default()
    }

    /// `program`, with this call's folder and variables.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).envs(self.variables.iter().map(|(name, value)| (name, value)));
        command
    }
}

/// Plays Cargo's test runner.
pub fn report_test_call(arguments: Vec<OsString>) -> Result<ExitCode> {
    report(false, arguments)
}

/// Plays rustdoc. Any call other than for doctests, as from a build script, goes to the real one.
pub fn report_rustdoc_call(build_dir: &Utf8Path, arguments: Vec<OsString>) -> Result<ExitCode> {
    match arguments.iter().any(|argument| argument == "--test") && !helper::is_nested() {
        true => report(true, arguments),
        false => {
            helper::delegate(Command::new(BuildPlan::load(build_dir)?.toolchain.rustdoc).args(arguments))
        }
    }
}

fn report(is_rustdoc: bool, arguments: Vec<OsString>) -> Result<ExitCode> {
    let text =
        |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
    let call = CargoCall {
        is_rustdoc,
        arguments: crate::wrapper::expand_arguments(&arguments)?,
        folder: camino::absolute_utf8(".").context("find", "the current folder")?,
        variables: std::env::vars_os().filter_map(text).collect(),
    };
    let line = serde_json::to_string(&call).map_err(std::io::Error::other);
    line.and_then(|line| writeln!(std::io::stdout(), "{PREFIX}{line}"))
        .context("write to", "Cargo's output")?;
    Ok(ExitCode::SUCCESS)
}
