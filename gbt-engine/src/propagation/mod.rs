//! Following mutants' errors: a second build, with probes and the switches of the chosen mutants alone.
//!
//! The baseline of a mutation run says which tests matter to each mutant. Nothing here changes a verdict.

mod explain;
mod measure;
mod mode;
mod survey;
mod tracer;

pub use explain::explain;
pub use measure::measure;
pub use mode::Traces;
pub use tracer::TracedBuild;
