use super::*;
use gbt_syntax::{Cfg, FileContext};

fn tracer(text: &str, wanted: &str) -> Tracer {
    let context = FileContext::new("src/lib.rs", "demo", Cfg::from_lines(["unix"]));
    let files = [SourceFile::parse(text, &context).unwrap()];
    let mut sites = crate::mutation::sites::find(&files, false);
    sites[0].retain(|it| it.description.contains(wanted));
    Tracer::new(&files, sites, &BTreeSet::new())
}

fn text_of(tracer: &mut Tracer) -> String {
    tracer.rewrite().remove(0).1
}

/// Reports an error at the first `needle` of the last text.
fn complain(tracer: &mut Tracer, needle: &str) -> bool {
    let at = text_of(tracer).find(needle).unwrap();
    tracer.retreat(&[Complaint { message: "no", code: "E0502", places: vec![("src/lib.rs", at..at + 1)] }])
}

#[test]
fn every_construct_still_parses_and_keeps_its_lines() {
    let text = "struct P<T>(T, u8);
        enum E { A { x: u8 }, B }
        async fn wait(v: &mut Vec<u8>) -> Option<u8> { let Some(x) = v.pop() else { return None }; Some(x.checked_add(1)? + 2) }
        fn walk(v: &mut [u8], n: u8) -> u8 {
            let mut sum = 0;
            for i in 0..v.len() { if v[i] > n && n != 3 { sum += v[i] } else if !v.is_empty() { v[i] = 1; } }
            while sum > 9 { sum -= v.iter().map(|x| x * 2).sum::<u8>() }
            match sum { 0 => sum = 1, 1 | 2 if n < 4 => { v.sort(); } _ => {} }
            sum
        }";
    let rewritten = text_of(&mut tracer(text, ""));
    syn::parse_file(&rewritten).unwrap_or_else(|error| panic!("{error} in {rewritten}"));
    // The crate of the derives is named after the last line.
    assert_eq!(rewritten.lines().count(), text.lines().count() + 1);
}

#[test]
fn only_functions_that_lead_to_a_mutant_get_steps() {
    let text = "fn leaf(x: u8) -> u8 { x + 1 } fn mid() { leaf(0); } fn top() { mid(); } fn other() { g(); }";
    let plans = tracer(text, "+").into_plans();
    assert_eq!(plans.iter().map(|it| !it.steps.is_empty()).collect::<Vec<_>>(), [true, true, true, false]);
}

#[test]
fn an_error_in_one_variable_gives_up_that_alone() {
    let mut tracer = tracer("fn f(a: u8) -> u8 { let b = a + 1; let c = 2; g(b, c) }", "+");
    assert!(complain(&mut tracer, "&c)"));
    let text = text_of(&mut tracer);
    assert!(text.contains("unreadable(&\"c\")") && text.contains("token(&b)"), "{text}");
}

#[test]
fn errors_that_nothing_owns_wear_a_function_down_to_no_probes() {
    let mut tracer = tracer("fn f(a: u8) -> u8 { marker(a + 1) }", "+");
    for _ in 0..4 {
        assert!(text_of(&mut tracer).contains(RUNTIME));
        assert!(complain(&mut tracer, "marker"));
    }
    assert!(!text_of(&mut tracer).contains(RUNTIME));
    assert_eq!(tracer.into_plans(), []);
}
