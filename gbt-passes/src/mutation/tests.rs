use super::*;
use gbt_syntax::{Cfg, FileContext, SourceFile};

fn board(source: &str) -> (Switchboard, String) {
    let context = FileContext::new("src/lib.rs", "demo", Cfg::from_lines(["unix"]));
    let file = SourceFile::parse(source, &context).unwrap();
    let mut board = Switchboard::new(crate::mutation::sites::find(&[file], false), "runtime");
    let text = rewrite(&mut board);
    (board, text)
}

fn rewrite(board: &mut Switchboard) -> String {
    board.rewrite(|_, _| {}).pop().map(|(_, text)| text).unwrap_or_default()
}

/// A complaint about the first `needle` in `text`.
fn complaint<'a>(code: &'a str, text: &str, needle: &str) -> Complaint<'a> {
    let start = text.find(needle).unwrap();
    Complaint { message: "no", code, places: vec![("src/lib.rs", start..start + needle.len())] }
}

fn unviable(board: &Switchboard) -> Vec<&str> {
    board.unviable.iter().map(|(mutant, _)| &*mutant.replacement).collect()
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
    let (_, text) = board(source);
    assert_eq!(text.lines().count(), source.lines().count());
    syn::parse_file(&text).unwrap();
}

#[test]
fn an_error_in_an_arm_makes_only_that_mutant_unviable() {
    let (mut board, text) = board("fn f() -> T { a + b }");
    assert!(
        board.retreat(&[complaint("E0369", &text, "* __r"), complaint("E0277", &text, "Default::default()")])
    );
    assert_eq!(unviable(&board), ["{ Default::default() }", "a * b"]);
    assert_eq!(board.files[0].mutants().count(), 3);
}

#[test]
fn errors_in_arms_prove_nothing_while_the_original_fails_too() {
    let (mut board, text) = board("fn f() { a + b }");
    assert!(board.retreat(&[complaint("E0369", &text, "* __r"), complaint("E0369", &text, "+ __r")]));
    assert_eq!((unviable(&board).len(), board.left_out.len(), board.skipped.len()), (0, 4, 1));
}

#[test]
fn a_comparison_that_cannot_borrow_takes_its_operands_by_value() {
    let (mut board, text) = board("fn f() { packed.length == b }");
    assert!(board.retreat(&[complaint("E0793", &text, "packed.length")]));
    assert!(rewrite(&mut board).contains("(match (packed.length , b)"));
    assert!(board.left_out.is_empty());
}

#[test]
fn an_error_that_stays_ends_with_the_function_left_alone() {
    let (mut board, mut text) = board("fn f() { g(1); stays(a < b); } fn h() { other(2) }");
    while text.matches("extern crate").count() == 2 {
        assert!(board.retreat(&[complaint("E0599", &text, "stays")]));
        text = rewrite(&mut board);
    }
    assert!(text.starts_with("fn f() { g(1); stays(a < b); }") && board.unviable.is_empty());
    assert!(!board.retreat(&[complaint("E0599", &text, "stays")]));
}

#[test]
fn a_lint_that_is_an_error_by_default_drops_its_mutant() {
    let (mut board, text) = board("fn f() { g(255) }");
    board.heed(&[complaint("overflowing_literals", &text, "256"), complaint("unused", &text, "254")]);
    let left: Vec<_> = board.files[0].mutants().map(|it| &*it.replacement).collect();
    assert_eq!(left, ["{}", "254"]);
}

#[test]
fn a_borrow_that_lives_too_long_is_blamed_on_the_assignment_that_would_end_it() {
    let (mut board, text) = board("fn f() { grow(self); len = other; write(len); }");
    let mut error = complaint("E0499", &text, "self");
    error.places.extend(complaint("", &text, "write(len)").places);
    assert!(board.retreat(&[error]));
    let left: Vec<_> = board.files[0].mutants().skip(1).map(|it| &*it.description).collect();
    assert_eq!(left, ["delete grow(self)", "delete write(len)"]);
}
