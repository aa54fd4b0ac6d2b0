//! Which files a crate has.

use gbt_program::Program;
use gbt_syntax::Cfg;
use std::path::Path;

#[test]
fn module_files_are_found_by_the_rules_of_the_reference() {
    let files = [
        (
            "/w/src/lib.rs",
            "mod a; mod r#type; #[path = \"../../out.rs\"] mod o; include!(\"i.rs\"); mod gone; mod bad;",
        ),
        ("/w/src/a.rs", "mod b; mod inline { #[path = \"p.rs\"] mod c; } #[path = \"q.rs\"] mod d;"),
        ("/w/src/a/b/mod.rs", ""),
        ("/w/src/a/inline/p.rs", ""),
        ("/w/src/q.rs", ""),
        ("/w/src/type.rs", ""),
        ("/out.rs", ""),
        ("/w/src/i.rs", ""),
        ("/w/src/bad.rs", "fn ("),
    ];
    let read = |path: &Path| {
        files
            .iter()
            .find(|(name, _)| Path::new(name) == path)
            .map(|(_, text)| (*text).to_owned())
            .ok_or(std::io::ErrorKind::NotFound.into())
    };
    let loaded =
        Program::load(Path::new("src/lib.rs"), Path::new("/w"), "demo", &Cfg::from_lines(["unix"]), read);
    let found: Vec<_> =
        loaded.files.iter().map(|file| format!("{} {}", file.context.file, file.context.module)).collect();
    let expected = "src/lib.rs demo, src/a.rs demo::a, src/a/b/mod.rs demo::a::b, src/a/inline/p.rs demo::a::inline::c, \
                    src/q.rs demo::a::d, src/type.rs demo::r#type, ../out.rs demo::o, src/i.rs demo";
    assert_eq!(found.join(", "), expected);
    assert_eq!(
        loaded.unparsed.iter().map(|skipped| skipped.file.as_str()).collect::<Vec<_>>(),
        ["src/bad.rs"]
    );
}
