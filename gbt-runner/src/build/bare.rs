//! Programs without std, which cannot hold gbt's runtime: std's panic handler would clash with their own.
//!
//! Such a program must abort on a panic, and tests must unwind, so Cargo compiles its crates twice. The copies that
//! abort are left as they are, and the others are measured.

use super::BuiltUnit;
use crate::Listener;
use std::collections::BTreeSet;

/// Forgets that a crate was left as it is, where another copy of it was rewritten, and says what that misses.
pub fn prefer_copies_with_std<O>(units: &mut [BuiltUnit<O>], listener: &dyn Listener) {
    let with_std: BTreeSet<_> =
        units.iter().filter(|unit| !unit.lacks_std).map(|unit| unit.target.label()).collect();
    let mut labels = BTreeSet::new();
    for unit in units.iter_mut().filter(|unit| unit.lacks_std && with_std.contains(&unit.target.label())) {
        labels.extend(unit.output.take().map(|_| unit.target.label()));
    }
    if !labels.is_empty() {
        let labels = Vec::from_iter(labels).join(", ");
        listener.warn(&format!(
            "a program without std cannot hold gbt's runtime, so what it runs of {labels} is neither counted nor mutated"
        ));
    }
}
