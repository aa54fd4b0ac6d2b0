//! Turns gbt's site map into probes.
//!
//! Every change to the user's code is one of a list of [`Edits`] to its text.
//!
//! ```
//! let mut edits = gbt_rewrite::Edits::default();
//! edits.replace(2..3, "-");
//! edits.insert(0, "probe(); ");
//! assert_eq!(edits.apply(&gbt_syntax::Source::new("a + b")).text, "probe(); a - b");
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

extern crate proc_macro;

mod alternatives;
mod captures;
mod descriptions;
mod edits;
pub mod expand;
mod probes;
pub mod types;

pub use alternatives::NotingArms;
pub use captures::spared_in_file;
#[cfg(feature = "read")]
pub use descriptions::read::{Descriptions, read_descriptions};
pub use descriptions::{describe_expansion, describe_property};
pub use edits::{ByteOrigin, EditId, Edits, Rewritten};
pub use probes::ProbeWriter;
