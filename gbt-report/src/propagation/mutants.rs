//! The mutants of a report, with what tracing them added.

use super::json::{explanation_json, propagation_json};
use super::wording::{Wording, long_texts};
use crate::{Finding, Section, SectionSummary, mutation};
use gbt_analysis::propagation::{Explained, Findings, Propagation};
use gbt_model::mutation::{Judged, Mutant, MutationRun};
use serde_json::Value;
use std::io::{self, Write};

/// The results of mutation testing, with each survivor's reason and explanation, and each mutant's propagation.
#[derive(Debug)]
pub struct TracedMutants {
    run: MutationRun,
    findings: Findings,
    /// How many survivors a terminal shows, if not the usual few.
    pub top: Option<usize>,
}

impl TracedMutants {
    /// The mutants of `run`, with what `findings` has about them.
    pub fn new(mut run: MutationRun, mut findings: Findings) -> Self {
        findings.apply(&mut run);
        Self { run, findings, top: None }
    }

    fn propagation(&self, mutant: &Mutant) -> Option<&Propagation> {
        self.findings.measured.get(&mutant.id)?.as_ref().ok()
    }

    fn wording(&self, mutant: &Mutant) -> Option<Wording> {
        Wording::of(mutant, &self.findings)
    }
}

impl Section for TracedMutants {
    fn key(&self) -> &'static str {
        "mutants"
    }

    fn json(&self) -> Value {
        let entry = |judged @ Judged { mutant, .. }: &Judged| {
            let mut value = mutation::judged_json(judged);
            let explained = self.findings.explained.get(&mutant.id).zip(self.wording(mutant));
            value["explanation"] =
                explained.map(|(explained, wording)| explanation_json(explained, &wording)).into();
            value["equivalent"] =
                self.findings.explained.get(&mutant.id).is_some_and(Explained::is_equivalent).into();
            value["test"] = serde_json::json!(self.findings.tests.get(&mutant.id));
            value["propagation"] = self.propagation(mutant).map(propagation_json).into();
            value
        };
        self.run.mutants.iter().map(entry).collect()
    }

    fn more_json(&self) -> Vec<(&'static str, Value)> {
        vec![("mutation", mutation::overview_json(&self.run))]
    }

    fn terminal(&self, out: &mut dyn Write, full: bool) -> io::Result<()> {
        mutation::write_section(&self.run, full, self.top, out)
    }

    fn summary(&self) -> SectionSummary {
        mutation::summary(&self.run)
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |judged: &Judged| {
            let mut finding = mutation::finding(judged, &self.run);
            finding.details.extend(self.wording(&judged.mutant).iter().flat_map(Wording::lines));
            finding.code = self.findings.tests.get(&judged.mutant.id).map(|test| test.text.clone());
            finding.uncut =
                self.findings.explained.get(&judged.mutant.id).map(long_texts).unwrap_or_default();
            finding
        };
        self.run.mutants.iter().map(finding).collect()
    }

    fn next_step(&self) -> Option<String> {
        mutation::next_step(&self.run)
    }
}
