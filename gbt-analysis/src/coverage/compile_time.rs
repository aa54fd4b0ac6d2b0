//! The items that only the compiler ran, to compute constants. No test can be asked to cover them.

use super::items::{Item, items};
use gbt_model::{Criterion, FunctionMap, FunctionRecording, add_counters};

/// For each item of `map`, whether only the compiler ran it: the tests made `sum`, and the compiler counted `evaluated`.
///
/// What lies in a statement that only the compiler started is its affair too, but for statements that never ran at all.
pub(super) fn compiler_only(map: &FunctionMap, sum: &FunctionRecording, evaluated: &[u64]) -> Vec<bool> {
    let mut both = sum.clone();
    add_counters(&mut both.counters, evaluated);
    let pairs = Vec::from_iter(items(map, sum).into_iter().zip(items(map, &both)));
    let is_compilers = |(tested, all): &(Item, Item)| all.is_covered() && !tested.is_covered();
    let is_in_compilers_statement = |item: &Item| {
        let mut around =
            pairs.iter().filter(|(other, _)| other.line().is_some() && other.span.contains(item.span.start));
        item.line().is_none()
            && item.criterion != Criterion::Block
            && around.next_back().is_some_and(is_compilers)
    };
    pairs.iter().map(|pair| is_compilers(pair) || is_in_compilers_statement(&pair.0)).collect()
}
