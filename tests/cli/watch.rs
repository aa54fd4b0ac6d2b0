//! `watch`, as a person and an editor see it.

use crate::support::{Printed, Project};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const SIGNS: &str = "pub fn sign(n: i8) -> i8 {
    if n < 0 { -1 } else { 1 }
}
#[test] fn positive() { assert_eq!(sign(1), 1); }
";

/// A running `watch`, and the lines of both its streams.
struct Watch(Child, Receiver<String>);

impl Watch {
    fn start(project: &Project, flags: &str) -> Self {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), channel());
        let mut command = project.process(env!("CARGO_BIN_EXE_cargo-gbt"));
        command.arg("watch").args(flags.split_whitespace()).stdin(Stdio::null());
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(child, lines)
    }

    /// All that it says up to a line that has `end`.
    fn until(&self, end: &str) -> String {
        let mut said = String::new();
        while !said.contains(end) {
            said += &self
                .1
                .recv_timeout(Duration::from_secs(200))
                .unwrap_or_else(|_| panic!("no {end:?} in:\n{said}"));
            said += "\n";
        }
        said
    }

    /// Asserts that the next round says each of `texts`, in order.
    #[track_caller]
    fn round(&self, texts: &[&str]) {
        let said = self.until("Watching");
        let rest = texts.iter().try_fold(&*said, |rest, text| Some(rest.split_once(text)?.1));
        assert!(rest.is_some(), "not {texts:?} in:\n{said}");
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = std::process::Command::new("kill").arg(self.0.id().to_string()).status();
        _ = self.0.wait();
    }
}

#[test]
fn each_save_shows_what_it_has_gained_and_lost() {
    let project = Project::library(SIGNS);
    let watch = Watch::start(&project, "--lib --operator boundary --lcov");
    watch.round(&["branch 50.0%", "1 mutant: 0 killed, 1 survived"]);
    assert!(project.read("lcov.info").contains("BRH:1\n"));

    project.append("src/lib.rs", "#[test] fn others() { assert_eq!([sign(-1), sign(0)], [-1, 1]); }\n");
    watch.round(&[
        "1 passed",
        "gone",
        "branch 100.0%",
        "gone",
        "replace < with <=",
        "1 killed, 0 survived",
        "(0 new, 1 gone)",
    ]);
    assert!(project.read("lcov.info").contains("BRH:2\n"));

    project.append("src/lib.rs", "fn (");
    watch.round(&["unclosed delimiter", "the build failed"]);
    project.append("Cargo.toml", "[");
    watch.round(&["error"]);
    project.edit("Cargo.toml", "2024\"\n[", "2024\"\n");
    watch.round(&["the build failed"]);

    project.write("src/new/mod.rs", "pub fn is_big(n: u8) -> bool { n > 9 }\n").edit(
        "src/lib.rs",
        "fn (",
        "pub mod new;",
    );
    watch.round(&[
        "survived",
        "src/new/mod.rs:1",
        "Edited demo::new::is_big",
        "gap",
        "src/new/mod.rs:1",
        "2 mutants",
    ]);
    project.write("src/new/mod.rs", "");
    watch.round(&["gone", "1 mutant"]);
    project.gbt("report --fail-under line=100").success();
}

#[test]
fn a_save_calls_off_a_test_that_would_never_end_and_data_counts_too() {
    let project = Project::library(
        "#[test] fn waits() { std::fs::write(\"target/pid\", std::process::id().to_string()).unwrap(); loop { std::thread::park() } }",
    );
    let watch = Watch::start(project.write("tests/data.txt", "1"), "--lib --no-mutants");
    watch.until("Compiling demo");
    let pid =
        std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(50))).take(4000).find_map(|()| {
            std::fs::read_to_string(project.path("target/pid")).ok().filter(|pid| !pid.is_empty())
        });
    project.write(
        "src/lib.rs",
        "#[test] fn reads() { assert_eq!(std::fs::read(\"tests/data.txt\").unwrap(), b\"1\"); }",
    );
    watch.round(&["1 passed"]);
    assert!(
        !std::process::Command::new("kill").args(["-0", &pid.unwrap()]).output().unwrap().status.success()
    );
    project.write("tests/data.txt", "2");
    watch.round(&["Failed reads", "0 passed; 1 failed"]);
}

#[test]
fn an_editor_gets_cargos_messages() {
    let project = Project::library(&format!("\u{feff}{}", SIGNS.replace('\n', " // é\r\n")));
    let messages = |code| {
        let out =
            project.gbt("watch --once --lib --operator boundary --message-format json").code(code).out();
        let parsed =
            Vec::from_iter(cargo_metadata::Message::parse_stream(out.as_bytes()).map(Result::unwrap));
        let [diagnostics @ .., cargo_metadata::Message::BuildFinished(end)] = &parsed[..] else {
            panic!("{out}")
        };
        assert_eq!(end.success, code == 0);
        let placed = diagnostics.iter().filter_map(|message| {
            let cargo_metadata::Message::CompilerMessage(compiled) = message else { panic!("{message:?}") };
            let (span, code) =
                (compiled.message.spans.first()?, compiled.message.code.as_ref().map(|code| &code.code));
            let marked = &project.read(&span.file_name)[span.byte_start as usize..span.byte_end as usize];
            Some(json!([code, span.line_start, marked]))
        });
        Value::from_iter(placed)
    };
    assert_eq!(
        messages(0),
        json!([
            ["gbt::not_covered", 2, "n < 0"],
            ["gbt::not_covered", 2, "-1"],
            ["gbt::survivor", 2, "n < 0"]
        ])
    );
    project.edit("src/lib.rs", "sign(1), 1", "sign(1), 2");
    assert_eq!(messages(4)[0], json!(["gbt::failed_test", 4, "assert_eq!(sign(1), 2); } // é"]));
    project.edit("src/lib.rs", "n < 0", "m < 0");
    assert_eq!(messages(4), json!([["E0425", 2, "m"]]));
}

#[test]
fn it_comes_to_rest_though_a_test_writes_source_and_wakes_for_any_mended_file() {
    let project = Project::library(
        "pub const N: u8 = include!(\"../n.in\");
         #[test] fn writes() { std::fs::write(\"made.rs\", format!(\"// {:?}\", std::time::Instant::now())).unwrap(); std::thread::sleep(std::time::Duration::from_millis(300)); }",
    );
    let watch = Watch::start(&project, "--lib --no-mutants");
    watch.round(&["the build failed"]);
    project.write("n.in", "1");
    watch.until("made.rs changes in every round");
}
