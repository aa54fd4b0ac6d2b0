//! Structural testing of message passing: its coverage, the orders worth trying, and the scripts that fix one.

mod anchors;
mod coverage;
mod cycles;
mod delays;
mod explorer;
mod goals;
mod history;
mod interleavings;
mod results;
mod script;
mod shrink;
mod story;

pub use anchors::{Anchor, Relocation};
pub use coverage::{Blocking, Communication, MessageCoverage, Multiplicity, Pair, Reached};
pub use explorer::{Explorer, ExplorerLimits};
pub use history::steps_of;
pub use results::{Exploration, Failure, FailureKind, MessageResults, Route, Unreached};
pub use script::{Script, ScriptError};
pub use shrink::shrink;
pub use story::{Scene, story};
