//! Structural testing of message passing: its coverage, the orders worth trying, and the scripts that fix one.

mod coverage;
mod cycles;
mod explorer;
mod goals;
mod history;
mod results;
mod script;

pub use coverage::{Blocking, Communication, MessageCoverage, Multiplicity, Pair, Reached};
pub use explorer::Explorer;
pub use history::steps_of;
pub use results::{Exploration, Failure, FailureKind, MessageResults, Route, Unreached};
pub use script::{Script, ScriptError};
