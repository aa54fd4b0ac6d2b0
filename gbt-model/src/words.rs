//! Wording that warnings and reports share.

use crate::prelude::*;
use core::fmt::Display;

/// A number and a noun with a regular plural: `1 test`, `2 tests`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first `limit` of `names`, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, limit: usize) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match names.split_at_checked(limit) {
        Some((listed, more @ [_, ..])) => format!("{}, and {} more", listed.join(", "), more.len()),
        _ => names.join(", "),
    }
}
