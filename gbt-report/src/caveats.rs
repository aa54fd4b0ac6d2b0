//! What a report says of its own gaps.

use gbt_analysis::caveat::{Caveat, CaveatKind};
use serde_json::{Value, json};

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
