//! Reading and writing scripts.

use gbt_analysis::messages::{Anchor, Script};
use gbt_model::messages::{Effect, Marker, Op, Override, Place, SchedulePlan, Step, Window};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const FORMAT_1: &str = include_str!("../../tests/fixtures/formats/script-1.toml");

fn step(thread: &str, op: Op, line: Option<u32>) -> Step {
    let at = line.map(|line| Place::new("src/scripted.rs", line));
    Step { thread: thread.to_owned(), op, at, effect: None, from: None, case: None, nth: None }
}

#[test]
fn format_1_opens() {
    let (one, two) = ("src/scripted.rs:8#1", "src/scripted.rs:9#1");
    let plan = SchedulePlan {
        steps: vec![
            Step { effect: Some(Effect::Sent), ..step(two, Op::Send, Some(11)) },
            Step { case: Some(1), from: Some(two.to_owned()), ..step("main", Op::Recv, Some(13)) },
            step(one, Op::Send, None),
        ],
        window: Some(Window {
            threads: ["main", one, two].map(str::to_owned).to_vec(),
            from: Some(Marker { step: step("main", Op::Spawn, Some(9)), nth: 1 }),
            to: Some(Marker { step: step("main", Op::Recv, Some(13)), nth: 2 }),
        }),
        overrides: vec![Override {
            at: Place::new("src/scripted.rs", 11),
            value: "200".to_owned(),
            thread: Some(two.to_owned()),
            nth: Some(1),
        }],
        ..SchedulePlan::default()
    };
    let expected = Script {
        test: "scripted::one_then_two".to_owned(),
        target: Some("orders".to_owned()),
        plan,
        ..Script::default()
    };
    assert_eq!(Script::parse(expected.to_toml(&[]).as_bytes()).as_ref(), Ok(&expected));
    assert_eq!(Script::parse(FORMAT_1.as_bytes()), Ok(expected));
}

#[test]
fn format_2_opens() {
    let Script { plan, lines, .. } =
        Script::parse(include_bytes!("../../tests/fixtures/formats/script-2.toml")).unwrap();
    let send = Step { nth: Some(1), ..step("src/scripted.rs:8#1", Op::Send, Some(10)) };
    assert_eq!((plan.steps, plan.real_time), (vec![send, step("src/scripted.rs:7#1", Op::Send, None)], true));
    let anchor = Anchor { code: "two.send(2).await".to_owned(), function: "one_then_two".to_owned(), nth: 1 };
    assert_eq!(lines[&Place::new("src/scripted.rs", 10)], anchor);
}

#[test]
fn a_script_is_the_same_however_an_editor_saves_it() {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{FORMAT_1}").encode_utf16().flat_map(bytes).collect();
    let variants: [Vec<u8>; 6] = [
        format!("\u{feff}{FORMAT_1}").into(),
        FORMAT_1.replace('\n', "\r\n").into(),
        FORMAT_1.replace('\n', "\r").into(),
        FORMAT_1.replace("src/", r"src\\").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in variants {
        assert_eq!(Script::parse(&bytes), Script::parse(FORMAT_1.as_bytes()));
    }
}

#[test]
fn a_malformed_script_is_refused_with_its_cause() {
    for (old, new, cause) in [
        ("format = 1", "format = 3\nnovelty = true", "upgrade cargo-gbt"),
        ("format = 1", "format = \"1\"", "is not a version"),
        ("format = 1", "", "has no `format`"),
        ("steps = [", "step = [", "unknown field `step`"),
        ("op = \"recv\"", "op = \"receive\"", "`receive` is not an operation; use one of"),
        ("op = \"send\" }", "op = \"exit\" }", "step 3: a thread's exit"),
        ("op = \"send\" }", "op = \"send\", nth = 2 }", "step 3 has `nth`"),
        ("op = \"send\" }", "op = \"send\", from = \"main\" }", "step 3: only a step that receives"),
        ("outcome = \"sent\"", "outcome = \"empty\"", "step 1: `send` cannot turn out `empty`"),
        ("rs:11\",", "rs\",", "write it as FILE:LINE"),
        ("[\"main\", ", "[", "\"main\" is not one of the window's"),
        ("value = 200", "value = [200]", "override 1: `value` must be a number"),
        ("nth = 2", "nth = 0", "line 16"),
        ("]\n\n[window]", "\n[window]", "line 1"),
    ] {
        assert!(FORMAT_1.contains(old), "{old}");
        let error = Script::parse(FORMAT_1.replacen(old, new, 1).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{new}: {error}");
    }
}

fn any_step() -> impl Strategy<Value = Step> {
    let ops: Vec<_> = Op::ALL.iter().copied().filter(|op| *op != Op::Exit).collect();
    let at = prop::option::of(("[a-zé'\"# ]{0,6}", 1..u32::MAX));
    ("a[^\\\\]{0,8}z", prop::sample::select(ops), at, any::<bool>()).prop_map(|(thread, op, at, exact)| {
        Step {
            from: (exact && op.receives()).then(|| thread.clone()),
            effect: op.effects().first().copied().filter(|_| exact),
            case: exact.then_some(2),
            nth: at.is_some().then_some(3),
            at: at.map(|(name, line)| Place::new(&format!("src/{name}.rs"), line)),
            thread,
            op,
        }
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_is_read_back(steps in prop::collection::vec(any_step(), 0..6), comment in "(?s).{0,20}") {
        let anchor = || Anchor { code: comment.clone(), function: "f".to_owned(), nth: 1 };
        let lines = steps.iter().filter_map(|step| Some((step.at.clone()?, anchor()))).collect();
        let script = Script { test: "a::b".to_owned(), target: None, plan: SchedulePlan { steps, ..SchedulePlan::default() }, lines };
        prop_assert_eq!(Script::parse(script.to_toml(&[comment]).as_bytes()), Ok(script));
    }

    #[test]
    fn a_damaged_script_is_refused_or_means_something(
        start in 0..FORMAT_1.len(),
        length in 0..12usize,
        junk in prop_oneof![any::<Vec<u8>>(), "[\\[\\]{}=,\"'#\n0-9a-z:.-]{0,6}".prop_map(String::into_bytes)],
    ) {
        let mut bytes = FORMAT_1.as_bytes().to_vec();
        bytes.splice(start..bytes.len().min(start + length), junk);
        match Script::parse(&bytes) {
            Ok(script) => prop_assert_eq!(Script::parse(script.to_toml(&[]).as_bytes()), Ok(script)),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }
}
