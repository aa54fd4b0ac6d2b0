//! Tests as Rust source.

mod amplify;
mod assertion;
mod homes;
mod literal;
mod names;
mod placed;
mod spot;
mod statements;
mod writer;

pub use amplify::{AmplifiedTest, AssertionSite};
pub use homes::{HomeKind, TestHome, TestHomes};
pub use placed::{PlacedTest, caught};
pub use writer::{Case, CaseWriter};

use crate::api::Executor;
use crate::claims::Sightings;
use crate::{Api, Candidate, FoundTest, Quest, Suspect};
use names::Imports;
use statements::Statements;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// A file of tests.
#[derive(Clone, Debug, Default)]
pub struct TestFile {
    /// Its source. It is valid as it is, and rustfmt improves its line breaks.
    pub text: String,
    /// The name and the lines of each test, in the order given.
    pub tests: Vec<(String, RangeInclusive<usize>)>,
}

/// What stands at the top of a file of tests.
#[derive(Clone, Copy, Debug)]
pub struct FileHead<'a> {
    /// How the tests were made.
    pub command: &'a str,
    /// Whether crates must be declared, as in edition 2015.
    pub declares_crates: bool,
    /// The lints that it allows.
    pub allowed: &'a BTreeSet<String>,
}

/// Calls that the search has found, as Rust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchedInput {
    /// One expression: a call, or a block that ends in one.
    pub call: String,
    /// A test outside the crate that makes it, with no name yet.
    pub case: Case,
}

impl TestFile {
    /// Writes `tests`.
    pub fn new(quest: &Quest<'_>, tests: &[FoundTest], head: FileHead<'_>) -> Self {
        let Quest { api, goals, quarries, .. } = *quest;
        let (mut imports, mut writer) = (Imports::new(api), CaseWriter::default());
        let case = |test: &FoundTest| {
            let sightings = Sightings { api, candidate: &test.candidate, checks: &test.checks };
            let mut body = Statements::write(sightings, &mut imports, Some(&test.claims));
            if test.claims.is_empty() && test.panic.is_none() {
                body.lines.push(
                    "// The result cannot be compared, so this shows only that the call does not panic."
                        .into(),
                );
            }
            let (name, comment) = (
                names::of_test(api, goals, test),
                Vec::from_iter(names::purpose(api, goals, quarries, test)),
            );
            Case { name, comment, ..case_of(api, body.lines, body.needs_runtime, test.panic.as_deref()) }
        };
        let mut cases: Vec<_> = tests.iter().map(case).collect();
        let names = Vec::from_iter(cases.iter().map(|case| case.name.clone()));
        for (case, test) in cases.iter_mut().zip(tests) {
            if let Some(input) = names::of_input(api, test).filter(|input| {
                !case.name.ends_with(input) && names.iter().filter(|name| **name == case.name).count() > 1
            }) {
                case.name = format!("{}_{input}", case.name.trim_end_matches("_result"));
            }
        }
        let mut file = Self { text: header(head.command), tests: Vec::new() };
        let trees = imports.trees();
        let crates = trees
            .iter()
            .filter_map(|tree| tree.split("::").next())
            .chain([&*api.crate_name])
            .filter(|name| *name != "std");
        let crates = crates
            .filter(|_| head.declares_crates && !tests.is_empty())
            .filter_map(|name| writer.extern_crate(name));
        let allowance = head.allowed.iter().map(|lint| format!("#![allow({lint})]\n")).collect();
        let sections =
            [allowance, crates.collect(), trees.iter().map(|tree| format!("use {tree};\n")).collect()];
        for section in sections
            .into_iter()
            .chain(imports.items().into_iter().map(|item| item + "\n"))
            .filter(|text| !text.is_empty())
        {
            file.text += &format!("\n{section}");
        }
        let mut line = file.text.lines().count();
        for (name, text) in cases.iter().map(|case| writer.function(case)) {
            let first = line + 1;
            line = first + text.lines().count();
            file.text += &format!("\n{text}");
            file.tests.push((name, first..=line));
        }
        file
    }
}

/// The test that has these `lines`, inside the executor if it needs that, and that expects a `panic` with this message.
fn case_of(api: &Api, mut lines: Vec<String>, needs_runtime: bool, panic: Option<&str>) -> Case {
    let expectation = panic.map(|message| {
        // The rest of a message may hold values that a better one would show otherwise.
        let end = message
            .find(|letter: char| letter.is_ascii_digit() || "\n:'\"".contains(letter))
            .unwrap_or(message.len());
        match message[..end].trim() {
            "" => "#[should_panic]\n".to_owned(),
            start => format!("#[should_panic(expected = {start:?})]\n"),
        }
    });
    let (attribute, keyword) = match api.executor {
        Executor::Tokio { has_macros: true } if needs_runtime => ("tokio::test", "async fn"),
        Executor::Tokio { .. } if needs_runtime => {
            lines =
                [vec![format!("{}.block_on(async {{", Executor::TOKIO_RUNTIME)], lines, vec!["});".into()]]
                    .concat();
            ("test", "fn")
        }
        _ => ("test", "fn"),
    };
    Case {
        head: Some(format!("#[{attribute}]\n{}{keyword}", expectation.unwrap_or_default())),
        statements: lines,
        ..Case::default()
    }
}

fn header(command: &str) -> String {
    format!(
        "// These tests pin today's behaviour: they assert what the code does, which may not be what it should do.\n\
         // Read each one before you keep it.\n\
         //\n\
         // Generated by `{command}`.\n"
    )
}

impl Suspect {
    /// The smallest input, as the statements of a test.
    pub fn statements(&self, api: &Api) -> Vec<String> {
        Statements::write(
            Sightings { api, candidate: &self.candidate, checks: &[] },
            &mut Imports::new(api),
            None,
        )
        .lines
    }
}

impl SearchedInput {
    pub(crate) fn of(api: &Api, candidate: &Candidate) -> Self {
        let (sightings, mut imports) = (Sightings { api, candidate, checks: &[] }, Imports::new(api));
        let shown = Statements::write(sightings, &mut Imports::new(api), None).lines;
        let joined = shown.join(" ");
        let call = joined.strip_suffix(';').unwrap_or(&joined);
        let body = Statements::write(sightings, &mut imports, Some(&[]));
        let case = case_of(api, body.lines, body.needs_runtime, None);
        // A test may use only a part of a helper.
        let allowance = (!imports.helpers().is_empty()).then(|| {
            format!("#[allow(dead_code, unused_imports)]\n{}", case.head.clone().unwrap_or_default())
        });
        let (statements, head) = ([imports.items(), case.statements].concat(), allowance.or(case.head));
        let case = Case { imports: imports.trees(), statements, head, ..Case::default() };
        Self { call: if shown.len() == 1 { call.to_owned() } else { format!("{{ {call} }}") }, case }
    }
}

impl FoundTest {
    /// Its calls, as one expression.
    pub fn input(&self, api: &Api) -> String {
        SearchedInput::of(api, &self.candidate).call
    }
}
