//! Which functions and files are found, and what is known about them.

use gbt_model::SkipReason;
use gbt_syntax::{Cfg, FileContext, Function, MAX_DEPTH, Role, SourceFile, with_stack};

fn cfg() -> Cfg {
    Cfg::from_lines(["unix", "test"])
}

fn parse(text: &str) -> SourceFile {
    SourceFile::parse(text, &FileContext::new("src/lib.rs", "demo", cfg())).unwrap()
}

fn names(text: &str, wanted: impl Fn(&Function) -> bool) -> Vec<String> {
    parse(text).functions.into_iter().filter(wanted).map(|function| function.name).collect()
}

#[test]
fn public_means_plain_pub_or_a_trait_method() {
    let text =
        "pub fn a() { fn b() {} } pub(crate) fn c() {} mod m { impl<T> S<T> { fn d() {} pub fn e() {} } }
                impl fmt::Display for S { fn fmt() { fn g() {} } } trait T { fn h() {} fn bodiless(); }";
    assert_eq!(
        names(text, |function| function.public),
        ["demo::a", "demo::m::S::e", "demo::<S as Display>::fmt", "demo::T::h"]
    );
    assert_eq!(
        names(text, |function| !function.public),
        ["demo::a::b", "demo::c", "demo::m::S::d", "demo::<S as Display>::fmt::g"]
    );
}

#[test]
fn test_code_is_marked_and_removed_code_is_absent() {
    let text =
        "fn a() {} #[cfg(windows)] fn b() {} #[tokio::test] async fn c() {} #[cfg(test)] mod t { fn d() {} }";
    assert_eq!(names(text, |function| function.role == Role::Product), ["demo::a"]);
    assert_eq!(names(text, |function| function.role == Role::Test), ["demo::c", "demo::t::d"]);
}

#[test]
fn attributes_and_comments_leave_functions_out() {
    let text = "const fn a() {}\n#[cfg_attr(any(), gbt::skip)] impl S { fn b() {} }\n// gbt: skip\n#[inline]\nfn c() {}\n\
                // gbt: off\nfn d() {}\n// gbt: on\nfn e() { \"\n// gbt: off\"; }\nfn f() {}";
    let reasons: Vec<_> = parse(text).functions.into_iter().map(|function| function.skip).collect();
    let comment = Some(SkipReason::Comment);
    assert_eq!(reasons, [None, Some(SkipReason::Attribute), comment.clone(), comment, None, None]);
}

#[test]
fn functions_inside_macros_are_found_where_they_parse() {
    let file = parse(
        "macro_rules! m { (fn not_this() {}) => { $( impl Tr for $t { $(#[$a])* fn f(&self) -> $t { $(g($x);)* $e + 1 } } )* \
         pub fn $name() $body }; }
         cfg_if! { if #[cfg(windows)] { fn w() {} } else if #[cfg(unix)] { fn u() {} } else { fn o() {} } }
         fn q() { quote! { fn quoted() {} } }",
    );
    let found: Vec<_> =
        file.functions.iter().map(|function| (function.name.as_str(), function.in_macro)).collect();
    assert_eq!(found, [("demo::m!::<$t as Tr>::f", true), ("demo::u", true), ("demo::q", false)]);
}

#[test]
fn a_key_follows_the_tokens_and_not_the_layout() {
    let key = |text| parse(text).functions.pop().unwrap().key;
    assert_eq!(key("fn f() -> u8 { 1+-2 }"), key("\n/// Doc.\nfn f()\r\n -> u8 { // Why.\n 1 + -2 }"));
    assert_ne!(key("fn f() -> u8 { 1 + 2 }"), key("fn f() -> u8 { 1 - 2 }"));
}

#[test]
fn the_2015_edition_parses() {
    let text = "trait T { fn f(u8) {} } fn g(h: &Fn(u8) -> u8, i: Box<FnMut()>) { let async = try!(h(1)); }";
    assert_eq!(names(text, |_| true), ["demo::T::f", "demo::g"]);
}

#[test]
fn deep_nesting_is_skipped() {
    let nested = |depth| format!("fn f() {{ {}1{} }} fn g() {{}}", "(".repeat(depth), ")".repeat(depth));
    with_stack(|| {
        let reasons: Vec<_> =
            parse(&nested(3_000)).functions.into_iter().map(|function| function.skip).collect();
        assert_eq!(reasons, [Some(SkipReason::TooDeep(MAX_DEPTH)), None]);
        let context = FileContext::new("src/lib.rs", "demo", cfg());
        assert!(matches!(SourceFile::parse(nested(100_000), &context), Err(SkipReason::TooDeep(_))));
    });
}
