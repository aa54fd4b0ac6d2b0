//! The mutants that settings and attributes leave out for good. They are no part of the whole.

use super::CargoMutantsSettings;
use crate::{Engine, FileChoice};
use gbt_model::Skipped;
use gbt_model::mutation::{Mutant, Operator};
use gbt_program::Landmarks;
use gbt_runner::{Error, Result};
use once_cell::unsync::OnceCell;
use regex::Regex;
use std::collections::BTreeMap;

/// The landmarks of the files that have mutants. Each is read when it is first asked about.
pub(super) struct FileLandmarks(BTreeMap<String, (String, OnceCell<Landmarks>)>);

impl FileLandmarks {
    pub fn of(sources: &BTreeMap<String, String>) -> Self {
        Self(sources.iter().map(|(file, text)| (file.clone(), (text.clone(), OnceCell::new()))).collect())
    }

    fn get(&self, file: &str) -> Option<&Landmarks> {
        let (text, landmarks) = self.0.get(file)?;
        Some(landmarks.get_or_init(|| crate::noise::reading(text, Landmarks::of)))
    }

    /// What cargo-mutants would call `mutant`.
    pub fn foreign_name(&self, mutant: &Mutant) -> String {
        self.get(&mutant.file).map(|landmarks| landmarks.foreign_name(mutant)).unwrap_or_default()
    }

    /// The pattern of each `#[mutants::exclude_re]`, with its file and what it is on.
    fn attributes(&self) -> Result<Vec<(&str, gbt_model::Span, Regex)>> {
        let marked = self.0.iter().filter(|(_, (text, _))| text.contains("exclude_re"));
        let found = marked.flat_map(|(file, _)| {
            self.get(file)
                .into_iter()
                .flat_map(|found| &found.exclusions)
                .map(move |exclusion| (file, exclusion))
        });
        let compiled = found.map(|(file, (pattern, span))| {
            let place = format!("{file}:{}: `mutants::exclude_re`", span.start.line);
            Ok((file.as_str(), *span, compile(pattern, &place)?))
        });
        compiled.collect()
    }
}

pub(super) struct Exclusion {
    examined_files: FileChoice,
    /// Those of gbt's setting.
    patterns: Vec<Regex>,
    /// Those of cargo-mutants' settings, which are written for its names.
    examined_foreign: Vec<Regex>,
    foreign: Vec<Regex>,
    calls: Vec<String>,
    operators: Vec<Operator>,
}

impl Exclusion {
    /// That of gbt's settings, of `theirs`, and of the `calls` that a flag names.
    pub fn of(engine: &Engine, theirs: &CargoMutantsSettings, calls: &[String]) -> Result<Self> {
        let ours = &engine.settings.mutate;
        let all = |patterns: &[String], place: &str| {
            patterns.iter().map(|pattern| compile(pattern, place)).collect::<Result<_>>()
        };
        Ok(Self {
            examined_files: FileChoice::new(&theirs.examine_globs, &theirs.exclude_globs)
                .map_err(|error| Error::invalid(format!("{}: {error}", CargoMutantsSettings::FILE)))?,
            patterns: all(&ours.exclude_re, "the setting `mutate.exclude-re`")?,
            examined_foreign: all(&theirs.examine_re, CargoMutantsSettings::FILE)?,
            foreign: all(&theirs.exclude_re, CargoMutantsSettings::FILE)?,
            calls: [&ours.skip_calls, &theirs.skip_calls, calls].concat(),
            operators: ours.skip_operators.clone(),
        })
    }

    pub fn holds_skipped(&self, skipped: &Skipped) -> bool {
        !self.examined_files.contains(&skipped.file)
            || self.patterns.iter().chain(&self.foreign).any(|pattern| pattern.is_match(&skipped.name))
    }

    /// Tells of each mutant whether it is left out.
    pub fn of_mutants<'a>(&'a self, landmarks: &'a FileLandmarks) -> Result<impl Fn(&Mutant) -> bool + 'a> {
        let attributes = landmarks.attributes()?;
        Ok(move |mutant: &Mutant| {
            let foreign_name = once_cell::unsync::Lazy::new(|| landmarks.foreign_name(mutant));
            let names_it = |pattern: &Regex| pattern.is_match(&foreign_name);
            let in_call = |name: &String| {
                let mut calls = landmarks.get(&mutant.file).into_iter().flat_map(|found| &found.calls);
                calls.any(|(called, span)| called == name && span.holds(mutant.span))
            };
            !self.examined_files.contains(&mutant.file)
                || self.operators.contains(&mutant.operator)
                || self.patterns.iter().any(|pattern| names(pattern, mutant))
                || self.foreign.iter().any(names_it)
                || !(self.examined_foreign.is_empty() || self.examined_foreign.iter().any(names_it))
                || attributes.iter().any(|(file, span, pattern)| {
                    *file == mutant.file && span.holds(mutant.span) && names_it(pattern)
                })
                || self.calls.iter().any(in_call)
        })
    }
}

/// Whether `pattern` matches the function of `mutant`, or its line in a listing.
pub(crate) fn names(pattern: &Regex, mutant: &Mutant) -> bool {
    pattern.is_match(&mutant.function) || pattern.is_match(&mutant.to_string())
}

fn compile(pattern: &str, place: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| Error::invalid(format!("{place}: {error}")))
}
