//! The procedural macros of gbt. Use them through the `gbt` crate, which chooses between those that record and
//! those that do nothing.
//!
//! ```
//! #[gbt_macros::unchanged]
//! const fn double(x: u8) -> u8 { 2 * x }
//!
//! const { assert!(double(2) == 4) };
//! ```

mod fields;

#[cfg(feature = "enable")]
use gbt_rewrite::expand::{self, Asker, ExpansionScope};
use proc_macro::TokenStream;

/// Leaves an item as it is, but for the attributes of its fields that only gbt reads.
#[proc_macro_attribute]
pub fn unchanged(_: TokenStream, item: TokenStream) -> TokenStream {
    fields::without_skips(item)
}

/// Derives nothing.
#[proc_macro_derive(Nothing, attributes(gbt))]
pub fn derive_nothing(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// Adds probes to the functions of an item, and lets its types be seen.
#[cfg(feature = "enable")]
#[proc_macro_attribute]
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    fields::without_skips(expand::instrument(arguments, item, ExpansionScope::All))
}

/// Lets the types of an item be seen.
#[cfg(feature = "enable")]
#[proc_macro_attribute]
pub fn instrument_types(arguments: TokenStream, item: TokenStream) -> TokenStream {
    fields::without_skips(expand::instrument(arguments, item, ExpansionScope::Types))
}

/// Marks an item to be left out.
#[cfg(feature = "enable")]
#[proc_macro_attribute]
pub fn skip(arguments: TokenStream, item: TokenStream) -> TokenStream {
    fields::without_skips(expand::skip(arguments, item))
}

/// Records the state of a property.
#[cfg(feature = "enable")]
#[proc_macro]
pub fn property(arguments: TokenStream) -> TokenStream {
    expand::property(arguments, false)
}

/// Records the state of a property, and panics if it does not hold.
#[cfg(feature = "enable")]
#[proc_macro]
pub fn assert_property(arguments: TokenStream) -> TokenStream {
    expand::property(arguments, true)
}

/// Lets a type be fingerprinted.
#[cfg(feature = "enable")]
#[proc_macro_derive(State, attributes(gbt))]
pub fn derive_state(item: TokenStream) -> TokenStream {
    expand::derive_state(item, Asker::User)
}

/// The same, where the attribute asks for it.
#[cfg(feature = "enable")]
#[proc_macro_derive(Seen, attributes(gbt))]
pub fn derive_seen(item: TokenStream) -> TokenStream {
    expand::derive_state(item, Asker::Gbt)
}
