//! Name resolution, as far as signatures need it: what a path means in a module, and how the outside names an item.

use gbt_program::CrateSource;
use gbt_syntax::{Role, SourceFile};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use syn::{Attribute, Item, UseTree, Visibility};

/// The items of a crate, by module.
pub(super) struct Scope<'a> {
    root: String,
    modules: BTreeMap<String, Module>,
    /// Every live item outside function bodies, in source order.
    pub items: Vec<Placed<'a>>,
    /// The shortest public path of each item that has one.
    exported: BTreeMap<usize, String>,
}

pub(super) struct Placed<'a> {
    pub item: &'a Item,
    pub module: String,
    pub file: &'a SourceFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Namespace {
    Types,
    Values,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// An index into [`Scope::items`].
    Item(usize),
    Module(String),
    /// A path into another crate, or a name from the prelude.
    External(Vec<String>),
}

#[derive(Default)]
struct Module {
    defined: BTreeMap<(Namespace, String), Entry<Meaning>>,
    imported: Vec<(String, Entry<Vec<String>>)>,
    globs: Vec<Entry<Vec<String>>>,
}

struct Entry<T> {
    public: bool,
    target: T,
}

/// The look-ups under way, which a cycle of imports would repeat.
type Trail = Vec<(String, String)>;

impl<'a> Scope<'a> {
    pub fn new(source: &'a CrateSource, root: &str) -> Self {
        let mut scope = Self {
            root: root.to_owned(),
            modules: BTreeMap::new(),
            items: Vec::new(),
            exported: BTreeMap::new(),
        };
        for file in source.files.iter().filter(|file| file.context.role == Role::Product) {
            scope.add_items(&file.ast.items, &file.context.module, file);
        }
        scope.export();
        scope
    }

    /// The path by which a test names the item at `index`.
    pub fn public_path(&self, index: usize) -> Option<&str> {
        self.exported.get(&index).map(String::as_str)
    }

    /// The name under which the item at `index` is defined.
    pub fn name(&self, index: usize) -> Option<String> {
        describe(self.items[index].item).1.map(|(_, name, _)| name.to_string())
    }

    pub fn resolve(&self, module: &str, path: &[String], namespace: Namespace) -> Meaning {
        self.follow(module, path, namespace, &mut Trail::new())
            .unwrap_or_else(|| Meaning::External(path.to_vec()))
    }

    /// The modules of other crates that `module` imports whole.
    pub fn external_globs(&self, module: &str) -> Vec<Vec<String>> {
        let globs = self.modules.get(module).map_or(&[][..], |it| &it.globs);
        let external = |glob: &Entry<Vec<String>>| match self.resolve(module, &glob.target, Namespace::Types)
        {
            Meaning::External(path) => Some(path),
            _ => None,
        };
        globs.iter().filter_map(external).collect()
    }

    fn add_items(&mut self, items: &'a [Item], module: &str, file: &'a SourceFile) {
        for item in items {
            let (attrs, definition) = describe(item);
            if !file.context.cfg.is_live(attrs) {
                continue;
            }
            let public = |vis: &Visibility| matches!(vis, Visibility::Public(_)) && !is_hidden(attrs);
            let names = self.modules.entry(module.to_owned()).or_default();
            let mut target = Meaning::Item(self.items.len());
            match item {
                Item::Use(import) => names.import(&import.tree, Vec::new(), public(&import.vis)),
                Item::Mod(inner) => target = Meaning::Module(format!("{module}::{}", inner.ident)),
                Item::ExternCrate(other) if let Some((_, name)) = &other.rename => {
                    let target =
                        vec![if other.ident == "self" { "crate".into() } else { other.ident.to_string() }];
                    names.imported.push((name.to_string(), Entry { public: false, target }));
                }
                _ => {}
            }
            if let Some((namespace, name, vis)) = definition {
                names.defined.insert((namespace, name.to_string()), Entry { public: public(vis), target });
            }
            self.items.push(Placed { item, module: module.to_owned(), file });
            if let Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) = item {
                self.add_items(inner, &format!("{module}::{ident}"), file);
            }
        }
    }

    fn follow(
        &self,
        module: &str,
        path: &[String],
        namespace: Namespace,
        trail: &mut Trail,
    ) -> Option<Meaning> {
        let space = |index: usize| if index + 1 == path.len() { namespace } else { Namespace::Types };
        let mut meaning = match path.first()?.as_str() {
            "crate" => Meaning::Module(self.root.clone()),
            "self" | "super" => self.look_up(module, &path[0], Namespace::Types, trail)?,
            // In edition 2015 an import starts at the root.
            first => self
                .look_up(module, first, space(0), trail)
                .or_else(|| (path.len() > 1).then(|| self.look_up(&self.root, first, space(0), trail))?)
                .unwrap_or_else(|| Meaning::External(vec![first.to_owned()])),
        };
        for (index, name) in path.iter().enumerate().skip(1) {
            meaning = match meaning {
                Meaning::Module(module) => self.look_up(&module, name, space(index), trail)?,
                Meaning::External(start) => {
                    return Some(Meaning::External([&start, &path[index..]].concat()));
                }
                // A variant or an associated item.
                Meaning::Item(_) => return trail.is_empty().then_some(meaning),
            };
        }
        Some(meaning)
    }

    fn look_up(&self, module: &str, name: &str, namespace: Namespace, trail: &mut Trail) -> Option<Meaning> {
        match name {
            "self" => return Some(Meaning::Module(module.to_owned())),
            "super" => return Some(Meaning::Module(module.rsplit_once("::")?.0.to_owned())),
            _ => {}
        }
        let names = self.modules.get(module)?;
        if let Some(entry) = names.defined.get(&(namespace, name.to_owned())) {
            return Some(entry.target.clone());
        }
        let step = (module.to_owned(), name.to_owned());
        if trail.contains(&step) || trail.len() > 8 {
            return None;
        }
        trail.push(step);
        let mut imports = names.imported.iter().filter(|(imported, _)| imported == name);
        let found = imports
            .find_map(|(_, entry)| self.follow(module, &entry.target, namespace, trail))
            .or_else(|| {
                names.globs.iter().find_map(|glob| match self.glob_module(module, glob)? {
                    inner if inner != module => self.look_up(&inner, name, namespace, trail),
                    _ => None,
                })
            });
        trail.pop();
        found
    }

    /// The crate's own module that a glob imports from. Other globs are not consulted for it.
    fn glob_module(&self, module: &str, glob: &Entry<Vec<String>>) -> Option<String> {
        let inside = |start: &str| {
            glob.target.iter().try_fold(start.to_owned(), |at, name| match name.as_str() {
                "crate" => Some(self.root.clone()),
                "self" => Some(at),
                "super" => Some(at.rsplit_once("::")?.0.to_owned()),
                _ => Some(format!("{at}::{name}")).filter(|inner| self.modules.contains_key(inner)),
            })
        };
        inside(module).or_else(|| inside(&self.root))
    }

    /// Walks the public names, breadth first, so that each item gets its shortest path.
    fn export(&mut self) {
        let mut seen = BTreeSet::new();
        let mut pending = VecDeque::from([(self.root.clone(), self.root.clone())]);
        while let Some((module, path)) = pending.pop_front() {
            let Some(names) = self.modules.get(&module).filter(|_| seen.insert(module.clone())) else {
                continue;
            };
            let defined = names.defined.iter().filter(|(_, entry)| entry.public);
            let mut found: Vec<_> = defined.map(|((_, name), entry)| (name, entry.target.clone())).collect();
            for (name, entry) in names.imported.iter().filter(|(name, entry)| entry.public && name != "_") {
                for namespace in [Namespace::Types, Namespace::Values] {
                    let mut trail = vec![(module.clone(), name.clone())];
                    found.extend(
                        self.follow(&module, &entry.target, namespace, &mut trail).map(|it| (name, it)),
                    );
                }
            }
            for (name, meaning) in found {
                match meaning {
                    Meaning::Item(index) => {
                        _ = self.exported.entry(index).or_insert(format!("{path}::{name}"))
                    }
                    Meaning::Module(inner) => pending.push_back((inner, format!("{path}::{name}"))),
                    Meaning::External(_) => {}
                }
            }
            for glob in names.globs.iter().filter(|glob| glob.public) {
                if let Some(inner) = self.glob_module(&module, glob) {
                    pending.push_front((inner, path.clone()));
                }
            }
        }
    }
}

impl Module {
    fn import(&mut self, tree: &UseTree, mut path: Vec<String>, public: bool) {
        let (item, name) = match tree {
            UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.import(&inner.tree, path, public);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.import(it, path.clone(), public));
            }
            UseTree::Glob(_) => return self.globs.push(Entry { public, target: path }),
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        if item != "self" {
            path.push(item.to_string());
        }
        if let Some(name) = name.or(path.last().cloned()) {
            self.imported.push((name, Entry { public, target: path }));
        }
    }
}

type Definition<'a> = (Namespace, &'a syn::Ident, &'a Visibility);

/// The attributes of `item`, and the name that it defines.
fn describe(item: &Item) -> (&[Attribute], Option<Definition<'_>>) {
    use Namespace::{Types, Values};
    match item {
        Item::Const(it) => (&it.attrs, Some((Values, &it.ident, &it.vis))),
        Item::Static(it) => (&it.attrs, Some((Values, &it.ident, &it.vis))),
        Item::Fn(it) => (&it.attrs, Some((Values, &it.sig.ident, &it.vis))),
        Item::Enum(it) => (&it.attrs, Some((Types, &it.ident, &it.vis))),
        Item::Struct(it) => (&it.attrs, Some((Types, &it.ident, &it.vis))),
        Item::Union(it) => (&it.attrs, Some((Types, &it.ident, &it.vis))),
        Item::Trait(it) => (&it.attrs, Some((Types, &it.ident, &it.vis))),
        Item::Type(it) => (&it.attrs, Some((Types, &it.ident, &it.vis))),
        Item::Mod(it) => (&it.attrs, Some((Types, &it.ident, &it.vis))),
        Item::Use(it) => (&it.attrs, None),
        Item::Impl(it) => (&it.attrs, None),
        Item::Macro(it) => (&it.attrs, None),
        Item::ExternCrate(it) => (&it.attrs, None),
        Item::ForeignMod(it) => (&it.attrs, None),
        _ => (&[], None),
    }
}

/// Whether the attribute `name` has `word` among its arguments, as `#[derive(Debug)]` has `Debug`.
pub(super) fn lists(attrs: &[Attribute], name: &str, word: &str) -> bool {
    attrs.iter().filter_map(|attr| attr.meta.require_list().ok()).any(|list| {
        list.path.is_ident(name)
            && list.tokens.to_token_stream().into_iter().any(|token| token.to_string() == word)
    })
}

/// Whether the author has said that this is no part of the interface.
pub(super) fn is_hidden(attrs: &[Attribute]) -> bool {
    lists(attrs, "doc", "hidden")
}

/// The names in `path`, without generic arguments.
pub(super) fn names(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}
