//! Projects that depend on gbt. They share a target folder, so that its macros are built once.

use crate::support::{Printed, Project};
use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::Value;
use std::path::Path;

/// A project with a store of its own. Two that are in use at once need packages of different names.
pub struct Annotated(pub Project);

impl Annotated {
    /// `program` with `line`, split at spaces, ready to be adjusted and run.
    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = self.0.process(program);
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("annotated"));
        command.env("GBT_DIR", self.0.path("store")).args(line.split_whitespace());
        Command::from_std(command)
    }

    pub fn cargo_command(&self, line: &str) -> Command {
        self.command(env!("CARGO"), line)
    }

    pub fn cargo(&self, line: &str) -> Assert {
        self.cargo_command(line).assert()
    }

    pub fn gbt(&self, line: &str) -> Assert {
        self.command(env!("CARGO_BIN_EXE_cargo-gbt"), line).assert()
    }

    /// The JSON report with every item, and any other `flags`.
    pub fn report(&self, flags: &str) -> Value {
        self.gbt(&format!("report --json --full {flags}")).success().json()
    }
}

/// The entry of a list in `report` whose name ends with `name`.
#[track_caller]
pub fn named<'a>(report: &'a Value, list: &str, name: &str) -> &'a Value {
    let is_it = |entry: &&Value| entry["name"].as_str().unwrap().ends_with(name);
    report[list]
        .as_array()
        .unwrap()
        .iter()
        .find(is_it)
        .unwrap_or_else(|| panic!("no {name} in {}", report[list]))
}

/// The counts of a function's items of one criterion.
pub fn counts(function: &Value, criterion: &str) -> Vec<u64> {
    let items = function["items"].as_array().unwrap().iter().filter(|item| item["criterion"] == criterion);
    items.map(|item| item["count"].as_u64().unwrap()).collect()
}
