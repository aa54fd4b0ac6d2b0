//! What a path stands for, as far as `use` declarations tell.

use gbt_program::CrateSource;
use gbt_syntax::SourceFile;
use std::collections::BTreeMap;
use syn::UseTree;
use syn::visit::{self, Visit};

/// An item of std, gbt or crossbeam that the analysis knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    Channel {
        bounded: bool,
    },
    Sender,
    Receiver,
    /// One of crossbeam's receivers of the time.
    Timer,
    Mutex,
    Spawn,
    Scope,
    /// A `Builder` or a `Scope`.
    Spawner,
}

/// The imports of a file or a crate. Modules within it are not told apart.
#[derive(Default)]
pub(super) struct Imports {
    names: BTreeMap<String, Vec<String>>,
    globs: Vec<Vec<String>>,
}

impl Imports {
    pub fn of_file(file: &SourceFile) -> Self {
        let mut imports = Self::default();
        imports.visit_file(&file.ast);
        imports
    }

    pub fn of_crate(source: &CrateSource) -> Self {
        let mut imports = Self::default();
        source.files.iter().for_each(|file| imports.visit_file(&file.ast));
        imports
    }

    /// What `path` is. Names that come from elsewhere in the crate are looked up in `of_crate`.
    pub fn resolve(&self, path: &syn::Path, of_crate: &Imports) -> Option<Known> {
        let path = self.expand(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        let imported = self.globs.iter().map(|glob| [glob, &path[..]].concat());
        let mut candidates = [path.clone()].into_iter().chain(imported);
        candidates.find_map(|path| match is_local(&path) {
            true => (1..path.len()).find_map(|skip| known(&of_crate.expand(path[skip..].to_vec()))),
            false => known(&path),
        })
    }

    fn expand(&self, mut path: Vec<String>) -> Vec<String> {
        for _ in 0..3 {
            let Some(full) = path.first().and_then(|first| self.names.get(first)) else { break };
            path.splice(..1, full.iter().cloned());
        }
        path
    }

    fn add(&mut self, tree: &UseTree, prefix: &[String]) {
        let joined = |name: &syn::Ident| match name.to_string() {
            name if name == "self" && !prefix.is_empty() => prefix.to_vec(),
            name => [prefix, &[name]].concat(),
        };
        let (name, path) = match tree {
            UseTree::Path(path) => return self.add(&path.tree, &joined(&path.ident)),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add(tree, prefix)),
            UseTree::Glob(_) => return self.globs.push(prefix.to_vec()),
            UseTree::Name(name) => (joined(&name.ident).pop().unwrap_or_default(), joined(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), joined(&rename.ident)),
        };
        // An import from outside says more than one that only passes it on.
        if !is_local(&path) || !self.names.contains_key(&name) {
            self.names.insert(name, path);
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add(&item.tree, &[]);
        visit::visit_item_use(self, item);
    }
}

fn is_local(path: &[String]) -> bool {
    path.first().is_some_and(|first| ["crate", "self", "super"].contains(&first.as_str()))
}

fn known(path: &[String]) -> Option<Known> {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    match path[..] {
        ["std" | "gbt", "sync", "mpsc", name]
        | ["gbt", "sync", "crossbeam", name]
        | ["crossbeam", "channel", name]
        | ["crossbeam_channel", name] => match name {
            "channel" | "unbounded" => Some(Known::Channel { bounded: false }),
            "sync_channel" | "bounded" => Some(Known::Channel { bounded: true }),
            "Sender" | "SyncSender" => Some(Known::Sender),
            "after" | "at" | "tick" => Some(Known::Timer),
            "Receiver" => Some(Known::Receiver),
            _ => None,
        },
        ["std" | "gbt", "sync", "Mutex", ..] => Some(Known::Mutex),
        ["std" | "gbt", "thread", "spawn"] => Some(Known::Spawn),
        ["std" | "gbt", "thread", "scope"] => Some(Known::Scope),
        ["std" | "gbt", "thread", "Builder" | "Scope", ..] => Some(Known::Spawner),
        _ => None,
    }
}
