//! What a program may do, told from its paths and literals and not from its spelling.

use gbt_program::{BuildSource, Compilation, Program, mentions_effect};
use gbt_syntax::Cfg;
use std::path::Path;

/// A build of the crates whose roots are `lib.rs` and `test.rs`, among `files`.
fn build(files: &[(&str, &str)]) -> BuildSource {
    let crates = [("demo", "lib.rs"), ("test", "test.rs")];
    let compilations = crates.map(|(name, root)| Compilation::library(name, root, Cfg::from_lines(["test"])));
    let files = files.iter().map(|(path, text)| (path, (*text).to_owned()));
    BuildSource::new(Path::new("/w"), compilations.to_vec(), files)
}

#[test]
fn sharing_is_told_from_paths_into_other_crates() {
    for (text, shares) in [
        ("fn f() { std::fs::write(a, b); }", true),
        ("use std::{fs as disk}; fn f() { disk::write(a, b); }", true),
        ("use std::net::*; fn f() { TcpListener :: bind(a); }", true),
        ("use std::env::temp_dir;", true),
        ("mod sys { pub use tokio::process::Command; } fn f() { sys::Command::new(a); }", true),
        ("enum Command { Get } macro_rules! m { () => { Command::new(a) } }", true),
        ("/// ```\n/// std::fs::write(a, b);\n/// ```\nfn f() {}", true),
        ("fn f( { std::fs::write(a, b); }", true),
        ("enum Command { Get } fn f() { Command::Get; }", false),
        ("mod fs { pub fn f() {} } use fs::f;", false),
        ("// Unlike fs::write.\nfn f() { let fs = \"File::open\"; }", false),
    ] {
        assert_eq!(build(&[("lib.rs", text)]).may_share(), shares, "{text}");
    }
    assert!(build(&[("lib.rs", ""), ("README.md", "Don't `File::create(a)`.")]).may_share());
}

#[test]
fn a_lock_is_followed_through_helpers_types_macros_and_imports() {
    let helpers = "pub static TURN: LazyLock<Mutex<()>> = LazyLock::new(Mutex::default);
        lazy_static! { static ref CACHE: Mutex<Vec<u8>> = make(); pub static ref PORT: RwLock<()> = make(); }
        struct Fixture; impl Fixture { fn new() -> Self { Self(TURN.lock()) } }
        struct Other; impl Other { fn new() -> Self { Self } }
        fn turn() -> Guard<'static> { static OWN: Mutex<()> = Mutex::new(()); OWN.lock() }
        macro_rules! listen { () => { PORT.write() } }";
    let tests = "use demo::TURN as ONE; fn a() { Fixture::new(); } fn b() { listen!(); }
        #[serial_test::serial(db)] fn c() {} fn d() { turn(); } fn e() { ONE.lock(); } #[serial] mod f {}
        fn g() { Other::new(); CACHE.lock(); }";
    let takers = build(&[("lib.rs", helpers), ("test.rs", tests)]).turn_takers();
    let found =
        Vec::from_iter(["a", "b", "c", "d", "e", "f", "g"].into_iter().filter(|test| takers.contains(*test)));
    assert_eq!(found, ["a", "b", "c", "d", "e", "f"]);
}

#[test]
fn variables_and_files_are_named_by_literals() {
    let code = r##"
        // "COMMENTED" and commented.txt
        /// `env::var("DOCUMENTED")`
        fn f(plain: u8) { var("SET"); var(r#"RAW"#); var("ESC\x41PED"); read(format!("{}/data.txt")); m!(QUOTED); }"##;
    let names =
        build(&[("lib.rs", code), ("README.md", "http://a/ var(\"IN_README\") notes.txt")]).quoted_names();
    for name in ["SET", "RAW", "ESCAPED", "DOCUMENTED", "QUOTED", "IN_README"] {
        assert!(names.has_variable(name), "{name}");
    }
    assert!(!names.has_variable("COMMENTED") && !names.has_variable("SE") && !names.has_variable("plain"));
    assert!(names.has_file("data.txt") && names.has_file("notes.txt"));
    assert!(!names.has_file("commented.txt") && !names.has_file("plain"));
    assert!(build(&[("lib.rs", "fn f( { var(\"SET\") }")]).quoted_names().has_variable("SET"));
}

#[test]
fn an_allocator_is_found_however_it_is_written() {
    for (text, allocates) in [
        ("unsafe impl std::alloc::GlobalAlloc\nfor A {}", true),
        ("use std::alloc::GlobalAlloc as Heap; const _: () = { unsafe impl Heap for A {} };", true),
        ("allocator! { GlobalAlloc, A }", true),
        ("unsafe impl GlobalAlloc for", true),
        ("/// No `GlobalAlloc for` you.\nfn f(heap: &impl GlobalAlloc) {}", false),
        ("trait GlobalAlloc {} impl GlobalAlloc for A {}", false),
    ] {
        assert_eq!(
            Program::from_text(text, &Cfg::unknown()).may_implement("GlobalAlloc"),
            allocates,
            "{text}"
        );
    }
}

#[test]
fn a_dependency_has_effects_by_its_code_and_not_its_prose() {
    for (text, has_effects) in [
        ("use std::{io, fs};", true),
        ("use std::process::Command as Job;", true),
        ("fn f(stream: TcpStream) {}", true),
        ("extern \"C\"\n{ fn unlink(); }", true),
        ("fn f( { fs }", true),
        ("extern crate alloc; extern \"C\" fn callback() { refs::get(); }", false),
        ("/* fs::write */ const HELP: &str = \"TcpStream\";", false),
    ] {
        assert_eq!(mentions_effect(text), has_effects, "{text}");
    }
}

#[test]
fn only_conditions_outside_tests_make_a_compilation_differ() {
    for (text, is_same) in [
        (
            "#[cfg(unix)] fn f() {} #[test] fn t() { cfg!(test); } #[cfg(test)] mod tests { #[cfg(test)] use a; }",
            true,
        ),
        ("fn f() -> bool { cfg!(test) }", false),
        ("#[cfg(not(test))] mod a {}", false),
        ("mod a { #[cfg_attr(test, derive(PartialEq))] struct S; }", false),
        ("m! { #[cfg(test)] }", false),
        ("use real::*; fn f() { clock::now(); } #[cfg(test)] mod clock {}", false),
        ("struct S; #[cfg(test)] mod tests { impl super::S { fn len(&self) {} } }", false),
        ("#[cfg(test)] mod tests { struct Fake; impl Fake { fn len(&self) {} } }", true),
    ] {
        let program = Program::from_text(text, &Cfg::from_lines(["unix", "test"]));
        assert_eq!(program.is_same_under(&Cfg::from_lines(["unix"])), is_same, "{text}");
    }
    let shared = Program::from_text("#[cfg(any(test, mocks))] mod fake {}", &Cfg::from_lines(["test"]));
    assert!(!shared.is_same_under(&Cfg::from_lines(["mocks"])));
}
