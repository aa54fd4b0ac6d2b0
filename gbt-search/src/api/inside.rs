//! The view from inside a crate: what its unit tests can use, and from which modules.
//!
//! The harness links a build in which everything is public. So it is here that privacy is kept.

use super::{Api, Callable, CallableId, CallableUse, Intrusion, Scope, template};
use gbt_model::generation::{Access, Check};
use gbt_program::{Def, InnerPath, Items, ModuleId};
use std::collections::{BTreeMap, HashMap};

/// What the harness calls the crate, where no public path leads to an item.
pub const INSIDE_CRATE: &str = "gbt_inside";

/// An item that a test can name. Its `path` starts at `root`.
#[derive(Clone, Debug)]
pub(crate) struct InnerItem {
    pub def: Def,
    pub root: ModuleId,
    pub path: InnerPath,
    scope: Scope,
    intrusion: Intrusion,
}

/// The items of the crate and of its integration tests. Seen from outside, there are none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inside {
    pub root: Option<ModuleId>,
    parents: BTreeMap<ModuleId, ModuleId>,
    /// By the paths that the harness has for them.
    pub items: BTreeMap<String, InnerItem>,
    paths: HashMap<Def, String>,
}

impl Inside {
    /// `outer_path` gives the path that the harness would have from outside.
    pub fn of(items: &Items, outer_path: impl Fn(&Def) -> Option<String>) -> Self {
        let parents = items.module_ids().filter_map(|id| Some((id, items[id].parent?))).collect();
        let mut inside = Self { root: items.roots().next(), parents, ..Self::default() };
        for root in items.roots().filter(|root| Some(*root) == inside.root || items[*root].is_test) {
            for (def, path) in items.inner_paths(root) {
                let is_test = super::helpers::home_of(items, &def).is_some_and(|home| items[home].is_test);
                let (name, scope, intrusion) = match outer_path(&def) {
                    Some(name) => (name, is_test.then_some(path.seen_in), Intrusion::None),
                    None if Some(root) != inside.root => continue,
                    None => {
                        let intrusion = if is_test { Intrusion::None } else { Intrusion::Private };
                        (format!("{INSIDE_CRATE}::{}", path.own.join("::")), Some(path.seen_in), intrusion)
                    }
                };
                inside.paths.insert(def.clone(), name.clone());
                inside.items.insert(name, InnerItem { def, root, path, scope, intrusion });
            }
        }
        inside
    }

    pub fn path_of(&self, def: &Def) -> Option<String> {
        self.paths.get(def).cloned()
    }

    /// Whether code in `module` can use what has this `scope`.
    pub fn sees(&self, module: ModuleId, scope: Scope) -> bool {
        let mut around = std::iter::successors(Some(module), |inner| self.parents.get(inner).copied());
        scope.is_none_or(|scope| around.any(|outer| outer == scope))
    }

    /// The scope of a test that needs both, if there can be one.
    pub fn narrow(&self, one: Scope, other: Scope) -> Option<Scope> {
        match (one, other) {
            (None, scope) | (scope, None) => Some(scope),
            (Some(inner), outer) if self.sees(inner, outer) => Some(one),
            (outer, Some(inner)) => self.sees(inner, outer).then_some(other),
        }
    }
}

impl Api {
    /// Gives each callable the scopes of the paths that a test of it may write.
    pub(super) fn settle_scopes(&mut self) {
        for id in self.ids() {
            let Callable { template, parameters, scope, intrusion, .. } = &self[id];
            let types = String::from_iter(parameters.iter().map(|parameter| self.rust(&parameter.ty)));
            let (mut scope, mut intrusion) = (Some(*scope), *intrusion);
            template::map_paths(&format!("{template}{types}"), |path| {
                if let Some(item) = self.inside.items.get(path.trim_start_matches('+')) {
                    scope = scope.and_then(|scope| self.inside.narrow(scope, item.scope));
                    intrusion = intrusion.max(item.intrusion);
                }
                String::new()
            });
            let is_made = |object| {
                self.callables
                    .iter()
                    .any(|other| other.is_call() && other.makes.iter().any(|(made, _)| *made == object))
            };
            if intrusion == Intrusion::Forged && !self[id].result.object().is_some_and(is_made) {
                intrusion = Intrusion::Private;
            }
            let callable = &mut self.callables[id.0];
            (callable.scope, callable.intrusion) = (scope.flatten(), intrusion);
            callable.refused.extend(scope.is_none().then_some(CallableUse::Call));
        }
        self.settle();
    }

    /// The same callables under the same numbers, of which only those are called that go no further than `most`.
    pub(crate) fn up_to(&self, most: Intrusion) -> Self {
        let mut api = self.clone();
        let beyond = api.callables.iter_mut().filter(|callable| callable.intrusion > most);
        beyond.for_each(|callable| callable.refused.push(CallableUse::Call));
        api.settle();
        api
    }

    /// The scope of a test that uses all of `used`, if there can be one.
    pub(crate) fn scope_of(&self, used: impl IntoIterator<Item = CallableId>) -> Option<Scope> {
        used.into_iter().try_fold(None, |scope, id| self.inside.narrow(scope, self[id].scope))
    }
}

/// The fields, variants and getters through which `check` looks.
pub(crate) fn views_in(check: &Check) -> impl Iterator<Item = CallableId> {
    check.path.iter().filter_map(|access| {
        if let Access::View(view) = access { Some(CallableId(*view as usize)) } else { None }
    })
}
