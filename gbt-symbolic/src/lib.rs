//! Bounded symbolic execution of Rust for gbt.
