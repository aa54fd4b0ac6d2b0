use super::RUNTIME;
use crate::testing::*;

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
    let rewritten = first_text(text, tracing(text, ""));
    syn::parse_file(&rewritten).unwrap_or_else(|error| panic!("{error} in {rewritten}"));
    // The crate of the derives is named after the last line.
    assert_eq!(rewritten.lines().count(), text.lines().count() + 1);
}

#[test]
fn only_functions_that_lead_to_a_mutant_get_steps() {
    let text = "fn leaf(x: u8) -> u8 { x + 1 } fn mid() { leaf(0); } fn top() { mid(); } fn other() { g(); }";
    let plans = drive(text, tracing(text, "+"), |_| Ok(Vec::new())).findings.traced;
    assert_eq!(
        plans.iter().map(|plan| !plan.steps.is_empty()).collect::<Vec<_>>(),
        [true, true, true, false]
    );
}

#[test]
fn an_error_in_one_variable_gives_up_that_alone() {
    let source = "fn f(a: u8) -> u8 { let b = a + 1; let c = 2; g(b, c) }";
    let driven =
        drive(source, tracing(source, "+"), failing_once(|text| vec![complaint("E0502", text, &["&c)"])]));
    let text = driven.last_text();
    assert!(text.contains("unreadable(&\"c\")") && text.contains("token(&b)"), "{text}");
}

#[test]
fn errors_that_nothing_owns_wear_a_function_down_to_no_probes() {
    let source = "fn f(a: u8) -> u8 { marker(a + 1) }";
    let driven = drive(source, tracing(source, "+"), |text| match text.contains(RUNTIME) {
        true => Err(vec![complaint("E0502", text, &["marker"])]),
        false => Ok(Vec::new()),
    });
    assert_eq!((driven.texts.len(), driven.findings.mutants.viable.len()), (5, 4));
    assert_eq!(driven.findings.traced, []);
}

#[test]
fn an_error_in_a_switch_costs_no_probes_unless_it_is_about_a_borrow() {
    let source = "fn f(a: u8) -> u8 { let b = a + 1; g(b) }";
    let after = |code| {
        drive(source, tracing(source, "+"), failing_once(|text| vec![complaint(code, text, &["* __r"])]))
    };
    let outcome =
        |driven: Driven| (driven.findings.mutants.unviable.len(), driven.last_text().contains("token(&b)"));
    assert_eq!([after("E0369"), after("E0502")].map(outcome), [(1, true), (0, false)]);
}
