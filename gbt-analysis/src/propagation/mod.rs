//! Failed error propagation: why a mutant survived, and how likely a fault at a point is to stay hidden.
//!
//! The classes, p(FEP) and the five metrics are those of Androutsopoulos, Clark, Dan, Hierons and Harman, "An
//! Analysis of the Relationship between Conditional Entropy and Failed Error Propagation in Software Testing"
//! (ICSE 2014).

mod explanation;
mod infection;
mod loss;
mod metrics;
mod obstacle;
mod pairing;
mod plans;
mod rank;
mod stage;
mod study;

pub use explanation::*;
pub use infection::{Change, not_infected};
pub use loss::Zoomed;
pub use metrics::{InputClass, Measures, PairedInput};
pub use obstacle::obstacle;
pub use pairing::{Original, Pairing, PathMeasures, Propagation};
pub use plans::Plans;
pub use rank::spearman;
pub use stage::{Baseline, Stage, Survey};
pub use study::{BoundRow, HidingPlace, Metric, SAFE_BITS, Study};

use gbt_model::ContentHash;
use gbt_model::mutation::{MutantId, MutationRun, Reason};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What is known about mutants beyond their verdicts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The id of the verdicts that the findings go with.
    pub basis: ContentHash,
    /// Why each survivor survived.
    pub explained: BTreeMap<MutantId, Explained>,
    /// How each mutant's error propagates, or why that cannot be measured.
    pub measured: BTreeMap<MutantId, Result<Propagation, Cause>>,
    /// The test that was found for each survivor.
    pub tests: BTreeMap<MutantId, KillingTest>,
}

/// [`Findings`] as they were stored before they had tests.
pub type FindingsV1 =
    (ContentHash, BTreeMap<MutantId, Explained>, BTreeMap<MutantId, Result<Propagation, Cause>>);

impl From<FindingsV1> for Findings {
    fn from((basis, explained, measured): FindingsV1) -> Self {
        Self { basis, explained, measured, tests: BTreeMap::new() }
    }
}

/// A test that was seen to pass on the original, and to fail on a survivor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KillingTest {
    /// The file that it goes into, relative to the workspace root.
    pub file: String,
    /// Its name.
    pub name: String,
    /// Its whole source, inside a module if the file has none for it.
    pub text: String,
    /// Whether it is new. If not, it is the existing test of that name, with more assertions.
    pub is_new: bool,
    /// Whether it gives private code an input that no caller may pass.
    pub is_made_up: bool,
}

impl Findings {
    /// Gives each survivor of `run` the reason that was found, and forgets the explanations of all other mutants.
    pub fn apply(&mut self, run: &mut MutationRun) {
        let mut explained = std::mem::take(&mut self.explained);
        let survivors = run.mutants.iter().filter(|judged| judged.verdict.reason.is_some());
        self.tests = survivors.filter_map(|judged| self.tests.remove_entry(&judged.mutant.id)).collect();
        for judged in &mut run.mutants {
            let Some((known, found)) =
                judged.verdict.reason.as_mut().zip(explained.remove(&judged.mutant.id))
            else {
                continue;
            };
            if *known == Reason::Unknown || found.explanation.reason() != Reason::Unknown {
                *known = found.explanation.reason();
                self.explained.insert(judged.mutant.id, found);
            }
        }
    }

    /// Adds the findings of another shard.
    pub fn absorb(&mut self, other: Findings) {
        self.explained.extend(other.explained);
        self.measured.extend(other.measured);
        self.tests.extend(other.tests);
        // No verdicts have this id, so the next run starts afresh.
        self.basis = ContentHash::default();
    }
}
