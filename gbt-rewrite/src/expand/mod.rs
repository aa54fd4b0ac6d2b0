//! The token back end: what gbt's procedural macros expand to.
//!
//! A macro's input is printed, and the text goes the same way as a file does. The new text is then turned back
//! into tokens, in which each of the user's keeps its span. These functions work only inside a procedural macro.

mod attribute;
mod body;
mod derive;
mod input;
mod output;
mod property;
mod surroundings;
mod written;

pub use attribute::{ExpansionScope, instrument, skip};
pub use derive::Asker;
pub use property::property;

use std::ops::Range;

/// The path of the runtime in the user's crate.
const RUNTIME: &str = "::gbt::__runtime";

/// Expands the derive of `State`.
pub fn derive_state(item: proc_macro::TokenStream, asker: Asker) -> proc_macro::TokenStream {
    derive::derive_state(item, &format!("use {RUNTIME} as __gbt;"), asker)
}

/// A mistake in the use of a macro: the bytes of the printed input that are wrong, and what to do about it.
struct Misuse(Range<usize>, String);
