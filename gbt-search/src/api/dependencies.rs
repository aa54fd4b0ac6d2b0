//! The other crates that a test can use.

use std::collections::{BTreeMap, BTreeSet};

/// What is known of a package's dependencies, by the names that code has for them.
#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    /// Those that its tests can name, each with the features that are on.
    pub features: BTreeMap<String, BTreeSet<String>>,
    /// Those that may use files, the network or other processes in any of their functions.
    pub worldly: BTreeSet<String>,
}
