//! Where execution starts when it is to reach a function.

use std::collections::BTreeSet;

use super::syntax::identifiers;
use super::{FnId, Program, Visibility};

/// With more callers than this, a function is analysed alone.
const MAX_ENTRIES: usize = 8;

/// The ways into a private function.
pub(crate) struct Entries {
    /// The functions that are public or that tests call, and that can lead to it.
    pub functions: Vec<FnId>,
    /// The names of all functions on those ways, its own included.
    pub on_the_way: BTreeSet<String>,
}

impl Program {
    /// The callers that stand between a private function and its users, found by name and so generously.
    /// `None` if the function is itself called from outside, or if its callers cannot all be listed.
    pub(crate) fn entries(&self, target: FnId) -> Option<Entries> {
        if self[target].visibility == Visibility::Public || self[target].is_test {
            return None;
        }
        let krate = self[self[target].module].krate;
        let in_crate = self.function_ids().filter(|&id| self[self[id].module].krate == krate);
        let mentions: Vec<(FnId, BTreeSet<String>)> =
            in_crate.map(|id| (id, identifiers(&self[id].body))).collect();
        let (mut functions, mut seen, mut pending) = (Vec::new(), BTreeSet::from([target]), vec![target]);
        while let Some(id) = pending.pop() {
            let name = &self[id].name;
            let callers: Vec<FnId> =
                mentions.iter().filter(|(_, names)| names.contains(name)).map(|it| it.0).collect();
            let is_entry = self[id].visibility == Visibility::Public
                || callers.iter().all(|&caller| caller == id)
                || callers.iter().any(|&caller| self[caller].is_test)
                || self.is_named_outside_functions(name);
            if is_entry {
                functions.push(id);
            } else {
                pending.extend(callers.into_iter().filter(|&caller| seen.insert(caller)));
            }
        }
        functions.sort();
        let usable = (1..=MAX_ENTRIES).contains(&functions.len()) && !functions.contains(&target);
        usable.then(|| Entries {
            functions,
            on_the_way: seen.iter().map(|&id| self[id].name.clone()).collect(),
        })
    }

    /// Whether a function may be called in a way that its name does not show.
    fn is_named_outside_functions(&self, name: &str) -> bool {
        let mut imports = self.modules.iter().flat_map(|module| &module.imports);
        self.mentioned_in_macros.contains(name)
            || self.consts.iter().any(|constant| identifiers(&constant.value).contains(name))
            || imports
                .any(|it| it.path.last().is_some_and(|last| last == name && it.name.as_ref() != Some(last)))
    }
}
