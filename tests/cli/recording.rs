//! What plain `cargo test` records: exact counts for each test, states and properties.

use crate::annotated::{Annotated, counts, named};
use crate::support::{Printed, Project, repository};
use serde_json::{Value, json};
use std::fs;

fn fixture(package: &str) -> Annotated {
    let project = Project::fixture("recording");
    project.edit("Cargo.toml", "\"recording\"", &format!("{package:?}"));
    Annotated(project)
}

#[test]
fn threads_and_tasks_lose_no_count_and_each_is_its_own_tests() {
    let project = fixture("hammered");
    for _ in 0..2 {
        project.cargo("test --lib -- --test-threads=64").success();
        check_hammering(&project);
    }
    assert_eq!(
        fs::read_dir(project.0.path("store/plain")).unwrap().count(),
        1,
        "the second run replaces the first"
    );
}

#[test]
#[ignore = "it needs cargo-nextest"]
fn nextest_gives_the_same_counts() {
    let project = fixture("under-nextest");
    project.cargo("nextest run --lib").success();
    check_hammering(&project);
}

#[test]
#[ignore = "it builds gbt's macros once more"]
fn the_portable_runtime_gives_the_same_totals() {
    let project = fixture("portable");
    let mut command = project.cargo_command("test --lib --target-dir target");
    command.env("RUSTFLAGS", "--cfg gbt_portable").assert().success();
    let report = project.report("");
    assert_eq!(counts(named(&report, "functions", "hammered"), "branch"), [210_000, 630_000]);
    assert_eq!(counts(named(&report, "functions", "ends_badly"), "function"), [0]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "it needs valgrind"]
fn valgrind_finds_no_fault_in_the_runtime() {
    let project = fixture("under-valgrind");
    let runner = "target.'cfg(all())'.runner=['valgrind','--quiet','--leak-check=no','--error-exitcode=9']";
    project.cargo(&format!("test --lib --config {runner}")).success().says("5 passed");
    assert_eq!(counts(named(&project.report(""), "functions", "::hammered"), "branch"), [210_000, 630_000]);
}

fn check_hammering(project: &Annotated) {
    let branches = |flags, function| counts(named(&project.report(flags), "functions", function), "branch");
    assert_eq!(branches("--only-tests *eight_threads", "::hammered"), [200_000, 600_000]);
    assert_eq!(branches("--only-tests *tokio_tasks", "::hammered"), [10_000, 30_000]);
    assert_eq!(branches("--only-tests *tokio_tasks", "::wandering"), [40_000, 40]);
    let through_a_future = project.report("--only-tests *tokio_tasks");
    assert_eq!(counts(named(&through_a_future, "functions", "::hammered"), "direct_branch"), [0, 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn counts_survive_any_end_of_the_process() {
    let project = fixture("ended");
    for test in ["exits", "aborts", "is_killed"] {
        project.cargo(&format!("test --lib -- --ignored {test}")).failure();
        let report = project.report("");
        assert_eq!(counts(named(&report, "functions", "ends_badly"), "statement"), [1, 1, 0], "{test}");
        assert_eq!(named(&report, "tests", test)["outcome"], "unknown");
    }
}

#[test]
fn states_and_properties_have_the_values_of_their_definitions() {
    let project = fixture("observed");
    let run = project.cargo("test --lib -- values properties asserted --nocapture").success();
    assert!(!run.err().contains("index out of bounds"), "a passed-over atom printed its panic");
    let report = project.report("");
    let squeeziness = |name| named(&report, "functions", name)["squeeziness"].clone();
    for (name, inputs, bits) in
        [("high_nibble", 256, 4.0), ("parity", 8, 1.0), ("halve", 8, 1.0), ("unbounded", 1 << 14, 0.0)]
    {
        assert_eq!(squeeziness(name)["inputs"], inputs, "{name}");
        assert!(
            (squeeziness(name)["bits"].as_f64().unwrap() - bits).abs() < 1e-9,
            "{name}: {}",
            squeeziness(name)
        );
    }
    assert_eq!(squeeziness("opaque"), Value::Null);
    project
        .gbt("report --full")
        .says("Secret")
        .says("sampling stopped")
        .says("in state F-, by tests::properties");
    assert_eq!(covered(&report, "guarded"), json!([1, 1]));
    assert_eq!(covered(&report, "unsafe"), json!([1, 0]));
    assert_eq!(covered(&report, "small"), json!([0, 1]));
}

fn covered(report: &Value, property: &str) -> Value {
    let property = named(report, "properties", property);
    json!([property["covered_true"], property["covered_false"]])
}

#[test]
fn tests_still_run_when_the_store_cannot_be_written() {
    let project = fixture("unwritable");
    project
        .0
        .write("store", "a file, where a folder should be")
        .write("tests/second.rs", "#[test] fn t() { unwritable::subject::hammered(1); }");
    let run = project.cargo("test --tests -- --skip tests::").success();
    assert_eq!(run.err().matches("warning: gbt cannot write").count(), 1, "{}", run.err());
}

#[test]
fn a_build_without_the_feature_holds_nothing_of_gbt() {
    let project = fixture("production");
    let tree = project.cargo("tree --edges normal,build").success().out();
    assert!(tree.contains("gbt-macros") && !tree.contains("syn") && !tree.contains("gbt-runtime"), "{tree}");
    project.0.write("src/main.rs", "fn main() { production::subject::insists(5) }");
    project.cargo("run").success();
    assert!(!project.0.path("store").exists());
}

#[test]
fn the_examples_show_what_their_papers_say() {
    let example = |name: &str| {
        let project = Annotated(Project::copy_of(&repository().join("examples").join(name)));
        project.cargo("test --lib").success();
        project.report("")
    };
    let totals = |totals: &Value, criterion: &str| {
        (totals[criterion]["covered"].as_u64(), totals[criterion]["total"].as_u64())
    };
    let factorial = example("factorial");
    let sizes = ["statement", "block", "branch", "mcdc_unique_cause"]
        .map(|criterion| totals(&factorial["totals"], criterion).1);
    assert_eq!(sizes, [7, 4, 4, 3].map(Some));

    let report = example("faulty-add");
    let faulty = &named(&report, "functions", "::faulty_add")["totals"];
    assert_eq!(
        [totals(faulty, "branch"), totals(faulty, "direct_branch")],
        [(Some(2), Some(2)), (Some(0), Some(2))]
    );

    let sort = example("selection-sort");
    assert!(
        ["branch", "mcdc"]
            .map(|criterion| totals(&sort["totals"], criterion))
            .iter()
            .all(|(covered, total)| covered == total)
    );
    assert_eq!(covered(&sort, "sorted"), json!([1, 0]));
}

#[test]
#[ignore = "it reads the Siemens tests from ../shared"]
fn tcas_covers_the_published_states_on_the_siemens_tests() {
    let universe = fs::read_to_string(repository().join("../shared/data/tcas-universe.csv")).unwrap();
    let well_formed = universe.lines().filter_map(|line| line.trim_end().strip_suffix(",ok"));
    let rows: Vec<_> = well_formed.map(|row| format!("[{row}]")).collect();
    assert_eq!(rows.len(), 1_545);
    let project = Annotated(Project::copy_of(&repository().join("examples/tcas")));
    let fields = "separation, high_confidence, reports_valid, own_altitude, own_rate, other_altitude, layer, \
                  up_separation, down_separation, other_intent, other_capability, climb_inhibit";
    let body = format!("assert_eq!(tcas::advise(&tcas::Encounter {{ {fields} }}), advice)");
    let test =
        format!("#[test] fn all() {{ for [_, {fields}, advice] in [{}] {{ {body} }} }}", rows.join(","));
    project.0.write("tests/universe.rs", test);
    project.cargo("test --test universe").success();
    let report = project.report("");
    let states = ["P1", "P2", "P3", "P4", "P5"].map(|property| covered(&report, property));
    assert_eq!(json!(states), json!([[7, 0], [13, 1], [14, 1], [3, 2], [7, 1]]));
}
