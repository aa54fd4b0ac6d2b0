//! From definitions to the paths by which other crates name them.

use super::{CrateId, Def, Exposure, Items, ModuleId, Namespace, Visibility};
use crate::CratePurpose;
use std::collections::{HashMap, HashSet, VecDeque};

/// A path by which other crates can name an item.
#[derive(Clone, Debug)]
pub struct PublicPath {
    /// Its names, starting with the crate's.
    pub names: Vec<String>,
    /// The module that its last name is looked up in.
    pub through: ModuleId,
    /// Whether some step of it has `#[doc(hidden)]`.
    pub is_hidden: bool,
}

/// How the code of a crate names one of its items. The names start after `crate`.
#[derive(Clone, Debug)]
pub struct InnerPath {
    /// The way to where it is defined.
    pub own: Vec<String>,
    /// The way that the most code can take. `pub(super)` and `pub(in …)` are taken for `pub(crate)`.
    pub usual: Vec<String>,
    /// The module whose code that is.
    pub seen_in: ModuleId,
}

impl PublicPath {
    fn with(&self, exposure: Exposure) -> Self {
        Self { is_hidden: self.is_hidden || exposure.is_hidden, ..self.clone() }
    }
}

impl Items {
    /// The paths to `def` in the crate of `module`, shortest first. Each module on the way goes by its own shortest.
    pub fn public_paths(&self, module: ModuleId, def: &Def) -> &[PublicPath] {
        let krate = self[module].krate;
        self[krate]
            .exports
            .get_or_init(|| self.exports(krate, Visibility::Public))
            .get(def)
            .map_or(&[], Vec::as_slice)
    }

    /// For each item outside the functions of the crate of `root`, the paths within that crate.
    pub fn inner_paths(&self, root: ModuleId) -> HashMap<Def, InnerPath> {
        let (everywhere, mut found) =
            (self.exports(self[root].krate, Visibility::Restricted), HashMap::new());
        let mut pending = vec![(root, Vec::new(), root)];
        while let Some((module, path, seen_in)) = pending.pop() {
            for (name, (def, exposure)) in self[module].names.iter().flatten() {
                let own = [&path[..], std::slice::from_ref(name)].concat();
                let seen_in = if exposure.visibility == Visibility::Private { module } else { seen_in };
                let (usual, seen_in) = match everywhere.get(def).and_then(|paths| paths.first()) {
                    _ if let Def::Module(inner) = def => {
                        pending.push((*inner, own, seen_in));
                        continue;
                    }
                    Some(path) => (path.names[1..].to_vec(), root),
                    None => (own.clone(), seen_in),
                };
                found.insert(def.clone(), InnerPath { own, usual, seen_in });
            }
        }
        found
    }

    /// Walks breadth first the names that have at `least` some visibility. The whole crate sees those of its root.
    fn exports(&self, krate: CrateId, least: Visibility) -> HashMap<Def, Vec<PublicPath>> {
        let (root, compilation) = (self[krate].root, &self[krate].compilation);
        let (mut exports, mut seen) = (HashMap::<Def, Vec<PublicPath>>::new(), HashSet::new());
        let start = PublicPath { names: vec![compilation.name.clone()], through: root, is_hidden: false };
        // Each module, with the path of the one that offers its names: itself, or one that has a glob of it.
        let is_inside = least < Visibility::Public;
        let mut pending = VecDeque::from_iter(
            (is_inside || compilation.kind == CratePurpose::Library).then_some((root, start)),
        );
        while let Some((module, outer)) = pending.pop_front() {
            if self[module].krate != krate || !seen.insert((module, outer.through, outer.is_hidden)) {
                continue;
            }
            let is_seen = |exposure: Exposure| !exposure.is_test && exposure.visibility >= least;
            let is_own =
                |exposure: Exposure| is_seen(exposure) || is_inside && module == root && !exposure.is_test;
            for (space, name, def, exposure) in self.seen_names(module, &is_own, &is_seen) {
                let is_shadowed = module != outer.through
                    && self.name_in(outer.through, name, space).as_ref() != Some(&def);
                if is_shadowed || name == "_" {
                    continue;
                }
                let mut path = outer.with(exposure);
                path.names.push(name.to_owned());
                match def {
                    Def::Module(inner) => pending.push_back((inner, PublicPath { through: inner, ..path })),
                    def => exports.entry(def).or_default().push(path),
                }
            }
            for glob in self[module].globs.iter().filter(|glob| is_seen(glob.exposure)) {
                if let Some(Def::Module(inner)) = glob.target {
                    pending.push_front((inner, outer.with(glob.exposure)));
                }
            }
        }
        exports
    }

    /// What `module` defines, if that `is_own`, or imports by name, if that `is_seen`.
    fn seen_names(
        &self,
        module: ModuleId,
        is_own: &dyn Fn(Exposure) -> bool,
        is_seen: &dyn Fn(Exposure) -> bool,
    ) -> Vec<(Namespace, &str, Def, Exposure)> {
        let mut found = Vec::new();
        for space in Namespace::ALL {
            for (name, (def, exposure)) in &self[module].names[space as usize] {
                found.push((space, name.as_str(), def.clone(), *exposure));
            }
        }
        found.retain(|(.., exposure)| is_own(*exposure));
        for import in self[module].imports.iter().filter(|import| is_seen(import.exposure)) {
            for space in Namespace::ALL {
                let def = self.resolve_import(module, &import.path, space);
                found.extend(def.map(|def| (space, import.name.as_str(), def, import.exposure)));
            }
        }
        found
    }
}
