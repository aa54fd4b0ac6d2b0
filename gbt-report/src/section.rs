//! How the results of other commands join a report.

use crate::Topic;
use gbt_model::{Span, TestId};
use serde::Serialize;
use std::io::{self, Write};

/// One more kind of result. It describes itself, and the report draws it in each format.
///
/// In all text but that of [`Section::terminal`], code stands between backticks and needs no escaping.
pub trait Section {
    /// Its key in the JSON report.
    fn key(&self) -> &'static str;

    /// The value under that key.
    fn json(&self) -> serde_json::Value;

    /// Further keys of the JSON report, with their values.
    fn more_json(&self) -> Vec<(&'static str, serde_json::Value)> {
        Vec::new()
    }

    /// Writes its part of the terminal report. `full` asks for every row of a long list.
    fn terminal(&self, out: &mut dyn Write, full: bool) -> io::Result<()>;

    /// Its heading and result, for the HTML and Markdown reports.
    fn summary(&self) -> SectionSummary;

    /// What it found at places in the source. HTML shows all; Markdown and annotations those that are bad.
    fn findings(&self) -> Vec<Finding>;

    /// What those are about.
    fn topic(&self) -> Topic {
        Topic::Survivor
    }

    /// Its scatter plots, which only HTML shows.
    fn plots(&self) -> Vec<Plot> {
        Vec::new()
    }

    /// The data of its diagrams, for a section that the HTML report knows how to draw.
    fn diagrams(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    /// What the user should do about it, if anything.
    fn next_step(&self) -> Option<String> {
        None
    }
}

/// A [`Section`] at a glance.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SectionSummary {
    /// A heading: `Mutants`.
    pub title: String,
    /// The result in a sentence: `41 of 45 killed, 4 survived`.
    pub headline: String,
    /// How many of its items are good, and how many there are, if it has a score.
    pub score: Option<(u64, u64)>,
    /// The words that its results use, each with its meaning.
    pub terms: &'static [(&'static str, &'static str)],
}

/// A scatter plot.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Plot {
    pub title: String,
    /// What the horizontal and the vertical axis show.
    pub axes: [String; 2],
    pub points: Vec<(f64, f64)>,
}

/// One result of a [`Section`], at a place in the source.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Finding {
    /// What links call it, unless its place and message must do.
    pub id: Option<String>,
    /// The file, relative to the workspace root.
    pub file: String,
    pub span: Span,
    pub tone: Tone,
    /// A word or two: `survived`.
    pub status: String,
    /// One line: ``replace `<` with `<=` ``.
    pub message: String,
    /// The function that it is in, if that is known.
    pub function: Option<String>,
    /// A few words that qualify the status: `not reached`.
    pub labels: Vec<String>,
    /// More lines, shown on request.
    pub details: Vec<String>,
    /// Source to copy, shown after those.
    pub code: Option<String>,
    /// The whole text of the code that those lines have cut short.
    pub uncut: Vec<String>,
    /// The tests that it is true of, if a reader who chooses tests should see it change.
    pub witnesses: Option<Witnesses>,
}

/// The tests that a [`Finding`] is true of.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Witnesses {
    /// Any one of them will do.
    pub tests: Vec<TestId>,
    /// Its tone and status without them. With `None`, it is gone.
    pub without: Option<(Tone, &'static str)>,
    /// Whether it is an item of its section's score.
    pub scores: bool,
}

/// Whether a [`Finding`] needs attention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// It is as it should be.
    Good,
    /// It is a weakness of the tests.
    Bad,
    /// It is neither.
    #[default]
    Neutral,
}
