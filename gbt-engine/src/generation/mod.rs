//! The mode of `cargo gbt generate`: coverage probes with distances inside them, and programs that link the result.

mod dependencies;
mod evaluator;
mod generate;
mod job;
mod library;
mod request;
mod summary;
mod worker;

pub use dependencies::dependencies_that;
pub use gbt_search::{Fitness, Options as SearchOptions};
pub use generate::generate;
pub use library::{Library, LineError};
pub use request::GenerateRequest;
pub use summary::{BugKind, Generated, PassedOver, PossibleBug};
pub use worker::{Reply, Worker, WorkerLimits};

use crate::coverage::Prober;
use crate::{Coverage, CrateSites};
use gbt_runner::{CompileError, Mode, Result, Rewriter, RewrittenFile, Unit};
use serde::{Deserialize, Serialize};

/// The mode. It has no options.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Generation {
    /// The coverage probes underneath, with nothing but counters.
    coverage: Coverage,
}

/// What a build for generating learns about one crate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// Its site map.
    pub sites: CrateSites,
    /// Its options, as `rustc --print cfg` prints them.
    cfg: Vec<String>,
}

impl Mode for Generation {
    const NAME: &'static str = "generate";
    type Output = Measured;

    fn runtime_cfgs(&self) -> Vec<String> {
        vec!["gbt_distance".into()]
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = Measured> + 'a> {
        let prober = Prober::new(&self.coverage, unit)?.with_distances();
        Ok(Measurer { prober, cfg: unit.cfg()?.lines().map(Into::into).collect() })
    }
}

struct Measurer<'a> {
    prober: Prober<'a>,
    cfg: Vec<String>,
}

impl Rewriter for Measurer<'_> {
    type Output = Measured;

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        self.prober.rewrite()
    }

    fn retreat(&mut self, errors: &[CompileError]) -> bool {
        self.prober.retreat(errors)
    }

    fn finish(self, rewritten: Result<(), String>) -> Measured {
        Measured { sites: self.prober.finish(rewritten), cfg: self.cfg }
    }
}
