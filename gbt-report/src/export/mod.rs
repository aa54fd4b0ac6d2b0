//! The formats that other tools read.

mod cobertura;
mod github;
mod json;
mod lcov;
mod markdown;

pub use cobertura::{CoberturaOptions, cobertura};
pub use github::github;
pub use json::json;
pub(crate) use json::{skipped_json, with_span};
pub use lcov::{LcovOptions, lcov};
pub use markdown::markdown;

use gbt_analysis::{FunctionCoverage, Item};

/// The line under which a line-based format lists `item`: that of the innermost statement around it.
///
/// Their readers drop or refuse a branch on a line that has no count, and only a statement's first line has.
fn counted_line(function: &FunctionCoverage, item: &Item) -> u32 {
    let place = match item.goal {
        gbt_analysis::Goal::Branch(fork, _) => fork.span.start,
        _ => item.span.start,
    };
    let statements = &function.map.statements;
    let before = &statements[..statements.partition_point(|statement| statement.span.start <= place)];
    let around = before.iter().rfind(|statement| statement.span.contains(place));
    around.map_or(function.map.span, |statement| statement.span).start.line
}
