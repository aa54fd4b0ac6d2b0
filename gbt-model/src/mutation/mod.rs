//! Mutants, and what the tests made of them.

pub mod observation;
mod operator;
mod shard;
mod verdict;

use crate::prelude::*;

pub use operator::Operator;
pub use shard::Shard;
pub use verdict::{Reason, Score, Status, Verdict};

use crate::noise::NoiseRule;
use crate::{FunctionKey, Skipped, Span};
use alloc::collections::BTreeMap;
use core::fmt;
use core::str::FromStr;
use serde::{Deserialize, Serialize};

/// A mutant's name: a hash of its file, its function and the change. Edits elsewhere keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MutantId(pub u64);

impl MutantId {
    const DIGITS: usize = 12;

    /// The id that `hash` gives.
    pub fn from_hash(hash: u64) -> Self {
        Self(hash >> (64 - 4 * Self::DIGITS))
    }
}

impl fmt::Display for MutantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:01$x}", self.0, Self::DIGITS)
    }
}

impl FromStr for MutantId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let well_formed = text.len() == Self::DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let id = u64::from_str_radix(text, 16).ok().filter(|_| well_formed);
        id.map(Self).ok_or_else(|| format!("`{text}` is not a mutant's id, which is 12 hexadecimal digits"))
    }
}

/// Where a mutant is in the build that holds them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Switch {
    /// The place that chooses between the original and its mutants: a number of 56 bits, the highest one set.
    pub site: u64,
    /// Which of them this is. The original is 0.
    pub arm: u8,
}

impl Switch {
    /// The variable that turns a mutant on, in a process and its children. Its value is a displayed `Switch`.
    pub const VAR: &str = crate::switches::MUTANT_VAR;

    /// The highest arm of a site.
    pub const MAX_ARM: u8 = 31;

    /// The site and the arm as the one number that the runtime reads.
    pub fn number(self) -> u64 {
        self.site << 8 | u64::from(self.arm)
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

/// One small change to the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct Mutant {
    pub id: MutantId,
    /// The path of its function, starting with the crate's name.
    pub function: String,
    pub function_key: FunctionKey,
    /// The file, relative to the workspace root, with `/` between folders.
    pub file: String,
    /// What it replaces: a whole expression, statement, match arm or function body.
    pub span: Span,
    pub operator: Operator,
    /// The text that gives the mutant when it is put in place of `span`.
    pub replacement: String,
    /// The change in a few words: `replace < with <=`.
    pub description: String,
    pub switch: Switch,
    /// Why it may survive, if a comment says so.
    pub accepted: Option<String>,
    /// The rule by which it is not worth a test. It follows from the source and the settings, and is never stored.
    #[serde(skip)]
    pub noise: Option<NoiseRule>,
}

impl Mutant {
    /// The order of reports: by place, then by switch.
    pub fn order(&self) -> impl Ord + use<> {
        (self.file.clone(), self.span, self.switch)
    }

    /// It, as one that has no verdict for the reason `why`.
    pub fn unjudged(&self, why: Omission) -> Unjudged {
        Unjudged { id: self.id, file: self.file.clone(), span: self.span, why }
    }

    /// The text of its file with the mutant in it, or `None` if the span lies outside `source`.
    pub fn apply(&self, source: &str) -> Option<String> {
        let range = self.range(source)?;
        Some([&source[..range.start], &self.replacement, &source[range.end..]].concat())
    }

    /// The bytes that it replaces in the text of its file.
    pub fn range(&self, source: &str) -> Option<core::ops::Range<usize>> {
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let offset = |position: crate::Position| {
            let lines = text.split_inclusive('\n').take(position.line.checked_sub(1)? as usize);
            let line = &text[lines.map(str::len).sum()..];
            let mut boundaries = line.char_indices().map(|(at, _)| at).chain([line.len()]);
            Some(source.len() - line.len() + boundaries.nth(position.column.checked_sub(1)? as usize)?)
        };
        Some(offset(self.span.start)?..offset(self.span.end)?)
    }
}

/// As in `src/lib.rs:19:7: replace < with <= in demo::sort`.
impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {} in {}", self.file, self.span.start, self.description, self.function)
    }
}

/// A mutant with its verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "its fields speak for themselves")]
pub struct Judged {
    pub mutant: Mutant,
    pub verdict: Verdict,
}

/// A test, as verdicts name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestName {
    /// The target that holds it.
    pub target: String,
    /// The name that `cargo test` prints.
    pub name: String,
}

/// The results of mutation testing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutationRun {
    /// The mutants that were selected, in source order.
    pub mutants: Vec<Judged>,
    /// The code that has no mutants, and why.
    pub skipped: Vec<Skipped>,
    /// The text of each file that has mutants, as it was compiled.
    pub sources: BTreeMap<String, String>,
    /// The tests that pass on the original.
    pub tests: Vec<TestName>,
    /// The tests that pass only sometimes. They kill nothing.
    pub flaky: Vec<TestName>,
    /// Whether each mutant met every test that could kill it.
    pub matrix: bool,
    /// The shards that it holds, unless it is whole.
    pub shards: Vec<Shard>,
    /// The mutants of the same code that have no verdict. The store has them apart.
    #[serde(skip)]
    pub unjudged: Vec<Unjudged>,
    /// How many verdicts were taken from an earlier run, with no test run again. The store has this apart too.
    #[serde(skip)]
    pub reused: usize,
    /// How many verdicts were left out when it was loaded, since their files have changed. The rest has no score to show.
    #[serde(skip)]
    pub lapsed: usize,
}

/// A mutant without a verdict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "its fields speak for themselves")]
pub struct Unjudged {
    pub id: MutantId,
    pub file: String,
    pub span: Span,
    pub why: Omission,
}

/// Why a mutant has no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Omission {
    /// No test kills it, but it would change what a build script or a procedural macro does, where it cannot be on.
    RunsInBuild,
    /// It was not chosen.
    Filtered,
    /// It would change a constant or an exported macro, so it takes a build of its own, and there were too many such.
    NeedsBuild,
}

impl MutationRun {
    /// How many mutants had each fate.
    pub fn score(&self) -> Score {
        self.mutants.iter().collect()
    }

    /// The tests that kill no mutant. Only a full matrix can tell.
    pub fn idle_tests(&self) -> Option<Vec<&TestName>> {
        let killers: alloc::collections::BTreeSet<&TestName> =
            self.mutants.iter().flat_map(|judged| &judged.verdict.killed_by).collect();
        self.matrix.then(|| self.tests.iter().filter(|test| !killers.contains(test)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Position;

    fn mutant(start: (u32, u32), end: (u32, u32), replacement: &str) -> Mutant {
        let position = |(line, column)| Position { line, column };
        Mutant {
            id: MutantId(1),
            function: "demo::f".into(),
            function_key: FunctionKey(0),
            file: "src/lib.rs".into(),
            span: Span { start: position(start), end: position(end) },
            operator: Operator::Arithmetic,
            replacement: replacement.into(),
            description: String::new(),
            switch: Switch { site: 1, arm: 1 },
            accepted: None,
            noise: None,
        }
    }

    #[test]
    fn columns_count_characters_and_not_the_byte_order_mark() {
        assert_eq!(mutant((1, 3), (1, 6), "ß-1").apply("\u{feff}é ß+1;").unwrap(), "\u{feff}é ß-1;");
        assert_eq!(mutant((2, 1), (3, 2), "").apply("a\r\nb\r\nc").unwrap(), "a\r\n");
        assert_eq!(mutant((1, 1), (1, 9), "").apply("short"), None);
    }

    #[test]
    fn an_id_is_read_as_it_is_shown() {
        let id = MutantId::from_hash(0x00ab_cdef_0123_4567);
        assert_eq!(id.to_string(), "00abcdef0123");
        assert_eq!("00abcdef0123".parse(), Ok(id));
        assert!("abc".parse::<MutantId>().is_err());
    }
}
