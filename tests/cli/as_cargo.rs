//! Tests and build scripts meet what they do under Cargo. Where a test here runs `cargo test`, that is the reference.

use crate::support::{Printed, Project, called};
use std::process::Command;

/// Finds the program as many command-line crates do, and as assert_cmd does for another member's.
const FINDS_THE_PROGRAM: &str = "#[test] fn greets() {
    let test = std::env::current_exe().unwrap();
    let output = std::process::Command::new(test.parent().unwrap().with_file_name(\"demo\")).output().unwrap();
    assert_eq!(output.stdout, b\"7\\n\");
}";

fn program() -> Project {
    let project = Project::library("pub fn seven() -> u32 { 7 }");
    project.write("src/main.rs", "fn main() { println!(\"{}\", demo::seven()); }");
    project
}

fn host() -> String {
    let printed = Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap();
    String::from_utf8(printed.stdout).unwrap().trim().to_owned()
}

#[test]
fn a_program_is_beside_its_tests_in_each_mode_in_turn() {
    let project = program();
    project.write("tests/cli.rs", FINDS_THE_PROGRAM);
    project.gbt("test --tests --fail-under function=100").success();
    project.gbt("mutate --tests").success().says(" 0 survived");
    // Both builds are up to date now, and the program must be the measured one again.
    project.gbt("test --tests --fail-under function=100").success();
}

#[test]
fn cargos_next_layout_is_followed() {
    let project = program();
    project.write(
        "tests/cli.rs",
        "#[test] fn runs() { std::process::Command::new(env!(\"CARGO_BIN_EXE_demo\")).status().unwrap(); }",
    );
    project.append(
        "src/lib.rs",
        "\n/// ```\n/// assert_eq!(demo::twice(2), 4);\n/// ```\npub fn twice(n: u8) -> u8 { n / 2 * 4 }",
    );
    let in_next_layout = |arguments: &[&str]| {
        let mut command = project.command(arguments);
        command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true").assert()
    };
    in_next_layout(&["test", "--fail-under=function=100"]).success();
    assert!(!project.path("target/gbt-build/target/debug/deps").exists());
    in_next_layout(&["generate", "--from-scratch", "--evaluations=50", "--output-path=made.rs"]).success();
    assert!(project.read("made.rs").contains("twice("));
}

#[test]
fn a_build_scripts_cargo_builds_and_runs_what_it_would_without_gbt() {
    let project = Project::workspace(&[
        ("user", "", "#[test] fn made() { assert_eq!(env!(\"MADE\"), \"1:29\"); }"),
        ("maker", "", ""),
    ]);
    // A probe would move the column.
    project.write("maker/src/main.rs", "fn main() { print!(\"1:{}\",  column!()); }").write(
        "user/build.rs",
        "fn main() {
            assert!(std::env::vars().all(|(name, _)| !name.ends_with(\"_RUNNER\") && !name.starts_with(\"CARGO_BUILD_B\")));
            let mut cargo = std::process::Command::new(env!(\"CARGO\"));
            cargo.args([\"run\", \"-q\", \"-p\", \"maker\", \"--target-dir\", &std::env::var(\"OUT_DIR\").unwrap()]);
            println!(\"cargo::rustc-env=MADE={}\", String::from_utf8(cargo.output().unwrap().stdout).unwrap());
        }",
    );
    project.cargo("test -p user --lib").success();
    project.gbt("test -p user --lib").success().warns("1 passed");
}

#[test]
fn the_runner_is_the_one_that_cargo_chooses() {
    let project =
        Project::library("#[test] fn wrapped() { assert_eq!(std::env::var(\"BY\").unwrap(), \"a b\"); }");
    project.write("tools/run.sh", "#!/bin/sh\nBY='a b' exec \"$@\"\n");
    std::fs::set_permissions(
        project.path("tools/run.sh"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let (host, path) = (host(), std::env::var("PATH").unwrap());
    project.write(".cargo/first.toml", format!("target.{host}.runner = 'false'"));
    project.write(".cargo/more/second.toml", format!("target.{host}.runner = '../tools/run.sh'"));
    project.write(".cargo/any.toml", "target.'cfg(unix)'.runner = ['env', 'BY=a b']");
    for config in [
        "target.'cfg(unix)'.runner = 'tools/run.sh'".to_owned(),
        format!("target.'cfg(unix)'.runner = 'false'\ntarget.{host}.runner = ['env', 'BY=a b']"),
        format!("target.{host}.runner = './tools/run.sh'\nenv.PATH = {{ value = {path:?}, force = true }}"),
        "include = ['first.toml', 'more/second.toml', { path = 'absent.toml', optional = true }]".to_owned(),
        "include = ['any.toml']".to_owned(),
    ] {
        project.write(".cargo/config.toml", &config);
        project.cargo("test --lib").append_context("config", config.clone()).success();
        project.gbt("test --lib").append_context("config", config).success();
    }
}

#[test]
fn a_doctest_is_chosen_and_skipped_by_its_whole_name() {
    let project = Project::library(
        "/// ```\n/// demo::a();\n/// ```\npub fn a() {}\n/// ```\n/// does not compile\n/// ```\npub fn b() {}",
    );
    for filters in
        [&["--skip", "src/lib.rs - b (line 5)"][..], &["--exact", "src/lib.rs - a (line 1)"], &["rs - a ("]]
    {
        project
            .command(&[&["test", "--doc", "--"], filters].concat())
            .assert()
            .success()
            .warns("1 passed; 0 failed");
    }
}

#[test]
fn a_denied_lint_fails_the_build_with_messages_too() {
    let project = Project::library(
        "#![deny(unused_must_use)]\npub fn send() { std::sync::mpsc::channel().0.send(1); }",
    );
    project.gbt("test --lib --messages").code(4).warns("must be used");
}

#[test]
#[cfg(all(target_os = "linux", not(gbt_portable)))]
fn a_test_can_set_and_read_the_terminal() {
    let project = Project::library(
        "use std::{fs::File, io::*, process::Command};
         #[test] fn sets() { assert!(Command::new(\"stty\").arg(\"-echo\").stdin(File::open(\"/dev/tty\").unwrap()).status().unwrap().success()); }
         #[test] fn reads() { assert_eq!(BufReader::new(File::open(\"/dev/tty\").unwrap()).lines().next().unwrap().unwrap(), \"typed\"); }",
    );
    let mut script = assert_cmd::Command::from_std(project.process("script"));
    script
        .args(["-qec", "\"$GBT\" test --lib && stty -a", "/dev/null"])
        .env("GBT", env!("CARGO_BIN_EXE_cargo-gbt"));
    script.write_stdin("typed\n").assert().success().says("2 passed").says(" echo ");
}

#[test]
fn no_value_of_a_flag_panics() {
    let project = Project::library(
        "pub fn is_large(size: u32) -> bool { size >= 100 }
         #[test] fn far() { assert!(std::thread::spawn(|| is_large(500) && !is_large(5)).join().unwrap()); }",
    );
    let most = u64::MAX;
    project.append("Cargo.toml", "[package.metadata.gbt]\ntest-timeout = 9223372036854775807\n");
    project
        .gbt(&format!("mutate --lib --explain --timeout 1e300 --max-steps {most} -- --test-threads {most}"))
        .code(2);
    project.gbt("messages --lib --explore --max-time 1e9 --max-wait 1e9").success();
    project
        .gbt(&format!("generate --budget 1e19 --evaluations 20 --seed {most} --output-path made.rs"))
        .success();
    for value in ["nan", "inf", "-1", "0", "1e-30", "soon"] {
        project.gbt(&format!("mutate --timeout={value}")).code(1).warns("seconds above 0");
    }
    project.gbt("mutate --allow-write absent").code(1).warns("cannot allow writes to absent");
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_without_std_builds_and_its_library_is_measured() {
    let project = Project::workspace(&[
        (
            "logic",
            "",
            "#![no_std]\npub fn next(a: u8) -> u8 { a + 1 }\n#[test] fn counts() { assert_eq!(next(1), 2); }",
        ),
        (
            "bare",
            "[dependencies]\nlogic.path = '../logic'\n[[bin]]\nname = 'bare'\npath = 'main.rs'\ntest = false",
            "",
        ),
    ]);
    project.append("Cargo.toml", "[profile.dev]\npanic = 'abort'\n").write(
        "bare/main.rs",
        "#![no_std] #![no_main]
         #[link(name = \"c\")] unsafe extern \"C\" {}
         #[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }
         #[unsafe(no_mangle)] extern \"C\" fn rust_eh_personality() {}
         #[unsafe(no_mangle)] extern \"C\" fn main() -> i32 { logic::next(4).into() }",
    );
    let runs = "#[test] fn five() { assert_eq!(std::process::Command::new(env!(\"CARGO_BIN_EXE_bare\")).status().unwrap().code(), Some(5)); }";
    project.write("bare/tests/run.rs", runs);
    let report = project.gbt("test --tests --json").success().warns("a program without std").json();
    assert_eq!(called(&report), [("logic::next", true)]);
    assert!(report["skipped"].as_array().unwrap().iter().any(|skipped| skipped["name"] == "bare::main"));
    project.gbt("mutate --tests --operator literal").success().says("2 killed");
}
