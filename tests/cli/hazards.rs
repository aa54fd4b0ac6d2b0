//! Instrumented code is the same program: `fixtures/hazards` holds what a careless rewrite breaks.

use crate::annotated::Annotated;
use crate::support::{Printed, Project, gbt_dependency};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The one hazard that probes in the text cannot keep: a column after a probe on its line.
const MOVED_COLUMN: &str = "locations::source_column_holds";

#[test]
fn every_hazard_holds_and_the_attribute_counts_as_the_command_line_does() {
    let annotated = Annotated(Project::fixture("hazards"));
    annotate(&annotated.0.path("src"));
    annotated.0.append("Cargo.toml", &gbt_dependency());
    let run = annotated.cargo("test").success();
    run.says("104 passed; 0 failed").says("2 passed; 0 failed");
    assert!(!run.err().contains("warning"), "{}", run.err());

    let untouched = Project::fixture("hazards");
    for flags in ["--states --data-flow", ""] {
        let report = untouched.gbt(&format!("test --json --full {flags}")).code(4).json();
        let tests = report["tests"].as_array().unwrap();
        let failed: Vec<_> =
            tests.iter().filter(|test| test["outcome"] != "passed").map(|test| &test["name"]).collect();
        assert_eq!((tests.len(), failed), (108, vec![&MOVED_COLUMN.into()]));
        let places =
            report["skipped"].as_array().unwrap().iter().map(|skipped| skipped["name"].as_str().unwrap());
        let places =
            Vec::from_iter(places.map(|name| name.trim_start_matches("hazards_open::macro_arguments::")));
        assert_eq!(places, ["quoting", "counting", "scopes", "constants", "declared!"]);
    }

    let (by_attribute, by_command) =
        (counts(&annotated.report("")), counts(&untouched.gbt("report --json --full").json()));
    // The attribute cannot try what compiles, so it keeps out of constants and unknown macros.
    let is_plain = |place: &&String| !["const", "macro"].iter().any(|kind| place.contains(kind));
    assert!(by_command.keys().filter(is_plain).eq(by_attribute.keys().filter(is_plain)));
    for (place, counts) in &by_attribute {
        let is_partly = place.contains("macro") && counts.iter().all(|item| by_command[place].contains(item));
        assert!(
            is_partly || *counts == by_command[place],
            "{place}: {counts:?} against {:?}",
            by_command[place]
        );
    }
}

/// Puts the attribute on every outermost item that holds code, without moving a line.
fn annotate(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            annotate(&path);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            fs::write(&path, text.split_inclusive('\n').map(with_attribute).collect::<String>()).unwrap();
        }
    }
}

fn with_attribute(line: &str) -> String {
    let starts = [
        "pub fn",
        "pub async",
        "pub const fn",
        "pub unsafe",
        "fn ",
        "impl",
        "unsafe impl",
        "        pub fn $name",
    ];
    let code = line.trim_start_matches('\u{feff}');
    let is_item = starts.iter().any(|start| code.starts_with(start))
        || code.starts_with("pub mod") && code.contains('{');
    if is_item && !code.contains("_holds") {
        line.replacen(code, &format!("#[gbt::instrument] {code}"), 1)
    } else {
        line.to_owned()
    }
}

/// Each function's items with their counts. How often an allocator runs depends on how its tests are started.
fn counts(report: &Value) -> BTreeMap<String, Vec<String>> {
    let of_function = |function: &Value| {
        let is_allocator = function["name"].as_str().unwrap().contains("GlobalAlloc");
        let item = |item: &Value| {
            let count = item["count"].as_u64().map(|count| if is_allocator { count.min(1) } else { count });
            format!("{} {} {count:?}", item["line"], item["criterion"])
        };
        let items = function["items"].as_array().unwrap().iter().map(item).collect();
        (format!("{}:{}", function["file"], function["line"]), items)
    };
    report["functions"].as_array().unwrap().iter().map(of_function).collect()
}
