//! The HTML report, driven in Chromium and Firefox by the scripts in `tests/browser`.

use crate::report::{commit, tested};
use crate::support::{Printed, Project, repository};
use serde_json::{Value, json};

/// Runs `script` in the project's folder, once for each browser. It reads `given`.
fn browse(project: &Project, script: &str, given: Value) {
    project.write("target/given.json", given.to_string());
    let mut node = assert_cmd::Command::from_std(project.process("node"));
    node.arg(repository().join("tests/browser").join(script));
    node.assert().success().says("chromium: passed").says("firefox: passed");
}

#[test]
#[ignore = "needs chromium, firefox and puppeteer"]
fn a_reader_clicks_a_line_and_filters_by_test() {
    let project = tested();
    project.gbt("report --html").success();
    browse(&project, "coverage.js", Value::Null);
}

#[test]
#[ignore = "needs chromium, firefox and puppeteer"]
fn the_pages_of_a_patch_of_mutants_and_of_orders_tell_the_truth_and_keep_their_state() {
    let project = Project::fixture("pages");
    commit(&project);
    project.edit("src/lib.rs", "text.len(),", "text.len() + 1,").edit("src/lib.rs", "&& b", "&& !b");
    project.gbt("messages --explore").code(2);
    project.gbt("mutate --lib --explain --file lib.rs --file other.rs -- --skip race").code(2);
    project.gbt("propagation --lib --re parity -- --skip race").success();
    project.gbt("mutate --lib --explain --file lib.rs --file other.rs -- --skip race").code(2);
    project.gbt("report --html --output-path target/whole").success();
    project.gbt("report --html --output-path target/patch --since main").success();
    let who = |line: usize| {
        let answer = project.gbt(&format!("who src/lib.rs:{line}"));
        answer.get_output().status.success().then(|| Vec::from_iter(answer.out().lines().map(str::to_owned)))
    };
    let who = Vec::from_iter((1..=project.read("src/lib.rs").lines().count()).map(who));
    let report = project.report();
    project
        .append("src/other.rs", "pub fn added() {}\n")
        .gbt("report --html --output-path target/stale")
        .success();
    browse(
        &project,
        "pages.js",
        json!({ "who": who, "mutants": report["mutants"], "messages": report["messages"] }),
    );
}
