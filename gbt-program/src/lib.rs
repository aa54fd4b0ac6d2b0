//! What gbt knows of a whole crate: its modules, names, types and calls.
//!
//! A [`Program`] is one [`Compilation`] of one crate, read with the `cfg` that rustc had. Its [`Items`] resolve
//! names, and a [`CallGraph`] says what may run what. Those hold `syn` trees, so use them inside
//! [`gbt_syntax::with_stack`]. [`BuildSource`] and [`CrateOutline`] answer in plain data, which can cross threads.
//!
//! ```
//! use gbt_program::{Def, Namespace, Program};
//!
//! let text = "mod a { pub use std::fs::write as put; } use a::*;";
//! let program = Program::from_text(text, &gbt_syntax::Cfg::from_lines(["unix"]));
//! let root = program.items().module_at("src/lib.rs", text.len()).unwrap();
//! let path = ["std", "fs", "write"].map(String::from).to_vec();
//! assert_eq!(program.items().resolve_name(root, "put", Namespace::Value), Def::External(path));
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod assertions;
mod build_source;
mod calls;
mod cfg_coverage;
mod code_hash;
mod compilation;
mod effects;
mod items;
mod landmarks;
mod macro_scope;
mod macros;
mod mentions;
mod noise;
mod outline;
mod process_state;
mod program;
mod queries;
pub mod syntax;
mod turns;

pub use assertions::AssertionCall;
pub use build_source::{BuildSource, QuotedNames};
pub use calls::{CallGraph, CallNode, NodeCode};
pub use cfg_coverage::line_that_tests_coverage;
pub use code_hash::code_hash;
pub use compilation::{Compilation, CratePurpose};
pub use effects::{is_transparent, mentions_effect};
pub use items::*;
pub use landmarks::Landmarks;
pub use macros::Treatment;
pub use noise::noise_in;
pub use outline::{
    CrateOutline, Declarations, FileReads, FunctionOutline, FunctionPurpose, ItemOutline,
    differ_in_layout_only,
};
pub use process_state::StateUsers;
pub use program::{Program, link, link_all, may_lack_std};
