//! The report's section on message passing.

mod findings;
mod json;
mod terminal;

use crate::{Finding, Section, SectionSummary, Tone, Topic};
use gbt_analysis::messages::{Exploration, Failure, MessageCoverage, MessageResults, Pair, Reached, Scene};
use gbt_analysis::{Run, SelectedTests};
use gbt_model::messages::Log;
use gbt_model::words::{code, counted};
use gbt_model::{Test, TestId};
use std::io::{self, Write};

const TERMS: &[(&str, &str)] = &[
    (
        "Pair",
        "A send and a receive that can be on one channel. It is covered once a message has gone from the one to the other.",
    ),
    ("Explored", "The pair was covered only when gbt ran a test in another order."),
    ("Ruled out", "The order of the program keeps the two apart in every run that was seen."),
    ("Failing order", "An order of the threads in which a test fails, or every thread waits for ever."),
];

/// Communication coverage, and what exploration found.
pub struct MessageSection<'a> {
    run: &'a Run,
    selection: SelectedTests,
    results: MessageResults,
    coverage: MessageCoverage,
}

impl<'a> MessageSection<'a> {
    /// The section for the tests of `selection`, and the sites in the files that `keeps` accepts.
    pub fn new(
        run: &'a Run,
        selection: SelectedTests,
        mut results: MessageResults,
        keeps: &dyn Fn(&str) -> bool,
    ) -> Self {
        let selected = |explored: &Exploration| {
            run.iter().any(|(id, test, _)| selection.contains(id) && explored.is_of(test))
        };
        results.explorations.retain(selected);
        results.unreached.retain(|unreached| keeps(&unreached.send.file));
        let mut coverage = MessageCoverage::new(run, &selection, &results);
        coverage.retain_files(keeps);
        Self { run, selection, results, coverage }
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.coverage.sites.is_empty()
            && self.results.blind_spots.is_empty()
            && self.results.explorations.is_empty()
            && !self.tests().any(|(.., log)| log.is_threaded())
    }

    /// The failing orders, each with its test.
    pub fn failures(&self) -> impl Iterator<Item = (&Exploration, &Failure)> {
        let explorations = self.results.explorations.iter();
        explorations.flat_map(|test| test.failures.iter().map(move |failure| (test, failure)))
    }

    /// The selected tests that used a channel, a lock or a thread.
    fn tests(&self) -> impl Iterator<Item = (TestId, &'a Test, &'a Log)> {
        let all = self.run.iter().map(|(id, test, recording)| (id, test, &recording.messages));
        all.filter(|(id, _, log)| {
            self.selection.contains(*id) && !(log.events.is_empty() && log.facts.is_empty())
        })
    }

    /// The test that `explored` is of.
    fn ids_of(&self, explored: &Exploration) -> Vec<TestId> {
        self.run.iter().filter(|(_, test, _)| explored.is_of(test)).map(|(id, ..)| id).collect()
    }

    fn names<'s>(&'s self, tests: impl IntoIterator<Item = &'s TestId>) -> Vec<&'a str> {
        tests.into_iter().map(|id| self.run.tests[id.index()].name.as_str()).collect()
    }

    fn headline(&self) -> String {
        let pairs = self.coverage.pair_score(Reached::is_covered);
        let mut headline = format!("{} of {} covered", pairs.covered, counted(pairs.total, "pair"));
        let ruled_out = self.coverage.pairs.values().filter(|pair| pair.ruled_out).count();
        if ruled_out > 0 {
            headline += &format!(", {ruled_out} ruled out");
        }
        if !self.results.explorations.is_empty() {
            headline += &format!(", {}", counted(self.failures().count(), "failing order"));
        }
        headline
    }
}

/// The command, for a POSIX shell, that runs `failure` again.
fn replay_command(Failure { script, .. }: &Failure) -> String {
    format!("cargo gbt replay {}", shlex::try_quote(script).unwrap_or(script.into()))
}

/// The story of `failure`, a line for each event, and then how it ends.
fn told(failure: &Failure) -> Vec<String> {
    // The ancestors of a thread are left out of its name, unless they tell it from another.
    let own = |name: &str| name.rsplit('>').next().unwrap_or(name).to_owned();
    let head = |scene: &Scene| {
        let is_ambiguous = failure
            .story
            .iter()
            .any(|other| other.thread != scene.thread && own(&other.thread) == own(&scene.thread));
        format!("{} {}", if is_ambiguous { scene.thread.clone() } else { own(&scene.thread) }, scene.does)
    };
    let heads: Vec<_> = failure.story.iter().map(head).collect();
    let places: Vec<_> = failure.story.iter().map(|scene| scene.at.to_string()).collect();
    let [head_width, place_width] =
        [&heads, &places].map(|texts| texts.iter().map(|text| text.chars().count()).max().unwrap_or(0));
    let number_width = heads.len().to_string().len();
    let scenes = (1..).zip(heads.iter().zip(&places).zip(&failure.story));
    let lines = scenes.map(|(number, ((head, at), scene))| {
        format!("{number:number_width$}. {head:head_width$}  {at:place_width$}  {}", scene.code)
    });
    lines.chain(failure.details.iter().cloned()).collect()
}

/// Where a pair stands, in a word or two.
fn status(pair: &Pair) -> &'static str {
    match &pair.reached {
        reached if !reached.tests.is_empty() => "covered",
        reached if reached.is_covered() => "explored",
        _ if pair.ruled_out => "ruled out",
        _ => "missing",
    }
}

/// Only a pair that may match, and never did, needs attention.
fn tone(pair: &Pair) -> Tone {
    match (pair.reached.is_covered(), pair.ruled_out) {
        (true, _) => Tone::Good,
        (false, true) => Tone::Neutral,
        (false, false) => Tone::Bad,
    }
}

impl Section for MessageSection<'_> {
    fn key(&self) -> &'static str {
        "messages"
    }

    fn json(&self) -> serde_json::Value {
        json::results(self)
    }

    fn terminal(&self, out: &mut dyn Write, full: bool) -> io::Result<()> {
        terminal::write(self, out, full)
    }

    fn summary(&self) -> SectionSummary {
        let pairs = self.coverage.pair_score(Reached::is_covered);
        SectionSummary {
            title: "Messages".to_owned(),
            headline: self.headline(),
            score: Some((pairs.covered, pairs.total)),
            terms: TERMS,
        }
    }

    fn findings(&self) -> Vec<Finding> {
        findings::all(self)
    }

    fn topic(&self) -> Topic {
        Topic::Messages
    }

    fn diagrams(&self) -> serde_json::Value {
        json::diagrams(self)
    }

    fn next_step(&self) -> Option<String> {
        let explorations = &self.results.explorations;
        let missing = self.coverage.pairs.iter().find(|(_, pair)| tone(pair) == Tone::Bad);
        Some(if let Some((_, failure)) = self.failures().next() {
            format!("{} walks through a failing order", code(replay_command(failure) + " --step"))
        } else if explorations.is_empty() && self.tests().next().is_some() {
            "`cargo gbt messages --explore` runs the tests in other orders".to_owned()
        } else if explorations.iter().any(|test| test.untried > 0) {
            "raise `--budget` and `--max-time` to try the remaining orders".to_owned()
        } else if let Some(((send, receive), _)) = missing {
            format!("add a test in which a message from {send} reaches {receive}")
        } else {
            explorations.iter().find(|test| !test.complete && test.long_waits.is_empty())?;
            "a higher `--budget`, or another `--seed`, tries more orders".to_owned()
        })
    }
}
