//! Reads Rust source into gbt's site map.
//!
//! [`SourceFile`] finds the functions of one file, and [`CoveragePlan`] what to count in each. Nothing here
//! touches the file system: the caller supplies the text. syn's trees cannot leave their thread, and deep
//! ones need a deep stack, so do the work inside [`with_stack`].
//!
//! ```
//! use gbt_syntax::{Cfg, FileContext, SourceFile};
//!
//! let context = FileContext::new("src/lib.rs", "demo", Cfg::from_lines(["unix"]));
//! let file = SourceFile::parse("fn kept() {} #[cfg(windows)] fn removed() {}", &context).unwrap();
//! assert_eq!(Vec::from_iter(file.functions.iter().map(|function| &function.name)), ["demo::kept"]);
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod alternatives;
mod attributes;
#[cfg(feature = "body")]
pub mod body;
mod cfg;
mod comments;
mod discover;
mod file_names;
mod leaves;
mod macros;
mod parts;
mod pieces;
mod plan;
mod ranges;
mod source;
mod stack;
mod unsafety;
mod wiring;

pub use alternatives::{
    MatchForm, OrPattern, PatternText, PatternWord, is_plain_place, may_bind, or_patterns,
};
pub use attributes::{
    any_meta, expr_attributes, has_attribute, has_foreign_attribute, marks_test, shared_attributes,
};
pub use cfg::{Cfg, Presence};
pub use discover::{
    ChildFile, ChildKind, CodeKind, FileContext, Function, MethodOwner, OwnType, Role, SourceFile, TypeSite,
    hash_tokens, is_metavariable, is_punct, is_stand_in_call, is_word, repeater,
};
pub use file_names::{FileNames, normalize_path};
pub use leaves::{DecisionLeaf, Leaves};
pub use macros::{MacroArguments, macro_name};
pub use parts::{
    TypeParts, any_token, assigns, bare_name, bound_names, does_nothing, first_offset, is_capitalised,
    is_comparison, is_inert, is_variable_name, last_name, mentions, parameter_type, pattern_names,
    split_guard, start_with_attributes, stmt_attributes, unparenthesized,
};
pub use pieces::{Piece, called_name, is_known_to_quote, is_well_known};
pub use plan::{
    Action, Afterwards, Anchor, CountedAlternatives, Counting, CoveragePlan, CoverageProbe, FlowStep,
    Observed, ParameterName, PathStep, PlannedPart, Recorded, Retest, SampledParameter, SampledResult,
    Scratch, Spared, formatter,
};
pub use ranges::{block_range, expr_range, range_of, stmt_range};
pub use source::Source;
pub use stack::{MAX_DEPTH, with_stack};
pub use unsafety::{has_effects_on_control, stands_in_unsafe};
