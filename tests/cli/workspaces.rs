//! `cargo gbt test` on workspaces that know nothing of gbt.

use crate::support::{Printed, Project};
use serde_json::{Value, json};

/// The values of `key` in a list of the report.
fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap()).collect()
}

fn reason_for<'a>(report: &'a Value, name: &str) -> &'a str {
    let skipped = report["skipped"].as_array().unwrap().iter().find(|entry| entry["name"] == name);
    skipped.unwrap_or_else(|| panic!("{name} is not in {}", report["skipped"]))["reason"].as_str().unwrap()
}

#[test]
fn an_awkward_workspace_is_measured_test_by_test() {
    let project = Project::fixture("workspace");
    let gbt = |line: &str| {
        let arguments: Vec<_> = line.split(' ').collect();
        project
            .command(&arguments)
            .current_dir(project.path("work"))
            .env_remove("RUSTFLAGS")
            .assert()
            .success()
    };
    let report = gbt("test --json").warns("7 passed; 0 failed; 1 ignored").json();
    let mut functions = column(&report["functions"], "name");
    functions.sort_unstable();
    let expected = [
        "bare::halve",
        "derive::answer",
        "derive::text",
        "old::configured",
        "old::deep::renamed::place",
        "old::getter!::$name",
        "old::included",
        "the_app::main",
    ];
    assert_eq!(functions, expected);
    assert_eq!(report["totals"]["function"], json!({"covered": 7, "total": 7}));
    assert_eq!(column(&report["compile_time"], "name"), ["derive::answer"]);
    assert!(reason_for(&report, "old::<generated.rs>").contains("build script"));

    assert_eq!(gbt("who app/src/main.rs:2").out(), "starts_the_binary\n");
    assert_eq!(gbt("who old/src/included.rs:2").out(), "custom\n");
    assert_eq!(gbt("who bare/src/lib.rs:21").out(), "bare/src/lib.rs - halve (line 12)\n");

    let again = gbt("test --json");
    assert!(!again.err().contains("Compiling"), "{}", again.err());
    assert_eq!(again.json()["totals"], report["totals"]);
    assert!(!project.path("work/target/debug").exists());
}

#[test]
fn merged_doctests_and_failures_keep_their_outcomes() {
    let project = Project::library(
        "/// ```\n/// demo::invert(1);\n/// ```\n\
         /// ```should_panic\n/// demo::invert(0);\n/// ```\n\
         /// ```should_panic\n/// demo::invert(2);\n/// ```\n\
         /// ```no_run\n/// loop {}\n/// ```\n\
         pub fn invert(x: u32) -> u32 { 1 / x }\n\
         #[test] fn aborts() { println!(\"last words\"); invert(1); std::process::abort(); }\n\
         #[test] fn hangs() { loop { std::thread::park(); } }\n",
    );
    project.append("Cargo.toml", "[package.metadata.gbt]\ntest-timeout = 3\n");
    let run = project.gbt("test --json").code(4);
    run.warns("last words").warns("ran out of time").warns("should have panicked");
    let report = run.json();
    let outcomes: Vec<_> =
        column(&report["tests"], "name").into_iter().zip(column(&report["tests"], "outcome")).collect();
    let expected = [
        ("aborts", "failed"),
        ("hangs", "failed"),
        ("src/lib.rs - invert (line 1)", "passed"),
        ("src/lib.rs - invert (line 10)", "passed"),
        ("src/lib.rs - invert (line 4)", "passed"),
        ("src/lib.rs - invert (line 7)", "failed"),
    ];
    assert_eq!(outcomes, expected);
    assert_eq!(project.gbt("who src/lib.rs:13").success().out().lines().count(), 4);
}

#[test]
fn broken_code_gets_rustcs_own_error_and_keeps_the_last_results() {
    let project = Project::library("pub fn f(x: bool) -> u32 {\n    if x { 1 } else { 2 }\n}\n");
    project.gbt("test --lib").success().warns("no test ran");
    project.edit("src/lib.rs", "{ 2 }", "{ \"two\" }");
    let failed = project.gbt("test --lib").code(4);
    failed.warns("--> src/lib.rs:2:23").warns("if x { 1 } else { \"two\" }");
    assert!(!failed.err().contains("__gbt"), "{}", failed.err());
    project.edit("src/lib.rs", "\"two\"", "2").append("src/lib.rs", "#[deny(dead_code)] fn unused() {}\n");
    project.gbt("test --lib").code(4).warns("function `unused` is never used");
    project.edit("src/lib.rs", "#[deny(dead_code)] fn unused() {}\n", "");
    assert_eq!(column(&project.report()["functions"], "name"), ["demo::f"]);
}

#[test]
fn what_cannot_be_measured_is_listed_and_the_rest_goes_on() {
    let deep = format!("pub fn deep() -> u32 {{ 0{} }}\n", " + 1".repeat(600));
    let project = Project::library(&format!(
        "mod tables;\n\
         macro_rules! bare {{ (fn $name:ident() {{ 1 }}) => {{ pub fn $name() -> u32 {{ 1 }} }}; }}\n\
         bare! {{ fn picky() {{ 1 }} }}\n\
         {deep}\
         // gbt: skip\n\
         pub fn commented() {{}}\n\
         pub fn fine() {{}}\n\
         #[test] fn calls() {{ fine(); picky(); }}\n"
    ));
    project.write("src/tables.rs", "pub fn table() {}\n");
    project.append("Cargo.toml", "[package.metadata.gbt]\nexclude = [\"src/tab*.rs\"]\n");
    let report = project.gbt("test --lib --json").success().warns("picky").json();
    assert!(column(&report["functions"], "name").contains(&"demo::fine"));
    assert!(reason_for(&report, "demo::picky").starts_with("does not compile with probes"));
    assert!(reason_for(&report, "demo::deep").contains("levels deep"));
    assert!(reason_for(&report, "demo::commented").contains("comment"));
    assert!(reason_for(&report, "demo::tables::table").contains("setting"));
}

#[test]
fn the_spelling_of_a_file_changes_no_count() {
    let clean = "pub fn größe(x: i32) -> i32 {\n    if x > 0 && x < 9 { 1 } else { 0 }\n}\n";
    let project = Project::library(
        "pub mod clean;\npub mod marked;\n#[path = \"ä b.rs\"] pub mod windows;\npub mod script;\n\
         #[test] fn all() { for f in [clean::größe, marked::größe, windows::größe, script::größe] { f(3); } }\n",
    );
    project.write("src/clean.rs", clean).write("src/marked.rs", format!("\u{feff}{clean}"));
    project
        .write("src/ä b.rs", clean.replace('\n', "\r\n"))
        .write("src/script.rs", format!("#!/bin/run\n{clean}"));
    let report = project.gbt("test --lib --json").success().json();
    let functions = report["functions"].as_array().unwrap();
    assert_eq!(functions.len(), 4);
    assert_eq!(functions[0]["totals"]["condition"], json!({"covered": 2, "total": 4}));
    assert!(functions.iter().all(|function| function["totals"] == functions[0]["totals"]));
}

#[cfg(unix)]
#[test]
fn the_users_wrappers_and_flags_still_apply() {
    use std::os::unix::fs::PermissionsExt;
    let project =
        Project::library("#[cfg(all(outer, inner, flag))] pub fn f() {}\n#[test] fn calls() { f(); }\n");
    project
        .write("outer", "#!/bin/sh\nexec \"$@\" --cfg outer\n")
        .write("inner", "#!/bin/sh\nexec \"$@\" --cfg inner\n");
    for name in ["outer", "inner"] {
        std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    project.write(".cargo/config.toml", "[build]\nrustc-workspace-wrapper = \"./inner\"\n");
    let mut command = project.command(&["test", "--lib", "--json"]);
    let run =
        command.env("RUSTC_WRAPPER", project.path("outer")).env("RUSTFLAGS", "--cfg flag").assert().success();
    assert_eq!(run.json()["totals"]["function"], json!({"covered": 1, "total": 1}));
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_an_interrupt_or_a_kill() {
    use std::time::{Duration, Instant};
    let project = Project::library(
        "#[test] fn waits() {\n\
             let mut child = std::process::Command::new(\"sleep\").arg(\"600\").spawn().unwrap();\n\
             std::fs::write(\"pid\", format!(\"{}\\n\", child.id())).unwrap();\n\
             child.wait().unwrap();\n\
         }\n",
    );
    let eventually = |holds: &dyn Fn() -> bool| {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !holds() {
            assert!(Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    for signal in ["INT", "KILL"] {
        project.write("pid", "");
        let mut command = project.process(env!("CARGO_BIN_EXE_cargo-gbt"));
        let mut gbt = command.args(["test", "--lib", "--quiet"]).spawn().unwrap();
        eventually(&|| project.read("pid").ends_with('\n'));
        // A shell that runs the tests in the background makes them ignore Ctrl-C; TERM is handled alike.
        let script = format!("kill -s {signal} {0}; kill -s TERM {0}", gbt.id());
        project.process("sh").args(["-c", &script]).output().unwrap();
        assert!(!gbt.wait().unwrap().success());
        let stat = format!("/proc/{}/stat", project.read("pid").trim());
        eventually(&|| std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z ")));
    }
}

#[test]
fn a_file_that_another_crate_reads_as_text_is_not_listed_as_skipped() {
    let project = Project::library("pub fn one() -> u8 { 1 }");
    project.write("src/main.rs", "fn main() { print!(\"{}\", include_str!(\"lib.rs\")); }");
    let report = project.gbt("test --tests --json").success().json();
    assert_eq!((&report["skipped"], &report["totals"]["function"]["total"]), (&json!([]), &json!(2)));
}
