//! `--assertions`, and the search where the solver's model ends.

use crate::annotated::named;
use crate::support::{Printed, Project};
use serde_json::{Value, json};

fn states(property: &Value, list: &str) -> Vec<String> {
    let mut states = Vec::from_iter(
        property[list].as_array().unwrap().iter().map(|state| state["state"].as_str().unwrap().to_owned()),
    );
    states.sort();
    states
}

/// The fixture's own tests fail if a message changes, or an atom with an effect runs out of turn.
#[test]
fn assertions_are_properties_and_do_what_they_did() {
    let project = Project::fixture("assertions");
    assert_eq!(project.gbt("test --json").success().json()["properties"], json!([]));
    project.gbt("properties").code(1).warns("--assertions");
    project.gbt("test --assertions").success().says("assert! in half: const fn");
    let report = project.report();
    let covered = |name| states(named(&report, "properties", name), "covered");
    assert_eq!(covered("debug_assert! in clamp"), ["TT"]);
    assert_eq!(covered("assert! in head"), ["T-"]);
    assert_eq!(covered("assert! in Queue::close"), ["FF", "FT", "T-"]);
    assert_eq!(covered("ensure! in port"), ["F"]);

    project.gbt("properties --assertions --emit-tests tests/missing.rs").success();
    let report = project.report();
    let solved = |name| named(&report, "properties", name);
    // The result is at most `high`, and so below `low` just if the bounds are the wrong way round.
    assert_eq!(
        (
            states(solved("debug_assert! in clamp"), "missing"),
            &solved("debug_assert! in clamp")["feasibility"]
        ),
        (vec!["FT".into()], &json!("exact"))
    );
    assert_eq!(
        (states(solved("ensure! in port"), "missing"), &solved("ensure! in port")["feasibility"]),
        (vec!["T".into()], &json!("exact"))
    );
    project
        .cargo("test --test missing clamp")
        .failure()
        .says("assertion failed: low <= clamped && clamped <= high");
}

#[test]
fn the_search_violates_an_assertion_over_a_map() {
    let project = Project::library(
        "pub fn owners(pets: &std::collections::HashMap<String, String>, name: &str) -> usize {
             let count = pets.values().filter(|owner| owner.as_str() == name).count();
             assert!(count < 2 || name != \"Ada Lovelace\");
             count
         }",
    );
    let input = |flags: &str| {
        project.gbt(&format!("properties --assertions {flags}")).success();
        let missing = project.report()["properties"][0]["missing"].clone();
        missing.as_array().unwrap().iter().find(|state| state["holds"] == false).unwrap()["input"].clone()
    };
    assert_eq!(input("--no-search"), Value::Null);
    assert_eq!(input("--emit-tests tests/missing.rs").as_str().unwrap().matches("Ada Lovelace").count(), 3);
    project.cargo("test --test missing violated").failure().says("assertion failed: count < 2");
}
