//! The counts of each construct, against those written beside its source in `fixtures/constructs`.

use crate::annotated::{Annotated, named};
use crate::support::{Printed, Project, repository};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;

/// The counts of each criterion on each line.
type Counts = BTreeMap<(u64, String), Vec<String>>;

const FILES: [&str; 9] =
    ["blocks", "branches", "calls", "decisions", "direct", "functions", "loops", "patterns", "statements"];

#[test]
fn the_attribute_and_the_command_line_count_each_construct_as_defined() {
    let project = Annotated(Project::fixture("constructs"));
    project.cargo("test --lib").success();
    let report = project.report("");
    FILES.iter().for_each(|file| check(&project.0, &report, file));
    assert_eq!(named(&report, "skipped", "constructs::functions::program::constant")["reason"], "const fn");
    assert_eq!(report["skipped"].as_array().unwrap().len(), 3);

    // Only the command line measures it.
    project.0.edit(
        "src/functions.rs",
        "pub const fn constant() {}",
        "pub const fn constant() {} //= function 0",
    );
    project.gbt("test --lib --data-flow --no-report").success();
    let report = project.report("");
    FILES.iter().chain(&["data_flow", "beyond_functions"]).for_each(|file| check(&project.0, &report, file));
}

fn check(project: &Project, report: &Value, name: &str) {
    let file = format!("src/{name}.rs");
    let source = project.read(&file);
    let criteria: Vec<_> =
        source.lines().next().unwrap().trim_start_matches("//!").split_whitespace().collect();
    let (expected, measured) = (expected(&source), measured(report, &file, &criteria));
    assert!(!expected.is_empty(), "{file} expects nothing");
    let differing =
        expected.keys().chain(measured.keys()).filter(|key| expected.get(key) != measured.get(key));
    let shown = |key: &(u64, String)| {
        format!("{file}:{}: {} {:?}, not {:?}\n", key.0, key.1, measured.get(key), expected.get(key))
    };
    let differences: String = differing.map(shown).collect();
    assert!(differences.is_empty(), "{differences}");
}

fn expected(source: &str) -> Counts {
    let mut counts = Counts::new();
    for (line, text) in (1..).zip(source.lines()) {
        for expectation in text.split_once("//=").into_iter().flat_map(|(_, comment)| comment.split(';')) {
            let mut words = expectation.split_whitespace().map(str::to_owned);
            counts.insert((line, words.next().unwrap()), words.collect());
        }
    }
    counts
}

fn measured(report: &Value, file: &str, criteria: &[&str]) -> Counts {
    let functions =
        report["functions"].as_array().unwrap().iter().filter(|function| function["file"] == file);
    let mut items: Vec<_> = functions.flat_map(|function| function["items"].as_array().unwrap()).collect();
    items.sort_by_key(|item| item["column"].as_u64());
    let mut counts = Counts::new();
    for item in items {
        let mut add = |criterion: &str, count: &Value| {
            if criteria.contains(&criterion) {
                let count = count.as_u64().map_or("?".to_owned(), |count| count.to_string());
                counts.entry((item["line"].as_u64().unwrap(), criterion.to_owned())).or_default().push(count);
            }
        };
        add(item["criterion"].as_str().unwrap(), &item["count"]);
        if item["criterion"] == "statement" {
            add("abrupt", &item["abrupt"]);
        }
    }
    counts
}

/// The reference decisions, compiled and run: the probes must give the vectors that both rules are judged on.
#[test]
fn compiled_decisions_meet_both_mcdc_rules_as_the_reference_does() {
    let reference =
        fs::read_to_string(repository().join("gbt-analysis/tests/data/mcdc-vectors.csv")).unwrap();
    let rows: Vec<Vec<_>> = reference.lines().skip(1).map(|row| row.split(',').collect()).collect();
    let program = |(index, row): (usize, &Vec<&str>)| {
        let (decision, tests) = (row[0], row[1]);
        format!(
            "pub fn d{index}([a, b, c, d, e, f]: [bool; 6]) -> bool {{ {decision} }}\n\
             #[cfg(test)] const T{index}: (fn([bool; 6]) -> bool, &str) = (d{index}, {tests:?});\n"
        )
    };
    let all: String = (0..rows.len()).map(|index| format!("T{index},")).collect();
    let run = "for test in tests.split(' ') { decision(std::array::from_fn(|at| test.as_bytes().get(at) == Some(&b'1'))); }";
    let programs: String = rows.iter().enumerate().map(program).collect();
    let project = Project::library(&format!(
        "{programs}#[test] fn all() {{ for (decision, tests) in [{all}] {{ {run} }} }}"
    ));
    let report = project.gbt("test --lib --json").success().json();
    assert_eq!(rows.len(), 300);
    for (index, row) in rows.iter().enumerate() {
        let totals = &named(&report, "functions", &format!("::d{index}"))["totals"];
        assert_eq!(totals["mcdc"]["covered"].to_string(), row[4], "{row:?}");
        assert_eq!(
            totals["mcdc_unique_cause"]["covered"],
            row[5].matches(char::is_alphabetic).count(),
            "{row:?}"
        );
    }
}
