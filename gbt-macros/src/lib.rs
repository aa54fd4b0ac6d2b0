//! The attribute and property macros of gbt.
