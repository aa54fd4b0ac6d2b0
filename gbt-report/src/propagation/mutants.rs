//! The mutants of a report, with what tracing them added.

use super::json::{explanation_json, propagation_json};
use super::wording::Wording;
use crate::mutation::MutantSection;
use crate::{Finding, Section, SectionSummary};
use gbt_analysis::propagation::{Findings, Propagation};
use gbt_model::mutation::{Mutant, MutationRun};
use serde_json::Value;
use std::io::{self, Write};

/// [`MutantSection`], with each survivor's reason and explanation, and each mutant's propagation.
#[derive(Debug)]
pub struct TracedMutants {
    mutants: MutantSection,
    findings: Findings,
}

impl TracedMutants {
    /// The mutants of `run`, with what `findings` has about them.
    pub fn new(mut run: MutationRun, mut findings: Findings) -> Self {
        findings.apply(&mut run);
        Self { mutants: MutantSection(run), findings }
    }

    fn each(&self) -> impl Iterator<Item = &Mutant> {
        self.mutants.0.mutants.iter().map(|judged| &judged.mutant)
    }

    fn propagation(&self, mutant: &Mutant) -> Option<&Propagation> {
        self.findings.measured.get(&mutant.id)?.as_ref().ok()
    }

    fn wording(&self, mutant: &Mutant) -> Option<Wording> {
        Some(Wording::of(mutant, self.findings.explained.get(&mutant.id)?, self.propagation(mutant)))
    }
}

impl Section for TracedMutants {
    fn key(&self) -> &'static str {
        self.mutants.key()
    }

    fn json(&self) -> Value {
        let mut all = self.mutants.json();
        for (value, mutant) in all.as_array_mut().into_iter().flatten().zip(self.each()) {
            let explained = self.findings.explained.get(&mutant.id).zip(self.wording(mutant));
            value["explanation"] =
                explained.map(|(explained, wording)| explanation_json(explained, &wording)).into();
            value["propagation"] = self.propagation(mutant).map(propagation_json).into();
        }
        all
    }

    fn more_json(&self) -> Vec<(&'static str, Value)> {
        self.mutants.more_json()
    }

    fn terminal(&self, out: &mut dyn Write, full: bool) -> io::Result<()> {
        self.mutants.terminal(out, full)
    }

    fn summary(&self) -> SectionSummary {
        self.mutants.summary()
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = self.mutants.findings();
        for (finding, mutant) in findings.iter_mut().zip(self.each()) {
            finding.details.extend(self.wording(mutant).iter().flat_map(Wording::lines));
        }
        findings
    }

    fn next_step(&self) -> Option<String> {
        self.mutants.next_step()
    }
}
