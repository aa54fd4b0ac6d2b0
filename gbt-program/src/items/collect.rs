//! The walk that indexes the items of a crate's files.

use super::*;
use crate::CratePurpose;
use crate::macros::WorkspaceMacros;
use crate::syntax::{identifiers, item_attributes, last_name, parameter_names, position, span_of};
use gbt_model::Span;
use gbt_syntax::{Cfg, Presence, Role, SourceFile, block_range, marks_test, mentions};
use std::collections::btree_map::Entry;
use std::rc::Rc;
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit::Visit;
use syn::{Attribute, Fields, ForeignItem, Generics, Ident, ImplItem, Item, TraitItem};

/// The most calls of macros that are expanded in one crate, and within each other.
const MOST_EXPANSIONS: usize = 2000;
const DEEPEST_EXPANSION: usize = 16;

impl Items {
    /// The items of one crate, to which every other is external.
    pub(crate) fn of_crate(compilation: &Compilation, files: &[SourceFile]) -> Self {
        let mut items = Self::default();
        items.add_crate(compilation, files.iter().collect(), None);
        items.finished()
    }

    /// The items of crates that can name each other. With `macros`, what those declare or define is among them.
    pub(crate) fn of_linked<'a>(
        crates: impl Iterator<Item = (&'a Compilation, &'a [SourceFile])>,
        macros: Option<&WorkspaceMacros>,
    ) -> Self {
        let mut items = Self::default();
        for (compilation, files) in crates {
            let (doubtful, sure): (Vec<_>, _) =
                files.iter().partition(|file| file.context.in_macro && macros.is_none());
            items.mentioned_in_macros.extend(doubtful.iter().flat_map(|file| identifiers(&file.ast)));
            let root = items.add_crate(compilation, sure, macros);
            if let Some(root) = root.filter(|_| compilation.kind == CratePurpose::Library) {
                items.libraries.entry(compilation.name.clone()).or_insert(root);
            }
        }
        items.finished()
    }

    /// Returns the crate's root, unless that could not be read.
    fn add_crate(
        &mut self,
        compilation: &Compilation,
        files: Vec<&SourceFile>,
        macros: Option<&WorkspaceMacros>,
    ) -> Option<ModuleId> {
        files.first()?;
        let (krate, root, first) =
            (CrateId(self.crates.len()), ModuleId(self.modules.len()), self.files.len());
        let modules = HashMap::from([(compilation.name.clone(), root)]);
        let exports = OnceCell::new();
        self.crates.push(CrateDef { compilation: compilation.clone(), root, modules, exports });
        let is_test = compilation.kind == CratePurpose::Test;
        self.modules.push(ModuleDef::new(&compilation.name, None, krate, FileId(first), is_test));
        for file in &files {
            let (path, source) = (file.context.file.clone(), file.source.clone());
            self.files.push(FileDef { path, source, regions: Vec::new() });
            let scoped = file.scoped_macros.iter().map(|(name, _)| name);
            self.macro_names.extend(file.own_macros.iter().chain(scoped).cloned());
        }
        let unread = (first..).map(FileId).zip(files).collect();
        let mut collector = Collector {
            items: self,
            krate,
            cfg: &compilation.cfg,
            unread,
            macros,
            depth: 0,
            fuel: MOST_EXPANSIONS,
        };
        // After the root, only the files of modules that macros declare are left.
        while let Some((_, file)) = collector.unread.first() {
            let path = file.context.module.clone();
            let module = collector.module_by_path(&path);
            collector.add_files(module, &path);
        }
        Some(root)
    }

    fn finished(mut self) -> Self {
        self.declared.sort_by_key(|(file, _)| *file);
        self.resolve_globs();
        self
    }
}

struct Collector<'a> {
    items: &'a mut Items,
    krate: CrateId,
    cfg: &'a Cfg,
    unread: Vec<(FileId, &'a SourceFile)>,
    macros: Option<&'a WorkspaceMacros>,
    /// How many calls of macros it is in, and how many more it may expand.
    depth: usize,
    fuel: usize,
}

/// Where an item stands.
#[derive(Clone, Copy)]
struct Standing {
    module: ModuleId,
    file: FileId,
    is_test: bool,
}

impl Standing {
    fn scope(self, generics: &Generics, owner: Option<Container>) -> Rc<ItemScope> {
        let generics = parameter_names(generics).collect();
        Rc::new(ItemScope { module: self.module, file: self.file, generics, owner })
    }
}

impl Collector<'_> {
    /// The standing of what has `attrs`, unless they remove it.
    fn under(&self, outer: Standing, attrs: &[Attribute]) -> Option<Standing> {
        let presence = self.cfg.presence(attrs);
        let is_test = outer.is_test || presence == Presence::TestOnly || marks_test(attrs);
        (presence != Presence::Removed).then_some(Standing { is_test, ..outer })
    }

    fn exposure(&self, at: Standing, written: &syn::Visibility, attrs: &[Attribute]) -> Exposure {
        let visibility = match written {
            syn::Visibility::Public(_) => Visibility::Public,
            syn::Visibility::Restricted(_) => Visibility::Restricted,
            _ => Visibility::Private,
        };
        Exposure { visibility, is_hidden: self.is_hidden(attrs), is_test: at.is_test }
    }

    fn is_hidden(&self, attrs: &[Attribute]) -> bool {
        self.cfg.applied(attrs, "doc").iter().any(|meta| mentions(meta, &["hidden"]))
    }

    fn add_module(&mut self, name: &str, at: Standing, kind: ModuleKind) -> ModuleId {
        let module = ModuleDef::new(name, Some(at.module), self.krate, at.file, at.is_test);
        self.items.modules.push(ModuleDef { kind, ..module });
        ModuleId(self.items.modules.len() - 1)
    }

    /// The module that has this path. One that no item declares is made, as doubtful.
    fn module_by_path(&mut self, path: &str) -> ModuleId {
        let krate = &self.items[self.krate];
        let (parent, name) = match (krate.modules.get(path), path.rsplit_once("::")) {
            (None, Some((parent, name))) => (self.module_by_path(parent), name),
            (known, _) => return known.copied().unwrap_or(krate.root),
        };
        let ModuleDef { file, is_test, .. } = self.items[parent];
        let module = self.add_module(name, Standing { module: parent, file, is_test }, ModuleKind::File);
        self.items.modules[parent.0].doubtful.insert(name.to_owned(), module);
        self.items.crates[self.krate.0].modules.insert(path.to_owned(), module);
        module
    }

    /// Adds the module's own file, if it has one, and those that it includes.
    fn add_files(&mut self, module: ModuleId, path: &str) {
        let files: Vec<_> = self.unread.extract_if(.., |(_, file)| file.context.module == path).collect();
        if let (Some((own, _)), ModuleKind::File) = (files.first(), self.items[module].kind) {
            self.items.modules[module.0].file = *own;
        }
        for (id, file) in files {
            let is_test = self.items[module].is_test || file.context.role == Role::Test;
            self.items.files[id.0].regions.push((0..usize::MAX, module));
            if let Some(at) = self.under(Standing { module, file: id, is_test }, &file.ast.attrs) {
                self.items.modules[module.0].is_test |= at.is_test && self.items[module].file == id;
                file.ast.items.iter().for_each(|item| self.add_item(at, item));
            }
        }
    }

    fn define(&mut self, at: Standing, space: Namespace, name: &Ident, def: Def, exposure: Exposure) {
        match self.items.modules[at.module.0].names[space as usize].entry(name.to_string()) {
            Entry::Vacant(entry) => drop(entry.insert((def, exposure))),
            // Two definitions stand under `cfg`s that cannot be decided, or in different blocks.
            Entry::Occupied(mut entry) => entry.get_mut().0 = Def::Opaque(name.to_string()),
        }
    }

    fn declare(&mut self, at: Standing, declared: Declared) {
        if self.items.ancestors(at.module).all(|module| self.items[module].kind != ModuleKind::Body) {
            self.items.declared.push((at.file, declared));
        }
    }

    fn add_item(&mut self, outer: Standing, item: &Item) {
        use Namespace::{Type, Value};
        let attrs = item_attributes(item);
        let Some(at) = self.under(outer, attrs) else { return };
        let (space, name, vis, def) = match item {
            Item::Fn(syn::ItemFn { vis, sig, block, .. }) => {
                let scope = at.scope(&Generics::default(), None);
                (Value, &sig.ident, vis, self.add_function(&scope, self.exposure(at, vis, attrs), sig, block))
            }
            Item::Static(syn::ItemStatic {
                ident, vis, mutability: syn::StaticMutability::Mut(_), ..
            }) => (Value, ident, vis, Def::Opaque(ident.to_string())),
            Item::Const(syn::ItemConst { ident, vis, ty, expr, .. })
            | Item::Static(syn::ItemStatic { ident, vis, ty, expr, .. }) => {
                let (scope, exposure) = (at.scope(&Generics::default(), None), self.exposure(at, vis, attrs));
                let is_static = matches!(item, Item::Static(_));
                let constant = ConstDef { is_static, ..constant(ident, ty, expr, &scope, exposure) };
                (Value, ident, vis, self.add_const(constant))
            }
            Item::Type(syn::ItemType { ident, vis, generics, ty, .. }) => {
                let (name, scope, ty) = (ident.to_string(), at.scope(generics, None), (**ty).clone());
                self.items.aliases.push(AliasDef { name, generics: generics.clone(), ty, scope });
                (Type, ident, vis, Def::Alias(AliasId(self.items.aliases.len() - 1)))
            }
            Item::Struct(syn::ItemStruct { ident, vis, generics, fields, .. }) => {
                let variant = self.variant(at, ident, fields, attrs);
                let is_value = variant.form != FieldForm::Named;
                let def = self.add_adt(at, item, ident, generics, vec![variant]);
                if is_value {
                    self.define(at, Value, ident, def.clone(), self.exposure(at, vis, attrs));
                }
                (Type, ident, vis, def)
            }
            Item::Enum(syn::ItemEnum { ident, vis, generics, variants, .. }) => {
                let live = variants.iter().filter_map(|variant| {
                    let at = self.under(at, &variant.attrs)?;
                    let discriminant = variant.discriminant.as_ref().map(|(_, value)| value.clone());
                    let plain = self.variant(at, &variant.ident, &variant.fields, &variant.attrs);
                    Some(VariantDef { discriminant, ..plain })
                });
                (Type, ident, vis, self.add_adt(at, item, ident, generics, live.collect()))
            }
            Item::Union(union) => (Type, &union.ident, &union.vis, Def::Opaque(union.ident.to_string())),
            Item::Trait(definition) => {
                (Type, &definition.ident, &definition.vis, self.add_trait(at, definition))
            }
            Item::Mod(module) => (Type, &module.ident, &module.vis, self.add_child(at, module)),
            _ => return self.add_unnamed(at, item),
        };
        self.declare(at, Declared::Named(def.clone()));
        self.define(at, space, name, def, self.exposure(at, vis, attrs));
    }

    fn add_unnamed(&mut self, at: Standing, item: &Item) {
        match item {
            Item::Impl(block) => self.add_impl(at, block),
            Item::Use(import) => {
                let exposure = self.exposure(at, &import.vis, &import.attrs);
                self.items.modules[at.module.0].import(&import.tree, Vec::new(), exposure);
            }
            Item::ExternCrate(syn::ItemExternCrate {
                ident, rename: Some((_, name)), vis, attrs, ..
            }) => {
                let path = vec![if ident == "self" { "crate".to_owned() } else { ident.to_string() }];
                let (name, exposure) = (name.to_string(), self.exposure(at, vis, attrs));
                let import = NamedImport { name, path, exposure, is_crate: true };
                self.items.modules[at.module.0].imports.push(import);
            }
            Item::ForeignMod(block) => {
                for member in &block.items {
                    let (name, vis, attrs) = match member {
                        ForeignItem::Fn(item) => (&item.sig.ident, &item.vis, &item.attrs),
                        ForeignItem::Static(item) => (&item.ident, &item.vis, &item.attrs),
                        _ => continue,
                    };
                    if let Some(at) = self.under(at, attrs) {
                        let (def, exposure) = (Def::Opaque(name.to_string()), self.exposure(at, vis, attrs));
                        self.define(at, Namespace::Value, name, def, exposure);
                    }
                }
            }
            Item::Macro(call) => self.expand(&call.mac, |this, item| {
                // Modules are found without expanding, and their bytes would be those of another file.
                if !matches!(item, Item::Mod(_)) {
                    this.add_item(at, item)
                }
            }),
            _ => {}
        }
    }

    fn add_child(&mut self, at: Standing, item: &syn::ItemMod) -> Def {
        let inline =
            |(braces, _): &(syn::token::Brace, _)| ModuleKind::Inline(position(braces.span.close().start()));
        let kind = item.content.as_ref().map_or(ModuleKind::File, inline);
        let module = self.add_module(&item.ident.to_string(), at, kind);
        if let Some((braces, items)) = &item.content {
            self.items.files[at.file.0].regions.push((braces.span.join().byte_range(), module));
            items.iter().for_each(|inner| self.add_item(Standing { module, ..at }, inner));
        }
        if let Some(path) = self.items.module_path(module).map(|path| path.join("::")) {
            self.add_files(module, &path);
            self.items.crates[self.krate.0].modules.insert(path, module);
        }
        Def::Module(module)
    }

    fn add_function(
        &mut self,
        outer: &ItemScope,
        exposure: Exposure,
        signature: &syn::Signature,
        body: &syn::Block,
    ) -> Def {
        let mut nested = NestedItems(Vec::new());
        nested.visit_block(body);
        let mut at = Standing { module: outer.module, file: outer.file, is_test: exposure.is_test };
        if !nested.0.is_empty() && self.depth == 0 {
            at.module = self.add_module("", at, ModuleKind::Body);
            self.items.files[at.file.0].regions.push((block_range(body), at.module));
            nested.0.into_iter().for_each(|item| self.add_item(at, item));
        }
        let generics = outer.generics.iter().cloned().chain(parameter_names(&signature.generics)).collect();
        let scope = ItemScope { module: at.module, file: at.file, generics, owner: outer.owner.clone() };
        let end = position(body.brace_token.span.close().end());
        self.items.functions.push(FnDef {
            name: signature.ident.to_string(),
            signature: signature.clone(),
            body: body.clone(),
            scope: Rc::new(scope),
            module: outer.module,
            span: Span { start: span_of(signature).start, end },
            exposure,
            is_expanded: self.depth > 0,
        });
        Def::Function(FnId(self.items.functions.len() - 1))
    }

    fn add_const(&mut self, constant: ConstDef) -> Def {
        self.items.consts.push(constant);
        Def::Const(ConstId(self.items.consts.len() - 1))
    }

    fn variant(&self, at: Standing, name: &Ident, fields: &Fields, attrs: &[Attribute]) -> VariantDef {
        let form = match fields {
            Fields::Unit => FieldForm::Unit,
            Fields::Unnamed(_) => FieldForm::Tuple,
            Fields::Named(_) => FieldForm::Named,
        };
        let live = fields.iter().filter_map(|field| Some((field, self.under(at, &field.attrs)?)));
        let fields = live.enumerate().map(|(number, (field, at))| FieldDef {
            name: field.ident.as_ref().map_or(number.to_string(), ToString::to_string),
            ty: field.ty.clone(),
            exposure: self.exposure(at, &field.vis, &field.attrs),
        });
        let has = |attribute| !self.cfg.applied(attrs, attribute).is_empty();
        VariantDef {
            name: name.to_string(),
            fields: fields.collect(),
            form,
            is_default: has("default"),
            is_hidden: self.is_hidden(attrs),
            non_exhaustive: has("non_exhaustive"),
            discriminant: None,
        }
    }

    fn add_adt(
        &mut self,
        at: Standing,
        item: &Item,
        name: &Ident,
        generics: &Generics,
        variants: Vec<VariantDef>,
    ) -> Def {
        self.items.adts.push(AdtDef {
            name: name.to_string(),
            generics: generics.clone(),
            scope: at.scope(generics, None),
            is_enum: matches!(item, Item::Enum(_)),
            variants,
            derives: self.cfg.applied(item_attributes(item), "derive").iter().flat_map(identifiers).collect(),
        });
        Def::Adt(AdtId(self.items.adts.len() - 1))
    }

    fn add_member(&mut self, owner: &Container, name: &Ident, def: Def) {
        if let Container::Impl(id) = owner {
            self.items.impls[id.0].members.push(def.clone());
        }
        self.items.members.entry(name.to_string()).or_default().push((owner.clone(), def));
    }

    fn add_impl(&mut self, at: Standing, item: &syn::ItemImpl) {
        let id = ImplId(self.items.impls.len());
        let (owner, implements) = (Container::Impl(id), item.trait_.as_ref().map(|(path, _)| path.clone()));
        let scope = at.scope(&item.generics, Some(owner.clone()));
        if let Some(path) = &implements {
            self.items.trait_impls.entry(last_name(path)).or_default().push(id);
        }
        self.declare(at, Declared::Impl(id));
        self.items.impls.push(ImplDef {
            ty: (*item.self_ty).clone(),
            generics: item.generics.clone(),
            scope: scope.clone(),
            implements,
            members: Vec::new(),
            types: Vec::new(),
            is_test: at.is_test,
        });
        item.items.iter().for_each(|member| self.add_impl_member(at, (id, item), &scope, member));
    }

    fn add_impl_member(
        &mut self,
        at: Standing,
        (id, item): (ImplId, &syn::ItemImpl),
        scope: &Rc<ItemScope>,
        member: &ImplItem,
    ) {
        let owner = Container::Impl(id);
        match member {
            ImplItem::Fn(method) if let Some(at) = self.under(at, &method.attrs) => {
                let vis = if item.trait_.is_some() { &public() } else { &method.vis };
                let exposure = self.exposure(at, vis, &method.attrs);
                let def = self.add_function(scope, exposure, &method.sig, &method.block);
                self.add_member(&owner, &method.sig.ident, def);
            }
            ImplItem::Const(member) if let Some(at) = self.under(at, &member.attrs) => {
                let exposure = self.exposure(at, &member.vis, &member.attrs);
                let def = self.add_const(constant(&member.ident, &member.ty, &member.expr, scope, exposure));
                self.add_member(&owner, &member.ident, def);
            }
            ImplItem::Type(alias) if self.under(at, &alias.attrs).is_some() => {
                self.items.impls[id.0].types.push((alias.ident.to_string(), alias.ty.clone()));
            }
            ImplItem::Macro(call) => {
                self.expand(&call.mac, |this, member| this.add_impl_member(at, (id, item), scope, member))
            }
            _ => {}
        }
    }

    /// Gives `add` each item that `call` stands for, if that can be told.
    fn expand<T: Parse>(&mut self, call: &syn::Macro, mut add: impl FnMut(&mut Self, &T)) {
        self.items.mentioned_in_macros.extend(identifiers(&call.tokens));
        let all = |input: ParseStream<'_>| {
            std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse::<T>()))
                .collect::<syn::Result<Vec<T>>>()
        };
        let expansion = self
            .macros
            .filter(|_| self.depth < DEEPEST_EXPANSION && self.fuel > 0)
            .and_then(|macros| macros.expand(call));
        if let Some(items) = expansion.and_then(|tokens| all.parse2(tokens).ok()) {
            (self.depth, self.fuel) = (self.depth + 1, self.fuel - 1);
            items.iter().for_each(|item| add(self, item));
            self.depth -= 1;
        }
    }

    fn add_trait(&mut self, at: Standing, item: &syn::ItemTrait) -> Def {
        let owner = Container::Trait(item.ident.to_string());
        let scope = at.scope(&item.generics, Some(owner.clone()));
        for member in &item.items {
            match member {
                TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. })
                    if let Some(at) = self.under(at, attrs) =>
                {
                    let def = self.add_function(&scope, self.exposure(at, &public(), attrs), sig, body);
                    self.add_member(&owner, &sig.ident, def);
                }
                TraitItem::Const(syn::TraitItemConst {
                    attrs, ident, ty, default: Some((_, value)), ..
                }) if let Some(at) = self.under(at, attrs) => {
                    let exposure = self.exposure(at, &public(), attrs);
                    let def = self.add_const(constant(ident, ty, value, &scope, exposure));
                    self.add_member(&owner, ident, def);
                }
                _ => {}
            }
        }
        Def::Trait(at.module, item.ident.to_string())
    }
}

fn constant(
    name: &Ident,
    ty: &syn::Type,
    value: &syn::Expr,
    scope: &Rc<ItemScope>,
    exposure: Exposure,
) -> ConstDef {
    let (name, ty, value, scope) = (name.to_string(), ty.clone(), value.clone(), scope.clone());
    ConstDef { name, ty, value, scope, is_static: false, exposure }
}

fn public() -> syn::Visibility {
    syn::Visibility::Public(Default::default())
}

/// The items declared anywhere in a function's body.
struct NestedItems<'ast>(Vec<&'ast Item>);

impl<'ast> Visit<'ast> for NestedItems<'ast> {
    fn visit_item(&mut self, item: &'ast Item) {
        self.0.push(item);
    }
}
