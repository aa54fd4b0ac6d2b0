//! Search-based test generation for gbt.
