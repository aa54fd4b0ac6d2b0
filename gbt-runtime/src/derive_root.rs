//! The root of `__gbt_derive`: the derives that the command line puts on a workspace's types.

extern crate proc_macro;

#[path = "../rewrite/derive.rs"]
mod derive;

use derive::{Asker, derive_state};
use proc_macro::TokenStream;

/// For the probes of coverage and states.
#[proc_macro_derive(Sampled, attributes(gbt))]
pub fn sampled(item: TokenStream) -> TokenStream {
    derive_state(item, "extern crate __gbt;", Asker::Gbt)
}

/// For the probes that follow a mutant's error.
#[proc_macro_derive(Traced, attributes(gbt))]
pub fn traced(item: TokenStream) -> TokenStream {
    derive_state(item, "extern crate __gbt_propagation as __gbt;", Asker::Gbt)
}
