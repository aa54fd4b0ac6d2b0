//! What the passes know of a crate once it has compiled.

use crate::mutation::Lesson;
use gbt_model::messages::{Place, Reach};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::propagation::FunctionPlan;
use gbt_model::{ContentHash, FunctionKey, SiteMap, Skipped, Span};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// What came of rewriting one crate. The part of a pass that the build does not have is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CrateFindings {
    /// Why the crate was compiled as it is written, if no rewriting would do.
    pub failure: Option<String>,
    /// What has counters.
    pub counted: CountedSites,
    /// What has switches.
    pub mutants: CrateMutants,
    /// The plan of each function that is traced. A point whose switch was lost is not in it.
    pub traced: Vec<FunctionPlan>,
    /// How its channels, locks and threads were redirected.
    pub redirected: Option<Redirected>,
    /// What came of watching its calls of atomics, locks and tokio.
    pub calls: WatchedCalls,
    /// The planted code that was left out, by its index.
    pub unplanted: BTreeMap<usize, Refusal>,
}

/// What the compiler had against planted code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    /// Its message.
    pub message: String,
    /// The lint, if it only warned.
    pub lint: Option<String>,
}

/// What can be counted in one compilation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CountedSites {
    /// Its functions and properties, and the code that is left out.
    pub sites: SiteMap,
    /// The functions that are written inside macros. One counts only if some crate expands it.
    pub in_macros: Vec<FunctionKey>,
    /// The functions inside macros, of any crate, that this crate's own code expands.
    pub expanded: Vec<FunctionKey>,
    /// The functions that were compiled without probes, because they did not compile with them.
    pub left_out: Vec<FunctionKey>,
    /// The parts of functions that are not measured. One is listed only if its function counts.
    pub unopened: Vec<(FunctionKey, Skipped)>,
}

/// The mutants of one compilation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CrateMutants {
    /// Those that are not known to be unviable.
    pub viable: Vec<Mutant>,
    /// Those of them that have no switch, since they lie in exported macros.
    pub switchless: BTreeSet<MutantId>,
    /// Those that do not compile, with the compiler's message.
    pub unviable: Vec<(Mutant, String)>,
    /// Those that get no verdict. Most may well compile, but not behind a switch.
    pub left_out: BTreeSet<MutantId>,
    /// The code that has no switches, and why.
    pub skipped: Vec<Skipped>,
    /// The text of each file that has mutants, or code without.
    pub sources: BTreeMap<String, String>,
    /// What is wrong with comments that accept mutants.
    pub warnings: Vec<String>,
    /// All functions and initialisers of the product.
    pub functions: Vec<ProductFunction>,
    /// What did not compile, for the [next compilation](crate::Hindsight).
    pub lessons: Vec<Lesson>,
    /// A hash of all in it that decides which mutants of other crates compile.
    pub interface: ContentHash,
}

/// A function in a build with switches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ProductFunction {
    pub key: FunctionKey,
    pub name: String,
    pub file: String,
    pub span: Span,
    /// Whether a run marks its board on entering it.
    pub is_watched: bool,
}

/// How one crate was redirected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Redirected {
    /// How much of it was.
    pub reach: Reach,
    /// Why not everything was.
    pub reason: String,
}

/// What there is to say of the calls that are watched in one crate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WatchedCalls {
    /// Whether any is of an atomic.
    pub has_atomics: bool,
    /// The calls that did not compile when they were watched, with the compiler's message.
    pub lost: Vec<(String, String)>,
    /// The libraries that it uses and that gbt does not watch, each with its first place.
    pub unwatched: BTreeMap<String, Place>,
}
