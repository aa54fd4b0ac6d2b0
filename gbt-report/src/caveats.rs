//! What a report says of its own gaps.

use crate::terminal::{DIM, MIDDLING};
use crate::text::printable;
use gbt_analysis::caveat::{Caveat, CaveatKind};
use serde_json::{Value, json};
use std::io::{self, Write};

/// The word that a caveat stands under.
pub(crate) fn heading(caveat: &Caveat) -> &'static str {
    match caveat.kind() {
        CaveatKind::Stale => "Stale",
        CaveatKind::Filtered => "Partial",
        CaveatKind::Missing => "Incomplete",
    }
}

pub(crate) fn json(caveats: &[Caveat]) -> Value {
    let entry = |caveat: &Caveat| json!({ "kind": caveat.kind(), "about": caveat.about(), "message": caveat.to_string() });
    caveats.iter().map(entry).collect()
}

/// Writes a line for each of `caveats`, for a terminal.
pub fn write(caveats: &[Caveat], out: &mut dyn Write) -> io::Result<()> {
    caveats.iter().try_for_each(|caveat| {
        let style = if caveat.is_chosen() { DIM } else { MIDDLING };
        writeln!(out, "{style}{}: {}.{style:#}", heading(caveat), printable(&caveat.to_string()))
    })
}
