//! The code that is in no total, line by line.

use crate::CoverageScope;
use gbt_model::Skipped;

/// A place that was left out, with its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnmeasuredCode<'a> {
    /// The place, and why it was left out.
    pub skipped: &'a Skipped,
    /// Its lines in scope that hold code, in order.
    pub lines: Vec<u32>,
}

impl<'a> UnmeasuredCode<'a> {
    /// Those of `skipped` that are in `scope`. `text_of` gives the text of a file.
    pub fn all<Text: AsRef<str>>(
        skipped: &'a [Skipped],
        scope: &CoverageScope,
        text_of: impl Fn(&str) -> Text,
    ) -> Vec<Self> {
        let in_scope =
            Vec::from_iter(skipped.iter().filter(|skipped| scope.touches(&skipped.file, skipped.span)));
        let mut all = Vec::new();
        for places in in_scope.chunk_by(|a, b| a.file == b.file) {
            let (file, text) = (&places[0].file, text_of(&places[0].file));
            let code = (1..).zip(text.as_ref().lines()).filter(|(_, line)| holds_code(line));
            let code =
                Vec::from_iter(code.map(|(number, _)| number).filter(|line| scope.has_line(file, *line)));
            all.extend(places.iter().map(|skipped| {
                let is_inside =
                    |line: &u32| skipped.span.start < skipped.span.end && skipped.span.touches_line(*line);
                Self { skipped, lines: code.iter().copied().filter(is_inside).collect() }
            }));
        }
        all
    }

    /// Whether it has lines that gbt cannot measure, and that the user has not left out.
    pub fn is_blind_spot(&self) -> bool {
        self.skipped.reason.is_blind_spot() && !self.lines.is_empty()
    }
}

/// Whether `line` is more than punctuation, a comment or an attribute.
pub(crate) fn holds_code(line: &str) -> bool {
    let line = line.trim();
    let is_attribute = line.starts_with("#[") && line.ends_with(']');
    !is_attribute && line.split("//").next().is_some_and(|code| code.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::ChangedLines;
    use gbt_model::{SkipReason, Span};

    #[test]
    fn only_lines_with_code_are_listed_and_only_those_of_a_change() {
        let text = "/// Docs.\n#[inline]\nfn f() {\n\n    g(); // Why.\n    // A remark.\n    h(\"//\")\n}\n";
        let skipped = [Skipped {
            file: "a.rs".into(),
            span: Span::WHOLE_FILE,
            name: "f".into(),
            reason: SkipReason::Naked,
        }];
        let lines = |scope: &CoverageScope| UnmeasuredCode::all(&skipped, scope, |_| text).remove(0).lines;
        assert_eq!(lines(&CoverageScope::default()), [3, 5, 7]);
        let mut patch = ChangedLines::default();
        patch.add("a.rs", [4, 5, 6]);
        assert_eq!(lines(&CoverageScope { patch: Some(patch), ..CoverageScope::default() }), [5]);
    }
}
