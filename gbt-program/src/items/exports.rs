//! From definitions to the paths by which other crates name them.

use super::{CrateId, Def, Exposure, Items, ModuleId, Namespace};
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

impl PublicPath {
    fn with(&self, exposure: Exposure) -> Self {
        Self { is_hidden: self.is_hidden || exposure.is_hidden, ..self.clone() }
    }
}

impl Items {
    /// The paths to `def` in the crate of `module`, shortest first. Each module on the way goes by its own shortest.
    pub fn public_paths(&self, module: ModuleId, def: &Def) -> &[PublicPath] {
        let krate = self[module].krate;
        self[krate].exports.get_or_init(|| self.exports(krate)).get(def).map_or(&[], Vec::as_slice)
    }

    /// Walks the public names breadth first.
    fn exports(&self, krate: CrateId) -> HashMap<Def, Vec<PublicPath>> {
        let (root, compilation) = (self[krate].root, &self[krate].compilation);
        let (mut exports, mut seen) = (HashMap::<Def, Vec<PublicPath>>::new(), HashSet::new());
        let start = PublicPath { names: vec![compilation.name.clone()], through: root, is_hidden: false };
        // Each module, with the path of the one that offers its names: itself, or one that has a glob of it.
        let mut pending =
            VecDeque::from_iter((compilation.kind == CratePurpose::Library).then_some((root, start)));
        while let Some((module, outer)) = pending.pop_front() {
            if self[module].krate != krate || !seen.insert((module, outer.through, outer.is_hidden)) {
                continue;
            }
            for (space, name, def, exposure) in self.public_names(module) {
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
            for glob in self[module].globs.iter().filter(|glob| glob.exposure.is_exported()) {
                if let Some(Def::Module(inner)) = glob.target {
                    pending.push_front((inner, outer.with(glob.exposure)));
                }
            }
        }
        exports
    }

    /// What `module` defines or imports by name, for other crates too.
    fn public_names(&self, module: ModuleId) -> Vec<(Namespace, &str, Def, Exposure)> {
        let mut found = Vec::new();
        for space in Namespace::ALL {
            for (name, (def, exposure)) in &self[module].names[space as usize] {
                found.push((space, name.as_str(), def.clone(), *exposure));
            }
        }
        found.retain(|(.., exposure)| exposure.is_exported());
        for import in self[module].imports.iter().filter(|import| import.exposure.is_exported()) {
            for space in Namespace::ALL {
                let def = self.resolve_import(module, &import.path, space);
                found.extend(def.map(|def| (space, import.name.as_str(), def, import.exposure)));
            }
        }
        found
    }
}
