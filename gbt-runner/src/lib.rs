//! Drives Cargo, rustc and test processes for gbt, and keeps its store.
