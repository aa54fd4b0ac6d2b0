//! The formats that other tools read.

mod cobertura;
mod codecov;
mod github;
mod json;
mod junit;
mod lcov;
pub(crate) mod markdown;
mod sarif;
mod xml;

pub use cobertura::{CoberturaOptions, cobertura};
pub use codecov::codecov;
pub use github::github;
pub use json::json;
pub(crate) use json::{skipped_json, with_span};
pub use junit::junit;
pub use lcov::{LcovOptions, lcov};
pub use markdown::markdown;
pub use sarif::sarif;

use gbt_analysis::{FunctionCoverage, Item, Ratio};
use gbt_model::Criterion;
use std::collections::BTreeMap;

/// How many of the branches under each line were taken.
fn branches_by_line(functions: &[FunctionCoverage]) -> BTreeMap<u32, Ratio> {
    let mut branches: BTreeMap<u32, Ratio> = BTreeMap::new();
    for function in functions {
        for item in function.items().iter().filter(|item| item.criterion == Criterion::Branch) {
            branches.entry(counted_line(function, item)).or_default().count(item.is_covered());
        }
    }
    branches
}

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
