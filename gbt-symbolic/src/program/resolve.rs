//! From paths to definitions, and from definitions back to paths.

use std::collections::VecDeque;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Namespace {
    Type,
    Value,
}

/// The lookups in progress. Globs may import each other in a circle.
type Pending = Vec<(ModuleId, Namespace, String)>;

impl Program {
    /// What a path means in a module. `None` if it leads into a type, as `Point::new` does.
    pub(crate) fn resolve(&self, module: ModuleId, path: &[String], space: Namespace) -> Option<Def> {
        self.walk(module, path, space, &mut Vec::new())
    }

    fn walk(
        &self,
        module: ModuleId,
        path: &[String],
        space: Namespace,
        pending: &mut Pending,
    ) -> Option<Def> {
        let (name, before) = path.split_last()?;
        if before.is_empty() {
            return Some(self.first_segment(module, name, space, pending));
        }
        let container = self.walk(module, before, Namespace::Type, pending)?;
        self.inside(&container, name, space, module, pending)
    }

    fn first_segment(&self, module: ModuleId, name: &str, space: Namespace, pending: &mut Pending) -> Def {
        let named = self.named_module(module);
        let root = self.ancestors(module).last().unwrap_or(module);
        let std = self.libraries["std"];
        match name {
            "crate" => return Def::Module(root),
            "self" => return Def::Module(named),
            "super" => return Def::Module(self.named_module(self[named].parent.unwrap_or(root))),
            "std" | "core" | "alloc" => return Def::Module(std),
            _ => {}
        }
        let visible = self.ancestors(module).take_while(|&inner| inner != named).chain([named]);
        let local = visible.into_iter().find_map(|inner| self.lookup(inner, name, space, inner, pending));
        let library =
            || self.libraries.get(name).filter(|_| space == Namespace::Type).map(|&id| Def::Module(id));
        local
            .or_else(library)
            .or_else(|| {
                let (Def::Module(prelude), _) = self[std].names.get(&(Namespace::Type, "prelude".into()))?
                else {
                    return None;
                };
                self.lookup(*prelude, name, space, module, pending)
            })
            // In edition 2015, imports and paths that start with `::` start at the root.
            .or_else(|| self.lookup(root, name, space, module, pending))
            .unwrap_or_else(|| Def::External(name.to_owned()))
    }

    fn named_module(&self, module: ModuleId) -> ModuleId {
        self.ancestors(module).find(|&id| self[id].kind != ModuleKind::Body).unwrap_or(module)
    }

    fn inside(
        &self,
        outer: &Def,
        name: &str,
        space: Namespace,
        from: ModuleId,
        pending: &mut Pending,
    ) -> Option<Def> {
        match *outer {
            Def::Module(module) if name == "super" => self[module].parent.map(Def::Module),
            Def::Module(module) => self
                .lookup(module, name, space, from, pending)
                .or_else(|| self.is_std(module).then(|| Def::External(format!("std::{name}")))),
            Def::Adt(id) if self[id].is_enum => self[id].variant(name).map(|index| Def::Variant(id, index)),
            Def::External(ref path) => Some(Def::External(format!("{path}::{name}"))),
            _ => None,
        }
    }

    fn lookup(
        &self,
        module: ModuleId,
        name: &str,
        space: Namespace,
        from: ModuleId,
        pending: &mut Pending,
    ) -> Option<Def> {
        let visible =
            |visibility| visibility > Visibility::Private || self.ancestors(from).any(|id| id == module);
        if let Some((def, visibility)) = self[module].names.get(&(space, name.to_owned())) {
            return visible(*visibility).then(|| def.clone());
        }
        let key = (module, space, name.to_owned());
        if pending.contains(&key) {
            return None;
        }
        pending.push(key);
        let imports = || self[module].imports.iter().filter(|import| visible(import.visibility));
        let named: Vec<Def> = imports()
            .filter(|import| import.name.as_deref() == Some(name))
            .filter_map(|import| self.walk(module, &import.path, space, pending))
            .collect();
        let found = match named.as_slice() {
            [] => imports().filter(|import| import.name.is_none()).find_map(|glob| {
                let container = self.walk(module, &glob.path, Namespace::Type, pending)?;
                let opaque = matches!(container, Def::External(_));
                let def = self.inside(&container, name, space, module, pending).filter(|_| !opaque)?;
                (def != Def::External(format!("std::{name}"))).then_some(def)
            }),
            [first, rest @ ..] if rest.iter().all(|def| def == first) => Some(first.clone()),
            _ => Some(Def::External(format!("self::{name}"))),
        };
        pending.pop();
        found
    }

    /// The shortest path by which another crate can name an item of the crate of `module`.
    pub(crate) fn public_path(
        &self,
        module: ModuleId,
        def: &Def,
        name: &str,
        space: Namespace,
    ) -> Option<Vec<String>> {
        let root =
            self.ancestors(module).last().filter(|_| self[self[module].krate].kind == CrateKind::Library)?;
        // The library model has no private access to the workspace, so it sees what another crate sees.
        let outside = self.libraries["std"];
        let mut queue = VecDeque::from([(root, vec![self[root].name.clone()])]);
        while let Some((module, path)) = queue.pop_front() {
            let extended = |name: &str| [path.clone(), vec![name.to_owned()]].concat();
            let exported = match self[module].names.get(&(space, name.to_owned())) {
                Some((_, visibility)) => *visibility == Visibility::Public,
                None => self[module].imports.iter().any(|import| {
                    import.visibility == Visibility::Public
                        && import.name.as_deref().is_none_or(|it| it == name)
                }),
            };
            if exported && self.lookup(module, name, space, outside, &mut Vec::new()).as_ref() == Some(def) {
                return Some(extended(name));
            }
            let mut children: Vec<_> = (self[module].names.iter())
                .filter_map(|((_, name), entry)| match *entry {
                    (Def::Module(child), Visibility::Public) if !self[child].is_test => {
                        Some((child, extended(name)))
                    }
                    _ => None,
                })
                .collect();
            children.sort();
            queue.extend(children);
        }
        None
    }

    /// The path of a module, starting with its crate's name. `None` inside a function's body.
    pub(crate) fn module_path(&self, module: ModuleId) -> Option<Vec<String>> {
        let names = self
            .ancestors(module)
            .map(|id| (self[id].kind != ModuleKind::Body).then(|| self[id].name.clone()));
        let mut path: Vec<String> = names.collect::<Option<_>>()?;
        path.reverse();
        Some(path)
    }
}
