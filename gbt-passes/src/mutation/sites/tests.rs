use super::*;
use gbt_model::SkipReason;
use gbt_model::mutation::Operator::{self, *};
use gbt_syntax::{Cfg, FileContext};
use proptest::prelude::*;

fn sites(source: &str) -> FileSites {
    let context = FileContext::new("src/lib.rs", "demo", Cfg::from_lines(["unix"]));
    let mut program = gbt_program::Program::default();
    program.files.push(SourceFile::parse(source, &context).unwrap());
    find(&program, false, true).remove(0)
}

/// The body of `fn f() { body }` under each mutant of `operator`.
fn mutated(operator: Operator, body: &str) -> Vec<String> {
    let source = format!("fn f() {{ {body} }}");
    let found = sites(&source);
    let texts = found
        .mutants()
        .filter(|mutant| mutant.operator == operator)
        .map(|mutant| mutant.apply(&source).unwrap());
    texts.map(|text| text["fn f() {".len()..text.len() - 1].trim().to_owned()).collect()
}

#[test]
fn each_operator_gives_its_documented_mutants() {
    let cases: [(Operator, &str, &[&str]); 15] = [
        (Arithmetic, "a + b", &["a - b", "a * b", "a / b", "a % b"]),
        (Comparison, "a < b", &["a > b", "a >= b", "a == b"]),
        (Boundary, "a >= b", &["a > b"]),
        (Logical, "a && b", &["a || b"]),
        (Bit, "a & b", &["a | b", "a ^ b"]),
        (Shift, "a << b", &["a >> b"]),
        (CompoundAssignment, "a |= b", &["a &= b", "a ^= b"]),
        (Unary, "g(-a, !b, *c)", &["g(a, !b, *c)", "g(-a, b, *c)"]),
        (Literal, "g(7u8, true)", &["g(8u8, true)", "g(6u8, true)", "g(7u8, false)"]),
        (ForcedCondition, "if a {}", &["if true {}", "if false {}"]),
        (
            MatchGuard,
            "match a { b if c => {} }",
            &["match a { b if true => {} }", "match a { b if false => {} }"],
        ),
        (ArmDeletion, "match a { A => b, _ => c }", &["match a {  _ => c }"]),
        (
            AlternativeDeletion,
            "match a { A | B => b, _ => c }",
            &["match a { B => b, _ => c }", "match a { A => b, _ => c }"],
        ),
        (StatementDeletion, "g(); let a = b; c", &["let a = b; c"]),
        (FieldDeletion, "S { a: b, c, ..d }", &["S { c, ..d }", "S { a: b, ..d }"]),
    ];
    for (operator, body, expected) in cases {
        assert_eq!(mutated(operator, body), expected, "{operator}");
    }
}

#[test]
fn an_alternative_is_deleted_only_where_its_values_have_another_way_and_bind_the_same() {
    let count = |body| mutated(AlternativeDeletion, body).len();
    assert_eq!(count("match a { (A | B, 1 | 2 | 3) => b, (c, _) => c }"), 5);
    assert_eq!(count("if let A(x) | B(x) = g() {} matches!(a, 1..=5 | 3)"), 4);
    assert_eq!(count("match a { A | B => b, C => c } let (Ok(x) | Err(x)) = g();"), 0);
    assert_eq!(count("match a { (x, 0) | (0, x) => x, _ => 0 }"), 0);
}

#[test]
fn code_in_macros_has_mutants_unless_it_only_reports() {
    assert_eq!(mutated(Boundary, "json!({ \"a\": a < b })"), ["json!({ \"a\": a <= b })"]);
    assert_eq!(mutated(Boundary, "info!(\"{}\", a < b); prop_assert!(a < b); quote!(a < b);"), [""; 0]);
}

#[test]
fn a_body_is_replaced_by_values_of_its_type() {
    let values = |returned: &str| -> Vec<String> {
        let found = sites(&format!("fn f() -> {returned} {{ true }}"));
        found
            .mutants()
            .filter(|mutant| mutant.operator == FunctionBody)
            .map(|mutant| mutant.replacement.clone())
            .collect()
    };
    assert_eq!(values("bool"), ["{ false }"]);
    assert_eq!(values("Result<Option<u8>, E>"), ["{ Ok(None) }", "{ Ok(Some(0)) }", "{ Ok(Some(1)) }"]);
    assert_eq!(values("(u8, T)"), ["{ (0, Default::default()) }", "{ (1, Default::default()) }"]);
    assert_eq!(values("Option<impl Fn()>"), [""; 0]);
}

#[test]
fn tokens_do_not_run_together() {
    assert_eq!(mutated(Unary, "if!a {}"), ["if a {}"]);
    assert!(mutated(Arithmetic, "a+*b").contains(&"a/ *b".to_owned()));
    assert!(mutated(Comparison, "a as u8 > b").contains(&"(a as u8) < b".to_owned()));
}

#[test]
fn what_may_settle_a_type_stays_in_the_text() {
    let deleted = mutated(StatementDeletion, "let mut v = Vec::new(); v.push(a);");
    assert_eq!(deleted, ["let mut v = Vec::new(); if false { v.push(a); }"]);
    assert_eq!(mutated(StatementDeletion, "let a; a = b;"), [""; 0]);
}

#[test]
fn code_that_is_not_run_by_the_product_has_no_mutants() {
    let found = sites(
        "#[gbt::skip] const fn a() -> u8 { 1 + 2 }
         #[cfg(windows)] fn b() { g(1) }
         #[cfg(test)] mod tests { fn c() { g(1) } }
         #[cfg_attr(test, mutants::skip)] impl S { fn d() { g(1) } }
         fn e() -> impl Sized {
             #[cfg(windows)] g(1);
             const N: u8 = 1 + 2;
             assert!(a < 2, \"{}\", 3);
             let _ = 4; // gbt: skip
             match x { 1..=2 => (&(1 + 2), [a; 2 + 2], g::<{ 1 + 2 }>, const { 5 }, [1, 2].iter()) }
         }",
    );
    assert_eq!(found.mutants().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
    let skipped: Vec<_> =
        found.skipped.iter().map(|skipped| (&*skipped.name, skipped.reason.clone())).collect();
    assert_eq!(skipped, [("demo::a", SkipReason::Attribute), ("demo::S::d", SkipReason::Attribute)]);
}

#[test]
fn ids_are_distinct_and_outlast_unrelated_edits() {
    let ids = |source: &str| {
        sites(source).mutants().map(|mutant| mutant.id).collect::<std::collections::BTreeSet<_>>()
    };
    let before = ids("fn f() { g(a + b, a + b) }");
    assert_eq!(before.len(), 9);
    assert!(before.is_subset(&ids("fn h() { a + b }\n\nfn f() {\n k(c * 2);\n g(a+b, a + b) }")));
}

#[test]
fn a_comment_accepts_one_mutant_and_needs_a_reason() {
    let code = "fn f() { a < b }";
    let id = sites(code).mutants().find(|mutant| mutant.operator == Boundary).unwrap().id;
    let found = sites(&format!("// gbt: accept {id}: they are never equal\n{code}"));
    let accepted: Vec<_> =
        found.mutants().filter_map(|mutant| Some((mutant.id, mutant.accepted.as_deref()?))).collect();
    assert_eq!(accepted, [(id, "they are never equal")]);
    assert!(sites(&format!("// gbt: accept {id}\n{code}")).warnings[0].contains("without a reason"));
    assert!(sites("// gbt: accept 000000000000: old").warnings[0].contains("has no mutant"));
}

#[test]
fn an_acceptance_stays_with_its_mutant_when_an_equal_one_comes() {
    let id = sites("fn f() { a < b; }").mutants().find(|mutant| mutant.operator == Boundary).unwrap().id;
    let accepted = |code: &str| {
        let found = sites(&code.replace('@', &format!("// gbt: accept {id}: why")));
        let lines =
            found.mutants().filter(|mutant| mutant.accepted.is_some()).map(|mutant| mutant.span.start.line);
        (Vec::from_iter(lines), found.warnings.len())
    };
    assert_eq!(accepted("fn f() {\n@\n// More.\na < b;\na < b; }"), (vec![4], 0));
    assert_eq!(accepted("fn f() {\na < b; @\na < b; }"), (vec![2], 0));
    assert_eq!(accepted("fn f() {\na < b;\n@\na < b; }"), (vec![4], 1));
    assert_eq!(accepted("@\nfn f() {\na < b;\na < b; }"), (vec![3], 1));
}

#[test]
fn a_deleted_statement_stays_in_the_text_if_it_may_settle_a_type() {
    let is_kept = |declarations: &str| {
        let found = sites(&format!("fn f(given: Sink) {{ {declarations} it.put(1); }}"));
        found.mutants().any(|mutant| mutant.replacement == "if false { it.put(1); }")
    };
    for open in [
        "let (it, _) = channel();",
        "let (tx, _) = bounded(4); let it = tx.clone();",
        "let it = Arc::new(Mutex::new(None));",
    ] {
        assert!(is_kept(open), "{open}");
    }
    for settled in [
        "let it = given;",
        "let it: Sink = make();",
        "let (it, _) = channel::<u8>();",
        "let it = given.part();",
    ] {
        assert!(!is_kept(settled), "{settled}");
    }
}

#[test]
fn a_string_accepts_nothing() {
    assert_eq!(sites("const HELP: &str = \"// gbt: accept ID: why\";").warnings, [""; 0]);
}

#[test]
fn only_unsafe_code_may_write_to_an_operand_behind_a_comparison() {
    let is_aliased = |body: &str| {
        let found = sites(&format!("fn f() {{ {body} }}"));
        found.functions[0]
            .sites
            .iter()
            .any(|site| matches!(site.shape, SiteShape::Comparison { aliased: true, .. }))
    };
    assert!(is_aliased("unsafe { *p < g() }"));
    assert!(!is_aliased("/* nothing unsafe */ *p < g()"));
}

/// The tree of `expr` in prefix order, without its parentheses.
fn tree(expr: &syn::Expr) -> Vec<String> {
    use quote::ToTokens;
    match gbt_syntax::unparenthesized(expr) {
        syn::Expr::Binary(binary) => {
            [vec![binary.op.to_token_stream().to_string()], tree(&binary.left), tree(&binary.right)].concat()
        }
        leaf => vec![leaf.to_token_stream().to_string()],
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn a_swap_changes_one_operator_and_keeps_the_tree(
        parts in prop::collection::vec((
            prop::sample::select(&["+", "-", "*", "%", "&", "|", "^", ">>", "&&", "||"][..]),
            prop::sample::select(&["a", "N", "b as u8", "(a > N)"][..]),
        ), 1..6)
    ) {
        let body = parts.iter().fold("x".to_owned(), |text, (operator, leaf)| format!("{text} {operator} {leaf}"));
        let original = tree(&syn::parse_str(&body).unwrap());
        for text in [Arithmetic, Bit, Shift, Logical, Comparison].into_iter().flat_map(|operator| mutated(operator, &body)) {
            let changed = tree(&syn::parse_str(&text).unwrap());
            prop_assert_eq!(changed.len(), original.len());
            prop_assert_eq!(changed.iter().zip(&original).filter(|(a, b)| a != b).count(), 1, "{} from {}", text, body);
        }
    }
}
