//! The parts of [`Learnt`] by which features name their builds.

use gbt_model::propagation::FunctionPlan;
use gbt_passes::{CounterOptions, CrateMutants, Learnt};
use std::ops::Deref;

/// What `cargo gbt test` records.
pub type Coverage = CounterOptions;

/// What a feature wants of all that was learnt about a crate.
pub trait FromLearnt {
    /// Takes that. `cfg` is the crate's options.
    fn from_learnt(learnt: Learnt, cfg: &[String]) -> Self;
}

/// What a build with counters learns about one crate.
#[derive(Clone, Debug)]
pub struct CrateSites(Learnt);

/// What a build for generating learns about one crate.
#[derive(Clone, Debug)]
pub struct Measured {
    /// Its site map.
    pub sites: CrateSites,
    /// Its options, as `rustc --print cfg` prints them.
    pub cfg: Vec<String>,
}

impl Deref for CrateSites {
    type Target = Learnt;

    fn deref(&self) -> &Learnt {
        &self.0
    }
}

impl FromLearnt for Learnt {
    fn from_learnt(learnt: Learnt, _: &[String]) -> Self {
        learnt
    }
}

impl FromLearnt for CrateSites {
    fn from_learnt(learnt: Learnt, _: &[String]) -> Self {
        Self(learnt)
    }
}

impl FromLearnt for Measured {
    fn from_learnt(learnt: Learnt, cfg: &[String]) -> Self {
        Self { sites: CrateSites(learnt), cfg: cfg.to_vec() }
    }
}

impl FromLearnt for CrateMutants {
    fn from_learnt(learnt: Learnt, _: &[String]) -> Self {
        learnt.mutants
    }
}

impl FromLearnt for Result<Vec<FunctionPlan>, String> {
    fn from_learnt(learnt: Learnt, _: &[String]) -> Self {
        learnt.failure.map_or(Ok(learnt.traced), Err)
    }
}
