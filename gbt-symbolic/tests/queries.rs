//! The three questions, on small programs whose answers can be worked out on paper.

use std::collections::BTreeSet;
use std::time::Duration;

use gbt_model::{Position, PropertyKey, PropertyMap, Span};
use gbt_symbolic::{
    Codebase, Limit, PropertyStates, ReachGoal, SolverOptions, SolverVerdict, WorkAllowance, kill,
    property_states, reach,
};
use gbt_syntax::{Leaves, with_stack};

const FILE: &str = "src/lib.rs";

/// The span of the first `needle` in a source of one line.
fn span(source: &str, needle: &str) -> Span {
    let start = source.find(needle).expect("the needle is in the source");
    let at = |offset: usize| Position { line: 1, column: offset as u32 + 1 };
    Span { start: at(start), end: at(start + needle.len()) }
}

/// Solves `property`, which stands in place of the `@` in `template`.
fn solve_with(template: &str, property: &str, options: &SolverOptions) -> (Vec<String>, PropertyStates) {
    let call = format!("gbt::property!(\"p\", {property})");
    let source = template.replace('\n', " ").replace('@', &call);
    with_stack(|| {
        let expr = syn::parse_str(property).unwrap();
        let Leaves { formula, leaves } = Leaves::of(&expr);
        let (name, file, atoms) = ("p".into(), FILE.into(), vec![String::new(); leaves.len()]);
        let map = PropertyMap {
            key: PropertyKey(0),
            name,
            file,
            file_hash: None,
            span: span(&source, &call),
            atoms,
            formula,
            asserts: false,
        };
        let found =
            property_states(&Codebase::from_source(&source), &map, &BTreeSet::new(), options).unwrap();
        let mut states: Vec<String> =
            found.states.keys().map(|state| state.atoms.letters(leaves.len())).collect();
        states.sort();
        (states, found)
    })
}

fn solve(template: &str, property: &str) -> (Vec<String>, PropertyStates) {
    solve_with(template, property, &SolverOptions::default())
}

fn calls(found: &PropertyStates) -> Vec<&str> {
    found.states.values().map(|inputs| inputs[0].call.as_str()).collect()
}

#[test]
fn atoms_that_exclude_each_other_leave_three_states() {
    let (states, found) = solve("pub fn f(x: i32) { @; }", "x > 5 || x < 0");
    assert_eq!(states, ["FF", "FT", "TF"]);
    assert_eq!(calls(&found), ["f(0)", "f(6)", "f(-1)"]);
    assert!(found.limits.is_empty() && found.unknowns.is_empty() && found.incomplete.is_none());
}

#[test]
fn a_passed_over_atom_that_panics_has_no_value() {
    let (states, found) = solve("pub fn f(v: &[u8], i: usize) { @; }", "i < v.len() && v[i] > 0");
    assert_eq!(states, ["F-", "TF", "TT"]);
    assert_eq!(found.limits, [Limit::Length(4)].into());
}

#[test]
fn a_needed_atom_that_panics_gives_no_state() {
    assert_eq!(solve("pub fn f(x: u8) { @; }", "x < 255 || x + 1 > 0").0, ["TT"]);
}

#[test]
fn assumptions_and_earlier_panics_rule_states_out() {
    assert_eq!(
        solve("pub fn f(x: u8) { gbt::assume!(x > 3); let y = x + 200; @; }", "x < 2 || y > 250 || x > 55").0,
        ["FFF", "FTF"]
    );
}

#[test]
fn overflow_wraps_when_it_is_not_checked() {
    let (template, wrapping) = (
        "pub fn f(x: u8) { let y = x + 1; @; }",
        SolverOptions { overflow_checks: false, ..SolverOptions::default() },
    );
    assert_eq!(solve(template, "y > x").0, ["T"]);
    assert_eq!(solve_with(template, "y > x", &wrapping).0, ["F", "T"]);
}

#[test]
fn a_loop_that_is_cut_is_named_and_one_that_ends_is_not() {
    let (states, found) = solve("pub fn f(n: u32) { let mut i = 0; while i < n { i += 1; } @; }", "i > 100");
    assert_eq!(states, ["F"]);
    assert_eq!(found.limits, [Limit::Iterations { file: FILE.into(), line: 1, rounds: 10 }].into());
    let (states, found) =
        solve("pub fn f(n: u8) { let (mut n, mut i) = (n, 0); while n > 0 { n /= 2; i += 1; } @; }", "i > 8");
    assert_eq!((states, found.limits.len()), (vec!["F".to_owned()], 0));
}

#[test]
fn a_private_function_is_entered_through_its_public_callers() {
    let source = "fn inner(x: u32) { @; } pub fn outer(y: u8) { inner(y.into()) }";
    let (states, found) = solve(source, "x > 255 || x == 7");
    assert_eq!(
        (states, calls(&found)),
        (vec!["FF".to_owned(), "FT".to_owned()], vec!["outer(0)", "outer(7)"])
    );
    let (states, found) = solve(&format!("{source} #[test] fn t() {{ inner(1000) }}"), "x > 255 || x == 7");
    assert_eq!(states, ["FF", "FT", "TF"]);
    assert!(found.states.values().all(|inputs| !inputs[0].is_public));
}

#[test]
fn inputs_of_structured_types_are_written_as_rust() {
    let source = "pub enum Kind { A, B { on: bool } } pub struct Node { pub kind: Kind, pub next: Option<Box<Node>> }
                  impl Node { pub fn f<T: Ord>(&mut self, t: Vec<T>, s: &str, c: (char,)) { gbt::assume!(t.len() == 1 && s == \"\\\"\"); @; } }";
    let (_, found) =
        solve(source, "self.next.as_ref().is_some_and(|next| matches!(next.kind, Kind::B { on: true }))");
    let inner = "Node { kind: Kind::B { on: true }, next: None }";
    assert_eq!(
        calls(&found)[1],
        format!(
            r#"Node::f::<i32>(&mut Node {{ kind: Kind::A, next: Some(Box::new({inner})) }}, vec![0], "\"", ('a',))"#
        )
    );
    assert!(
        found.limits.contains(&Limit::Depth(4))
            && found.limits.contains(&Limit::Generic("T".into(), "i32".into()))
    );
}

/// In each of these, `x` may end as 1, in a way that the interpreter cannot follow.
#[test]
fn what_is_not_understood_may_have_changed_all_that_it_could_reach() {
    for (body, construct) in [
        ("let mut x = 0u8; other::change(&mut x); @;", "`other::change`"),
        ("let mut x = 0u8; other::run(|| x = 1); @;", "`other::run`"),
        ("let mut x = 0u8; *other::same(&mut x) = 1; @;", "`other::same`"),
        ("let mut x = 0u8; other::all(vec![Some(&mut x)]); @;", "`other::all`"),
        ("let mut c = Count(0); other::run(|| c.parse()); let x = c.0; @;", "`other::run`"),
        ("let mut x = 0u8; x.mystery(); @;", "`.mystery`"),
        ("let mut x = 0u8; set!(x); @;", "the macro `set!`"),
        ("let mut x = 0u8; let p = &mut x as *mut u8; x = 0; unsafe { *p = 1 }; @;", "a raw pointer"),
        ("let mut x = 0u8; { let _guard = Guard(&mut x); } @;", "the destructor of `Guard`"),
        ("let c = std::cell::Cell::new(0u8); c.set(1); let x = c.get(); @;", "`std::cell::Cell::new`"),
        ("let mut x = 0u8; for _ in other::items() { x = 1; } @;", "`other::items`"),
        ("let mut n = 0u32; while other::more() { n += 1; } let x = u8::from(n == 500); @;", "`other::more`"),
        (
            "let mut x = 0u8; for i in 0..100_000 { if i == 99_999 { x = 1; } } @;",
            "a loop of more than 4096 rounds",
        ),
        ("other::each(|x: u8| { @; });", "`other::each`"),
        ("let x = (0.5f64 * 2.0) as u8; @;", "a floating-point number"),
        ("let x = unsafe { COUNT }; @;", "`COUNT`"),
        ("let mut x = 0u8; #[cfg(from_build_script)] { x = 1; } @;", "a `cfg` whose value is not known"),
        (
            "let n = 200; other::take_byte(n); let x = (!n == 55) as u8; @;",
            "a literal whose type only unknown code shows",
        ),
    ] {
        let items = "struct Count(u8); impl Count { fn parse(&mut self) { self.0 = 1; } }
                     static mut COUNT: u8 = 0; struct Guard<'a>(&'a mut u8); impl Drop for Guard<'_> { fn drop(&mut self) { *self.0 = 1; } }";
        let (states, found) = solve(&format!("{items} pub fn f() {{ {body} }}"), "x == 1");
        assert!(states.contains(&"T".to_owned()), "{body}");
        assert!(
            found.unknowns.iter().any(|note| note.construct == construct),
            "{body}: {:?}",
            found.unknowns
        );
    }
}

#[test]
fn unknown_code_leaves_alone_what_it_cannot_reach() {
    let (states, found) = solve(
        "pub fn f(y: u8) { let mut x = y / 2; other::look(&x, || x + 1); println!(\"{}\", x); @; }",
        "x < 128",
    );
    assert_eq!((states, found.unknowns), (vec!["T".to_owned()], vec![]));
}

#[test]
fn an_unknown_number_agrees_with_itself() {
    assert_eq!(
        solve("pub fn f() { let n = other::number(); @; }", "(n == 5) ^ (n + 2 == 7)").0,
        ["FF", "TT"]
    );
}

#[test]
fn a_property_inside_an_unknown_macro_is_left_open() {
    assert!(
        solve("pub fn f(x: u8) { wrap! { @; } }", "x > 1")
            .1
            .incomplete
            .unwrap()
            .contains("the macro `wrap!`")
    );
}

#[test]
fn forty_atoms_stop_at_the_limit_unless_few_states_are_feasible() {
    let any = |atom: fn(u32) -> String| (0..40).map(atom).collect::<Vec<_>>().join(" || ");
    let options = SolverOptions { max_states: 50, ..SolverOptions::default() };
    let (states, found) =
        solve_with("pub fn f(x: u64) { @; }", &any(|bit| format!("x >> {bit} & 1 == 1")), &options);
    assert_eq!(states.len(), 50);
    assert!(found.incomplete.unwrap().contains("more than 50"));
    let (states, found) =
        solve_with("pub fn f(x: u64) { @; }", &any(|value| format!("x == {value}")), &options);
    assert_eq!((states.len(), found.incomplete), (41, None));
}

#[test]
fn a_state_that_the_solver_cannot_decide_stays() {
    // The product of two 64-bit primes.
    let source = "pub fn f(p: u64, q: u64) { let n = p as u128 * q as u128; @; }";
    let options = SolverOptions { timeout: Duration::from_millis(400), ..SolverOptions::default() };
    let (states, found) = solve_with(source, "n != 0xffffffffffffffc5 * 0xc96c5795d7870f43", &options);
    assert_eq!(states, ["F", "T"]);
    assert!(found.timed_out.iter().any(|state| !state.holds));
}

#[test]
fn an_execution_that_spends_its_budget_is_not_repeated() {
    // The type of `n` shows only after its first use, which is a reason to execute again.
    let source =
        "pub fn f(x: u8) { let mut n = 1; n += 1; let mut m: u64 = n; while m < 1 << 40 { m += 1; } @; }";
    let (timeout, all) = (Duration::from_millis(5), Duration::from_secs(1));
    let options = SolverOptions { timeout, allowance: WorkAllowance::of(all), ..SolverOptions::default() };
    assert!(solve_with(source, "x > 0", &options).1.incomplete.is_some());
    let budgets = (all - options.allowance.left()).div_duration_f64(6 * timeout);
    assert!((1.0..1.5).contains(&budgets), "{budgets}");
}

fn summary(verdict: SolverVerdict) -> String {
    match verdict {
        SolverVerdict::Found(witness) => witness.input.map_or_else(|reason| reason, |input| input.call),
        SolverVerdict::Impossible(limits) => format!("impossible {limits:?}"),
        SolverVerdict::Unknown(reason) => reason,
    }
}

#[test]
fn a_mutant_gets_a_killing_input_or_a_proof() {
    for (source, original, replacement, expected) in [
        ("pub fn f(age: u8) -> bool { age >= 18 }", "age >= 18", "age > 18", "f(18)"),
        ("pub fn f(a: i32, b: i32) -> i32 { if a > b { a } else { b } }", "a > b", "a >= b", "impossible []"),
        ("pub fn f(v: &mut [u8]) { if v.len() > 1 { v[1] = 1; } }", "v[1] = 1;", "", "f(&mut [0, 0])"),
        (
            "pub fn f(v: &[u8]) -> usize { let mut i = 0; while i < v.len() { i += 1; } i }",
            "i < v.len()",
            "i != v.len()",
            "impossible [Length(4)]",
        ),
        ("pub fn f(x: u8) { let _ = x + 0; }", "x + 0", "x + 1", "f(255)"),
        (
            "pub fn f(x: u8) { other::log(x + 0); }",
            "x + 0",
            "x / 2",
            "it may differ in the effects of `other::log` at src/lib.rs:1",
        ),
        (
            "pub fn f(a: u8, b: u8) -> bool { if a != b { return a > b; } other::g() }",
            "a > b",
            "a >= b",
            "impossible []",
        ),
        (
            "pub fn f(a: u8, b: u8) -> bool { other::g() && a > b }",
            "a > b",
            "a >= b",
            "it depends on `other::g` at src/lib.rs:1",
        ),
        (
            "pub fn f(a: u8) -> bool { other::any(|b: u8| a > b) }",
            "a > b",
            "a >= b",
            "it depends on `other::any` at src/lib.rs:1",
        ),
        (
            "pub fn f(n: u8) { let mut i = 0; while i < n % 2 { i += 1; } }",
            "i += 1",
            "i *= 1",
            "it depends on a loop of more than 4096 rounds at src/lib.rs:1",
        ),
    ] {
        let ask = || {
            kill(
                &Codebase::from_source(source),
                FILE,
                span(source, original),
                replacement,
                &SolverOptions::default(),
            )
        };
        assert_eq!(summary(with_stack(ask).unwrap()), expected, "{source}");
    }
}

fn reach_text(source: &str, needle: &str) -> SolverVerdict {
    let goal = ReachGoal::Position(span(source, needle).start);
    with_stack(|| reach(&Codebase::from_source(source), FILE, goal, &SolverOptions::default())).unwrap()
}

#[test]
fn a_place_gets_an_input_or_a_proof() {
    let source = "pub fn f(x: i32) { if x > 10 { if x < 5 { never(); } else if x == 42 { rare(); } } }";
    assert_eq!(summary(reach_text(source, "never")), "impossible []");
    assert_eq!(summary(reach_text(source, "rare")), "f(42)");
}

#[test]
fn a_path_condition_names_received_values() {
    let source = "pub fn f(limit: i32, rx: Receiver<i32>, tx: Sender<i32>) { thread::spawn(move || { for job in rx { if job > limit && limit == 7 { tx.send(job); } } }); }";
    let SolverVerdict::Found(witness) = reach_text(source, "send") else { panic!("the send can be reached") };
    assert_eq!(witness.condition.unwrap(), "limit < job && limit == 7");
    assert_eq!(
        witness.values,
        [("limit", "7"), ("job", "8")].map(|(name, value)| (name.to_owned(), value.to_owned()))
    );
}
