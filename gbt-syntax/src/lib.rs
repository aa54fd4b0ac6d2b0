//! Reads Rust source into gbt's site map.
