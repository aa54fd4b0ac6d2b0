//! Why mutants survived, and where faults hide.

mod json;
mod mutants;
mod section;
mod survivors;
mod wording;

pub use mutants::TracedMutants;
pub use section::PropagationSection;
pub use survivors::{write_paths, write_survivors};
