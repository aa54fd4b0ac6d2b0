//! Following doctests, whose names hold their line, through an edit.

/// A fenced block of code in a doc comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fence {
    /// The line that opens it.
    pub line: u32,
    /// Its text, from that line on.
    pub text: String,
}

/// The blocks in the `///` and `//!` comments of `source` that rustdoc may take for Rust.
pub(super) fn fences(source: &str) -> Vec<Fence> {
    let mut found = Vec::new();
    let mut lines = (1..).zip(source.lines().map(documentation));
    while let Some((line, text)) = lines.next() {
        let Some(opening) =
            text.map(str::trim).filter(|text| text.starts_with("```") || text.starts_with("~~~"))
        else {
            continue;
        };
        let info = opening.trim_start_matches(&opening[..1]);
        let mark = &opening[..opening.len() - info.len()];
        let (mut block, mut is_closed) = (vec![info], false);
        while !is_closed && let Some((_, Some(text))) = lines.next() {
            is_closed =
                text.trim().starts_with(mark) && text.trim().trim_start_matches(&mark[..1]).is_empty();
            block.push(text);
        }
        let text = block.join("\n");
        let words =
            ["rust", "should_panic", "no_run", "compile_fail", "edition", "test_harness", "standalone"];
        // What goes on after a line of another kind cannot be followed.
        if is_closed && (info.trim().is_empty() || words.iter().any(|word| info.contains(word))) {
            found.push(Fence { line, text });
        }
    }
    found
}

fn documentation(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}').trim_start();
    line.strip_prefix("///").or(line.strip_prefix("//!"))
}

/// For each block of `then`, what it is `now`, unless it is gone. Edited ones are paired if none came or went.
pub(super) fn successors<'a>(then: &[Fence], now: &'a [Fence]) -> Vec<Option<&'a Fence>> {
    let mut free = Vec::from_iter(now);
    let mut take =
        |old: &Fence| free.iter().position(|fence| fence.text == old.text).map(|index| free.remove(index));
    let mut paired: Vec<_> = then.iter().map(&mut take).collect();
    if then.len() == now.len() {
        paired
            .iter_mut()
            .filter(|slot| slot.is_none())
            .zip(free)
            .for_each(|(slot, edited)| *slot = Some(edited));
    }
    paired
}

/// The name of a doctest, in parts: `src/lib.rs - Stack::push (line 12)`.
pub(super) struct DoctestName<'a> {
    pub file: &'a str,
    pub line: u32,
    before_line: &'a str,
}

impl<'a> DoctestName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (before_line, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
        Some(Self { file: before_line.split_once(" - ")?.0, line: line.parse().ok()?, before_line })
    }

    pub fn at(&self, line: u32) -> String {
        format!("{}(line {line})", self.before_line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THEN: &str =
        "/// ```\n/// a();\n/// ```\n/// ```text\n/// b\n/// ```\n//! ~~~no_run\n//! c();\n//! ~~~\n";

    fn lines_after(now: &str) -> Vec<Option<u32>> {
        successors(&fences(THEN), &fences(now))
            .into_iter()
            .map(|successor| successor.map(|fence| fence.line))
            .collect()
    }

    #[test]
    fn a_block_is_followed_when_it_moves_or_is_edited() {
        assert_eq!(lines_after(THEN), [Some(1), Some(7)]);
        assert_eq!(
            lines_after(&format!("/// More prose.\n{}", THEN.replace("c()", "d()"))),
            [Some(2), Some(8)]
        );
        assert_eq!(lines_after(&format!("/// ```\n/// new();\n/// ```\n{THEN}")), [Some(4), Some(10)]);
        assert_eq!(lines_after("/// ```\n/// a();\n/// ```\n"), [Some(1), None]);
    }

    #[test]
    fn a_name_takes_a_new_line() {
        assert_eq!(DoctestName::parse("src/lib.rs - (line 3)").unwrap().at(5), "src/lib.rs - (line 5)");
        assert_eq!(DoctestName::parse("a b.rs - S<T>::f (line 3)").unwrap().file, "a b.rs");
        assert!(DoctestName::parse("tests::plain").is_none());
    }
}
