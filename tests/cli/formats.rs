//! What earlier releases stored still opens whole. The expected values follow from the sample's source, or are
//! those of that release's own report.

use crate::support::{Printed, Project, called, repository};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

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
    let mutant =
        |replacement: &str| mutants.iter().find(|mutant| mutant["replacement"] == replacement).unwrap();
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
fn a_store_of_format_4_opens_with_what_it_rests_on() {
    let report = report_of("project-4", "store-4");
    assert_eq!(called(&report), [("sample::is_set", true)]);
    let status = |replacement: &str| {
        let mut mutants = report["mutants"].as_array().unwrap().iter();
        mutants.find(|mutant| mutant["replacement"] == replacement).unwrap()["status"].clone()
    };
    assert_eq!([status("n == 0"), status("{ true }")], ["killed", "survived"]);

    let formats = repository().join("tests/fixtures/formats");
    let [project, store] = ["project-4", "store-4"].map(|name| Project::copy_of(&formats.join(name)));
    let mut gate = project.write("tests/data.txt", "2").command(&["report", "--fail-under", "line=0"]);
    gate.env("GBT_DIR", store.path("")).assert().code(1).warns("tests/data.txt changed");
}

#[test]
fn a_run_of_format_5_opens_with_what_the_compiler_ran() {
    let report = report_of("project-5", "store-5");
    assert_eq!(
        [&report["compile_time"][0]["name"], &report["compile_time"][0]["lines"]],
        [&json!("sample::double"), &json!([1])]
    );
    assert_eq!(report["totals"]["pattern"], json!({"covered": 1, "total": 2}));
}

#[test]
fn a_store_of_format_6_opens_with_its_orders_and_what_was_reused() {
    // Its mutants were judged twice.
    let report = report_of("project-6", "store-6");
    assert_eq!(report["mutation"]["reused"], report["mutants"].as_array().unwrap().len());

    let formats = repository().join("tests/fixtures/formats");
    let [project, store] = ["project-6", "store-6"].map(|name| Project::copy_of(&formats.join(name)));
    let gbt = |line: &str| {
        project.command(&Vec::from_iter(line.split(' '))).env("GBT_DIR", store.path("")).assert()
    };
    project.edit("src/lib.rs", "n + 1", "1 + n");
    assert_eq!(gbt("affected --run").success().out(), "counts\n");
    // That gate refuses a stale run, and one without data flow.
    gbt("report --fail-under c_use=0").success();
}

#[test]
fn feasible_states_of_each_format_open() {
    let formats = repository().join("tests/fixtures/formats");
    for sample in ["properties-2", "properties-3"] {
        let [project, store] = ["project-1", "store-1"].map(|name| Project::copy_of(&formats.join(name)));
        store.write("properties.gbt", std::fs::read(formats.join(sample).join("properties.gbt")).unwrap());
        let report = project.command(&["report", "--json"]).env("GBT_DIR", store.path("")).assert().success();
        let small = &report.json()["properties"][0];
        assert_eq!(
            [&small["feasibility"], &small["feasible_false"]],
            [&json!("exact"), &json!(1)],
            "{sample}"
        );
    }
}

#[test]
fn failing_orders_of_each_format_open() {
    let formats = repository().join("tests/fixtures/formats");
    for (sample, has_story) in [("store-8", false), ("messages-3", true)] {
        let [project, store] = ["project-8", "store-8"].map(|name| Project::copy_of(&formats.join(name)));
        store.write("messages.gbt", std::fs::read(formats.join(sample).join("messages.gbt")).unwrap());
        let report = project.command(&["report", "--json"]).env("GBT_DIR", store.path("")).assert().success();
        let failure = &report.json()["messages"]["failures"][0];
        assert_eq!([&failure["test"], &failure["at"]], ["is_there", "src/lib.rs:6"], "{sample}");
        assert_eq!(failure["story"] != json!([]), has_story);
    }
}

#[test]
fn a_store_of_format_7_opens_with_the_test_that_was_found() {
    let report = report_of("project-7", "store-7");
    let boundary =
        report["mutants"].as_array().unwrap().iter().find(|it| it["replacement"] == "age > 18").unwrap();
    // The two differ at 18 alone.
    assert!(boundary["test"]["text"].as_str().unwrap().contains("assert!(is_adult(18));"), "{boundary:#}");
}

#[test]
fn verdicts_of_each_format_open() {
    let project = Project::copy_of(&repository().join("tests/fixtures/formats/project-3"));
    for store in
        ["formats/store-1", "formats/store-3", "formats/store-4", "formats/store-6", "release-d06e028/store"]
    {
        let journal = repository().join("tests/fixtures").join(store).join("verdicts.gbt");
        project.write("target/gbt/verdicts.gbt", std::fs::read(journal).unwrap());
        let run = project.gbt("mutate --lib --operator literal").success();
        assert!(!run.err().contains("warning"), "{}", run.err());
    }
}

/// The commit whose stores, settings, scripts and examples every later one must take.
const RELEASE: &str = "d06e028";

fn released(name: &str) -> PathBuf {
    repository().join(format!("tests/fixtures/release-{RELEASE}/{name}"))
}

/// That release's project, with one of the stores that it wrote.
fn released_project(store: &str) -> Project {
    fn add(project: &Project, from: &Path, to: &str) {
        for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
            let to = format!("{to}/{}", entry.file_name().display());
            match entry.path() {
                folder if folder.is_dir() => add(project, &folder, &to),
                file => _ = project.write(&to, std::fs::read(file).unwrap()),
            }
        }
    }
    let project = Project::copy_of(&released("project"));
    add(&project, &released(store), "target/gbt");
    project
}

/// Asserts that `now` says all that `then` does. It may have more keys, and its sentences may be worded anew.
fn assert_keeps(then: &Value, now: &Value, path: &str) {
    match (then, now) {
        (Value::Object(then), _) => {
            for (key, value) in
                then.iter().filter(|(key, _)| !["advice", "message", "text"].contains(&key.as_str()))
            {
                let kept = now.get(key).unwrap_or_else(|| panic!("{path}/{key} is gone"));
                assert_keeps(value, kept, &format!("{path}/{key}"));
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                assert_keeps(then, now, &format!("{path}/{index}"));
            }
        }
        _ => assert_eq!(then, now, "at {path}"),
    }
}

#[test]
fn the_released_stores_give_all_that_their_release_reported() {
    for store in ["store", "explored"] {
        let then = std::fs::read_to_string(released(&format!("{store}.json"))).unwrap();
        let now = released_project(store).gbt("report --json --full").success();
        assert!(!now.err().contains("warning"), "{}", now.err());
        assert_keeps(&then.parse().unwrap(), &now.json(), store);
    }
}

#[test]
fn the_released_snapshot_follows_code_that_moved() {
    let project = released_project("store");
    project.edit("src/lib.rs", "pub fn double", "\n\npub fn double");
    // It stood at line 13.
    project.gbt("who src/lib.rs:15").success().says("doubling_ends");
}

#[test]
fn the_released_settings_still_gate() {
    let project = released_project("store");
    // One of the two branches is covered, which meets 50 and no more.
    project.edit("Cargo.toml", "branch = 50", "branch = 51").gbt("report").code(2);
}

#[test]
fn the_released_script_replays_its_failure() {
    let project = released_project("explored");
    // The script needs no property, and without one the macros need not be built.
    project.write("Cargo.toml", "[workspace]\n[package]\nname = \"sample\"\nedition = \"2024\"\n");
    project.edit("src/lib.rs", "gbt::property!", "// ");
    let replay = project.gbt("replay target/gbt/scripts/the_early_message_is_first-1.toml --lib");
    replay.code(2).says("panicked at src/lib.rs:44").says("left: 2");
}

#[test]
#[ignore = "it needs git and this repository's history, and builds gbt's macros once more"]
fn the_released_examples_build_and_pass() {
    let git = |arguments: &[&str]| {
        assert_cmd::Command::new("git").current_dir(repository()).args(arguments).assert().success().out()
    };
    let (project, folder) = (Project::empty(), format!("{RELEASE}:examples"));
    let files = git(&["ls-tree", "-r", "--name-only", &folder]);
    for file in files.lines() {
        let text = git(&["show", &format!("{folder}/{file}")]);
        project.write(file, text.replace(r#"path = "../..""#, &format!("path = {:?}", repository())));
    }
    let tested = project.cargo("test --workspace").success();
    let examples = files.lines().filter(|file| file.ends_with("/src/lib.rs")).count();
    assert_eq!(tested.err().matches("Running unittests src/lib.rs").count(), examples);
    assert!(called(&project.report()).contains(&("factorial::factorial", true)));
}
