//! What all commands share: usage, settings and exit codes.

use crate::support::{Printed, Project};

#[test]
fn it_runs_with_and_without_cargo() {
    let project = Project::empty();
    project.gbt("--help").success().says("Usage: cargo gbt");
    let direct = project.process(env!("CARGO_BIN_EXE_cargo-gbt")).arg("--version").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&direct.stdout), format!("cargo-gbt {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn wrong_usage_exits_with_1() {
    let project = Project::empty();
    project.gbt("claen").code(1).warns("clean");
    project.gbt("clean").code(1).warns("could not find `Cargo.toml`");
}

#[test]
fn a_misspelt_setting_names_its_table_and_the_right_key() {
    let project = Project::library("");
    project.append("Cargo.toml", "[package.metadata.gbt]\nexlude = []\n");
    project.gbt("clean").code(1).warns("[package.metadata.gbt]").warns("did you mean `exclude`?");
}

#[test]
fn clean_leaves_what_is_not_gbts() {
    let project = Project::library("");
    project.write("results/runs/1.gbt", "").write("results/notes.txt", "mine");
    project.command(&["clean"]).env("GBT_DIR", "results").assert().success().warns("notes.txt is not gbt's");
    assert!(!project.path("results/runs").exists());
    assert_eq!(project.read("results/notes.txt"), "mine");
}

#[cfg(unix)]
#[test]
fn bash_completes_flags_after_cargo_gbt() {
    let project = Project::empty();
    let script = project.gbt("completions bash").success().out()
        + "COMP_WORDS=(cargo gbt test --no-rep); COMP_CWORD=3; _cargo_with_gbt cargo --no-rep test; echo $COMPREPLY";
    let completed = project.write("script", script).process("bash").arg("script").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "--no-report\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::empty();
    let mut command = project.process(env!("CARGO_BIN_EXE_cargo-gbt"));
    let ended = command.args(["completions", "bash"]).stdout(writer).output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}
