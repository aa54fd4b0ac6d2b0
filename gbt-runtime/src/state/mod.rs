//! States: fingerprints of the values that go into a call, through its points, and out of it.

mod call;
mod digest;
mod impls;
mod printer;

pub use call::{Call, dead, opaque_output, out, outcome, value};
pub use digest::Digest;
pub use printer::{Printer, Token};

/// A type whose values gbt can tell apart without calling any of the user's code.
///
/// Primitives, strings, slices, tuples and the usual containers of std have it. Derive it for your own types.
#[diagnostic::on_unimplemented(
    message = "gbt cannot fingerprint `{Self}`",
    note = "if the type is yours, add `#[derive(gbt::State)]` to it"
)]
pub trait State {
    #[doc(hidden)]
    fn fingerprint(&self, digest: &mut Digest);
}
