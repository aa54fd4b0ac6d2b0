//! Misusing a macro gives one compile error, at the mistake.

#[test]
fn each_mistake_gives_one_error_at_its_place() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
