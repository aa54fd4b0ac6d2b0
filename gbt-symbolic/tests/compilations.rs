//! The solver reads the code that rustc compiled, in each way that it did.

use std::io;
use std::path::Path;

use gbt_model::{Position, Span};
use gbt_program::Compilation;
use gbt_symbolic::{Codebase, SolverOptions, SolverVerdict, kill};
use gbt_syntax::{Cfg, with_stack};

/// The function whose mutant is equivalent just if `HEADER` is zero.
const PADDED: &str = "pub fn padded(size: u8) -> u32 { size as u32 + HEADER }";

/// Whether `-` for the `+` of [`PADDED`] is proved equivalent. `files` has the root first, after that function.
fn is_proved(files: &[(&str, &str)], cfgs: &[&[&str]]) -> bool {
    let read = |path: &Path| {
        let index = files.iter().position(|(name, _)| path.ends_with(name)).ok_or(io::ErrorKind::NotFound)?;
        Ok(if index == 0 { format!("{PADDED}\n{}", files[0].1) } else { files[index].1.to_owned() })
    };
    let compilations = Vec::from_iter(
        cfgs.iter().map(|cfg| Compilation::library("demo", files[0].0, Cfg::from_lines(*cfg))),
    );
    let at = |offset: Option<usize>| Position { line: 1, column: offset.unwrap() as u32 + 1 };
    let span = Span { start: at(PADDED.find("size as")), end: at(PADDED.find(" }")) };
    let verdict = with_stack(|| {
        let codebase = Codebase::load_with(Path::new("/w"), &compilations, read);
        kill(&codebase, files[0].0, span, "size as u32 - HEADER", &SolverOptions::default()).unwrap()
    });
    assert!(!matches!(verdict, SolverVerdict::Unknown(_)), "{verdict:?}");
    matches!(verdict, SolverVerdict::Impossible(_))
}

#[test]
fn a_module_is_read_from_the_file_that_cfg_attr_names() {
    let files = [
        ("lib.rs", "#[cfg_attr(unix, path = \"page_unix.rs\")] mod page; use page::HEADER;"),
        ("page.rs", "pub const HEADER: u32 = 0;"),
        ("page_unix.rs", "pub const HEADER: u32 = 16;"),
    ];
    assert!(!is_proved(&files, &[&["unix"]]));
    assert!(is_proved(&files, &[&["windows"]]));
}

#[test]
fn options_are_those_of_rustc_and_not_of_this_machine() {
    let files =
        [("lib.rs", "const HEADER: u32 = if cfg!(any(miri, target_os = \"none\")) { 16 } else { 0 };")];
    assert!(!is_proved(&files, &[&["miri"]]));
    assert!(!is_proved(&files, &[&["target_os=\"none\""]]));
    assert!(is_proved(&files, &[&["target_os=\"linux\""]]));
}

#[test]
fn a_proof_holds_with_and_without_tests() {
    for (in_tests, otherwise) in [(0, 16), (16, 0), (0, 0)] {
        let text = format!(
            "#[cfg(test)] const HEADER: u32 = {in_tests}; #[cfg(not(test))] const HEADER: u32 = {otherwise};"
        );
        let files = [("lib.rs", text.as_str())];
        assert_eq!(is_proved(&files, &[&[], &["test"]]), in_tests == 0 && otherwise == 0, "{text}");
        assert_eq!(is_proved(&files, &[&["test"]]), in_tests == 0, "{text}");
    }
}

#[test]
fn an_included_item_comes_before_one_from_a_glob() {
    let files = [
        ("lib.rs", "mod defaults { pub const HEADER: u32 = 0; } use defaults::*; include!(\"own.rs\");"),
        ("own.rs", "const HEADER: u32 = 16;"),
    ];
    assert!(!is_proved(&files, &[&[]]));
}
