//! Codecov's own format.

use super::branches_by_line;
use crate::Report;
use gbt_analysis::{FileCoverage, Ratio};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

/// Writes the count of each line, or for one that ran and has branches, the share of those. `prefix` goes before each path.
pub fn codecov(report: &Report, prefix: &str, out: &mut dyn Write) -> io::Result<()> {
    let file = |file: &FileCoverage| {
        let branches = branches_by_line(&file.functions);
        let line = |(line, count): (&u32, &u64)| {
            let value = match branches.get(line).filter(|_| *count > 0) {
                // Codecov would take `0/2` for a line that never ran, so the way past them is one more, as in LCOV.
                Some(Ratio { covered: 0, total }) => json!(format!("1/{}", total + 1)),
                Some(Ratio { covered, total }) => json!(format!("{covered}/{total}")),
                None => json!(count),
            };
            (line.to_string(), value)
        };
        (format!("{prefix}{}", file.path), Value::Object(file.lines.iter().map(line).collect()))
    };
    writeln!(out, "{}", json!({ "coverage": Map::from_iter(report.coverage.files.iter().map(file)) }))
}
