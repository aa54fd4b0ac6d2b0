//! The counts of each construct, against those written beside its source in `fixtures/constructs`.

use crate::annotated::{Annotated, named};
use crate::support::Project;
use serde_json::Value;
use std::collections::BTreeMap;

/// The counts of each criterion on each line.
type Counts = BTreeMap<(u64, String), Vec<String>>;

const FILES: [&str; 8] =
    ["blocks", "branches", "calls", "decisions", "direct", "functions", "loops", "statements"];

#[test]
fn the_attribute_and_the_command_line_count_each_construct_as_defined() {
    let project = Annotated(Project::fixture("constructs"));
    project.cargo("test --lib").success();
    let report = project.report("");
    FILES.iter().for_each(|file| check(&project.0, &report, file));
    assert_eq!(named(&report, "skipped", "constructs::functions::program::constant")["reason"], "const fn");
    assert_eq!(report["skipped"].as_array().unwrap().len(), 3);

    project.gbt("test --lib --data-flow --no-report").success();
    let report = project.report("");
    FILES.iter().chain(&["data_flow"]).for_each(|file| check(&project.0, &report, file));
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
