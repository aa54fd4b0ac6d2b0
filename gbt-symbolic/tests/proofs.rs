//! What may be proved of all inputs, and what may not. In each program a caller can tell the mutant from the original,
//! or come to the place, unless the table says otherwise.

use gbt_model::{Position, Span};
use gbt_symbolic::{Codebase, ReachGoal, SolverOptions, SolverVerdict, TrialStart, kill, reach, trials};
use gbt_syntax::with_stack;

const FILE: &str = "src/lib.rs";

/// The span of the first `needle` in a source of one line.
fn span(source: &str, needle: &str) -> Span {
    let start = source.find(needle).expect("the needle is in the source");
    let at = |offset: usize| Position { line: 1, column: offset as u32 + 1 };
    Span { start: at(start), end: at(start + needle.len()) }
}

/// The limits of the claim that there is no input, if it is made.
fn claim(verdict: SolverVerdict) -> Option<usize> {
    if let SolverVerdict::Impossible(limits) = verdict { Some(limits.len()) } else { None }
}

fn about_mutant(source: &str, original: &str, replacement: &str) -> Option<usize> {
    let ask = || {
        kill(
            &Codebase::from_source(source),
            FILE,
            span(source, original),
            replacement,
            &SolverOptions::default(),
        )
    };
    claim(with_stack(ask).unwrap())
}

fn about_place(source: &str) -> Option<usize> {
    let goal = ReachGoal::Position(span(source, "here").start);
    claim(
        with_stack(|| reach(&Codebase::from_source(source), FILE, goal, &SolverOptions::default())).unwrap(),
    )
}

#[test]
fn code_that_runs_after_the_call_is_not_taken_for_dead() {
    for source in [
        "pub fn f(v: &[u8]) -> impl Iterator<Item = u8> { v.iter().copied().filter(|&n| @) }",
        "pub fn f() -> impl Fn(u8) -> bool { |n| @ }",
        "pub fn f() -> Box<dyn Fn(u8) -> bool> { Box::new(|n| @) }",
        "pub fn f() -> impl Fn(u8) -> Test { |n| move || @ }",
        "pub fn f() -> impl Fn(u8) -> bool { let test = |n: u8| @; test(0); test }",
        "pub fn f() -> impl Fn(u8) -> bool { let mut test = |n: u8| @; test(0); move |n| test(n) }",
        "pub fn f() -> impl FnMut() -> bool { let mut n = 0u8; move || { n += 1; @ } }",
        "pub struct S { hook: Option<Hook> } pub fn f(s: &mut S) { let test = |n: u8| @; test(0); s.hook = Some(Box::new(test)); }",
        "pub fn f(s: &mut other::S) { let test = |n: u8| @; test(0); s.hook = Box::new(test); }",
        "pub fn f() { let test = |n: u8| @; test(0); unsafe { HOOK = Some(test) } }",
        "pub fn f() { let test = |n: u8| @; test(0); let mut all = (0..99).map(test); other::drain(&mut all); }",
        "pub fn f(c: bool) -> Hook { let test = |n: u8| @; test(0); if c { Some(Box::new(test)) } else { other::none() } }",
        "pub fn f(n: u8) -> impl Future<Output = bool> { async move { @ } }",
    ] {
        assert_eq!(about_mutant(&source.replace('@', "n >= 18"), "n >= 18", "n > 18"), None, "{source}");
        assert_eq!(
            about_place(&source.replace('@', "if n == 18 { here() } else { false }")),
            None,
            "{source}"
        );
    }
    let source =
        "fn inner(n: u8) { if n == 18 { here() } } pub fn f() -> impl Fn(u8) { inner(0); |n| inner(n) }";
    assert_eq!(about_place(source), None);
}

#[test]
fn a_macro_does_more_than_its_call_shows() {
    for source in [
        "pub fn f(n: u8) { let mut m = 0; macro_rules! read { () => { m = n } } read!(); if m == 1 { here() } }",
        "pub fn f(n: u8) { let m; macro_rules! read { () => { m = Some(n) } } read!(); if let Some(1) = m { here() } }",
        "fn g() -> u8 { let mut m = 0; macro_rules! set { () => { m = 1 } } set!(); m } pub fn f() { if g() == 1 { here() } }",
        "pub fn f() { loop { other::leave!(); return; } here() }",
        "pub fn f() { let mut m = 0; for _ in 0..1 { other::skip!(); m = 1; } if m == 0 { here() } }",
        "pub fn f() { let m = 0; other::bind!(m); if m == 1 { here() } }",
        "macro_rules! bind { ($m:ident, $why:expr) => { let $m = 1; } } pub fn f() { let m = 0; bind!(m, \"\"); if m == 1 { here() } }",
        "macro_rules! call { () => { g(1) } } fn g(n: u8) { if n == 1 { here() } } pub fn f() { g(0); call!(); }",
        "fn g(n: u8) { if n == 1 { here() } } pub fn f() { macro_rules! call { () => { g(1) } } g(0); call!(); }",
    ] {
        assert_eq!(about_place(source), None, "{source}");
    }
    assert_eq!(about_place("pub fn f() { let m = 0; log::info!(\"{}\", m); if m == 1 { here() } }"), Some(0));
}

#[test]
fn what_a_test_can_see_besides_the_result_is_a_difference() {
    for (source, original, replacement) in [
        (
            "pub fn f(n: u8) -> Vec<u8> { Vec::with_capacity(n as usize + 1) }",
            "n as usize + 1",
            "n as usize * 1",
        ),
        ("pub fn f(n: Option<u8>) -> u8 { n.expect(\"a number\") }", "\"a number\"", "\"\""),
        ("pub fn f(n: u8) -> u8 { if n == 0 { panic!(\"zero\") } 9 / n }", "n == 0", "false"),
        ("pub fn f(n: u8) { let half = n / 2; assert!(n < 9, \"{half}\"); }", "n / 2", "n % 2"),
        (
            "pub struct G(bool); impl Drop for G { fn drop(&mut self) { if self.0 { other::go() } } } pub fn f(mut g: G) { g.0 = false; }",
            "g.0 = false;",
            "",
        ),
        ("static mut N: u8 = 0; pub fn f() { unsafe { N = 1; } }", "N = 1;", ""),
        ("pub fn f(s: &mut other::S) { s.n = 1; }", "s.n = 1;", ""),
        ("pub fn f(s: &mut other::S) { s[0] = 1; }", "s[0] = 1;", ""),
        ("pub fn f(s: &other::S) { s[0]; }", "s[0];", ""),
        (
            "pub fn f<'a>(a: &'a mut u8, b: &'a mut u8) -> &'a mut u8 { if *a < *b { a } else { b } }",
            "*a < *b",
            "*a <= *b",
        ),
        (
            "pub fn f<'a>(a: &'a u8, b: &'a u8) -> &'a u8 { if *a < *b { a } else { b } }",
            "*a < *b",
            "*a <= *b",
        ),
        (
            "use std::rc::Rc; pub fn f(a: Rc<u8>, b: Rc<u8>) -> Rc<u8> { if *a < *b { a } else { b } }",
            "*a < *b",
            "*a <= *b",
        ),
        (
            "pub fn f(n: u8) -> Box<dyn Any> { if n > 3 { Box::new(()) } else { Box::new(std::marker::PhantomData::<u8>) } }",
            "n > 3",
            "true",
        ),
        (
            "struct Z; impl Drop for Z { fn drop(&mut self) { other::go() } } pub fn f(n: u8) { if n > 3 { let _z = Z; } }",
            "n > 3",
            "true",
        ),
        ("pub fn f(r: Result<u8, u8>) -> u8 { r.map_err(|n| n / 2).unwrap() }", "n / 2", "n / 3"),
        (
            "pub fn f(n: Option<u8>, m: u8) -> u8 { n.expect(if m > 3 { \"a\" } else { \"b\" }) }",
            "m > 3",
            "true",
        ),
        ("pub fn f(n: u8) { let pair = (n / 2, 0u8); assert!(n < 9, \"{pair:?}\"); }", "n / 2", "n % 2"),
        (
            "pub struct R<'a> { to: &'a u8 } pub fn f<'a>(r: &mut R<'a>, n: &'a u8) { if *r.to < *n { r.to = n } }",
            "*r.to < *n",
            "*r.to <= *n",
        ),
        (
            "type P = std::rc::Rc<u8>; pub fn f(a: P, b: P) -> P { if *a < *b { a } else { b } }",
            "*a < *b",
            "*a <= *b",
        ),
        (
            "pub struct W(Box<dyn Any>); impl W { pub fn f(n: u8) -> Self { if n > 3 { W(Box::new(&1u8)) } else { W(Box::new(1u8)) } } }",
            "n > 3",
            "true",
        ),
        (
            "#[derive(Clone)] pub struct Y(u8); impl Drop for Y { fn drop(&mut self) { other::go() } } pub fn f(y: &Option<Y>, n: u8) { if n > 3 { y.clone(); } }",
            "n > 3",
            "true",
        ),
        ("pub fn f(n: u8, d: u8) -> u8 { if d == 0 { return None.unwrap(); } n / d }", "d == 0", "false"),
        ("pub fn f(a: other::N) { a + 1; }", "a + 1", "a - 1"),
    ] {
        assert_eq!(about_mutant(source, original, replacement), None, "{source}");
    }
}

#[test]
fn only_a_proof_without_bounds_has_no_limits() {
    let with_limits = |claim: Option<usize>| claim.map(|limits| limits > 0);
    for (body, is_bounded) in [
        ("if v.len() > 9 { here() }", true),
        ("if text.chars().count() < text.len() { here() }", true),
        ("let mut n = 0u32; for _ in v { n += 1; } if n > 20 { here() }", true),
        ("for i in 0..v.len() { if i > 20 { here() } }", true),
        ("for i in 1..v.len() { if i == 0 || i >= v.len() { here() } }", false),
        ("for i in 1..=v.len() { if i > v.len() { here() } }", false),
        ("if v.is_empty() && v.len() > 0 { here() }", false),
        ("let n = text.len(); if n > 5 && n < 3 { here() }", false),
    ] {
        assert_eq!(
            with_limits(about_place(&format!("pub fn f(v: &[u8], text: &str) {{ {body} }}"))),
            Some(is_bounded),
            "{body}"
        );
    }
    let source = "pub fn f(v: &[u8]) -> bool { v.len() > 0 && v.len() > 9 }";
    assert_eq!(with_limits(about_mutant(source, "v.len() > 0", "v.len() != 0")), Some(false));
    assert_eq!(with_limits(about_mutant(source, "v.len() > 9", "v.len() >= 9")), Some(true));
    let generic = "pub fn f<T: PartialOrd>(a: T, b: T) -> bool { !(a < b) }";
    assert_eq!(with_limits(about_mutant(generic, "!(a < b)", "a >= b")), Some(true));
}

#[test]
fn trials_pass_the_bounds_and_start_where_the_proof_does() {
    let source =
        "fn inner(text: &str) -> bool { text.len() > 20 } pub fn outer(text: &str) -> bool { inner(text) }";
    let calls = |start| {
        with_stack(|| trials(&Codebase::from_source(source), FILE, span(source, "text.len").start, start))
    };
    let direct = calls(TrialStart::Function);
    assert!(direct.iter().all(|input| input.callee == "inner") && direct == calls(TrialStart::Function));
    assert!(
        direct.iter().any(|input| !input.call.is_ascii())
            && direct.iter().any(|input| input.arguments[0].len() > 22)
    );
    assert_eq!(calls(TrialStart::Callers)[0].callee, "outer");
}
