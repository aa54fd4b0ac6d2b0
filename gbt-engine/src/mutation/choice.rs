//! Choosing among the mutants of a build.

use super::CargoMutantsSettings;
use super::catalog::Catalog;
use super::exclusion::{Exclusion, FileLandmarks, names};
use crate::{Engine, FileChoice, SourceChange};
use gbt_analysis::diff::ChangedLines;
use gbt_model::Span;
use gbt_model::mutation::{Mutant, MutantId, Operator, Shard};
use gbt_runner::{Error, Result};
use regex::Regex;
use std::collections::BTreeSet;

/// Which mutants are wanted. An empty list narrows nothing.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct MutantChoice {
    /// Globs of their files. One without `/` matches a name in any folder.
    pub files: Vec<String>,
    /// Globs of the files to leave out.
    pub excluded_files: Vec<String>,
    /// What their function's name, or their line in a listing, must match.
    pub patterns: Vec<Regex>,
    /// What neither may match.
    pub excluded_patterns: Vec<Regex>,
    pub operators: Vec<Operator>,
    pub ids: Vec<MutantId>,
    /// The part of them to take.
    pub shard: Option<Shard>,
    /// The change that must touch them.
    pub change: Option<SourceChange>,
    /// The calls that get no mutants, besides those that settings name.
    pub skipped_calls: Vec<String>,
    /// What the settings of cargo-mutants leave out.
    pub foreign: CargoMutantsSettings,
}

/// A [`MutantChoice`] whose globs and diff have been read.
pub struct CheckedChoice<'a> {
    choice: &'a MutantChoice,
    files: FileChoice,
    exclusion: Exclusion,
    changed: Option<ChangedLines>,
}

impl MutantChoice {
    /// Reads the globs and the diff, so that a slip shows before the build.
    pub(crate) fn check(&self, engine: &Engine) -> Result<CheckedChoice<'_>> {
        // As in cargo-mutants, a flag that chooses takes the place of the setting that does.
        let mut foreign = self.foreign.clone();
        foreign.examine_globs.retain(|_| self.files.is_empty());
        foreign.examine_re.retain(|_| self.patterns.is_empty());
        Ok(CheckedChoice {
            choice: self,
            files: FileChoice::new(&self.files, &self.excluded_files)?,
            exclusion: Exclusion::of(engine, &foreign, &self.skipped_calls)?,
            changed: self.change.as_ref().map(|change| change.lines(engine)).transpose()?,
        })
    }
}

impl CheckedChoice<'_> {
    /// The lines of its change, if it has one.
    pub fn changed(&self) -> Option<&ChangedLines> {
        self.changed.as_ref()
    }

    /// Leaves in `catalog` only what was chosen, and notes the rest. Filters that match nothing are an error, since a gate would
    /// then pass on a slip; a diff or a shard may well hold no mutant.
    pub fn apply(&self, catalog: &mut Catalog) -> Result<()> {
        let MutantChoice { files, patterns, excluded_patterns, operators, ids, shard, .. } = self.choice;
        let all = catalog.mutants().len();
        if let Some(id) = ids.iter().find(|id| catalog.mutants().iter().all(|mutant| mutant.id != **id)) {
            return Err(Error::invalid(format!(
                "there is no mutant {id}; `cargo gbt mutate --list` shows the ids"
            )));
        }
        catalog.skipped.retain(|skipped| {
            let is_named =
                patterns.is_empty() || patterns.iter().any(|pattern| pattern.is_match(&skipped.name));
            let is_excluded = self.exclusion.holds_skipped(skipped)
                || excluded_patterns.iter().any(|pattern| pattern.is_match(&skipped.name));
            ids.is_empty()
                && is_named
                && !is_excluded
                && self.files.contains(&skipped.file)
                && self.touches(&skipped.file, skipped.span)
        });
        let landmarks = FileLandmarks::of(&catalog.sources);
        let is_excluded = self.exclusion.of_mutants(&landmarks)?;
        let [named, unwanted] =
            [patterns, excluded_patterns].map(|patterns| matched(patterns, catalog, &landmarks));
        catalog.retain(|mutant| !is_excluded(mutant));
        catalog.choose(|mutant| {
            self.files.contains(&mutant.file)
                && (patterns.is_empty() || named.contains(&mutant.id))
                && !unwanted.contains(&mutant.id)
                && (operators.is_empty() || operators.contains(&mutant.operator))
                && (ids.is_empty() || ids.contains(&mutant.id))
        });
        let narrowed = !(files.is_empty() && patterns.is_empty() && operators.is_empty());
        if narrowed && catalog.mutants().is_empty() && catalog.skipped.is_empty() {
            return Err(Error::invalid(format!(
                "the filters match none of the {all} mutants; `cargo gbt mutate --list` shows them all"
            )));
        }
        catalog.choose(|mutant| {
            self.touches(&mutant.file, mutant.span) && shard.is_none_or(|shard| shard.holds(mutant.id))
        });
        Ok(())
    }

    fn touches(&self, file: &str, span: Span) -> bool {
        self.changed.as_ref().is_none_or(|changed| changed.touches(file, span))
    }
}

/// The mutants that one of `patterns` names. One that names none is tried on the names that cargo-mutants gives them.
fn matched(patterns: &[Regex], catalog: &Catalog, landmarks: &FileLandmarks) -> BTreeSet<MutantId> {
    let all = catalog.mutants();
    let of_one = |pattern: &Regex| {
        let is_ours = all.iter().any(|mutant| names(pattern, mutant));
        let is_named = |mutant: &&&Mutant| match is_ours {
            true => names(pattern, mutant),
            false => pattern.is_match(&landmarks.foreign_name(mutant)),
        };
        Vec::from_iter(all.iter().filter(is_named).map(|mutant| mutant.id))
    };
    patterns.iter().flat_map(of_one).collect()
}
