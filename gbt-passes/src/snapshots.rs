//! The text of each kind of probe.

use crate::testing::*;
use crate::{CounterOptions, PassOptions, StateDerive};
use gbt_model::Position;
use gbt_model::messages::Reach;

/// Compares what `passes` make of each of `sources` with the snapshot `name`.
fn check(name: &str, sources: &[&str], passes: impl Fn(&str) -> Vec<PassOptions>) {
    let pair = |source: &&str| {
        let text = first_text(source, passes(source));
        syn::parse_file(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        format!("{source}\n---\n{}\n", without_hashes(&text))
    };
    let pairs = Vec::from_iter(sources.iter().map(pair)).join("\n===\n");
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, pairs);
    });
}

/// `text` with `KEY` for each key of a function or a site.
fn without_hashes(text: &str) -> String {
    let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric());
    let shorten = |word: &str| match word.starts_with("0x") && word.len() > 14 {
        true => format!("KEY{}", &word[word.len() - 1..]),
        false => word.to_owned(),
    };
    words.map(shorten).collect()
}

fn recording(states: bool, data_flow: bool) -> impl Fn(&str) -> Vec<PassOptions> {
    move |_| vec![PassOptions::Counters(CounterOptions { states, data_flow, ..CounterOptions::default() })]
}

#[test]
fn statements_and_branches() {
    let sources = [
        "fn f() { g(); h(); }",
        "fn f(a: u8) -> u8 { match a { 0 => 1, _ => g() } }",
        "fn f() { run(|| g()); }",
        "async fn f() { g().await; h(); }",
    ];
    check("counters", &sources, recording(false, false));
}

#[test]
fn conditions_and_vectors() {
    let sources = [
        "fn f(a: bool) { if a { g() } }",
        "fn f(a: bool, b: bool, c: bool) -> bool { (a || b) && !c }",
        "fn f(a: bool, b: bool) { if (a == b) & g() { h() } }",
    ];
    check("conditions", &sources, recording(false, false));
}

#[test]
fn constants_macros_and_alternatives() {
    let sources = [
        "const fn f(a: bool) -> u8 { if a { g() } else { 0 } }",
        "static S: Lazy<u8> = Lazy::new(|| g());",
        "fn f() { select! { a = g() => h(a), } }",
        "fn f(a: u8) { match a { 0 | 1 => g(), _ => {} } }",
    ];
    check("beyond_functions", &sources, recording(false, false));
}

#[test]
fn loops() {
    let sources = [
        "fn f() { for x in xs { g(x); } }",
        "fn f() { while g() { h(); } }",
        "fn f() { while let Some(x) = g() { h(x); } }",
        "fn f() { loop { g(); } }",
    ];
    check("loops", &sources, recording(false, false));
}

#[test]
fn question_marks() {
    let source = ["fn f() -> Option<u8> { Some(g()?) }"];
    check("try", &source, recording(false, false));
    check("try_with_states", &source, recording(true, false));
}

#[test]
fn states() {
    let sources = [
        "fn f(a: u8, _: u8) -> u8 { a + 1 }",
        "fn f(v: &mut Vec<u8>) { if v.is_empty() { return; } v.pop(); }",
    ];
    check("states", &sources, recording(true, false));
}

#[test]
fn data_flow() {
    let source = ["fn f(a: u8) -> u8 { let mut b = 0; if a > b { b = a; } b }"];
    check("data_flow", &source, recording(false, true));
}

#[test]
fn distances() {
    let sources = [
        "fn f(a: u8) { while a < 3 { g(); } }",
        "fn f(s: &str) { if s.starts_with(\"a\") { g() } }",
        "fn f(a: u8) { match a { 1..=4 => g(), _ => {} } }",
    ];
    check("distances", &sources, |_| vec![counters(), PassOptions::Distances]);
}

#[test]
fn each_shape_of_switch() {
    let sources = [
        ("arithmetic", "fn f() { g(a + b) }"),
        ("comparison", "fn f() { g(a < b) }"),
        ("lazy", "fn f() { g(a && b, c || d) }"),
        ("assignment", "fn f() { a += b }"),
        ("unary", "fn f() { g(-a, !b) }"),
        ("alternatives", "fn f() { g(7, a[1]) }"),
        ("condition", "fn f() { while a {} if b {} }"),
        ("statement", "fn f() { g(); }"),
        ("arm", "fn f() { match a { A => b, _ => c } }"),
        ("body", "fn f() -> bool { g() }"),
    ];
    for (shape, source) in sources {
        check(&format!("switch_{shape}"), &[source], |_| vec![switches()]);
    }
}

#[test]
fn traces() {
    let sources = [
        "fn f(a: u8, v: &mut u8) -> u8 {\nlet b = a + 1;\nif b > 2 { *v = b; }\nb }",
        "async fn f(a: u8) -> Option<u8> { Some(g(a + 1).await?) }",
    ];
    check("tracing", &sources, |source| tracing(source, "+"));
}

#[test]
fn redirection() {
    let source = ["use std::{sync::mpsc, thread};\nfn f() { tx.send(1); }"];
    check("redirection", &source, |_| {
        vec![PassOptions::Redirection { reach: Reach::Everything, shows: true }]
    });
}

#[test]
fn derived_states() {
    let sources = ["struct S { a: u8, #[gbt::skip] b: u8 }", "macro_rules! m { () => { enum E { A } } }"];
    check("derives", &sources, |_| vec![derives(StateDerive::Sampled)]);
}

#[test]
fn planted_calls() {
    let at = |column| Position { line: 1, column };
    let calls = vec![call(0, None, "m::f();"), call(1, Some(at(26)), "super::f();")];
    let passes = |_: &str| vec![PassOptions::Planted(calls.clone())];
    check("planted", &["mod m { fn f() { a + b } }"], passes);
}

#[test]
fn opened_items() {
    let source = "/// Doc\n#[inline]\nconst fn f() {} pub(crate) struct S(u8, pub(super) u8); mod m { impl S { async fn g() {} } impl T for S { fn h() {} } } use m::*;";
    check("opened", &[source], |_| vec![PassOptions::Opened { crate_roots: [FILE.to_owned()].into() }]);
}
