//! Mutants and made-up calls leave the user's files and processes alone. All that they could harm here is in the
//! project's temporary folder, and only the functions that are named are mutated.

use crate::support::{Printed, Project};
use std::os::unix::process::CommandExt;

/// A project with a file to lose. The tests here need a kernel that confines writes and signals: Linux 6.12 or later.
fn project(source: &str) -> Project {
    let project = Project::library(source);
    project.write("notes/precious.txt", "precious");
    project
}

#[track_caller]
fn check_whole(project: &Project, source: &str) {
    assert_eq!([project.read("src/lib.rs"), project.read("notes/precious.txt")], [source, "precious"]);
}

#[test]
fn a_mutant_cannot_remove_or_overwrite_files_outside_its_folders() {
    let source = "use std::{fs, path::Path};
        pub fn cache() -> &'static str { \"target/cache\" }
        pub fn is_reckless() -> bool { false }
        /// ```
        /// demo::tidy();
        /// ```
        pub fn tidy() {
            let root = Path::new(env!(\"CARGO_MANIFEST_DIR\"));
            _ = fs::remove_dir_all(root.join(cache()).join(\"notes\"));
            _ = fs::remove_dir_all(root.join(cache()).join(\"src\"));
            if is_reckless() {
                _ = fs::write(\"src/lib.rs\", \"\");
                _ = fs::rename(\"notes\", std::env::temp_dir().join(\"notes\"));
                _ = fs::write(\"../beside\", \"\");
                _ = std::process::Command::new(\"truncate\").args([\"-s0\", \"notes/precious.txt\"]).output();
                fs::write(\"target/reached\", \"\").unwrap();
            }
        }
        #[test] fn tidies() { tidy(); fs::write(std::env::temp_dir().join(\"own\"), \"\").unwrap(); }";
    let project = project(source);
    let run = project.gbt("mutate --re ::cache$ --re ::is_reckless$ --operator literal --explain").code(2);
    assert!(!run.says("2 survived").err().contains("warning"), "{}", run.err());
    check_whole(&project, source);
    assert!(project.path("target/reached").exists() && !project.path("../beside").exists());
}

#[test]
fn a_test_that_writes_beside_the_sources_opens_only_its_own_files_to_mutants() {
    let source = "use std::fs;
        pub fn is_reckless() -> bool { false }
        pub fn answer() -> u32 { 42 }
        #[test] fn logs() {
            fs::write(\"golden.txt\", answer().to_string()).unwrap();
            fs::write(format!(\"{}.tmp\", std::process::id()), \"\").unwrap();
            if is_reckless() {
                _ = fs::remove_dir_all(\"notes\");
                _ = fs::write(\"src/lib.rs\", \"\");
                _ = fs::rename(\"golden.txt\", \"notes/precious.txt\");
                _ = fs::rename(\"src\", \"moved\");
                _ = std::os::unix::fs::symlink(\"notes/precious.txt\", \"link\").and_then(|()| fs::write(\"link\", \"\"));
                _ = fs::create_dir(\"litter\").and_then(|()| fs::write(\"litter/more\", \"\"));
                return fs::write(\"target/reached\", \"\").unwrap();
            }
            fs::remove_file(format!(\"{}.tmp\", std::process::id())).unwrap();
        }";
    let project = project(source);
    project
        .gbt("mutate --lib --operator literal")
        .code(2)
        .says("3 survived")
        .warns("logs: writes in ./, so mutants may");
    check_whole(&project, source);
    assert_eq!(project.read("golden.txt"), "42");
    assert!(project.path("target/reached").exists());
    let mut names: Vec<_> =
        project.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["Cargo.lock", "Cargo.toml", "golden.txt", "notes", "src", "target"]);
}

#[test]
fn the_user_can_allow_more() {
    let source = "pub fn dumps() -> bool { false }
        #[test] fn runs() { if dumps() { std::fs::write(\"notes/dump\", \"\").unwrap(); } }";
    let project = project(source);
    project.gbt("mutate --lib --operator literal").success().says("1 killed");
    project.gbt("mutate --lib --operator literal --allow-write notes").code(2).says("1 survived");
    project.append("Cargo.toml", "[package.metadata.gbt]\nallow-write = ['notes']\n");
    project.gbt("mutate --lib --operator literal").code(2).says("1 survived");
}

#[test]
fn a_mutant_signals_only_its_own_processes_unless_the_original_does_more() {
    let project = project(
        "unsafe extern \"C\" { safe fn kill(process: i32, signal: i32) -> i32; }
         fn other() -> i32 { std::env::var(\"OTHER\").unwrap().parse().unwrap() }
         pub fn is_angry() -> bool { false }
         pub fn is_calm() -> bool { true }
         #[test] fn own() {
             let mut child = std::process::Command::new(\"sleep\").arg(\"600\").spawn().unwrap();
             child.kill().unwrap();
             if is_angry() { assert_eq!(kill(other(), 9), -1); }
         }
         #[test] fn probes() { assert_eq!(kill(other(), 0), 0); is_calm(); }",
    );
    let mut other = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let mut mutate = project.command(&["mutate", "--lib", "--operator=literal", "--re=::is_"]);
    let run = mutate.env("OTHER", other.id().to_string()).assert();
    let ended = other.try_wait().unwrap();
    other.kill().and_then(|()| other.wait()).unwrap();
    assert_eq!(ended, None);
    run.code(2).says("2 survived").warns("warning: probes: signals processes that it did not start");
}

#[test]
fn a_made_up_call_is_confined_too() {
    // The generator's own precaution reads the source, and so does not see what a build script writes.
    let source = "include!(concat!(env!(\"OUT_DIR\"), \"/wipe.rs\"));
        pub fn check(code: u8) -> bool { gbt::property!(\"small\", code < 200); if code > 9 { wipe() } else { true } }
        #[test] fn small() { check(1); }";
    let project = project(source);
    let wipe = format!(
        "fn wipe() -> bool {{ std::fs::remove_file({:?}).is_ok() }}",
        project.path("notes/precious.txt")
    );
    project.write("build.rs", format!("fn main() {{ std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/wipe.rs\", {wipe:?}).unwrap() }}"));
    project.append("Cargo.toml", &crate::support::gbt_dependency());
    project.gbt("generate --evaluations 200 --output-path made.rs").success();
    assert!(project.read("made.rs").contains("check("));
    project.gbt("properties").warns("Solved");
    check_whole(&project, source);
}

/// Runs `cargo gbt mutate` as on a kernel that can neither confine nor watch.
fn mutate_unconfined(project: &Project) -> assert_cmd::assert::Assert {
    let step = |code: u32, k: u32, jt| libc::sock_filter { code: code as u16, jt, jf: 0, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_landlock_create_ruleset as u32, 2),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_seccomp as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ];
    let mut command = project.process(env!("CARGO_BIN_EXE_cargo-gbt"));
    // SAFETY: both calls may be made between `fork` and `exec`, and the program outlives them.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const program);
            Ok(())
        });
    }
    command
        .args(["mutate", "--lib", "--operator=literal", "--explain", "-j4"])
        .env("INSTA_UPDATE", "always")
        .env("UPDATE_EXPECT", "1");
    assert_cmd::Command::from_std(command).assert()
}

#[test]
fn without_confinement_it_says_so_once_and_still_keeps_tests_apart_and_snapshots_whole() {
    let project = project(
        "use std::{env, fs};
         pub fn answer() -> u32 { 42 }
         pub fn idle() -> u32 { 7 }
         static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
         #[cfg(test)] fn own_the_file() {
             let _turn = TURN.lock();
             fs::create_dir(\"target/taken\").unwrap();
             std::thread::sleep(std::time::Duration::from_millis(20));
             fs::remove_dir(\"target/taken\").unwrap();
         }
         #[test] fn idles() { own_the_file(); idle(); }
         #[test] fn snapshot() {
             own_the_file();
             if env::var(\"INSTA_UPDATE\").unwrap() == \"always\" || env::var(\"UPDATE_EXPECT\").is_ok() {
                 fs::write(\"answer.snap\", answer().to_string()).unwrap();
             }
             assert_eq!(fs::read_to_string(\"answer.snap\").unwrap(), answer().to_string());
         }",
    );
    let run = mutate_unconfined(project.write("answer.snap", "42")).code(2);
    assert_eq!(run.says("2 killed, 2 survived").err().matches("are not confined here").count(), 1);
    assert_eq!(project.read("answer.snap"), "42");
}
