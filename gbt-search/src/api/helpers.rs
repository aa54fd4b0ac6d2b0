//! The doubles and the set-up functions of the existing tests. No other crate can name them, so they are copied.

use gbt_program::syntax::{identifiers, last_name};
use gbt_program::{Container, Def, Items, ModuleId, Namespace, Program};
use gbt_syntax::{SourceFile, marks_test};
use std::collections::{BTreeMap, BTreeSet};
use syn::Item;
use syn::spanned::Spanned;

/// The items of test code that may be copied. Their names differ, and their imports agree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Helpers(pub Vec<HelperItem>);

/// An item, with its impls.
#[derive(Clone, Debug, Default)]
pub(crate) struct HelperItem {
    pub name: String,
    pub module: Option<ModuleId>,
    /// Its source, as it stands outside the crate.
    pub text: String,
    /// The paths that it imports, by the names that it knows them by.
    pub imports: BTreeMap<String, String>,
    /// The names of the other helpers that it uses.
    pub needs: BTreeSet<String>,
}

impl Helpers {
    pub fn of(programs: &[Program], items: &Items, first: Option<HelperItem>) -> Self {
        let mut helpers = Self(Vec::from_iter(first));
        for (program, file) in
            programs.iter().flat_map(|program| program.files.iter().map(move |file| (program, file)))
        {
            let mut reader =
                HelperReader { items, file, crate_name: &program.compilation.name, helpers: &mut helpers };
            reader.read(&file.ast.items);
        }
        helpers
    }

    /// The path of the helper that `module` defines under `name`.
    pub fn path_of(&self, module: ModuleId, name: &str) -> Option<String> {
        self.named(name).filter(|helper| helper.module == Some(module)).map(|_| format!("self::{name}"))
    }

    fn named(&self, name: &str) -> Option<&HelperItem> {
        self.0.iter().find(|helper| helper.name == name)
    }

    /// The path that some helper imports under `name`, or that of the helper itself.
    pub fn reserved(&self, name: &str) -> Option<String> {
        let own = self.named(name).map(|_| format!("self::{name}"));
        own.or_else(|| self.0.iter().find_map(|helper| helper.imports.get(name).cloned()))
    }

    /// The helpers among `paths`, and all that those need, in the order of their source.
    pub fn needed_by<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<&HelperItem> {
        let mut pending =
            Vec::from_iter(paths.into_iter().filter_map(|path| self.named(path.strip_prefix("self::")?)));
        let mut found = BTreeSet::new();
        while let Some(helper) = pending.pop() {
            if found.insert(&helper.name) {
                pending.extend(helper.needs.iter().filter_map(|name| self.named(name)));
            }
        }
        self.0.iter().filter(|helper| found.contains(&helper.name)).collect()
    }
}

struct HelperReader<'a> {
    items: &'a Items,
    file: &'a SourceFile,
    crate_name: &'a str,
    helpers: &'a mut Helpers,
}

impl HelperReader<'_> {
    fn read(&mut self, list: &[Item]) {
        for item in list {
            let name = match item {
                Item::Mod(syn::ItemMod { content: Some((_, inner)), .. }) => {
                    self.read(inner);
                    continue;
                }
                Item::Fn(function) if !marks_test(&function.attrs) && function.sig.ident != "main" => {
                    &function.sig.ident
                }
                Item::Struct(syn::ItemStruct { ident, .. })
                | Item::Enum(syn::ItemEnum { ident, .. })
                | Item::Trait(syn::ItemTrait { ident, .. })
                | Item::Type(syn::ItemType { ident, .. })
                | Item::Const(syn::ItemConst { ident, .. })
                | Item::Static(syn::ItemStatic { ident, .. }) => ident,
                _ => continue,
            };
            let module = self.items.module_at(&self.file.context.file, name.span().byte_range().start);
            if let Some(module) = module.filter(|module| self.items[*module].is_test) {
                let is_own = |other: &&Item| matches!(other, Item::Impl(block) if matches!(&*block.self_ty, syn::Type::Path(ty) if *name == last_name(&ty.path)));
                self.add(
                    name.to_string(),
                    module,
                    [item].into_iter().chain(list.iter().filter(is_own)).collect(),
                );
            }
        }
    }

    fn add(&mut self, name: String, module: ModuleId, parts: Vec<&Item>) {
        let texts = Vec::from_iter(parts.iter().map(|part| self.file.source.slice(part.span().byte_range())));
        let text = texts.join("\n\n").replace("crate::", &format!("{}::", self.crate_name)).replace('\r', "");
        let mut helper = HelperItem { name, module: Some(module), text, ..HelperItem::default() };
        for word in parts.iter().flat_map(identifiers) {
            let meanings = [Namespace::Type, Namespace::Value]
                .map(|space| self.items.resolve_name(module, &word, space));
            meanings.iter().for_each(|def| self.import(&mut helper, &word, def));
            // A method's trait is used without being named.
            for (container, _) in self.items.members(&word) {
                if let Container::Impl(id) = container
                    && let Some(path) = &self.items[*id].implements
                    && let Some(def @ Def::Trait(..)) =
                        self.items.resolve(self.items[*id].scope.module, path, Namespace::Type)
                    && self.items.resolve_name(module, &last_name(path), Namespace::Type) == def
                {
                    self.import(&mut helper, &last_name(path), &def);
                }
            }
        }
        let clashes = |(name, path): (&String, &String)| {
            self.helpers.reserved(name).is_some_and(|known| known != *path)
        };
        if self.helpers.reserved(&helper.name).is_none() && !helper.imports.iter().any(clashes) {
            self.helpers.0.push(helper);
        }
    }

    fn import(&self, helper: &mut HelperItem, word: &str, def: &Def) {
        let path = match (def, home_of(self.items, def)) {
            (Def::External(path), _) => Some(path.join("::")).filter(|_| path.len() > 1),
            (Def::Module(id), _) if !self.items[*id].is_test => {
                self.items.module_path(*id).filter(|path| path.len() > 1).map(|path| path.join("::"))
            }
            (_, Some(home)) if self.items[home].is_test => {
                helper.needs.insert(word.to_owned());
                None
            }
            (_, Some(home)) => self.items.public_paths(home, def).first().map(|path| path.names.join("::")),
            _ => None,
        };
        helper.imports.extend(path.map(|path| (word.to_owned(), path)));
    }
}

/// The module that defines `def`.
pub(super) fn home_of(items: &Items, def: &Def) -> Option<ModuleId> {
    match def {
        Def::Adt(id) => Some(items[*id].scope.module),
        Def::Function(id) => Some(items[*id].module),
        Def::Const(id) => Some(items[*id].scope.module),
        Def::Alias(id) => Some(items[*id].scope.module),
        Def::Trait(module, _) => Some(*module),
        _ => None,
    }
}
