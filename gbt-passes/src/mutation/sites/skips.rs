//! The functions that must have no mutants: those under `#[mutants::skip]`.

use gbt_model::SkipReason;
use gbt_program::syntax::is_within;
use gbt_syntax::{Function, SourceFile, has_attribute, range_of};
use std::collections::HashMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Attribute, Item};

/// Whether `attrs` ask that their code have no mutants.
pub(super) fn asks_skip(attrs: &[Attribute]) -> bool {
    has_attribute(attrs, &["mutants", "skip"]) || has_attribute(attrs, &["gbt", "skip"])
}

/// The parts of a crate that are marked.
#[derive(Default)]
pub(super) struct Skips {
    modules: Vec<String>,
    items: HashMap<String, Vec<Range<usize>>>,
}

impl Skips {
    pub fn find(files: &[SourceFile]) -> Self {
        let mut skips = Self::default();
        for file in files {
            if asks_skip(&file.ast.attrs) {
                skips.modules.push(file.context.module.clone());
            }
            let items = skips.items.entry(file.context.file.clone()).or_default();
            SkipSearch { module: file.context.module.clone(), modules: &mut skips.modules, items }
                .visit_file(&file.ast);
        }
        skips
    }

    pub fn reason(&self, file: &SourceFile, function: &Function) -> Option<SkipReason> {
        if asks_skip(&function.attrs) || self.modules.iter().any(|outer| is_within(&function.module, outer)) {
            return Some(SkipReason::Attribute);
        }
        let mut items = self.items.get(&file.context.file)?.iter();
        items.any(|range| range.contains(&function.range.start)).then_some(SkipReason::Attribute)
    }
}

struct SkipSearch<'a> {
    module: String,
    modules: &'a mut Vec<String>,
    items: &'a mut Vec<Range<usize>>,
}

impl Visit<'_> for SkipSearch<'_> {
    fn visit_item(&mut self, item: &Item) {
        let outer = self.module.len();
        match item {
            Item::Mod(module) => {
                self.module += &format!("::{}", module.ident);
                self.modules.extend(asks_skip(&module.attrs).then(|| self.module.clone()));
            }
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
            | Item::Trait(syn::ItemTrait { attrs, .. })
            | Item::Macro(syn::ItemMacro { attrs, .. }) => {
                self.items.extend(asks_skip(attrs).then(|| range_of(item)))
            }
            _ => {}
        }
        visit::visit_item(self, item);
        self.module.truncate(outer);
    }
}
