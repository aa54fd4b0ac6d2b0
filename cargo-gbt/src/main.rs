//! The cargo gbt command: coverage, mutation testing and test generation on stable Rust.

fn main() {}
