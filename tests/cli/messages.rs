//! `messages`, `replay` and `test --messages`.

use crate::annotated::Annotated;
use crate::support::{Printed, Project, repository};
use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const BUDGET: u32 = 300;

fn orders() -> Project {
    Project::fixture("orders")
}

pub fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    value[key].as_array().unwrap().iter()
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap()
}

/// The pairs whose receive is in `file`, as `SEND>RECEIVE` lines with their `key`.
pub fn pairs(messages: &Value, file: &str, key: &str) -> Vec<String> {
    let line = |pair, end| text(pair, end).rsplit(':').next().unwrap();
    let own =
        items(messages, "pairs").filter(|pair| text(pair, "receive").contains(file) && pair[key] == true);
    own.map(|pair| format!("{}>{}", line(pair, "send"), line(pair, "receive"))).collect()
}

/// Replays `body` as a script for `scripted::one_then_two`, in which `ONE` and `TWO` are the threads that send 1 and 2.
fn replay(project: &Project, body: &str) -> Assert {
    let body = body.replace("ONE", "'src/scripted.rs:8#1'").replace("TWO", "'src/scripted.rs:9#1'");
    project.write("script.toml", format!("format = 1\ntest = 'scripted::one_then_two'\n{body}"));
    project.gbt("replay script.toml")
}

#[test]
fn every_planted_fault_is_found_and_its_script_fails_again() {
    let project = orders();
    let found = project.gbt("messages --explore --json -- planted::").code(2).json();
    let failing: BTreeSet<_> = items(&found, "failures").map(|failure| text(failure, "test")).collect();
    assert_eq!(failing.len(), project.read("src/planted.rs").matches("#[test]").count(), "{failing:?}");
    for failure in items(&found, "failures") {
        let kind = if text(failure, "test").contains("deadlock") { "deadlock" } else { "failure" };
        let replayed = project.gbt(&format!("replay --repeat 3 {}", text(failure, "script"))).code(2);
        replayed.says(&format!("{kind} in {}", text(failure, "test"))).says("3 of 3 runs failed");
    }
    let mixed = items(&found, "failures")
        .find(|failure| text(failure, "test").ends_with("a_lock_and_a_channel"))
        .unwrap();
    let waits = [
        "main waits at src/planted.rs:119 for a message on the channel made at src/planted.rs:111",
        "src/planted.rs:113#1 waits at src/planted.rs:114 for the mutex that main took at src/planted.rs:118",
    ];
    assert_eq!(mixed["details"], json!(waits));
    assert_eq!(project.report()["messages"]["failures"], found["failures"]);
}

#[test]
fn no_order_is_forced_that_the_program_cannot_take() {
    let found = orders().gbt("messages --explore --json -- sound:: behaviour:: cannot_see").success().json();
    let exploration = |name| {
        items(&found, "explorations").find(|exploration| text(exploration, "test").ends_with(name)).unwrap()
    };
    assert_eq!(found["failures"], json!([]));
    assert!(items(&found, "explorations").all(|exploration| exploration["undecided"] == 0));
    assert_eq!(pairs(&found, "sound.rs:1", "ruled_out"), ["11>14", "12>13"]);
    let extent = |name| [&exploration(name)["runs"], &exploration(name)["complete"]].map(Value::clone);
    assert_eq!(extent("joined_senders_have_one_order"), [json!(1), json!(true)]);
    // Each further poll makes another order.
    assert_eq!(extent("polling_gets_the_message_in_the_end"), [json!(BUDGET), json!(false)]);
    assert_eq!(exploration("is_a_guard")["complete"], false);
    assert!(exploration("is_a_guard")["long_waits"][0].as_str().unwrap().contains("after 600s"));
    let contended = items(&found, "sites").find(|site| site["at"] == "src/behaviour.rs:100").unwrap();
    assert!(items(contended, "outcomes").all(|outcome| outcome["covered"] == true), "{contended}");
}

#[test]
fn time_is_skipped_and_a_delay_can_be_limited() {
    let project = Project::library(
        "use std::{sync::mpsc, thread, time::{Duration, Instant}};
        #[test] fn waits() {
            let (start, (sender, answers)) = (Instant::now(), mpsc::channel());
            let slow = sender.clone();
            thread::spawn(move || (thread::sleep(Duration::from_secs(2)), slow.send(2)));
            thread::spawn(move || sender.send(1));
            assert_eq!(answers.iter().collect::<Vec<_>>(), [1, 2]);
            assert!(start.elapsed() >= Duration::from_secs(2));
        }",
    );
    project.gbt("messages --explore --lib").code(2).says("is held up for 2000 ms");
    let limited = project.gbt("messages --explore --lib --json --max-delay 1").success().json();
    // In real time, the default `--max-time` would allow 30 runs.
    assert_eq!(
        [&limited["explorations"][0]["runs"], &limited["explorations"][0]["complete"]],
        [&json!(BUDGET), &json!(false)]
    );
}

#[test]
fn the_budget_says_what_it_left_out() {
    let explored = orders().gbt("messages --explore --budget 1 -- one_then_two").success();
    explored.says("in 1 run (budget: 1 run").says("not tried within the budget");
    explored.says("send at src/scripted.rs:11 on src/scripted.rs:9#1 before send at src/scripted.rs:8");
}

#[test]
fn a_short_script_fixes_only_what_it_names() {
    let project = orders();
    replay(&project, "").success().says("passed");
    replay(&project, "steps = [{ thread = TWO, op = 'send' }, { thread = ONE, op = 'send' }]")
        .code(2)
        .says("left: [2, 1]");
    replay(&project, "steps = [{ thread = 'main', op = 'recv', from = TWO }]").code(2).says("left: [2, 1]");
    replay(&project, "[[override]]\nat = 'src/scripted.rs:13'\nvalue = 9\nnth = 2")
        .code(2)
        .says("left: [1, 9]");
    let fixture = repository().join("tests/fixtures/formats/script-1.toml");
    project.command(&["replay", fixture.to_str().unwrap()]).assert().code(2).says("left: [200, 1]");
}

#[test]
fn a_script_stops_at_the_first_thing_that_cannot_happen() {
    let project = orders();
    for (body, reason) in [
        (
            "steps = [{ thread = ONE, op = 'send' }, { thread = ONE, op = 'send' }]",
            "step 2 (src/scripted.rs:8#1 does send) cannot",
        ),
        (
            "steps = [{ thread = 'main', op = 'join' }, { thread = TWO, op = 'send' }]",
            "step 1 (main does join) cannot happen: main waits at",
        ),
        ("steps = [{ thread = ONE, op = 'send', at = 'src/scripted.rs:7' }]", "ended without doing that"),
        ("steps = [{ thread = 'worker', op = 'send' }]", "no thread has that name"),
        ("steps = [{ thread = ONE, op = 'send', at = 'src/gone.rs:8' }]", "step 1 is at src/gone.rs:8"),
        ("steps = [{ thread = ONE, op = 'sned' }]", "`sned` is not an operation"),
        (
            "[window]\nthreads = ['main', ONE]",
            "the window is not closed: main receives at src/scripted.rs:13",
        ),
        ("[window]\nthreads = [ONE]\nfrom = { thread = ONE, op = 'lock' }", "the window never opened"),
        ("[[override]]\nat = 'src/scripted.rs:8'\nvalue = 300", "`300` is not a `u8`"),
        ("[[override]]\nat = 'src/scripted.rs:7'\nvalue = 3", "no such message was sent or received"),
    ] {
        replay(&project, body).code(1).warns(reason);
    }
    project.write("script.toml", "format = 1\ntest = 'scripted::one_then_too'");
    project.gbt("replay script.toml").code(1).warns("the nearest is `scripted::one_then_two`");
}

#[test]
fn stepping_shows_each_message_and_where_the_threads_stand() {
    let project = orders();
    replay(&project, "steps = [{ thread = TWO, op = 'send' }, { thread = ONE, op = 'send' }]").code(2);
    let step =
        |input: &str| project.command(&["replay", "--step", "script.toml"]).write_stdin(input).assert();
    let stepped = step("").code(2);
    stepped.says("step 1: src/scripted.rs:9#1 does send at src/scripted.rs:11: 2\n");
    stepped.says("main waits at src/scripted.rs:13 for a message");
    stepped.says("main does recv at src/scripted.rs:13: 2 from src/scripted.rs:9#1");
    assert_eq!(step("\nq\n").success().out().matches("[Enter]").count(), 2);
    project.write("script.toml", "format = 1\ntest = 'scripted::sends_structured_messages'");
    step("").success().says(": Put { key: 3 } from main").says(": a `orders::scripted::");
}

#[test]
fn the_orders_of_ten_races_add_up() {
    let example = std::fs::read_to_string(repository().join("examples/ten-races/src/lib.rs")).unwrap();
    let found =
        Project::library(&example.replace("use gbt::", "use std::")).gbt("messages --explore --lib --json");
    let found = found.success().json();
    assert_eq!(found["totals"]["pairs"], json!({ "covered": 40, "total": 40 }));
    assert_eq!(found["explorations"][0]["runs_for_pairs"], 11);
    assert!(items(&found, "events").all(|event| event["class"] == "many_to_one"));
}

#[test]
fn pairs_join_the_report_and_an_unreached_send_gets_its_condition() {
    let project = Project::library(
        "use std::sync::mpsc::{Receiver, Sender};
        /// ```
        /// demo::relay(std::sync::mpsc::channel().1, std::sync::mpsc::channel().0, 0);
        /// ```
        pub fn relay(input: Receiver<i32>, output: Sender<i32>, limit: i32) {
            while let Ok(reading) = input.recv() {
                if reading > limit && limit > 40 {
                    output.send(-1).unwrap();
                }
                output.send(reading).unwrap();
            }
        }",
    );
    project.write(
        "tests/relay.rs",
        "#[test] fn relays() {
            let (sender, input) = std::sync::mpsc::channel();
            let (output, receiver) = std::sync::mpsc::channel();
            std::thread::spawn(move || demo::relay(input, output, 9));
            sender.send(1).unwrap();
            assert_eq!(receiver.recv(), Ok(1));
        }",
    );
    let report = project.gbt("test --messages --json").success().json();
    let messages = &report["messages"];
    assert_eq!(report["totals"]["function"]["covered"], 1);
    assert_eq!(pairs(messages, "", "predicted"), ["8>6", "10>6", "5>6"]);
    assert_eq!(pairs(messages, "", "covered"), ["10>6", "5>6"]);
    assert!(messages["blind_spots"][0].as_str().unwrap().contains("passes std's types"));
    let unreached = &messages["unreached"][0];
    assert_eq!(unreached["send"], "src/lib.rs:8");
    let value = |name| {
        text(unreached, "input").split(", ").find_map(|part| part.strip_prefix(name)?.parse::<i32>().ok())
    };
    assert!(value("reading = ") > value("limit = ") && value("limit = ") > Some(40), "{unreached}");

    project.gbt("report --html").success();
    project.append("src/lib.rs", "\n// Edited.");
    assert_eq!(
        project
            .gbt("report --json")
            .success()
            .warns("src/lib.rs changed since `cargo gbt messages` ran")
            .json()["messages"]["pairs"],
        json!([])
    );
}

#[test]
fn a_crate_that_needs_the_real_mutex_keeps_it() {
    let project = Project::library(
        "#[test] fn shares() {
            let (sender, receiver) = std::sync::mpsc::channel();
            sender.send(outside::read(&std::sync::Mutex::new(1))).unwrap();
            assert_eq!(receiver.recv(), Ok(1));
        }",
    );
    project.edit("Cargo.toml", "[workspace]", "[workspace]\nexclude = ['outside']");
    project.append("Cargo.toml", "[dependencies]\noutside.path = 'outside'\n");
    project.write("outside/Cargo.toml", "[package]\nname = 'outside'\nedition = '2024'\n");
    project
        .write("outside/src/lib.rs", "pub fn read(it: &std::sync::Mutex<u8>) -> u8 { *it.lock().unwrap() }");
    project
        .gbt("messages --lib")
        .success()
        .says("1 of 1 pair covered")
        .says("std's locks in demo are not watched");
}

#[test]
fn crossbeam_s_channels_are_explored_too() {
    let project = Project::fixture("crossbeam");
    project.cargo("test --lib").success();
    let found = project.gbt("messages --explore --lib --json").code(2).json();
    let failing: BTreeSet<_> = items(&found, "failures").map(|failure| text(failure, "test")).collect();
    assert_eq!(failing, BTreeSet::from(["planted_a_stop_overtakes_the_work"]));
    assert!(
        items(&found, "pairs").all(|pair| pair["covered"] == true && pair["predicted"] == true),
        "{found:#}"
    );
}

#[test]
fn the_facade_records_under_plain_cargo_test_and_is_std_when_off() {
    let project = Annotated(Project::copy_of(&repository().join("examples/race")));
    project.0.append("Cargo.toml", "[workspace]\n");
    project.0.write("src/main.rs", "fn main() { let _: std::sync::Mutex<()> = gbt::sync::Mutex::new(()); }");
    project.cargo("check").success();
    std::fs::remove_file(project.0.path("src/main.rs")).unwrap();
    // The slow worker can win on a busy machine, and is recorded all the same.
    let _ = project.cargo("test --lib");
    let messages = &project.report("")["messages"];
    assert_eq!(messages["totals"]["pairs"], json!({ "covered": 2, "total": 4 }));
    assert_eq!(messages["tests"][0]["threads"], json!(["main", "src/lib.rs:22#1", "src/lib.rs:23#1"]));
}
