//! What earlier releases stored still opens whole. The expected values follow from the sample's source.

use crate::support::{Printed, Project, called, repository};
use serde_json::{Value, json};

/// The report of `store`, which must pass the gates in the sample's settings and give no warning.
fn report_of(project: &str, store: &str) -> Value {
    let formats = repository().join("tests/fixtures/formats");
    let (project, store) = (Project::copy_of(&formats.join(project)), Project::copy_of(&formats.join(store)));
    let report = project.command(&["report", "--json"]).env("GBT_DIR", store.path("")).assert().success();
    assert!(!report.err().contains("warning"), "{}", report.err());
    report.json()
}

/// Four inputs, all under 10, fall on two outputs.
fn check_parity(report: &Value) {
    let parity = &report["functions"][0];
    assert_eq!(parity["name"], "sample::parity");
    assert_eq!(parity["totals"]["branch"], json!({"covered": 1, "total": 2}));
    assert_eq!([&parity["squeeziness"]["inputs"], &parity["squeeziness"]["bits"]], [&json!(4), &json!(1.0)]);
    assert_eq!([&report["properties"][0]["covered_true"], &report["properties"][0]["covered_false"]], [1, 0]);
}

#[test]
fn a_plain_run_of_format_1_opens() {
    check_parity(&report_of("project-1", "plain-1"));
}

#[test]
fn a_store_of_format_1_opens() {
    let report = report_of("project-1", "store-1");
    check_parity(&report);
    assert_eq!(report["properties"][0]["feasibility"], "exact");
    let input = report["properties"][0]["missing"][0]["input"].as_str().unwrap();
    assert!((200..=255).any(|x| input == format!("parity({x})")), "{input}");
    assert_eq!(report["messages"]["pairs"][0]["send"], "src/lib.rs:12");

    let mutants = report["mutants"].as_array().unwrap();
    let mutant = |replacement: &str| mutants.iter().find(|it| it["replacement"] == replacement).unwrap();
    assert_eq!(mutant("x >= 9")["reason"], "not_infected");
    assert_eq!(mutant("x + 2")["killed_by"], json!(["alternates"]));
    // `x / 2` and `x % 2` agree on 0 and 3, and part on 1 and 2.
    assert_eq!([&mutant("x / 2")["propagation"]["cc1"], &mutant("x / 2")["propagation"]["ep"]], [2, 2]);
}

#[test]
fn a_run_of_format_2_opens_with_its_texts() {
    let report = report_of("project-2", "store-2");
    // Eight inputs fall on two outputs, four on each.
    let figure = &report["functions"][0]["squeeziness"];
    assert_eq!([&figure["bits"], &figure["unseen"]], [&json!(2.0), &json!(["dyn Send"])]);
    assert_eq!(report["hiding"][0]["inputs"], json!(["gauge = Gauge(4, _)", "gauge = Gauge(5, _)"]));
}

#[test]
fn a_run_of_format_3_opens_with_the_packages_that_count() {
    assert_eq!(called(&report_of("project-3", "store-3")), [("sample::two", true)]);
}

#[test]
fn verdicts_of_each_format_open() {
    let project = Project::copy_of(&repository().join("tests/fixtures/formats/project-3"));
    for store in ["store-1", "store-3"] {
        let journal = repository().join("tests/fixtures/formats").join(store).join("verdicts.gbt");
        project.write("target/gbt/verdicts.gbt", std::fs::read(journal).unwrap());
        let run = project.gbt("mutate --lib --operator literal").success();
        assert!(!run.err().contains("warning"), "{}", run.err());
    }
}
