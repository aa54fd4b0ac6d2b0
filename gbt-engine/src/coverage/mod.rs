//! The mode of `cargo gbt test`: probes in every function, and one recording for each test.

mod freshness;
mod measure;
mod rewriter;
mod sites;
mod tests_run;

pub use freshness::Texts;
pub(crate) use freshness::refresh;
pub use measure::{measure, outcome_of};
pub(crate) use rewriter::Prober;
pub use sites::CrateSites;

use gbt_runner::{Mode, Result, Rewriter, TargetKind, Unit};
use serde::{Deserialize, Serialize};

/// What to record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Only functions under `#[gbt::instrument]`.
    pub annotated: bool,
    /// The values at mutation points, and each call's input and output.
    pub states: bool,
    /// Which definition each use saw.
    pub data_flow: bool,
}

impl Mode for Coverage {
    const NAME: &'static str = "coverage";
    type Output = CrateSites;

    /// Test code gets no probes, but can hold properties and types.
    fn rewrites(&self, kind: TargetKind) -> bool {
        kind != TargetKind::BuildScript
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = CrateSites> + 'a> {
        rewriter::Prober::new(self, unit)
    }
}
