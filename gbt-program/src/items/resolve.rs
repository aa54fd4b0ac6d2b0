//! From paths to definitions.

use super::{Def, Exposure, GlobImport, Items, ModuleId, ModuleKind, Namespace, Visibility};
use crate::syntax::segments;
use std::collections::BTreeSet;

impl Items {
    /// What `path` means in `module`. `None` if it leads into a type, as `Point::new` does, or to nothing known.
    pub fn resolve(&self, module: ModuleId, path: &syn::Path, space: Namespace) -> Option<Def> {
        self.resolve_prefix(module, path, path.segments.len(), space)
    }

    /// What the first `length` names of `path` mean in `module`.
    pub fn resolve_prefix(
        &self,
        module: ModuleId,
        path: &syn::Path,
        length: usize,
        space: Namespace,
    ) -> Option<Def> {
        let start = if path.leading_colon.is_some() { PathStart::Outside } else { PathStart::Here };
        Resolver::new(self).walk(module, segments(path).get(..length)?, space, start)
    }

    /// What the bare `name` means in `module`.
    pub fn resolve_name(&self, module: ModuleId, name: &str, space: Namespace) -> Def {
        Resolver::new(self).first_name(module, name, space, PathStart::Here)
    }

    /// What `names`, which were found among tokens, mean in `module`, or else the type that they lead into.
    ///
    /// A module that a macro declares counts for nothing here: the macro may as well import another crate's.
    pub(crate) fn resolve_mention(
        &self,
        module: ModuleId,
        names: &[String],
        space: Namespace,
    ) -> Option<Def> {
        // Tokens do not tell an import, or a path after `::`, from any other path.
        let start = if names.len() > 1 { PathStart::HereOrRoot } else { PathStart::Here };
        let mut resolver = Resolver { enters_doubtful: false, ..Resolver::new(self) };
        resolver.walk(module, names, space, start).or_else(|| {
            let mut prefixes = (1..names.len()).rev().map(|length| &names[..length]);
            let outer = prefixes.find_map(|prefix| resolver.walk(module, prefix, Namespace::Type, start));
            outer.filter(|def| !matches!(def, Def::Module(_)))
        })
    }

    /// What the imports of `name` bring, in all modules.
    pub(crate) fn imports_of(&self, name: &str, space: Namespace) -> Vec<Def> {
        let mut found = Vec::new();
        for module in (0..self.modules.len()).map(ModuleId) {
            let imports = self[module].imports.iter().filter(|import| import.name == name);
            found.extend(imports.filter_map(|import| self.resolve_import(module, &import.path, space)));
        }
        found
    }

    /// The paths into other crates that `path` may stand for, the likeliest first. There can be several, since
    /// what a glob brings from another crate is not known.
    pub fn external_paths(&self, module: ModuleId, path: &syn::Path, space: Namespace) -> Vec<Vec<String>> {
        let mut paths = match self.resolve(module, path, space) {
            Some(Def::External(plain)) => vec![plain],
            Some(_) => return Vec::new(),
            None => Vec::new(),
        };
        let globs = self.modules.iter().flat_map(|module| &module.globs).filter_map(GlobImport::external);
        let (names, mut tried) = (segments(path), BTreeSet::new());
        for glob in globs.filter(|glob| tried.insert(*glob)) {
            let mut resolver = Resolver { assumed: Some(glob), ..Resolver::new(self) };
            if let Some(Def::External(guess)) = resolver.walk(module, &names, space, PathStart::Here)
                && !paths.contains(&guess)
            {
                paths.push(guess);
            }
        }
        paths
    }

    /// The modules of other crates that `module` imports whole, also by way of the crate's own. A path that
    /// leads to nothing known may be to one, and is given as it is written.
    pub(crate) fn external_globs(&self, module: ModuleId) -> Vec<&[String]> {
        let (mut reached, mut found, mut next) = (vec![(module, module)], Vec::new(), 0);
        while let Some(&(inner, from)) = reached.get(next) {
            next += 1;
            for glob in self[inner].globs.iter().filter(|glob| self.sees(from, inner, glob.exposure)) {
                match &glob.target {
                    Some(Def::External(path)) => found.push(&path[..]),
                    Some(Def::Opaque(_)) | None => found.push(&glob.path),
                    Some(Def::Module(target)) if reached.iter().all(|(known, _)| known != target) => {
                        reached.push((*target, inner));
                    }
                    Some(_) => {}
                }
            }
        }
        found
    }

    /// What an import of `path` in `module` brings.
    pub(super) fn resolve_import(&self, module: ModuleId, path: &[String], space: Namespace) -> Option<Def> {
        Resolver::new(self).walk(module, path, space, PathStart::HereOrRoot)
    }

    /// What `module::name` is, from inside `module`.
    pub(super) fn name_in(&self, module: ModuleId, name: &str, space: Namespace) -> Option<Def> {
        Resolver::new(self).look_up(module, name, space, module)
    }

    pub(super) fn resolve_globs(&mut self) {
        // The path of one glob can start with a name that a later one brings.
        for _ in 0..2 {
            for module in (0..self.modules.len()).map(ModuleId) {
                for index in 0..self[module].globs.len() {
                    let target = match &self[module].globs[index].path[..] {
                        // `use *;` of edition 2015.
                        [] => Some(Def::Module(self[self[module].krate].root)),
                        path => self.resolve_import(module, path, Namespace::Type),
                    };
                    self.modules[module.0].globs[index].target = target;
                }
            }
        }
    }

    /// Whether code in `from` can use what `module` holds with this exposure.
    fn sees(&self, from: ModuleId, module: ModuleId, exposure: Exposure) -> bool {
        exposure.visibility >= self.least_seen(from, module)
    }

    /// The least visibility that something in `module` needs for code in `from` to use it.
    pub fn least_seen(&self, from: ModuleId, module: ModuleId) -> Visibility {
        match self.ancestors(from).any(|outer| outer == module) {
            true => Visibility::Private,
            false if self[from].krate == self[module].krate => Visibility::Restricted,
            false => Visibility::Public,
        }
    }

    fn named_module(&self, module: ModuleId) -> ModuleId {
        self.ancestors(module).find(|&id| self[id].kind != ModuleKind::Body).unwrap_or(module)
    }

    fn parent_module(&self, module: ModuleId) -> Option<ModuleId> {
        Some(self.named_module(self[self.named_module(module)].parent?))
    }

    /// Whether `module` is part of a model of the standard library.
    pub fn is_std(&self, module: ModuleId) -> bool {
        self.libraries.get("std") == Some(&self[self[module].krate].root)
    }
}

impl GlobImport {
    fn external(&self) -> Option<&[String]> {
        if let Some(Def::External(path)) = &self.target { Some(path) } else { None }
    }
}

/// Where the first name of a path is looked for. Edition 2015 starts imports and `::a` at the crate's root.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PathStart {
    Here,
    HereOrRoot,
    /// Among the other crates, and then at the root.
    Outside,
}

struct Resolver<'a> {
    items: &'a Items,
    /// The imports that are being followed, by module and index. `use log::log` would lead to itself.
    pending: Vec<(ModuleId, usize)>,
    /// A glob from another crate, which is taken to bring every name that nothing else does.
    assumed: Option<&'a [String]>,
    /// Whether a name may mean a module that a macro declares.
    enters_doubtful: bool,
}

impl<'a> Resolver<'a> {
    fn new(items: &'a Items) -> Self {
        Self { items, pending: Vec::new(), assumed: None, enters_doubtful: true }
    }

    fn walk(&mut self, module: ModuleId, path: &[String], space: Namespace, start: PathStart) -> Option<Def> {
        let (name, before) = path.split_last()?;
        if before.is_empty() {
            return Some(self.first_name(module, name, space, start));
        }
        let items = self.items;
        match self.walk(module, before, Namespace::Type, start)? {
            Def::Module(outer) if name == "super" => items.parent_module(outer).map(Def::Module),
            Def::Module(outer) => self.look_up(outer, name, space, module).or_else(|| {
                // A model of the standard library has only a part of it.
                let path = items.module_path(outer).filter(|_| items.is_std(outer))?;
                Some(Def::External([path, vec![name.clone()]].concat()))
            }),
            Def::Adt(id) if items[id].is_enum => items[id].variant(name).map(|index| Def::Variant(id, index)),
            Def::External(outer) => Some(Def::External([outer, vec![name.clone()]].concat())),
            _ => None,
        }
    }

    fn first_name(&mut self, module: ModuleId, name: &str, space: Namespace, start: PathStart) -> Def {
        let items = self.items;
        let (named, root) = (items.named_module(module), items[items[module].krate].root);
        match name {
            "crate" => return Def::Module(root),
            "self" => return Def::Module(named),
            "super" => return Def::Module(items.parent_module(module).unwrap_or(root)),
            _ => {}
        }
        let bodies = items.ancestors(module).take_while(|&inner| inner != named);
        let mut visible = bodies.chain([named]).filter(|_| start != PathStart::Outside);
        let is_crate_name = items[root].imports.iter().any(|import| import.is_crate && import.name == name);
        let may_start_at_root = start != PathStart::Here || is_crate_name;
        visible
            .find_map(|inner| self.look_up(inner, name, space, inner))
            .or_else(|| self.library(name).filter(|_| space == Namespace::Type))
            .or_else(|| self.in_prelude(name, space, module))
            .or_else(|| may_start_at_root.then(|| self.look_up(root, name, space, module))?)
            .unwrap_or_else(|| Def::External(vec![name.to_owned()]))
    }

    fn in_prelude(&mut self, name: &str, space: Namespace, from: ModuleId) -> Option<Def> {
        let std = *self.items.libraries.get("std")?;
        let Def::Module(prelude) = self.look_up(std, "prelude", Namespace::Type, std)? else { return None };
        self.look_up(prelude, name, space, from)
    }

    fn library(&self, name: &str) -> Option<Def> {
        let name = if matches!(name, "core" | "alloc") { "std" } else { name };
        self.items.libraries.get(name).copied().map(Def::Module)
    }

    /// What `module::name` is to code in `from`.
    fn look_up(&mut self, module: ModuleId, name: &str, space: Namespace, from: ModuleId) -> Option<Def> {
        let (mut seen, mut is_assumed) = (BTreeSet::new(), false);
        let found = self.through_globs(module, name, space, from, &mut seen, &mut is_assumed);
        let assumed = self.assumed.filter(|_| is_assumed);
        found.or_else(|| Some(Def::External([assumed?, &[name.to_owned()]].concat())))
    }

    /// Globs may import each other in a circle, so those of a module are followed once.
    fn through_globs(
        &mut self,
        module: ModuleId,
        name: &str,
        space: Namespace,
        from: ModuleId,
        seen: &mut BTreeSet<(ModuleId, Visibility)>,
        is_assumed: &mut bool,
    ) -> Option<Def> {
        let (items, here) = (self.items, &self.items[module]);
        if let Some((def, exposure)) = here.names[space as usize].get(name) {
            return items.sees(from, module, *exposure).then(|| def.clone());
        }
        if let Some(def) = self.imported(module, name, space, from) {
            return Some(def);
        }
        let least = items.least_seen(from, module);
        let followed = if seen.insert((module, least)) { &here.globs[..] } else { &[] };
        let mut globs = followed.iter().filter(|glob| glob.exposure.visibility >= least);
        let found = globs.find_map(|glob| match glob.target.as_ref()? {
            Def::Module(inner) => self.through_globs(*inner, name, space, module, seen, is_assumed),
            Def::Adt(id) => items[*id].variant(name).map(|index| Def::Variant(*id, index)),
            _ => {
                *is_assumed |= self.assumed.is_some() && self.assumed == glob.external();
                None
            }
        });
        if found.is_some() && self.has_unknown_import(module, name, from) {
            return Some(Def::Opaque(name.to_owned()));
        }
        let may_be_doubtful = self.enters_doubtful && space == Namespace::Type;
        found.or_else(|| here.doubtful.get(name).filter(|_| may_be_doubtful).copied().map(Def::Module))
    }

    /// Whether `module` imports `name` from where it cannot be read, as from a macro. That hides what a glob brings.
    fn has_unknown_import(&mut self, module: ModuleId, name: &str, from: ModuleId) -> bool {
        !self.imports_named(module, name, from).is_empty()
            && !self.items.defines_macro(name)
            && Namespace::ALL.into_iter().all(|space| self.imported(module, name, space, from).is_none())
    }

    /// The indices of the imports of `name` in `module` that code in `from` sees, but for those being followed.
    fn imports_named(&self, module: ModuleId, name: &str, from: ModuleId) -> Vec<usize> {
        let imports = &self.items[module].imports;
        let applies = |&index: &usize| {
            imports[index].name == name
                && self.items.sees(from, module, imports[index].exposure)
                && !self.pending.contains(&(module, index))
        };
        (0..imports.len()).filter(applies).collect()
    }

    fn imported(&mut self, module: ModuleId, name: &str, space: Namespace, from: ModuleId) -> Option<Def> {
        let items = self.items;
        let mut defs = Vec::new();
        for index in self.imports_named(module, name, from) {
            self.pending.push((module, index));
            defs.extend(self.walk(module, &items[module].imports[index].path, space, PathStart::HereOrRoot));
            self.pending.pop();
        }
        let (first, rest) = defs.split_first()?;
        Some(if rest.iter().all(|def| def == first) { first.clone() } else { Def::Opaque(name.to_owned()) })
    }
}
