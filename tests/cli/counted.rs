//! Which code counts: by package, by project and by path.

use crate::support::{Printed, Project, called, gbt_dependency};

#[test]
fn package_and_exclude_choose_the_totals_and_shards_add_up() {
    let project = Project::workspace(&[
        (
            "app",
            "[dependencies]\nbase.path = '../base'",
            "pub fn top() { base::used() }\n#[test] fn runs() { top() }",
        ),
        ("base", "", "pub fn used() {}\npub fn idle() {}"),
    ]);
    for selection in ["--workspace --exclude base", "-p app"] {
        project.gbt(&format!("test --lib {selection} --fail-under function=100")).success();
        assert_eq!(called(&project.report()), [("app::top", true)]);
    }
    project.gbt("who base/src/lib.rs:1").success().says("runs");
    project.gbt("test --lib -p base --no-report").success();
    assert_eq!(called(&project.report()), [("app::top", true), ("base::idle", false), ("base::used", true)]);
}

#[test]
fn projects_that_share_a_target_directory_keep_their_own_results() {
    let project = |name: &str| {
        let project = Project::library(&format!(
            "#[gbt::instrument] pub fn {name}() {{}}\n#[test] fn runs() {{ {name}() }}"
        ));
        project.append("Cargo.toml", &gbt_dependency());
        project
    };
    let (first, second, elsewhere) = (project("first"), project("second"), Project::empty());
    let both = [(&first, "demo::first"), (&second, "demo::second")];
    let target = elsewhere.path("shared");
    let run = |project: &Project, program: &str, line: &str| {
        let mut command = assert_cmd::Command::from_std(project.process(program));
        command.args(line.split(' ')).env("CARGO_TARGET_DIR", &target).assert()
    };
    let gbt = |project: &Project, line: &str| run(project, env!("CARGO_BIN_EXE_cargo-gbt"), line);
    let each_has_its_own = || {
        both.iter().for_each(|(project, name)| {
            assert_eq!(called(&gbt(project, "report --json").success().json()), [(*name, true)])
        });
    };
    for (project, _) in both {
        // Cargo itself takes two packages of one name for the same, unless the source is newer.
        run(project.append("src/lib.rs", "\n"), env!("CARGO"), "test --lib").success();
    }
    each_has_its_own();
    both.iter().for_each(|(project, _)| _ = gbt(project, "test --lib").success());
    each_has_its_own();
    assert!(target.join("gbt/runs").exists());
    gbt(&first, "clean").success();
    gbt(&first, "report").code(1).warns("there are no results");
    gbt(&second, "report").success();
}

#[test]
#[cfg(unix)]
fn a_file_behind_links_is_one_file() {
    let project = Project::workspace(&[
        ("left", "", "pub mod sign;\n#[test] fn below() { assert_eq!(sign::sign(-4), -1); }"),
        (
            "right",
            "",
            "#[path = \"linked/sign.rs\"] pub mod sign;\n#[test] fn above() { assert_eq!(sign::sign(4), 1); }",
        ),
    ]);
    project.write("common/sign.rs", "pub fn sign(x: i32) -> i32 {\n    if x < 0 { -1 } else { 1 }\n}");
    std::os::unix::fs::symlink("../../common/sign.rs", project.path("left/src/sign.rs")).unwrap();
    std::os::unix::fs::symlink(project.path("common"), project.path("right/src/linked")).unwrap();
    let report = project.gbt("test --lib --json --fail-under branch=100").success().json();
    assert_eq!(report["functions"].as_array().unwrap().len(), 1);
    assert_eq!(report["functions"][0]["file"], "common/sign.rs");
    assert_eq!(project.gbt("who left/src/sign.rs:2").success().out(), "above\nbelow\n");
    project.gbt("mutate --lib --operator function_body").success().says(" 0 survived");
    let distant = Project::empty();
    distant.write("deep/src/lib.rs", "pub fn far() {}\n#[test] fn runs() { far() }");
    std::fs::remove_dir_all(project.path("right/src")).unwrap();
    std::os::unix::fs::symlink(distant.path("deep/src"), project.path("right/src")).unwrap();
    let report = project.gbt("test --lib -p right --json --fail-under function=100").success().json();
    assert_eq!(report["functions"][0]["file"], "right/src/lib.rs");
    assert!(distant.read("deep/src/lib.rs").starts_with("pub fn far() {}"));
    assert!(project.read("common/sign.rs").starts_with("pub fn sign(x: i32) -> i32 {\n"));
}
