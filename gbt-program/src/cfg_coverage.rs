//! Code that behaves otherwise under `cfg(coverage)`.

use gbt_syntax::{SourceFile, any_token, is_punct, is_word};
use proc_macro2::{TokenStream, TokenTree};

/// The first line of `file` on which `cfg`, `cfg!` or `cfg_attr` asks for `coverage`, unless only to turn rustc's counters off.
pub fn line_that_tests_coverage(file: &SourceFile) -> Option<u32> {
    first(file.source.tokens().ok()?).map(|offset| file.source.position(offset).line)
}

fn first(tokens: TokenStream) -> Option<usize> {
    let tokens = Vec::from_iter(tokens.into_iter().filter(|token| !is_punct(token, '!')));
    tokens.iter().enumerate().find_map(|(index, token)| {
        let TokenTree::Group(group) = token else { return None };
        let follows = |word| index > 0 && is_word(&tokens[index - 1], word);
        let arguments = Vec::from_iter(group.stream());
        let mut parts = arguments.split(|token| is_punct(token, ',')).filter(|part| !part.is_empty());
        let mut asks = || {
            parts.next().is_some_and(|part| {
                any_token(part.iter().cloned().collect(), &|token| is_word(token, "coverage"))
            })
        };
        let is_for_rustc = |part: &[TokenTree]| {
            ["coverage", "feature", "no_coverage"].iter().any(|word| is_word(&part[0], word))
        };
        let counts =
            (follows("cfg") || follows("cfg_attr")) && asks() && (follows("cfg") || !parts.all(is_for_rustc));
        if counts { Some(group.span().byte_range().start) } else { first(group.stream()) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::{Cfg, FileContext};

    #[test]
    fn only_a_test_that_changes_the_program_counts() {
        let line = |text: &str| {
            line_that_tests_coverage(
                &SourceFile::parse(text, &FileContext::new("a.rs", "a", Cfg::unknown())).unwrap(),
            )
        };
        assert_eq!(line("\n#[cfg(not(coverage))] fn f() {}"), Some(2));
        assert_eq!(line("fn f() -> bool { cfg!(any(miri, coverage)) }"), Some(1));
        assert_eq!(line("#[test] #[cfg_attr(coverage, ignore)] fn f() {}"), Some(1));
        assert_eq!(
            line("#[cfg_attr(coverage, coverage(off))] #[cfg_attr(nightly, coverage(off))] fn f() {}"),
            None
        );
        assert_eq!(line("// cfg(coverage)\n#[cfg(feature = \"coverage\")] fn f(coverage: u8) {}"), None);
    }
}
