//! Tests for survivors, each written for the module that it will stand in.

use super::homes::{TestHome, TestHomes};
use super::names::{self, Imports};
use super::statements::Statements;
use super::{Case, case_of};
use crate::api::{CallableId, template, views_in};
use crate::claims::Sightings;
use crate::{FoundTest, Quest};
use gbt_model::mutation::Mutant;
use gbt_program::Namespace;
use std::collections::BTreeMap;

/// Tests of one function are joined while their statements take no more lines than this.
const MOST_LINES: usize = 4;

/// rustfmt breaks an assertion that is longer than this.
const LONGEST_LINE: usize = 73;

/// A longer name is cut short by whole words.
const LONGEST_NAME: usize = 72;

/// The most characters of a mutant's description in a comment.
const LONGEST_FAULT: usize = 60;

/// What a crate without the prelude of std must import, by the words that need it.
const FROM_STD: [(&str, &str); 7] = [
    ("vec!", "vec"),
    ("format!", "format"),
    (".to_string(", "string::ToString"),
    ("String::", "string::String"),
    ("Vec<", "vec::Vec"),
    ("Vec::", "vec::Vec"),
    ("Box::", "boxed::Box"),
];

/// The modules of std, among those that tests import from, that `core` has too.
const IN_CORE: [&str; 8] = ["cell", "cmp", "convert", "fmt", "iter", "num", "ops", "time"];

/// A test with its place.
#[derive(Clone, Debug)]
pub struct PlacedTest {
    /// Where it goes.
    pub home: TestHome,
    /// Its source, with no comment yet.
    pub case: Case,
    /// Whether it uses a name that a new module gets from `use super::*`.
    pub needs_glob: bool,
    /// The quarries that it is there for.
    pub kills: Vec<usize>,
    /// Whether it gives private code an input that no test was seen to.
    pub is_made_up: bool,
    /// The tests that it is joined from, if there are several.
    pub parts: Vec<PlacedTest>,
}

impl TestHomes<'_> {
    /// Writes `tests`, of which short ones about the same function are joined. One that no module can hold is left out.
    pub fn place(&self, quest: &Quest<'_>, tests: &[FoundTest]) -> Vec<PlacedTest> {
        let mutant = |test: &FoundTest| &quest.quarries[test.kills[0]].mutant;
        let mut tests = Vec::from_iter(tests.iter().filter(|test| !test.kills.is_empty()));
        tests.sort_by_cached_key(|test| mutant(test).order());
        let mut homes = BTreeMap::<_, Vec<Vec<&FoundTest>>>::new();
        for test in tests {
            let subject = &self.api[test.candidate.last().callable];
            if let Some(home) =
                self.api.scope_of(test.used()).and_then(|scope| self.home(scope, subject, mutant(test)))
            {
                homes.entry((home, test.is_made_up)).or_default().push(vec![test]);
            }
        }
        let mut placed = Vec::new();
        for ((home, _), mut groups) in homes {
            let spelling = self.spelling(&home);
            let write = |group: &[&FoundTest]| self.write(quest, &home, &spelling, group);
            let lines = |group: &[&FoundTest]| {
                write(group)
                    .case
                    .body()
                    .map(|line| if line.len() > LONGEST_LINE { 4 } else { 1 })
                    .sum::<usize>()
            };
            let subject = |test: &FoundTest| self.api[test.candidate.last().callable].label();
            let topics: [&dyn Fn(&FoundTest) -> String; 2] =
                [&|test| mutant(test).function.clone(), &subject];
            for topic in topics {
                let mut joined = Vec::<Vec<&FoundTest>>::new();
                for group in groups {
                    let takes_it = |other: &&mut Vec<&FoundTest>| {
                        other
                            .iter()
                            .chain(&group)
                            .all(|test| test.panic.is_none() && topic(test) == topic(group[0]))
                            && lines(&[&other[..], &group].concat()) <= MOST_LINES
                    };
                    match joined.iter_mut().find(takes_it) {
                        Some(other) => other.extend(group),
                        None => joined.push(group),
                    }
                }
                groups = joined;
            }
            placed.extend(groups.iter().map(|group| {
                let parts = group.chunks(1).filter(|_| group.len() > 1).map(write).collect();
                PlacedTest { parts, ..write(group) }
            }));
        }
        placed
    }

    fn write(
        &self,
        quest: &Quest<'_>,
        home: &TestHome,
        spelling: &BTreeMap<String, String>,
        group: &[&FoundTest],
    ) -> PlacedTest {
        let (api, mut imports) = (self.api, Imports::spelled(self.api, spelling.clone()));
        let (mut lines, mut needs_runtime) = (Vec::new(), false);
        for test in group {
            let sightings = Sightings { api, candidate: &test.candidate, checks: &test.checks };
            let body = Statements::write(sightings, &mut imports, Some(&test.claims));
            needs_runtime |= body.needs_runtime;
            lines.extend(body.lines);
        }
        let mut case = case_of(api, lines, needs_runtime, group[0].panic.as_deref());
        case.statements = [imports.items(), case.statements].concat();
        case.imports = imports.trees();
        if self.lacks_std(home) {
            let is_needed = |(word, path): &&(&str, &str)| {
                case.statements.iter().any(|line| line.contains(word))
                    && !self.knows(home, template::last_name(path), Namespace::Type)
            };
            let mut paths = Vec::from_iter(FROM_STD.iter().filter(is_needed).map(|(_, path)| *path));
            paths.dedup();
            case.imports.extend((!paths.is_empty()).then(|| format!("std::{{{}}}", paths.join(", "))));
            // An import of edition 2015 starts at the crate's root, where only `core` is sure to be.
            let has_std = self.declares_std(home);
            for path in &mut case.imports {
                match path.strip_prefix("std::") {
                    Some(rest) if IN_CORE.iter().any(|module| rest.starts_with(&format!("{module}::"))) => {
                        *path = format!("core::{rest}")
                    }
                    Some(_) if has_std => path.insert_str(0, "self::"),
                    _ => {}
                }
            }
            if !has_std && case.body().any(|line| line.contains("std::")) {
                case.statements.insert(0, "extern crate std;".into());
            }
        }
        let (kills, is_made_up) =
            (Vec::from_iter(group.iter().flat_map(|test| test.kills.clone())), group[0].is_made_up);
        let mutants = Vec::from_iter(kills.iter().map(|index| &quest.quarries[*index].mutant));
        let subject = |test: &FoundTest| api[test.candidate.last().callable].label();
        case.name = match group {
            [test] => names::of_test(api, quest.goals, test),
            [first, rest @ ..] if rest.iter().all(|test| subject(test) == subject(first)) => {
                let inner = template::last_name(&mutants[0].function);
                let is_inner = mutants.iter().all(|mutant| mutant.function == mutants[0].function)
                    && !inner.starts_with('$')
                    && !subject(first).ends_with(inner);
                names::snake_case(&format!(
                    "{} edge cases{}",
                    subject(first),
                    if is_inner { format!(" in {inner}") } else { String::new() }
                ))
            }
            _ => names::snake_case(&format!("{} edge cases", template::last_name(&mutants[0].function))),
        };
        while case.name.len() > LONGEST_NAME
            && let Some((start, _)) = case.name.rsplit_once('_')
        {
            case.name = names::without_connective(start).to_owned();
        }
        // It would hide a function that the other tests call.
        if matches!(self.items.resolve_name(home.module, &case.name, Namespace::Value), gbt_program::Def::Function(id) if !self.items[id].exposure.is_test)
        {
            case.name += "_is_checked";
        }
        PlacedTest {
            home: home.clone(),
            case,
            needs_glob: imports.has_bare_names(),
            kills,
            is_made_up,
            parts: Vec::new(),
        }
    }
}

impl FoundTest {
    /// What it calls, and what it looks through.
    fn used(&self) -> impl Iterator<Item = CallableId> {
        let stated = self
            .claims
            .iter()
            .flat_map(|claim| &claim.states)
            .flat_map(|index| views_in(&self.checks[*index]));
        self.candidate.all_calls().into_iter().map(|call| call.callable).chain(stated)
    }
}

/// One line on the faults that a test or an assertion catches. There is at least one.
pub fn caught(mutants: &[&Mutant]) -> String {
    let Mutant { description, function, .. } = mutants[0];
    // Only what prints as itself is safe in a comment.
    let is_plain = |letter: char| "\\'\"".contains(letter) || letter.escape_debug().len() == 1;
    let mut letters = description.chars().map(|letter| {
        if letter == '`' {
            '\''
        } else if is_plain(letter) {
            letter
        } else {
            ' '
        }
    });
    let fault = String::from_iter(letters.by_ref().take(LONGEST_FAULT))
        + if letters.next().is_some() { "…" } else { "" };
    let more = if mutants.len() > 1 { format!(", and {} more", mutants.len() - 1) } else { String::new() };
    let start = function.find('<').unwrap_or(function.len());
    let name = function[..start].rmatch_indices("::").map(|(at, _)| &function[at + 2..]).take_while(|rest| {
        rest.starts_with(|letter: char| letter.is_uppercase() || letter == '<')
            || !rest.contains("::")
            || rest.contains("!::$")
    });
    format!("Catches `{fault}` in `{}`{more}.", name.last().unwrap_or(function))
}
