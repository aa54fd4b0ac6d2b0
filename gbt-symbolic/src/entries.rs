//! Where execution starts when it is to reach a function.

use std::collections::BTreeSet;

use gbt_program::syntax::identifiers;
use gbt_program::{FnId, Items, Visibility};

/// With more callers than this, a function is analysed alone.
const MAX_ENTRIES: usize = 8;

/// The ways into a private function.
pub(crate) struct Entries {
    /// The functions that are public or that tests call, and that can lead to it.
    pub functions: Vec<FnId>,
    /// The names of all functions on those ways, its own included.
    pub on_the_way: BTreeSet<String>,
}

/// The callers that stand between a private function and its users, found by name and so generously.
/// `None` if the function is itself called from outside, or if its callers cannot all be listed.
pub(crate) fn entries(items: &Items, target: FnId) -> Option<Entries> {
    let is_public = |id: FnId| items[id].exposure.visibility == Visibility::Public;
    if is_public(target) || items[target].exposure.is_test {
        return None;
    }
    let krate = items[items[target].module].krate;
    let in_crate = items.function_ids().filter(|&id| items[items[id].module].krate == krate);
    let mentions: Vec<(FnId, BTreeSet<String>)> =
        in_crate.map(|id| (id, identifiers(&items[id].body))).collect();
    let (mut functions, mut seen, mut pending) = (Vec::new(), BTreeSet::from([target]), vec![target]);
    while let Some(id) = pending.pop() {
        let name = &items[id].name;
        let callers: Vec<FnId> =
            mentions.iter().filter(|(_, names)| names.contains(name)).map(|(caller, _)| *caller).collect();
        let is_entry = is_public(id)
            || callers.iter().all(|&caller| caller == id)
            || callers.iter().any(|&caller| items[caller].exposure.is_test)
            || items.is_named_outside_functions(name);
        if is_entry {
            functions.push(id);
        } else {
            pending.extend(callers.into_iter().filter(|&caller| seen.insert(caller)));
        }
    }
    functions.sort();
    let usable = (1..=MAX_ENTRIES).contains(&functions.len()) && !functions.contains(&target);
    usable.then(|| Entries { functions, on_the_way: seen.iter().map(|&id| items[id].name.clone()).collect() })
}
