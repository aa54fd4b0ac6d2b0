//! Gates and selection, on results that are stale, partial or damaged.

use crate::report::{commit, git};
use crate::support::{Printed, Project, repository};

const LIBRARY: &str = "pub fn is_adult(age: u8) -> bool { age >= 18 }\npub fn twice(n: u8) -> u8 { n + n }\n";
const TESTS: &str =
    "#[test] fn adult() { assert!(demo::is_adult(18)) }\n#[test] fn doubles() { demo::twice(0); }\n";

fn project() -> Project {
    let project = Project::library(LIBRARY);
    project.write("tests/api.rs", TESTS).write("tests/data/one.txt", "1");
    project
}

#[test]
fn any_file_that_a_test_can_read_makes_a_run_stale_and_every_format_says_so() {
    let project = project();
    project.gbt("test --tests --fail-under line=100").success();
    project
        .write("lcov.info", "")
        .write("out/report.json", "")
        .write("README.md", "")
        .write("src/.lib.rs.swp", "");
    project.append("tests/api.rs", "// A remark.\n").gbt("report --fail-under line=100").success();
    for file in ["tests/data/two.txt", "src/new.rs", "build.rs"] {
        project
            .write(file, "fn main() {}")
            .gbt("report --fail-under line=0")
            .code(1)
            .warns(&format!("cannot check the gates: {file} changed"));
        std::fs::remove_file(project.path(file)).unwrap();
    }
    std::fs::remove_file(project.path("tests/api.rs")).unwrap();
    project.gbt("report --fail-under line=0").code(1);
    for format in ["", "--json", "--markdown", "--github", "--cobertura"] {
        project.gbt(&format!("report {format}")).success().says("tests/api.rs changed since the tests ran");
    }
    project.gbt("report --lcov").success().says("TN:Stale__tests_api_rs_changed");
    project.gbt("report --html").success();
    assert!(project.read("target/gbt/html/index.html").contains("<b>Stale:</b> tests/api.rs changed"));
    assert_eq!(project.report()["caveats"][0]["kind"], "stale");
}

#[test]
fn a_damaged_run_stops_gates_and_selection() {
    let project = project();
    project.gbt("test --no-report --lib").success();
    project.gbt("test --no-report --test api").success();
    let first = std::fs::read_dir(project.path("target/gbt/runs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .min()
        .unwrap();
    std::fs::write(&first, &std::fs::read(&first).unwrap()[..99]).unwrap();
    project.gbt("report --fail-under line=0").code(1).says("Incomplete:").warns("cannot check the gates");
    project.gbt("affected").code(1).warns("cannot be read");
}

#[test]
fn a_filtered_run_of_mutants_adds_to_the_store_and_is_never_the_whole() {
    let project = project();
    commit(&project);
    project.gbt("mutate --tests --operator boundary").success();
    project
        .gbt("report --fail-under mutation=100")
        .code(1)
        .says("Partial: filters left")
        .warns("cannot check the mutation score");
    project.gbt("mutate --tests").code(2);
    let whole = project.report()["mutants"].clone();
    project.gbt("mutate --tests --operator boundary").success();
    assert_eq!(project.report()["mutants"], whole);
    project.gbt("report --fail-under mutation=100").code(2);

    project
        .edit("tests/api.rs", "18", "40")
        .gbt("report --fail-under mutation=0")
        .code(1)
        .warns("tests/api.rs changed");
    project
        .command(&["mutate", "--tests", "--operator=boundary"])
        .env("GBT_DIR", "target/shard")
        .assert()
        .code(2);
    project.gbt("merge target/shard").success().warns("are dropped");
    assert_eq!(project.report()["mutation"]["killed"], 0);

    project.edit("src/lib.rs", "age >= 18", "age > 17").gbt("mutate --tests --since HEAD").code(2);
    project.gbt("report --since HEAD --fail-under mutation=1").success();
}

#[cfg(unix)]
#[test]
fn tests_that_the_run_left_out_or_that_were_saved_during_it_are_run() {
    let project = project();
    project.gbt("test --tests --no-report doubles").success();
    project
        .gbt("report")
        .success()
        .says("Partial: coverage is only of what these flags chose: --tests -- doubles");
    project.edit("src/lib.rs", ">=", ">").gbt("affected --run --tests").code(4).says("adult");

    project.write("src/lib.rs", LIBRARY);
    let editor = "#!/bin/sh\n\"$@\" || exit\ncase \" $* \" in *\" --crate-name api \"*) sed -i.old 's/>=/>/' src/lib.rs ;; esac\n";
    project.write("target/editor", editor).process("chmod").args(["+x", "target/editor"]).status().unwrap();
    let mut racing = project.command(&["test", "--test=api", "--fail-under=line=0"]);
    racing.env("RUSTC_WRAPPER", project.path("target/editor")).assert().code(1).warns("src/lib.rs changed");
    project.gbt("affected --run --tests").code(4);
}

#[cfg(unix)]
#[test]
fn a_change_is_seen_beside_the_workspace_in_a_submodule_and_behind_a_link() {
    let (outer, function) = (Project::empty(), "pub fn f() -> u8 {\n    1\n}\n");
    let vendored = Project::empty();
    vendored.write("lib.rs", function);
    commit(&vendored);
    outer.write(
        "app/Cargo.toml",
        "[workspace]\nmembers = [\"../beside\"]\n[package]\nname = \"app\"\nedition = \"2024\"\n",
    );
    outer
        .write("app/src/lib.rs", "pub mod linked;\n#[path = \"sub/lib.rs\"] pub mod sub;\n")
        .write("app/common/real.rs", function);
    outer
        .write(
            "beside/Cargo.toml",
            "[package]\nname = \"beside\"\nedition = \"2024\"\nworkspace = \"../app\"\n",
        )
        .write("beside/src/lib.rs", function);
    std::os::unix::fs::symlink("../common/real.rs", outer.path("app/src/linked.rs")).unwrap();
    commit(&outer);
    let mut add = outer.process("git");
    add.args(["-c", "protocol.file.allow=always", "submodule", "-q", "add"])
        .arg(vendored.path(""))
        .arg("app/src/sub");
    assert!(add.status().unwrap().success());
    git(&outer, "commit -qm submodule");
    let gate = |flags: &str| {
        outer.gbt(&format!(
            "test --manifest-path app/Cargo.toml --lib --since HEAD --fail-under line=100 {flags}"
        ))
    };
    for file in ["app/common/real.rs", "app/src/sub/lib.rs", "beside/src/lib.rs"] {
        outer.edit(file, "1", "2");
        gate("--workspace").code(2);
        outer.write(file, function);
    }
    outer.edit("beside/src/lib.rs", "1", "2");
    gate("").code(1).warns("the change touches beside");
    gate("--package app").success();
    git(&outer, "checkout -q --orphan apart");
    git(&outer, "commit -qm apart");
    outer.gbt("report --manifest-path app/Cargo.toml --since main").code(1).warns("no merge base");
}

#[test]
#[ignore = "needs python3"]
fn after_random_edits_selection_and_gates_agree_with_cargo() {
    let mut check = Project::empty().process("python3");
    check.current_dir(repository()).args(["benches/edits.py", "awkward", "--edits=32"]);
    assert_cmd::Command::from_std(check)
        .env("CARGO_GBT", env!("CARGO_BIN_EXE_cargo-gbt"))
        .assert()
        .success()
        .says("| awkward | 32 |");
}

#[test]
fn data_counts_wherever_a_test_finds_it() {
    let project = Project::empty();
    let reads = r#"
        fn read(file: &str) -> String { std::fs::read_to_string(file).unwrap_or("1".into()) }
        #[test] fn outside() { assert_eq!(read("../data/want.txt"), "1") }
        #[test] fn optional() { assert_eq!(read("settings.toml"), "1") }
        #[test] fn computed() { assert_eq!(read(&["ex", "tra"].concat()), "1") }
        #[test] fn golden() { let file = ["tests/gol", "den"].concat(); let then = read(&file); std::fs::write(file, &then).unwrap(); assert_eq!(then, "1") }"#;
    project.write("rust/Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n[workspace]\n");
    project.write("rust/src/lib.rs", LIBRARY).write("rust/tests/api.rs", reads);
    project.write("data/want.txt", "1").write("rust/reports/.gitkeep", "");
    commit(&project);
    let gbt = |line: &str| project.gbt(&format!("{line} --manifest-path rust/Cargo.toml"));
    gbt("test --tests --lcov --output-path rust/reports/lcov.info").success();
    project.write("rust/reports/more.info", "");
    gbt("report --fail-under line=0").success();
    for (file, is_added) in [
        ("data/want.txt", false),
        ("rust/settings.toml", false),
        ("rust/extra", true),
        ("rust/tests/golden", true),
    ] {
        project.write(file, "2");
        if is_added {
            git(&project, &format!("add {file}"));
        }
        gbt("report --fail-under line=0").code(1).warns(file.rsplit('/').next().unwrap());
        gbt("affected --run").code(4);
        std::fs::remove_file(project.path(file)).unwrap();
        git(&project, "reset -q --hard");
    }
}

#[test]
fn what_a_run_writes_or_generates_is_no_change() {
    let project = project();
    project.write("tests/log.rs", r#"#[test] fn logs() { std::fs::write("tests/log.out", "").unwrap() }"#);
    commit(&project);
    project.append(".gitignore", "src/made.rs\n").write("src/made.rs", "").append("src/lib.rs", "mod made;");
    project.gbt("test --no-report --test api").success();
    project.gbt("test --no-report --test log").success();
    std::fs::remove_file(project.path("src/made.rs")).unwrap();
    project.gbt("report --fail-under line=100").success();
}

#[test]
fn selection_builds_what_the_recorded_run_built() {
    let project = Project::empty();
    let member = |name: &str, rest: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{rest}");
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"2\"\nmembers = [\"a\", \"gpu\"]\ndefault-members = [\"a\"]\n",
    );
    project.write("a/Cargo.toml", member("a", "[features]\nmore = []\n"));
    project.write(
        "a/src/lib.rs",
        "pub fn one() -> u8 { 1 }\n#[cfg(feature = \"more\")] #[test] fn is_one() { assert_eq!(one(), 1) }",
    );
    project.write("gpu/Cargo.toml", member("gpu", "[dependencies]\na = { path = \"../a\" }\n"));
    project.write("gpu/src/lib.rs", "compile_error!(\"no driver\");");
    project.gbt("test --all-features").success();
    project.edit("a/src/lib.rs", "{ 1 }", "{ 2 - 1 }").gbt("affected --run").success().says("is_one");
    project.edit("a/src/lib.rs", "2 - 1", "2").gbt("affected --run").code(4);
}

#[test]
fn a_narrower_run_of_mutants_loses_no_kill() {
    let project = Project::library("#[test] fn uses() { assert!(inner::is_set(1) && !inner::is_set(0)) }");
    project.append("Cargo.toml", "[dependencies]\ninner = { path = \"inner\" }\n");
    project.write("inner/Cargo.toml", "[package]\nname = \"inner\"\nedition = \"2021\"\n");
    project.write("inner/src/lib.rs", "pub fn is_set(n: u8) -> bool { n != 0 }");
    project.gbt("mutate --lib --workspace").success();
    project.gbt("mutate --lib -p inner").code(2);
    project.gbt("mutate --lib --annotated --fail-under 90").code(1).warns("leave out --annotated");
    project.gbt("report --fail-under mutation=100").success();
}
