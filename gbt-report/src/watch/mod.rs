//! What `watch` shows: the gaps and the survivors, and how they differ from those before the save.

mod rustc;

pub use rustc::{CrateOfFile, write_diagnostic, write_end};

use crate::mutation::{is_missed, remark, write_mutant};
use crate::terminal::snippets::underlined;
use crate::terminal::{BAD, DIM, GOOD};
use crate::text::printable;
use crate::{Report, gaps};
use gbt_model::mutation::MutationRun;
use gbt_model::{ContentHash, Position, Span};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The most that are listed of those gained, and of those lost.
const LISTED: usize = 10;

/// What is wrong at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConcernKind {
    /// No test has done it.
    Gap,
    /// No test notices a mutant.
    Survivor,
    /// A test fails.
    Failure,
}

/// Something that the user should look at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Concern {
    pub kind: ConcernKind,
    pub file: String,
    pub span: Span,
    /// The function that it is in.
    pub function: String,
    pub message: String,
    notes: Vec<String>,
    /// It stays the same when lines move.
    identity: ContentHash,
    /// Its lines in a terminal.
    shown: String,
}

impl Concern {
    /// The gaps of `report`.
    pub fn gaps(report: &Report) -> Vec<Self> {
        let mut concerns = Vec::new();
        for function in report.coverage.functions() {
            let (map, source) = (&function.map, report.source(&function.map.file));
            for gap in gaps::of(function, source, &gaps::DEFAULT_CRITERIA) {
                let (span, file) = (underlined(&gap, source), map.file.clone());
                let line = source.line(span.start.line).trim();
                let place = printable(&format!("{file}:{}: {}", span.start, gap.message)).into_owned();
                concerns.push(Self {
                    kind: ConcernKind::Gap,
                    identity: ContentHash::of(format!("{:?}", (&file, &map.name, &gap.message, line))),
                    shown: format!("{BAD}gap{BAD:#}      {place} {DIM}in {}{DIM:#}\n", printable(&map.name)),
                    function: map.name.clone(),
                    notes: vec![format!("this is asked for by the criterion `{}`", gap.criterion)],
                    message: format!("not covered: {}", gap.message),
                    file,
                    span,
                });
            }
        }
        concerns
    }

    /// The survivors of `run` that nobody has accepted.
    pub fn survivors(run: &MutationRun) -> Vec<Self> {
        let missed = run.mutants.iter().filter(|judged| is_missed(judged));
        let concerns = missed.map(|judged @ gbt_model::mutation::Judged { mutant, .. }| {
            let mut shown = Vec::new();
            _ = write_mutant(judged, run.sources.get(&mutant.file).map_or("", String::as_str), &mut shown);
            let advice = format!("`cargo gbt explain {}` says what would kill it", mutant.id);
            Self {
                kind: ConcernKind::Survivor,
                file: mutant.file.clone(),
                span: mutant.span,
                function: mutant.function.clone(),
                message: format!("survived: {}", mutant.description),
                notes: remark(judged).into_iter().chain([advice]).collect(),
                identity: ContentHash(mutant.id.0),
                shown: String::from_utf8_lossy(&shown).into_owned(),
            }
        });
        concerns.collect()
    }

    /// That `test` has failed with this `output`: at its last panic in a file that `is_own`, or else at the start of `home`.
    pub fn failure(test: &str, output: &str, home: &str, is_own: impl Fn(&str) -> bool) -> Self {
        let place = |line: &str| {
            let (rest, column) = line.split_once(" panicked at ")?.1.strip_suffix(':')?.rsplit_once(':')?;
            let (file, line) = rest.rsplit_once(':').filter(|(file, _)| is_own(file))?;
            Some((file.to_owned(), Position { line: line.parse().ok()?, column: column.parse().ok()? }))
        };
        let (file, start) =
            output.lines().rev().find_map(place).unwrap_or((home.into(), Position { line: 1, column: 1 }));
        Self {
            kind: ConcernKind::Failure,
            file,
            span: Span { start, end: Position { column: u32::MAX, ..start } },
            function: test.into(),
            message: format!("test `{test}` failed"),
            notes: vec![output.trim().into()],
            identity: ContentHash::of(test),
            shown: String::new(),
        }
    }
}

/// How some concerns differ from earlier ones.
#[derive(Debug)]
pub struct ConcernChange<'a> {
    /// Those that are new.
    pub gained: Vec<&'a Concern>,
    /// Those that are gone.
    pub lost: Vec<&'a Concern>,
}

impl<'a> ConcernChange<'a> {
    /// From `then` to `now`. One that says the same in the same function has stayed, though its line may have been edited.
    pub fn between(then: &'a [Concern], now: &'a [Concern]) -> Self {
        let mut change = Self { gained: now.iter().collect(), lost: then.iter().collect() };
        change.pair_off(|concern| concern.identity);
        change.pair_off(|Concern { file, function, message, .. }| (file, function, message));
        change
    }

    /// Drops each that has a counterpart with the same `key`.
    fn pair_off<Key: Ord>(&mut self, key: impl Fn(&'a Concern) -> Key) {
        let counts = [&self.lost, &self.gained].map(|side| {
            let mut counts = BTreeMap::<_, isize>::new();
            side.iter().for_each(|concern| *counts.entry(key(concern)).or_default() += 1);
            counts
        });
        for (side, mut others) in [&mut self.gained, &mut self.lost].into_iter().zip(counts) {
            side.retain(|concern| {
                let left = others.entry(key(concern)).or_default();
                *left -= 1;
                *left < 0
            });
        }
    }

    /// Lists what is gone, and then what is new.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_some(&self.lost, out, |out, Concern { file, message, function, .. }| {
            let (message, place) = (
                message.split_once(": ").map_or(&**message, |(_, rest)| rest),
                format!("{file}: {function}"),
            );
            writeln!(out, "{GOOD}gone{GOOD:#}     {DIM}{}:{DIM:#} {}", printable(&place), printable(message))
        })?;
        write_some(&self.gained, out, |out, concern| out.write_all(concern.shown.as_bytes()))
    }
}

fn write_some(
    all: &[&Concern],
    out: &mut dyn Write,
    write: impl Fn(&mut dyn Write, &Concern) -> io::Result<()>,
) -> io::Result<()> {
    all.iter().take(LISTED).try_for_each(|concern| write(out, concern))?;
    match all.len().saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(
            out,
            "{DIM}… and {more} more; `cargo gbt report --gaps --full` lists all that there are{DIM:#}"
        ),
    }
}

impl std::fmt::Display for ConcernChange<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.gained.len(), self.lost.len()) {
            (0, 0) => formatter.write_str("no change"),
            (gained, lost) => write!(formatter, "{gained} new, {lost} gone"),
        }
    }
}
