//! `messages` and `replay` on tokio, atomics and the locks that have no stand-ins.

use crate::messages::{BUDGET, items, pairs, text};
use crate::support::{Printed, Project, repository};
use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn failing(found: &Value) -> BTreeSet<&str> {
    items(found, "failures").map(|failure| text(failure, "test")).collect()
}

fn named<'a>(found: &'a Value, key: &str, name: &str) -> &'a Value {
    items(found, key).find(|entry| text(entry, "test").ends_with(name)).unwrap()
}

/// One test serves all, since tokio takes longer to build than they take to run.
#[test]
fn tokio_atomics_and_other_locks_are_explored() {
    let project = Project::fixture("tasks");
    planted_faults_are_found_and_told(&project);
    no_promise_is_broken(&project);
    scripts_name_tasks_and_their_messages(&project);
    a_script_outlasts_edits_and_its_fix(&project);
}

fn planted_faults_are_found_and_told(project: &Project) {
    let found = project.gbt("messages --explore --lib --json --budget 60 -- planted::").code(2).json();
    let planted = project.read("src/planted.rs");
    assert_eq!(
        failing(&found).len(),
        planted.matches("#[test]").count() + planted.matches("#[tokio::test").count()
    );
    for failure in items(&found, "failures") {
        assert_eq!(failure["kind"] == "deadlock", text(failure, "test").contains("deadlock"), "{failure}");
    }
    let replayed = project.gbt("replay --lib --repeat 5 target/gbt/scripts").code(2).out();
    assert_eq!(
        replayed.matches("5 of 5 runs failed").count(),
        items(&found, "failures").count(),
        "{replayed}"
    );

    // The flag is read, then set, and the notice goes out before anybody waits for it.
    let missed = named(&found, "failures", "a_missed_notification");
    let story: Vec<_> =
        items(missed, "story").map(|scene| (text(scene, "does"), text(scene, "code"))).collect();
    let place = |does, code| {
        story.iter().position(|scene| *scene == (does, code)).unwrap_or_else(|| panic!("{story:?}"))
    };
    let order = [
        place("reads", "if !shared.0.load(SeqCst) {"),
        place("notifies", "other.1.notify_waiters();"),
        place("begins to wait", "shared.1.notified().await;"),
    ];
    assert!(order.is_sorted() && story.len() < 8, "{story:?}");
    assert_eq!(missed["details"], json!(["main waits at src/planted.rs:95 for a notification"]));
    assert!(project.read(text(missed, "script")).matches("{ thread").count() <= 3);
}

fn no_promise_is_broken(project: &Project) {
    let found = project
        .gbt("messages --explore --lib --json --budget 60 -- promises:: sound:: outside::")
        .success()
        .json();
    let exploration = |name| named(&found, "explorations", name);
    assert!(
        items(&found, "explorations").all(|test| test["undecided"] == 0 && test["real_time"] == false),
        "{found:#}"
    );
    assert_eq!(
        [&exploration("six_orders")["runs"], &exploration("six_orders")["complete"]],
        [&json!(6), &json!(true)]
    );
    assert_eq!(exploration("a_mutex_is_fair")["complete"], false);
    for (name, unwatched) in [
        ("over_a_socket", "`tokio::net`"),
        ("takes_real_time", "a child process"),
        ("out_of_sight", "tasks that a dependency starts"),
    ] {
        assert!(exploration(name)["unwatched"].to_string().contains(unwatched), "{}", exploration(name));
    }
    let notes = found["blind_spots"].to_string();
    assert!(
        notes.contains("sequentially consistent")
            && notes.contains("`tokio_stream::wrappers` (src/outside.rs:8)")
    );
    assert!(!notes.contains("does not compile"), "{notes}");
    for (at, outcome) in [("src/outside.rs:90", "received"), ("src/outside.rs:91", "disconnected")] {
        let site = items(&found, "sites").find(|site| site["at"] == at).unwrap();
        let seen = items(site, "outcomes").filter(|outcome| outcome["covered"] == true);
        assert_eq!(Vec::from_iter(seen.map(|outcome| text(outcome, "outcome"))), [outcome]);
    }
    let broadcast = items(&found, "events").find(|event| event["channel"] == "src/promises.rs:74").unwrap();
    assert_eq!(broadcast["class"], "one_to_many");
    assert_eq!(pairs(&found, "promises.rs:7", "covered"), ["77>76", "77>79"]);
}

fn scripts_name_tasks_and_their_messages(project: &Project) {
    let replay = |flags: &str, body: &str| -> Assert {
        let body = body.replace("ONE", "'src/scripted.rs:7#1'").replace("TWO", "'src/scripted.rs:8#1'");
        project.write("script.toml", format!("format = 2\ntest = 'scripted::one_then_two'\n{body}"));
        project.gbt(&format!("replay --lib script.toml {flags}"))
    };
    let found = project.gbt("messages --explore --lib --json --budget 20 -- scripted::").code(2).json();
    assert_eq!(pairs(&found, "scripted.rs", "covered"), ["7>12", "7>13", "10>12", "10>13"]);
    assert_eq!(pairs(&found, "scripted.rs", "predicted").len(), 4);
    replay("", "steps = [{ thread = 'main', op = 'recv', from = TWO }]")
        .code(2)
        .says("left: [Some(2), Some(1)]");
    replay("", "[[override]]\nat = 'src/scripted.rs:7'\nvalue = 9").code(2).says("left: [Some(9), Some(2)]");
    replay("", "[[override]]\nat = 'src/scripted.rs:13'\nvalue = 9").code(2).says("left: [Some(1), Some(9)]");
    replay("", "[window]\nthreads = ['main', ONE]")
        .code(1)
        .warns("the window is not closed: main receives at src/scripted.rs:13");
    replay("", "steps = [{ thread = ONE, op = 'send' }, { thread = 'main', op = 'recv', from = TWO }]")
        .code(1)
        .warns("cannot happen: it turned out as a message from src/scripted.rs:7#1");
    let sample = repository().join("tests/fixtures/formats/script-2.toml");
    project
        .command(&["replay", "--lib", sample.to_str().unwrap()])
        .assert()
        .code(2)
        .says("left: [Some(2), Some(1)]");
    let stepped = replay("--step", "steps = [{ thread = TWO, op = 'send' }]");
    stepped
        .says("src/scripted.rs:8#1 does send at src/scripted.rs:10: 2")
        .says("recv: 2 from src/scripted.rs:8#1");
}

fn a_script_outlasts_edits_and_its_fix(project: &Project) {
    let script = "target/gbt/scripts/no_update_is_lost-1.toml";
    project.edit("src/planted.rs", "use crate::DAWDLE;", "// A comment\n\nuse crate::DAWDLE;");
    project.edit(
        "src/planted.rs",
        "            let seen",
        "            let _unrelated = 1;\n            let seen",
    );
    project.gbt(&format!("replay --lib {script}")).code(2).says("left: 1");
    project.gbt(&format!("replay --lib --regression {script}")).code(2);
    project.edit("src/planted.rs", "let seen = *total.lock().await;", "let mut guard = total.lock().await;");
    project.edit("src/planted.rs", "*total.lock().await = seen + 1;", "*guard += 1;");
    project.gbt(&format!("replay --lib {script}")).code(1).warns("has changed; the script is out of date");
    project.gbt(&format!("replay --lib --regression {script}")).success().says("passed");
}

#[test]
fn twenty_faults_from_bug_reports_are_found_and_their_fixes_pass() {
    let project = Project::fixture("faults");
    // A fault can show by itself on a busy machine, which changes the exit code.
    let found = project.gbt("messages --explore --lib --json --budget 100").json();
    assert!(failing(&found).len() >= 19, "{:?}", failing(&found));
    let fixed = project.gbt("messages --explore --lib --json --features fixed").success().json();
    assert!(items(&fixed, "explorations").all(|test| test["complete"] == true || test["runs"] == BUDGET));
    assert_eq!(items(&fixed, "explorations").count(), 20);
}

/// Each method of the table is called on something that has no such method, so that its adapters are all compiled.
#[test]
fn every_adapter_compiles() {
    let table =
        std::fs::read_to_string(repository().join("gbt-passes/src/messages/calls/adapters.rs.in")).unwrap();
    let words: BTreeSet<_> =
        table.split(|letter: char| !(letter.is_alphanumeric() || letter == '_')).collect();
    let methods = words.iter().filter(|word| {
        word.contains('_')
            || table.contains(&format!("fn {word}"))
            || ["swap", "read", "write"].contains(word)
    });
    let methods = methods.filter(|word| word.starts_with(char::is_lowercase));
    let calls: String = methods
        .flat_map(|name| (0..5).map(move |count| format!("x.{name}({});", "0,".repeat(count))))
        .collect();
    let project = Project::fixture("tasks");
    let mentions = "tokio parking_lot OnceLock Ordering";
    project.write(
        "src/lib.rs",
        format!("macro_rules! ignore {{ ($($all:tt)*) => {{}} }} ignore! {{ {mentions} {calls} }}"),
    );
    let kept = project.path("failed");
    project.command(&["messages", "--lib"]).env("GBT_KEEP_FAILED", &kept).assert().success();
    let errors = std::fs::read_dir(&kept)
        .into_iter()
        .flatten()
        .map(|round| std::fs::read_to_string(round.unwrap().path().join("errors.txt")).unwrap());
    assert_eq!(errors.collect::<String>(), "");
}
