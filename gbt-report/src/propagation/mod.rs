//! Why mutants survived, and where faults hide.

mod json;
mod section;
mod survivors;
mod wording;

pub use json::{explanation_json, propagation_json};
pub use section::PropagationSection;
pub use survivors::{write_paths, write_survivors};
pub use wording::Wording;
