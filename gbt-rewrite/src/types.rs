//! Putting the derive of `State` on a type.

use crate::Edits;
use gbt_syntax::{OwnType, SourceFile};

/// The source that this crate shares with the [crate of derives](gbt_model::DERIVE_CRATE).
pub const DERIVE_SOURCE: &str = include_str!("expand/derive.rs");

/// Puts the derive at `path` on `own`, a type in `file`, with the marks that it reads. If it `replaces_users`, the
/// user's own derive gives way, in whichever order the two expand.
pub fn add_derive(file: &SourceFile, own: &OwnType, path: &str, replaces_users: bool, edits: &mut Edits) {
    let mark = if replaces_users { "#[gbt(seen)] " } else { "" };
    edits.insert(own.head, format!("#[derive({path})] {mark}"));
    for field in file.skipped_fields(own) {
        edits.insert(field, " #[gbt(skip)] ");
    }
}
