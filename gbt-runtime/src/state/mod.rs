//! The one way to see a value: a [`Walker`] goes over it and tells a [sink], which makes of that a fingerprint,
//! text, a Rust expression or the operand of a distance.
//!
//! Generated code knows no types and may add no bound. So it asks [`token`] for the best [`Sight`] that the
//! compiler can prove, and what that leaves open is [looked up](found) at run time. What neither finds is reported
//! to the sink as unseen, and the walk goes on with the rest. Nothing here uses the heap, except for expressions.

mod containers;
mod formatter;
#[allow(unsafe_code)]
mod found;
mod ladder;
mod leaves;
mod sight;
pub(crate) mod sink;
#[cfg(test)]
mod tests;
mod walker;

pub use generated::*;
pub(crate) use walker::{ArgumentRole, Watched, type_id};

/// What generated code names, at the root of the runtime.
pub mod generated {
    pub use super::formatter::formatting;
    pub use super::found::{Family, Of, TypeFinder, UnsizedFamily};
    pub use super::ladder::{Pick, token, token_of};
    pub use super::sight::{Deep, See};
    pub use super::walker::{Known, Seen, Sight, Walker, seen, unaligned, watched};
}

/// A type whose values gbt can tell apart without calling any of the user's code.
///
/// Primitives, strings, slices, tuples and the containers, cells and locks of std have it. For your own types,
/// derive it, or put `#[gbt::instrument]` on them.
#[diagnostic::on_unimplemented(
    message = "gbt cannot fingerprint `{Self}`",
    note = "if the type is yours, add `#[derive(gbt::State)]` to it"
)]
pub trait State {
    #[doc(hidden)]
    fn fingerprint(&self, walker: &mut Walker<'_>);
}
