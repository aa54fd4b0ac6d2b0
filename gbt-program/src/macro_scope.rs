//! Where the name of each `macro_rules!` means that macro, and not the standard one of the same name.
//!
//! A macro is seen from its definition to the end of its block or module, and further by `#[macro_use]`. Where
//! that cannot be told, it is taken to be seen, since the arguments of a crate's own macro are left alone.

use crate::syntax::{identifiers, is_within};
use gbt_syntax::{SourceFile, block_range, has_attribute};
use std::collections::BTreeSet;
use std::ops::Range;
use syn::visit::{self, Visit};

/// The standard macros that gbt looks into, or knows to diverge.
const STANDARD: &str = "assert assert_eq assert_ne cfg dbg debug_assert debug_assert_eq debug_assert_ne eprint \
                        eprintln format format_args matches panic print println todo unimplemented unreachable \
                        vec write writeln";

/// Replaces the macros that each of a crate's `files` defines by those that it can see.
pub(crate) fn settle(files: &mut [SourceFile]) {
    let all: BTreeSet<String> = files.iter().flat_map(|file| file.own_macros.iter().cloned()).collect();
    files.iter_mut().for_each(|file| file.own_macros.clone_from(&all));
    // Only the name of a standard macro can be mistaken. Few crates define one, and the rest are spared the walk.
    let shadowing: Vec<&String> =
        all.iter().filter(|name| STANDARD.split(' ').any(|known| known == *name)).collect();
    if shadowing.is_empty() {
        return;
    }
    let mut walk = MacroWalk::default();
    for (index, file) in files.iter().enumerate() {
        (walk.file, walk.module) = (index, file.context.module.clone());
        walk.modules.push((index, walk.module.clone(), 0..usize::MAX));
        // The attributes of a module that a macro declares are not known.
        if file.context.in_macro || has_attribute(&file.ast.attrs, &["macro_use"]) {
            walk.open.insert(walk.module.clone());
        }
        walk.visit_file(&file.ast);
    }
    let is_confined = |name: &String| shadowing.contains(&name) && !walk.unbound.contains(name);
    for definition in walk.definitions.iter().filter(|definition| is_confined(&definition.name)) {
        files.iter_mut().for_each(|file| _ = file.own_macros.remove(&definition.name));
        for (file, bytes) in walk.scope_of(definition) {
            files[file].scoped_macros.push((definition.name.clone(), bytes));
        }
    }
}

struct MacroRules {
    name: String,
    file: usize,
    module: String,
    start: usize,
    /// The end of the block that it stands in.
    block_end: Option<usize>,
}

#[derive(Default)]
struct MacroWalk {
    file: usize,
    module: String,
    block_end: Option<usize>,
    definitions: Vec<MacroRules>,
    /// Each module, with its file and its bytes there.
    modules: Vec<(usize, String, Range<usize>)>,
    /// The modules that have `#[macro_use]`.
    open: BTreeSet<String>,
    /// The bytes of the rules of macros, whose names are looked up wherever those are called.
    templates: Vec<(usize, Range<usize>)>,
    /// The names that a path can lead to, or that another macro may define.
    unbound: BTreeSet<String>,
}

impl MacroWalk {
    fn scope_of(&self, definition: &MacroRules) -> Vec<(usize, Range<usize>)> {
        let mut scope = self.templates.clone();
        if let Some(end) = definition.block_end {
            scope.push((definition.file, definition.start..end));
            return scope;
        }
        let mut outer = definition.module.as_str();
        while let Some((parent, _)) = outer.rsplit_once("::").filter(|_| self.open.contains(outer)) {
            outer = parent;
        }
        for (file, _, bytes) in self.modules.iter().filter(|(_, module, _)| is_within(module, outer)) {
            let start =
                if *file == definition.file { definition.start.max(bytes.start) } else { bytes.start };
            scope.push((*file, start..bytes.end));
        }
        scope
    }
}

impl Visit<'_> for MacroWalk {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let inner = format!("{}::{}", self.module, item.ident);
        if has_attribute(&item.attrs, &["macro_use"]) {
            self.open.insert(inner.clone());
        }
        if let Some((braces, _)) = &item.content {
            self.modules.push((self.file, inner.clone(), braces.span.join().byte_range()));
        }
        let outer = std::mem::replace(&mut self.module, inner);
        visit::visit_item_mod(self, item);
        self.module = outer;
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let outer = self.block_end.replace(block_range(block).end);
        visit::visit_block(self, block);
        self.block_end = outer;
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        let inside = identifiers(&item.mac.tokens);
        if inside.contains("macro_rules") || inside.contains("use") {
            self.unbound.extend(inside);
        }
        let Some(name) = item.ident.as_ref().map(ToString::to_string) else { return };
        let bytes = item.mac.delimiter.span().join().byte_range();
        if has_attribute(&item.attrs, &["macro_export"]) {
            self.unbound.insert(name.clone());
        }
        let (file, module, block_end) = (self.file, self.module.clone(), self.block_end);
        self.definitions.push(MacroRules { name, file, module, start: bytes.start, block_end });
        self.templates.push((file, bytes));
    }

    fn visit_use_name(&mut self, leaf: &syn::UseName) {
        self.unbound.insert(leaf.ident.to_string());
    }
}
