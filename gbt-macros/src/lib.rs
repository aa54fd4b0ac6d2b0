//! The procedural macros of gbt. Use them through the `gbt` crate, which chooses between those that record and
//! those that do nothing.
//!
//! ```
//! #[gbt_macros::unchanged]
//! const fn double(x: u8) -> u8 { 2 * x }
//!
//! const { assert!(double(2) == 4) };
//! ```

#[cfg(feature = "enable")]
use gbt_rewrite::expand;
use proc_macro::TokenStream;

/// Leaves an item as it is.
#[proc_macro_attribute]
pub fn unchanged(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Derives nothing.
#[proc_macro_derive(Nothing)]
pub fn derive_nothing(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// Adds probes to an item.
#[cfg(feature = "enable")]
#[proc_macro_attribute]
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::instrument(arguments, item)
}

/// Marks an item to be left out.
#[cfg(feature = "enable")]
#[proc_macro_attribute]
pub fn skip(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::skip(arguments, item)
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
#[proc_macro_derive(State)]
pub fn derive_state(item: TokenStream) -> TokenStream {
    expand::derive_state(item)
}
