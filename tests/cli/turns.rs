//! Tests that are safe only as `cargo test` runs them get the same results with any number of jobs.

use crate::support::{Printed, Project};
use serde_json::{Value, json};

const CODE: &str = "pub fn score(a: u32) -> u32 { a * 3 }\npub fn rank(a: u32) -> u32 { a + 9 }\npub fn idle(a: u32) -> u32 { a + 5 }";

/// Passes `value` through a file, slowly.
const THROUGH_A_FILE: &str = "fn through(value: u32) -> u32 {
    std::fs::write(\"target/passing\", value.to_string()).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(30));
    std::fs::read_to_string(\"target/passing\").unwrap().parse().unwrap()
}";

fn verdicts(project: &Project, jobs: usize) -> Value {
    project.gbt(&format!("mutate --tests --operator literal --no-cache -j{jobs}")).code(2);
    let report = project.report();
    assert_eq!(report["mutation"]["flaky_tests"], json!([]));
    report["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .map(|mutant| json!([mutant["replacement"], mutant["status"]]))
        .collect()
}

/// `score` and `rank` are checked exactly, and `idle` is only called.
#[track_caller]
fn check_verdicts(project: &Project) {
    let expected = json!([
        ["4", "killed"],
        ["2", "killed"],
        ["10", "killed"],
        ["8", "killed"],
        ["6", "survived"],
        ["4", "survived"]
    ]);
    assert_eq!([verdicts(project, 1), verdicts(project, 4)], [expected.clone(), expected]);
}

#[test]
fn tests_under_a_static_lock_never_meet() {
    let project = Project::library(CODE);
    let tests = "static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        fn locked(value: u32) -> u32 { let _turn = TURN.lock(); through(value) }
        #[test] fn scores() { assert_eq!(locked(demo::score(7)), 21); }
        #[test] fn ranks() { assert_eq!(locked(demo::rank(7)), 16); }
        #[test] fn idles() { demo::idle(1); assert_eq!(locked(1), 1); }";
    project.write("tests/saved.rs", format!("{THROUGH_A_FILE}\n{tests}"));
    assert!(!project.gbt("test --tests -j4").success().err().contains("warning"));
    check_verdicts(&project);
}

#[test]
fn targets_that_share_a_file_or_a_port_never_meet() {
    let project = Project::library(CODE);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let listens = format!(
        "let _port = std::net::TcpListener::bind(\"127.0.0.1:{port}\").unwrap(); std::thread::sleep(std::time::Duration::from_millis(30));"
    );
    project.write(
        "tests/a.rs",
        format!("{THROUGH_A_FILE}\n#[test] fn scores() {{ assert_eq!(through(demo::score(7)), 21); }}"),
    );
    project.write(
        "tests/b.rs",
        format!(
            "{THROUGH_A_FILE}\n#[test] fn ranks() {{ {listens} assert_eq!(through(demo::rank(7)), 16); }}"
        ),
    );
    project.write("tests/c.rs", format!("#[test] fn idles() {{ {listens} demo::idle(1); }}"));
    assert!(!project.gbt("test --tests -j4").success().err().contains("warning"));
    check_verdicts(&project);
}

#[test]
#[cfg(all(target_os = "linux", not(gbt_portable)))]
fn tests_that_share_by_a_lock_that_is_not_recognised_get_their_verdicts_too() {
    let project = Project::library(CODE);
    let tests = "static USES: std::sync::Mutex<u32> = std::sync::Mutex::new(0);
        #[test] fn scores() { let _turn = USES.lock(); assert_eq!(through(demo::score(7)), 21); }
        #[test] fn ranks() { let _turn = USES.lock(); assert_eq!(through(demo::rank(7)), 16); }
        #[test] fn idles() { let _turn = USES.lock(); demo::idle(1); assert_eq!(through(1), 1); }";
    project.write("tests/saved.rs", format!("{THROUGH_A_FILE}\n{tests}"));
    project.gbt("test --tests -j4").success().warns("3 passed");
    check_verdicts(&project);
}

#[test]
fn a_test_that_needs_an_earlier_one_in_its_process_runs_after_it() {
    let project = Project::library(CODE);
    project.write(
        "tests/ordered.rs",
        "static SCORE: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
         #[test] fn a_sets() { SCORE.set(demo::score(7)).unwrap(); demo::idle(1); }
         #[test] fn b_checks() { assert_eq!((SCORE.get(), demo::rank(7)), (Some(&21), 16)); }",
    );
    project.cargo("test --tests -- --test-threads=1").success();
    project.gbt("test --tests").success().warns("b_checks: passed only after earlier tests");
    check_verdicts(&project);
    project.edit("src/lib.rs", "a + 9", "a + 8").gbt("test --tests").code(4).warns("1 passed; 1 failed");
}

#[test]
#[cfg(all(target_os = "linux", not(gbt_portable)))]
fn what_a_mutant_leaves_behind_does_not_fail_the_next() {
    let project = Project::library(CODE);
    project.write(
        "tests/locked.rs",
        "#[test] fn holds_a_lock_file() {
             std::fs::File::create_new(\"target/lock\").unwrap();
             assert_eq!((demo::score(7), demo::rank(7), demo::idle(1) > 0), (21, 16, true));
             std::fs::remove_file(\"target/lock\").unwrap();
         }",
    );
    check_verdicts(&project);
}

#[test]
fn nextests_groups_and_counts_are_honoured() {
    // Each notes in a log that it met another, and passes.
    let test = |name: &str| {
        format!(
            "#[test] fn {name}() {{
                 if std::fs::create_dir(\"target/taken\").is_err() {{ return std::fs::write(\"target/met\", \"\").unwrap(); }}
                 std::thread::sleep(std::time::Duration::from_millis(100));
                 std::fs::remove_dir(\"target/taken\").unwrap();
             }}"
        )
    };
    let project = Project::library(&["db_a", "db_b", "db_c"].map(test).concat());
    let rule = "[[profile.default.overrides]]\nfilter = 'package(demo) & test(/^db_/)'";
    for config in [
        format!("test-groups.db.max-threads = 1\n{rule}\ntest-group = 'db'"),
        format!("{rule}\nthreads-required = 'num-test-threads'"),
        "\u{feff}[profile.default]\r\ntest-threads = 1\r\n".to_owned(),
    ] {
        let run = project.write(".config/nextest.toml", &config).gbt("test --lib -j4").success();
        assert!(
            !project.path("target/met").exists() && !run.err().contains("warning"),
            "{config}\n{}",
            run.err()
        );
    }
    project
        .write(".config/nextest.toml", "[[profile.default.overrides]]\nfilter = 'test(a'\ntest-group = 'db'");
    project.gbt("test --lib -j4").success().warns("one at a time: in the filter `test(a`, expected `)`");
    assert!(!project.path("target/met").exists());
}
