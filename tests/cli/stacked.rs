//! Above or below another attribute, gbt's measures the user's code and nothing else.

use crate::annotated::{Annotated, named};
use crate::support::{Printed, Project, repository};
use serde_json::Value;
use std::collections::BTreeMap;

const PLACES: [&str; 4] = ["/*module*/", "/*above*/", "/*method*/", "/*below*/"];

/// Every place is padded to its length, so that no column moves.
const ATTRIBUTE: &str = "#[gbt::instrument]";

/// The functions that cannot be sampled whole and stay the same program, each with the type that is left unseen.
const UNSAMPLED: [(&str, &str); 3] =
    [("::ignores", "Cell<u8>"), ("::drops", "Noisy"), ("::boxed", "Future<Output")];

#[test]
fn counts_and_states_are_those_of_the_command_line_wherever_the_attribute_stands() {
    let project = Annotated(Project::fixture("stacked"));
    let source = project.0.read("src/lib.rs");
    let annotate = |chosen: &[&str]| {
        let with_place = |text: String, place: &&str| {
            let attribute = if chosen.contains(place) { ATTRIBUTE } else { "" };
            text.replace(place, &format!("{attribute:0$}", ATTRIBUTE.len()))
        };
        project.0.write("src/lib.rs", PLACES.iter().fold(source.clone(), with_place));
    };
    annotate(&[]);
    let counted = measures(&project.gbt("test --lib --json --full").success().json(), items);
    // The command line cannot wait for tracing to expand, so with states `tail` drops as its own edition says.
    let sampled = measures(&project.gbt("test --lib --states --json --full").json(), states);

    project
        .0
        .append("Cargo.toml", &format!("gbt = {{ path = {:?}, features = [\"enable\"] }}\n", repository()));
    for chosen in PLACES.chunks(1).chain([&PLACES[..]]) {
        annotate(chosen);
        project.cargo("test --lib").success();
        let report = project.report("");
        let (mut counted, mut sampled) = (counted.clone(), sampled.clone());
        let mut unsampled = UNSAMPLED.to_vec();
        if chosen == ["/*below*/"] {
            // tracing has written its own code into the statement that makes this future.
            assert!(named(&report, "skipped", "::boxed")["reason"].to_string().contains("above"));
            counted.retain(|name, _| !name.contains("::boxed"));
            sampled.retain(|name, _| !name.contains("::boxed"));
            unsampled.retain(|(name, _)| *name != "::boxed");
        }
        assert_same(measures(&report, items), &counted, chosen);
        assert_same(measures(&report, states), &sampled, chosen);
        for name in ["::nibble", "::plain", "::later"] {
            let squeeziness = &named(&report, "functions", name)["squeeziness"];
            // 16 of the 256 bytes share each high nibble.
            assert!(
                (squeeziness["bits"].as_f64().unwrap() - 4.0).abs() < 1e-9,
                "{name} {chosen:?}: {squeeziness}"
            );
        }
        for (name, culprit) in unsampled {
            let limits = named(&report, "functions", name)["squeeziness_limits"].to_string();
            assert!(limits.contains(culprit), "{name} {chosen:?}: {limits}");
        }
    }
}

/// What `of` gives for each function, by name, unless that is nothing.
fn measures(report: &Value, of: fn(&Value) -> Vec<Value>) -> BTreeMap<String, Vec<Value>> {
    let functions = report["functions"].as_array().unwrap();
    let mut by_name =
        BTreeMap::from_iter(functions.iter().map(|function| (function["name"].to_string(), of(function))));
    assert_eq!(by_name.len(), functions.len(), "a function is listed twice");
    by_name.retain(|_, measured| !measured.is_empty());
    by_name
}

fn items(function: &Value) -> Vec<Value> {
    let mut items = ["items", "excluded"].map(|key| function[key].as_array().unwrap().clone()).concat();
    // In text, the head of a loop takes in the space before its brace.
    items
        .iter_mut()
        .filter(|item| item["criterion"] == "loop")
        .for_each(|item| item["end_column"] = Value::Null);
    items
}

fn states(function: &Value) -> Vec<Value> {
    // What is seen of these depends on whether their types are annotated, and on whether tracing has expanded.
    let name = function["name"].as_str().unwrap();
    let is_comparable = !name.ends_with("::nameless") && !name.ends_with("::drops");
    ["squeeziness", "points"].iter().filter(|_| is_comparable).map(|key| function[key].clone()).collect()
}

#[track_caller]
fn assert_same(
    found: BTreeMap<String, Vec<Value>>,
    expected: &BTreeMap<String, Vec<Value>>,
    places: &[&str],
) {
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "{places:?}");
    for (name, found) in found {
        found
            .iter()
            .zip(&expected[&name])
            .for_each(|(found, expected)| assert_eq!(found, expected, "{name} {places:?}"));
        assert_eq!(found.len(), expected[&name].len(), "{name} {places:?}");
    }
}
