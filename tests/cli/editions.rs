//! The attribute keeps the meaning of the crate's own edition.

use crate::annotated::{Annotated, named};
use crate::support::{Printed, Project, gbt_dependency, repository};

/// What `fixtures/editions` prints in `edition`: as it stands, which the attribute must not change.
fn events_in(edition: &str) -> String {
    let project = Annotated(Project::fixture("editions"));
    let package = format!("editions-{edition}");
    let dependency =
        format!("[dependencies]\ngbt = {{ path = {:?}, features = [\"enable\"] }}\n", repository());
    project.0.edit("Cargo.toml", "2024", edition).edit("Cargo.toml", "editions", &package);
    project.0.edit("src/main.rs", "editions", &package.replace('-', "_")).append("Cargo.toml", &dependency);
    let (untouched, source) = (project.cargo("run").success().out(), project.0.read("src/hazards.rs"));
    for attribute in ["#[gbt::instrument]", "#[gbt::instrument(coverage)]"] {
        project.0.write("src/hazards.rs", source.replace("\npub ", &format!("\n{attribute} pub ")));
        assert_eq!(project.cargo("run").success().out(), untouched, "{attribute}");
        assert_eq!(
            named(&project.report(""), "functions", "::function_tail")["totals"]["function"]["covered"],
            1
        );
    }
    untouched
}

/// Checks the three changes of the Edition Guide, so that the fixture is known to tell the editions apart.
fn check(edition: &str, expected: [&str; 3]) {
    let events = events_in(edition);
    for (hazard, expected) in ["closure_capture", "if_let_else", "function_tail"].iter().zip(expected) {
        assert!(events.lines().any(|line| line == format!("{hazard}: {expected}")), "{hazard} in:\n{events}");
    }
}

#[test]
fn edition_2018_captures_whole_variables() {
    check("2018", ["~named ~other after", "else ~t", "~local ~t"]);
}

#[test]
fn edition_2021_keeps_temporaries_for_longer() {
    check("2021", ["~named after ~other", "else ~t", "~local ~t"]);
}

#[test]
fn edition_2024_drops_temporaries_early() {
    check("2024", ["~named after ~other", "~t else", "~t ~local"]);
}

#[test]
fn a_mutable_argument_is_read_once_the_temporaries_of_the_tail_are_gone() {
    let project = Annotated(Project::library(
        "#[gbt::instrument] pub fn shift(bytes: &mut Vec<u8>) -> usize { bytes.drain(..1).len() }\n\
         #[test] fn four() { for last in 0..4 { shift(&mut vec![0, last]); } }",
    ));
    project.0.edit("Cargo.toml", "2024", "2021").edit("Cargo.toml", "demo", "drained");
    project.0.append("Cargo.toml", &gbt_dependency());
    project.cargo("test --lib").success();
    // Each call leaves another byte behind. While the `Drain` lives, every vector looks empty.
    assert_eq!(named(&project.report(""), "functions", "::shift")["squeeziness"]["outputs"], 4);
}
