//! What paths mean, by the rules of the Rust reference.

use gbt_program::{Def, Items, Namespace, Program};
use gbt_syntax::Cfg;

fn parse(text: &str) -> Program {
    Program::from_text(text, &Cfg::from_lines(["unix"]))
}

fn describe(items: &Items, def: Option<Def>) -> String {
    let within =
        |module, name: &str| format!("{}::{name}", items.module_path(module).unwrap_or_default().join("::"));
    match def {
        Some(Def::Function(id)) => within(items[id].module, &items[id].name),
        Some(Def::Adt(id)) => within(items[id].scope.module, &items[id].name),
        Some(Def::Variant(id, index)) => format!("{}#{index}", items[id].name),
        Some(Def::External(path)) => format!("external {}", path.join("::")),
        other => format!("{other:?}"),
    }
}

/// What `path` means as a value where `text` has `/**/`.
fn meaning(text: &str, path: &str) -> String {
    let program = parse(text);
    let module = program.items().module_at("src/lib.rs", text.find("/**/").unwrap()).unwrap();
    describe(
        program.items(),
        program.items().resolve(module, &syn::parse_str(path).unwrap(), Namespace::Value),
    )
}

#[test]
fn a_path_means_what_rustc_takes_it_for() {
    for (text, path, expected) in [
        ("mod a { pub fn f() {} } use a::f as g; /**/", "g", "demo::a::f"),
        ("mod a { pub fn f() {} } use a::*; fn f() {} /**/", "f", "demo::f"),
        ("mod a { fn f() {} } mod b { pub fn f() {} } use a::*; use b::*; /**/", "f", "demo::b::f"),
        ("fn f() {} mod a { use super::*; mod b { use super::*; /**/ } }", "f", "demo::f"),
        ("fn f() {} mod a { /**/ }", "f", "external f"),
        ("fn f() {} mod a { /**/ }", "::f", "demo::f"),
        ("fn f() {} mod a { use f; /**/ }", "f", "demo::f"),
        ("fn f() {} fn g() { use std::process::id as f; /**/ }", "f", "external std::process::id"),
        ("fn f() {} fn g() { use std::process::id as f; } /**/", "f", "demo::f"),
        ("enum E { #[cfg(windows)] A, B } use E::*; /**/", "B", "E#0"),
        ("#[cfg(windows)] use a::f; #[cfg(unix)] use b::f; /**/", "f", "external b::f"),
        ("use log::log; /**/", "log", "external log::log"),
        ("extern crate self as me; fn f() {} mod a { /**/ }", "me::f", "demo::f"),
        ("use b::*; use a::*; mod a { pub mod b { pub fn f() {} } } /**/", "f", "demo::a::b::f"),
        ("mod a { pub use crate::b::*; /**/ } mod b { pub use crate::a::*; }", "f", "external f"),
        ("mod a { pub fn f() {} } mod unread; use a::*; use unread::f; /**/", "f", "Some(Opaque(\"f\"))"),
        ("mod a { pub fn f() {} } mod b { make!(f); } use a::*; use b::f; /**/", "f", "Some(Opaque(\"f\"))"),
        ("mod a { pub fn f() {} } mod b { pub mod f {} } use a::*; use b::f; /**/", "f", "demo::a::f"),
        ("struct S; impl S { fn new() {} } /**/", "S::new", "None"),
    ] {
        assert_eq!(meaning(text, path), expected, "{path} in {text}");
    }
}

#[test]
fn many_globs_that_import_each_other_end() {
    let globs =
        String::from_iter((0..12).map(|other| format!("pub use crate::m{other}::*; use x{other}::*;")));
    let modules = String::from_iter((0..12).map(|own| format!("mod m{own} {{ {globs} /**/ }}")));
    assert_eq!(meaning(&modules, "f"), "external f");
}

#[test]
fn a_name_may_come_from_any_glob_of_another_crate() {
    let text = "mod sync { pub use std::sync::*; } use sync::mpsc; mod other { use std::io::*; } /**/";
    let program = parse(text);
    let root = program.items().module_at("src/lib.rs", text.len()).unwrap();
    let paths = program.items().external_paths(root, &syn::parse_quote!(mpsc::channel), Namespace::Value);
    let paths = Vec::from_iter(paths.iter().map(|path| path.join("::")));
    assert!(paths.contains(&"std::sync::mpsc::channel".to_owned()), "{paths:?}");
    assert!(!paths.iter().any(|path| path.starts_with("std::io")), "{paths:?}");
}

#[test]
fn public_paths_come_shortest_first_and_leave_out_what_is_shadowed() {
    let text =
        "pub mod a { pub fn f() {} pub fn g() {} } pub use a::*; fn g() {} #[doc(hidden)] pub use a::g as h;";
    let program = parse(text);
    let items = program.items();
    let paths = Vec::from_iter(items.function_ids().map(|id| {
        let paths = items.public_paths(items[id].module, &Def::Function(id)).iter();
        Vec::from_iter(paths.map(|path| path.names.join("::") + if path.is_hidden { "?" } else { "" }))
            .join(" ")
    }));
    assert_eq!(paths, ["demo::f demo::a::f", "demo::h? demo::a::g", ""]);
}

#[test]
fn a_macro_hides_the_standard_one_only_within_its_scope() {
    const OWN: &str = "macro_rules! vec { () => {} }";
    for (template, is_standard) in [
        ("fn f() { vec![]; } mod tests { OWN }", true),
        ("mod a { OWN } fn f() { vec![]; }", true),
        ("fn f() { vec![]; } OWN", true),
        ("fn g() { OWN } fn f() { vec![]; }", true),
        ("OWN mod a { fn f() { vec![]; } }", false),
        ("#[macro_use] mod a { OWN } fn f() { vec![]; }", false),
        ("mod a { #![macro_use] OWN } fn f() { vec![]; }", false),
        ("fn f() { vec![]; } mod a { #[macro_export] OWN }", false),
        ("use a::vec; fn f() { vec![]; } mod a { OWN pub(crate) use vec; }", false),
        ("wrap! { OWN } fn f() { vec![]; }", false),
        ("macro_rules! make { () => { fn f() { vec![]; } } } mod a { OWN make!(); }", false),
    ] {
        let program = parse(&template.replace("OWN", OWN));
        let file = &program.files[0];
        let function = file.functions.iter().find(|function| function.name.ends_with("::f")).unwrap();
        let syn::Stmt::Macro(call) = &function.body.stmts[0] else { panic!("its body is a call of a macro") };
        assert_eq!(file.standard_macro(&call.mac).is_some(), is_standard, "{template}");
    }
}
