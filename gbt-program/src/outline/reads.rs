//! The ways in which code can depend on a file without running it.

use crate::mentions::{self, Mention};
use gbt_syntax::{is_punct, is_word, with_stack};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;

/// Crates that compile the workspace for themselves, and so without gbt's probes.
const COMPILING_CRATES: [&str; 8] =
    ["trybuild", "escargot", "compiletest_rs", "ui_test", "macrotest", "tryexpand", "skeptic", "test_binary"];

/// What some code may read of the workspace's own files.
#[derive(Clone, Debug, Default)]
pub struct FileReads {
    /// Its literals that could be paths.
    paths: BTreeSet<String>,
    /// Whether it asks on which line or column some code stands.
    pub positions: bool,
    /// Whether that may be other code than itself.
    pub callers: bool,
    /// Whether it may start Cargo or rustc.
    pub compiles: bool,
}

impl FileReads {
    /// Those of the whole `text` of `file`.
    pub fn of_text(file: &str, text: &str) -> Self {
        let mut reads = Self::default();
        with_stack(|| reads.add(file, mentions::lex(text).unwrap_or_default()));
        reads
    }

    /// Adds those of `tokens`, which stand in `file`.
    pub(super) fn add(&mut self, file: &str, tokens: TokenStream) {
        self.add_literals(file, tokens.clone());
        mentions::scan(tokens, &mut |mention, _| match mention {
            Mention::Path(path) => {
                self.compiles |= COMPILING_CRATES.contains(&path[0].as_str());
                self.callers |= path
                    .windows(2)
                    .any(|pair| pair == ["Location", "caller"] || pair == ["panic", "Location"]);
                self.positions |= self.callers;
            }
            Mention::Method(_) | Mention::Foreign { .. } => {}
        });
    }

    fn add_literals(&mut self, file: &str, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let calls = |at: usize, name: &str| {
            is_word(&tokens[at], name) && tokens.get(at + 1).is_some_and(|next| is_punct(next, '!'))
        };
        for (at, token) in tokens.iter().enumerate() {
            let follows = |name: &str| at >= 2 && is_word(&tokens[at - 2], name);
            match token {
                // The compiler reads these as code.
                _ if follows("include") || follows("doc") => {}
                _ if at == 2 && follows("path") => {}
                // These name a program, whose folder often has the same name.
                TokenTree::Literal(_) if follows("name") && (at == 2 || is_punct(&tokens[at - 3], ',')) => {}
                TokenTree::Group(_)
                    if tokens[at.saturating_sub(2)..at]
                        .iter()
                        .any(|before| is_word(before, "cargo_bin") || is_word(before, "cargo_bin_cmd")) => {}
                TokenTree::Group(group) => self.add_literals(file, group.stream()),
                TokenTree::Literal(literal) => {
                    if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                        let text = text.value();
                        self.compiles |=
                            matches!(text.split(' ').next(), Some("cargo" | "CARGO" | "rustc" | "RUSTC"));
                        self.paths.extend((!text.contains('\n')).then_some(text));
                    }
                }
                TokenTree::Ident(_) if calls(at, "file") => _ = self.paths.insert(file.to_owned()),
                _ => self.positions |= calls(at, "line") || calls(at, "column"),
            }
        }
    }

    /// Whether a literal may be on the way to the member in `folder`, from another.
    pub fn leads_to(&self, folder: &str) -> bool {
        let mut steps = self.paths.iter().flat_map(|literal| literal.split(['/', '\\']));
        folder.is_empty()
            || steps.any(|step| step == ".." || !step.is_empty() && folder.split('/').any(|own| own == step))
    }

    /// Whether a literal may be the path of `file`, or of a folder around it. `homes` are the folders from which such a
    /// path can start, each empty or ending in `/`.
    pub fn names(&self, file: &str, homes: &[&str]) -> bool {
        self.paths.iter().any(|literal| {
            let fixed = literal.split(['*', '{']).next().unwrap_or_default();
            let fixed = if fixed.len() < literal.len() {
                fixed.rsplit_once('/').map_or("", |(folder, _)| folder)
            } else {
                fixed
            };
            let steps = Vec::from_iter(fixed.split('/').filter(|step| !["", ".", ".."].contains(step)));
            let path = steps.join("/");
            let is_file =
                file.strip_suffix(&path).is_some_and(|start| start.is_empty() || start.ends_with('/'));
            let is_folder = |home: &&str| {
                file.strip_prefix(home)
                    .and_then(|rest| rest.strip_prefix(&path))
                    .is_some_and(|rest| rest.starts_with('/'))
            };
            !steps.is_empty() && (is_file || homes.iter().any(is_folder))
        })
    }
}

/// Whether two texts of a Rust file differ in nothing but layout and plain comments.
pub fn differ_in_layout_only(one: &str, other: &str) -> bool {
    let [one, other] = with_stack(|| {
        [one, other].map(|text| mentions::lex(&text.replace("\r\n", "\n")).map(|tokens| tokens.to_string()))
    });
    one.is_some() && one == other
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_its_end_or_by_a_folder_from_its_home() {
        let names = |code: &str| {
            FileReads::of_text("app/tests/it.rs", code).names("app/src/deep/a.rs", &["", "app/"])
        };
        for code in [
            r#""src/deep/a.rs""#,
            r#"include_str!("../deep/a.rs")"#,
            r#""src""#,
            r#""../app/src/**/*.rs""#,
            r#""src/{}.rs""#,
        ] {
            assert!(names(code), "{code}");
        }
        for code in [
            r#"cargo_bin("app")"#,
            r#"#[command(version, name = "app")]"#,
            r#""deep""#,
            r#""data.rs""#,
            r#""/""#,
            r#""{}""#,
            r#"#[path = "a.rs"] mod a;"#,
            "/// a.rs\nfn f() {}",
            r#"include!("a.rs");"#,
        ] {
            assert!(!names(code), "{code}");
        }
        assert!(FileReads::of_text("src/a.rs", "read(file!())").names("src/a.rs", &[]));
    }

    #[test]
    fn documentation_is_no_layout() {
        assert!(differ_in_layout_only("fn f() {}", "// Moved.\r\nfn f()\r\n{}"));
        assert!(!differ_in_layout_only("fn f() {}", "/// Told.\nfn f() {}"));
        assert!(!differ_in_layout_only("fn f( {}", "fn f( {} "));
    }
}
