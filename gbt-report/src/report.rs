//! Everything that a report says, before it takes a format.

use crate::{Section, SourceText, Sources};
use gbt_analysis::caveat::Caveat;
use gbt_analysis::properties::{Feasible, PropertyCoverage};
use gbt_analysis::{Coverage, CoverageScope, Run, SelectedTests, UnmeasuredCode, gate};
use gbt_model::noise::FileNoise;
use gbt_model::words::counted;
use gbt_model::{Criterion, Outcome, PropertyKey, Skipped, Test, TestId};
use std::collections::BTreeMap;

/// The results of some tests of a run, for the code in a scope.
#[expect(missing_docs, reason = "the names say it")]
pub struct Report<'a> {
    pub run: &'a Run,
    /// The tests whose results are shown.
    pub selection: SelectedTests,
    /// The items that count.
    pub scope: &'a CoverageScope,
    pub sources: &'a Sources,
    pub coverage: Coverage<'a>,
    /// What is in scope and was not measured.
    pub unmeasured: Vec<UnmeasuredCode<'a>>,
    pub properties: Vec<PropertyCoverage<'a>>,
    /// The results of other commands, such as mutation testing.
    pub sections: Vec<Box<dyn Section + 'a>>,
    /// What is stale, filtered or missing in all of this.
    pub caveats: Vec<Caveat>,
    /// Finds the noise in the text of a file.
    pub noise_in: &'a dyn Fn(&str) -> FileNoise,
}

impl<'a> Report<'a> {
    /// Analyses a normalized `run`. `solved` is what a solver knows about its properties.
    pub fn new(
        run: &'a Run,
        selection: SelectedTests,
        scope: &'a CoverageScope,
        sources: &'a Sources,
        solved: &BTreeMap<PropertyKey, Feasible>,
    ) -> Self {
        let mut properties = PropertyCoverage::all(run, &selection, solved);
        properties.retain(|property| scope.touches(&property.map.file, property.map.span));
        let coverage = Coverage::new(run, &selection, scope);
        Self {
            run,
            selection,
            scope,
            sources,
            coverage,
            unmeasured: UnmeasuredCode::all(&run.sites.skipped, scope, |file| sources.get(file).text()),
            properties,
            sections: Vec::new(),
            caveats: Vec::new(),
            noise_in: &|_| FileNoise::default(),
        }
    }

    /// The selected tests.
    pub fn tests(&self) -> impl Iterator<Item = (TestId, &'a Test)> {
        self.selection.iter().map(|id| (id, self.test(id)))
    }

    /// What is in scope and was not measured.
    pub fn skipped(&self) -> impl Iterator<Item = &'a Skipped> {
        self.unmeasured.iter().map(|code| code.skipped)
    }

    /// The places in scope that gbt cannot measure, and that the user has not left out.
    pub(crate) fn blind_spots(&self) -> impl Iterator<Item = &UnmeasuredCode<'a>> {
        self.unmeasured.iter().filter(|code| code.is_blind_spot())
    }

    /// Whether the run recorded what `criterion` needs.
    pub(crate) fn measures(&self, criterion: Criterion) -> bool {
        gate::require_recorded(self.run, criterion).is_ok()
    }

    /// Whether there is coverage to speak of, and not only the results of other commands.
    pub(crate) fn has_run(&self) -> bool {
        self.sections.is_empty() || *self.run != Run::default()
    }

    pub(crate) fn test(&self, id: TestId) -> &'a Test {
        &self.run.tests[id.index()]
    }

    pub(crate) fn source(&self, path: &str) -> &'a SourceText {
        self.sources.get(path)
    }

    /// The selected tests in words: `12 tests: 11 passed, 1 failed`.
    pub(crate) fn test_summary(&self) -> String {
        let tests = || self.tests().filter(|(_, test)| !test.shared);
        let mut summary = counted(tests().count(), "test");
        if self.selection.len() < self.run.tests.len() {
            summary += &format!(" of {}", self.run.tests.iter().filter(|test| !test.shared).count());
        }
        let outcomes =
            [(Outcome::Passed, "passed"), (Outcome::Failed, "failed"), (Outcome::Ignored, "ignored")];
        let counts = outcomes
            .map(|(outcome, word)| (tests().filter(|(_, test)| test.outcome == outcome).count(), word));
        let known: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}")).collect();
        if known.is_empty() { summary } else { format!("{summary}: {}", known.join(", ")) }
    }
}
