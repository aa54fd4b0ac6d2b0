//! Choosing among the mutants of a build.

use super::catalog::Catalog;
use crate::{Engine, SourceChange};
use gbt_analysis::diff::ChangedLines;
use gbt_model::Span;
use gbt_model::mutation::{Mutant, MutantId, Operator, Shard};
use gbt_runner::{Error, Exclusions, Result};
use regex::{Regex, RegexSet};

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
}

/// A [`MutantChoice`] whose globs and diff have been read.
pub struct CheckedChoice<'a> {
    choice: &'a MutantChoice,
    files: Exclusions,
    excluded_files: Exclusions,
    excluded_by_setting: RegexSet,
    changed: Option<ChangedLines>,
}

impl MutantChoice {
    /// Reads the globs and the diff, so that a slip shows before the build.
    pub(crate) fn check(&self, engine: &Engine) -> Result<CheckedChoice<'_>> {
        let anywhere = |glob: &String| match glob.contains('/') {
            true => glob.trim_start_matches("./").to_owned(),
            false => format!("**/{glob}"),
        };
        let globs = |globs: &[String]| Exclusions::try_from(Vec::from_iter(globs.iter().map(anywhere)));
        let patterns = RegexSet::new(&engine.settings.mutate.exclude_re);
        Ok(CheckedChoice {
            choice: self,
            files: globs(&self.files)?,
            excluded_files: globs(&self.excluded_files)?,
            excluded_by_setting: patterns
                .map_err(|error| Error::invalid(format!("the setting `mutate.exclude-re`: {error}")))?,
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
        let MutantChoice { files, patterns, operators, ids, shard, .. } = self.choice;
        let all = catalog.mutants().len();
        if let Some(id) = ids.iter().find(|id| catalog.mutants().iter().all(|mutant| mutant.id != **id)) {
            return Err(Error::invalid(format!(
                "there is no mutant {id}; `cargo gbt mutate --list` shows the ids"
            )));
        }
        catalog.skipped.retain(|skipped| {
            let is_named =
                patterns.is_empty() || patterns.iter().any(|pattern| pattern.is_match(&skipped.name));
            let is_excluded = self.excluded_by_setting.is_match(&skipped.name)
                || self.choice.excluded_patterns.iter().any(|pattern| pattern.is_match(&skipped.name));
            ids.is_empty()
                && is_named
                && !is_excluded
                && self.keeps_file(&skipped.file)
                && self.touches(&skipped.file, skipped.span)
        });
        // What the settings leave out is no part of the whole.
        catalog.retain(|mutant| !texts(mutant).iter().any(|text| self.excluded_by_setting.is_match(text)));
        catalog.choose(|mutant| self.matches(mutant));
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

    fn matches(&self, mutant: &Mutant) -> bool {
        let MutantChoice { patterns, excluded_patterns, operators, ids, .. } = self.choice;
        let texts = texts(mutant);
        let any = |patterns: &[Regex]| {
            patterns.iter().any(|pattern| texts.iter().any(|text| pattern.is_match(text)))
        };
        self.keeps_file(&mutant.file)
            && (patterns.is_empty() || any(patterns))
            && !any(excluded_patterns)
            && (operators.is_empty() || operators.contains(&mutant.operator))
            && (ids.is_empty() || ids.contains(&mutant.id))
    }

    fn keeps_file(&self, file: &str) -> bool {
        (self.choice.files.is_empty() || self.files.contains(file)) && !self.excluded_files.contains(file)
    }

    fn touches(&self, file: &str, span: Span) -> bool {
        self.changed.as_ref().is_none_or(|changed| changed.touches(file, span))
    }
}

/// What patterns are matched against.
fn texts(mutant: &Mutant) -> [String; 2] {
    [mutant.function.clone(), mutant.to_string()]
}
