//! JUnit, SARIF and Codecov's format, and the recipes for CI, as other programs read them.

use crate::report::tested;
use crate::review::changed;
use crate::support::{Printed, Project, repository};
use assert_cmd::assert::Assert;
use serde_json::{Value, json};

const UNSTEADY: &str = r#"
#[test]
fn third_time() {
    let tries = std::fs::read_to_string("tries").unwrap_or_default() + "x";
    std::fs::write("tries", &tries).unwrap();
    assert!(tries.len() >= 3, "only {}", tries.len());
}
#[test]
fn slow() {
    std::thread::sleep(std::time::Duration::from_millis(60));
}
#[test]
fn never() {
    panic!("<&\"\u{1b}]]>");
}
#[test]
#[ignore]
fn later() {}
"#;

fn run(project: &Project, line: &[&str]) -> Assert {
    assert_cmd::Command::from_std(project.process(line[0])).args(&line[1..]).assert()
}

fn in_repository(file: &str) -> String {
    std::fs::read_to_string(repository().join(file)).unwrap()
}

#[test]
#[ignore = "needs junitparser"]
fn a_junit_reader_gets_outcomes_durations_and_retries() {
    const READ: &str = "import json, junitparser.xunit2 as junit
cases = [case for suite in junit.JUnitXml.fromfile('out/junit.xml') for case in suite]
print(json.dumps({case.name: [[type(it).__name__ for it in case.result], len(case.flaky_failures()), len(case.rerun_failures())] for case in cases}
    | {'time': next(case.time for case in cases if case.name == 'slow'), 'message': [it.message for case in cases for it in case.result if it.message]}))";
    let project = Project::library(UNSTEADY);
    project
        .gbt("test --lib --retries 2 --junit out/junit.xml")
        .code(4)
        .warns("third_time: failed and then passed on a retry");
    let python = std::path::Path::new(&std::env::var("GBT_NODE_MODULES").unwrap()).join("../../bin/python");
    let mut read = run(&project, &[python.to_str().unwrap(), "-c", READ]).success().json();
    assert!(read["time"].take().as_f64().unwrap() >= 0.06);
    let expected = json!({
        "third_time": [[], 2, 0], "slow": [[], 0, 0], "never": [["Failure"], 0, 2], "later": [["Skipped"], 0, 0],
        "time": null, "message": ["<&\"\\u{1b}]]>"],
    });
    assert_eq!(read, expected);
}

#[test]
#[ignore = "needs check-jsonschema, and the schema of SARIF"]
fn sarif_meets_its_schema() {
    let project = changed();
    project.gbt("review --since main --no-search --sarif=review.sarif").code(2);
    project.gbt("report --only-tests tests::fees --sarif --output-path report.sarif").success();
    let schema = std::env::var("GBT_NODE_MODULES").unwrap()
        + "/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
    run(
        &project,
        &[
            "check-jsonschema",
            "--regex-variant=python",
            "--schemafile",
            &schema,
            "review.sarif",
            "report.sarif",
        ],
    )
    .success();
    let log: Value = serde_json::from_str(&project.read("review.sarif")).unwrap();
    let (run, first) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        run["tool"]["driver"]["rules"][first["ruleIndex"].as_u64().unwrap() as usize]["id"],
        first["ruleId"]
    );
    assert_eq!(first["locations"][0]["physicalLocation"]["region"]["startLine"], 11);
}

#[test]
fn codecov_gets_hits_misses_and_partly_covered_lines() {
    let lines = &tested().gbt("report --codecov").success().json()["coverage"]["src/lib.rs"];
    assert_eq!(
        [9, 10, 16, 17].map(|line| &lines[line.to_string()]),
        [&json!("2/2"), &json!(2), &json!("1/2"), &json!(0)]
    );

    let project = Project::library(
        "pub fn f(all: &[u8]) -> bool {\n    all.iter().any(|it| if *it > 5 { true } else { false })\n}\n#[test]\nfn t() { f(&[]); }\n",
    );
    assert_eq!(project.gbt("test --lib --codecov").success().json()["coverage"]["src/lib.rs"]["2"], "1/3");
    project.gbt("report --lcov").success().says("BRDA:2,0,0,0\nBRDA:2,0,1,0\nBRDA:2,1,0,1\n");
}

#[test]
#[ignore = "needs actionlint and check-jsonschema"]
fn the_action_and_the_manuals_recipes_are_valid() {
    let (project, action) = (changed(), in_repository("action.yml"));
    project.write("action.yml", &action);
    run(&project, &["check-jsonschema", "--builtin-schema=vendor.github-actions", "action.yml"]).success();
    let manual =
        ["ci", "mutation", "reviewing"].map(|page| in_repository(&format!("docs/{page}.md"))).concat();
    for (recipe, number) in
        manual.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).zip(0..)
    {
        if recipe.contains("runs-on") {
            project.write(&format!(".github/workflows/{number}.yml"), recipe.replace("OWNER/gbt@main", "./"));
        } else {
            project.write("gitlab.yml", recipe);
            run(&project, &["check-jsonschema", "--builtin-schema=vendor.gitlab-ci", "gitlab.yml"]).success();
        }
    }
    // actionlint reads the steps of a workflow only, so those of the action become one.
    let inputs = String::from_iter(
        ["base", "arguments", "working-directory", "fail"]
            .map(|it| format!("      {it}:\n        type: string\n")),
    );
    let steps = String::from_iter(
        action.split_once("  steps:\n").unwrap().1.lines().map(|line| format!("  {line}\n")),
    );
    let head = format!(
        "on:\n  workflow_call:\n    inputs:\n{inputs}jobs:\n  action:\n    runs-on: ubuntu-latest\n    steps:\n"
    );
    project.write(".github/workflows/action.yml", head + &steps);
    run(&project, &["actionlint"]).success();

    let script = action
        .split_once("id: review")
        .unwrap()
        .1
        .split_once("run: |\n")
        .unwrap()
        .1
        .split("\n    - ")
        .next()
        .unwrap();
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-gbt")).parent().unwrap();
    let mut step = assert_cmd::Command::from_std(project.process("bash"));
    step.args(["-eo", "pipefail", "-c", script])
        .env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    step.envs([("BASE", "main"), ("ARGUMENTS", "--no-search --lib")]);
    step.envs([("RUNNER_TEMP", "target"), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")]);
    step.assert().success().says("::warning file=src/lib.rs,line=11");
    assert!(
        project.read("output").contains("findings=true") && project.read("summary").contains("2 findings")
    );
}
