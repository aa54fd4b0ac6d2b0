use crate::testing::*;
use crate::{Diagnostic, Rewriting};

/// The mutants of `source`, if the first text has these `errors` and the next compiles.
fn after(source: &str, errors: impl FnOnce(&str) -> Vec<Diagnostic>) -> Driven {
    drive(source, vec![switches()], failing_once(errors))
}

fn unviable(driven: &Driven) -> Vec<&str> {
    driven.findings.mutants.unviable.iter().map(|(mutant, _)| &*mutant.replacement).collect()
}

#[test]
fn every_kind_of_switch_parses_and_keeps_the_lines() {
    let source = "fn f(a: u8) -> u8 {
        //! Inner.
        while !g(a) && a as u8 > 1 || b { a <<= 2; g(S {
            x: -a, // A comment.
            ..s
        }); }
        match a { 1 => a[0] / (N - 1), b if b == 2 => 3, _ => 4 }
    }";
    let text = first_text(source, vec![switches()]);
    assert_eq!(text.lines().count(), source.lines().count());
    syn::parse_file(&text).unwrap();
}

#[test]
fn an_error_in_an_arm_makes_only_that_mutant_unviable() {
    let driven = after("fn f() -> T { a + b }", |text| {
        vec![complaint("E0369", text, &["* __r"]), complaint("E0277", text, &["Default::default()"])]
    });
    assert_eq!(unviable(&driven), ["{ Default::default() }", "a * b"]);
    assert_eq!(driven.findings.mutants.viable.len(), 3);
}

#[test]
fn errors_in_arms_prove_nothing_while_the_original_fails_too() {
    let driven = after("fn f() { a + b }", |text| {
        vec![complaint("E0369", text, &["* __r"]), complaint("E0369", text, &["+ __r"])]
    });
    let found = &driven.findings.mutants;
    assert_eq!((found.unviable.len(), found.left_out.len(), found.skipped.len()), (0, 4, 1));
}

#[test]
fn a_comparison_that_cannot_borrow_takes_its_operands_by_value() {
    let driven =
        after("fn f() { packed.length == b }", |text| vec![complaint("E0793", text, &["packed.length"])]);
    assert!(driven.last_text().contains("(match (packed.length , b)"));
    assert!(driven.findings.mutants.left_out.is_empty());
}

#[test]
fn an_error_that_stays_ends_with_the_function_left_alone() {
    let source = "fn f() { g(1); stays(a < b); } fn h() { other(2) }";
    let driven = drive(source, vec![switches()], |text| Err(vec![complaint("E0599", text, &["stays"])]));
    assert!(driven.last_text().starts_with("fn f() { g(1); stays(a < b); } fn h() {extern crate"));
    assert_eq!((unviable(&driven).len(), driven.findings.mutants.viable.len()), (0, 0));
    assert_eq!(driven.rewriting, Rewriting::Failed("no".into()));
}

#[test]
fn a_lint_that_is_an_error_by_default_drops_its_mutant() {
    let driven = drive("fn f() { g(255) }", vec![switches()], |text| {
        Ok(vec![complaint("overflowing_literals", text, &["256"]), complaint("unused", text, &["254"])])
    });
    let left: Vec<_> = driven.findings.mutants.viable.iter().map(|mutant| &*mutant.replacement).collect();
    assert_eq!(left, ["{}", "254"]);
}

#[test]
fn a_borrow_that_lives_too_long_is_blamed_on_the_assignment_that_would_end_it() {
    for assignment in ["len = other", "len=other"] {
        let source = format!("fn f() {{ grow(self); {assignment}; write(len); }}");
        let driven = after(&source, |text| vec![complaint("E0499", text, &["self", "write(len)"])]);
        let left: Vec<_> =
            driven.findings.mutants.viable.iter().skip(1).map(|mutant| &*mutant.description).collect();
        assert_eq!(left, ["delete grow(self)", "delete write(len)"]);
    }
}
