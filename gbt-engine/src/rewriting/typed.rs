//! The parts of [`CrateFindings`] by which features name their builds.

use gbt_model::propagation::FunctionPlan;
use gbt_passes::{CounterOptions, CrateFindings, CrateMutants};
use std::ops::Deref;

/// What `cargo gbt test` records.
pub type Coverage = CounterOptions;

/// What a feature wants of all that was learnt about a crate.
pub trait FromFindings {
    /// Takes that. `cfg` is the crate's options.
    fn from_findings(findings: CrateFindings, cfg: &[String]) -> Self;
}

/// What a build with counters learns about one crate.
#[derive(Clone, Debug)]
pub struct CrateSites(CrateFindings);

/// What a build for generating learns about one crate.
#[derive(Clone, Debug)]
pub struct Measured {
    /// Its site map.
    pub sites: CrateSites,
    /// Its options, as `rustc --print cfg` prints them.
    pub cfg: Vec<String>,
}

impl Deref for CrateSites {
    type Target = CrateFindings;

    fn deref(&self) -> &CrateFindings {
        &self.0
    }
}

impl FromFindings for CrateFindings {
    fn from_findings(findings: CrateFindings, _: &[String]) -> Self {
        findings
    }
}

impl FromFindings for CrateSites {
    fn from_findings(findings: CrateFindings, _: &[String]) -> Self {
        Self(findings)
    }
}

impl FromFindings for Measured {
    fn from_findings(findings: CrateFindings, cfg: &[String]) -> Self {
        Self { sites: CrateSites(findings), cfg: cfg.to_vec() }
    }
}

impl FromFindings for CrateMutants {
    fn from_findings(findings: CrateFindings, _: &[String]) -> Self {
        findings.mutants
    }
}

impl FromFindings for Result<Vec<FunctionPlan>, String> {
    fn from_findings(findings: CrateFindings, _: &[String]) -> Self {
        findings.failure.map_or(Ok(findings.traced), Err)
    }
}
