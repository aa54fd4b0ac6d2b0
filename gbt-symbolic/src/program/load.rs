//! Follows `mod` declarations from each crate's root and indexes the items.

use std::collections::hash_map::Entry;

use syn::visit::Visit;
use syn::{Attribute, Item, Meta, UseTree};

use super::syntax::{identifiers, last_name, parameter_names, position, span_of};
use super::*;

/// The model of the standard library: Rust that only the interpreter reads.
const LIBRARY: &str = concat!(
    include_str!("../../library/core.rs"),
    include_str!("../../library/numbers.rs"),
    include_str!("../../library/option.rs"),
    include_str!("../../library/iterators.rs"),
    include_str!("../../library/slices.rs"),
    include_str!("../../library/text.rs"),
);

type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// Gives a file its name in results, from its crate's root file and its own path.
type Name<'a> = &'a dyn Fn(&Path, &Path) -> String;

pub(super) fn load(crates: &[Crate], read: Read, name: Name) -> Program {
    let mut loader = Loader { program: Program::default(), read, name, root_file: PathBuf::new() };
    let std = Crate {
        name: "std".into(),
        root_file: "std".into(),
        features: Vec::new(),
        debug_assertions: true,
        kind: CrateKind::Library,
    };
    loader.add_crate(&std, Some(LIBRARY.to_owned()));
    for krate in crates {
        loader.add_crate(krate, read(&krate.root_file));
    }
    loader.program
}

struct Loader<'a> {
    program: Program,
    read: Read<'a>,
    name: Name<'a>,
    /// That of the crate that is being read.
    root_file: PathBuf,
}

/// The folders in which the files of child modules are looked for.
struct Folders {
    by_name: PathBuf,
    by_attribute: PathBuf,
}

impl Folders {
    fn both(folder: &Path) -> Folders {
        Folders { by_name: folder.to_owned(), by_attribute: folder.to_owned() }
    }
}

impl Loader<'_> {
    fn add_crate(&mut self, krate: &Crate, text: Option<String>) {
        self.root_file.clone_from(&krate.root_file);
        let Some((file, syntax)) = text.and_then(|text| self.parse(&krate.root_file, text)) else { return };
        let id = CrateId(self.program.crates.len());
        self.program.crates.push(krate.clone());
        let root = ModuleId(self.program.modules.len());
        self.program.modules.push(Module {
            name: krate.name.clone(),
            parent: None,
            krate: id,
            file,
            kind: ModuleKind::File,
            is_test: krate.kind == CrateKind::Test,
            names: HashMap::new(),
            imports: Vec::new(),
        });
        if krate.kind == CrateKind::Library {
            self.program.libraries.entry(krate.name.clone()).or_insert(root);
        }
        self.add_items(root, syntax.items, &Folders::both(krate.root_file.parent().unwrap_or(Path::new(""))));
    }

    fn parse(&mut self, path: &Path, text: String) -> Option<(FileId, syn::File)> {
        let text = text.strip_prefix('\u{feff}').map_or_else(|| text.clone(), str::to_owned);
        let syntax = syn::parse_file(&text).ok()?;
        self.program.files.push(File { path: (self.name)(&self.root_file, path), text });
        Some((FileId(self.program.files.len() - 1), syntax))
    }

    fn add_module(&mut self, parent: ModuleId, name: String, file: FileId, kind: ModuleKind) -> ModuleId {
        let Module { krate, is_test, .. } = self.program[parent];
        let (names, imports) = Default::default();
        self.program.modules.push(Module {
            name,
            parent: Some(parent),
            krate,
            file,
            kind,
            is_test,
            names,
            imports,
        });
        ModuleId(self.program.modules.len() - 1)
    }

    fn compiles(&self, module: ModuleId, attributes: &[Attribute]) -> bool {
        self.program[self.program[module].krate].compiles(attributes) != Some(false)
    }

    fn define(
        &mut self,
        module: ModuleId,
        space: Namespace,
        name: &syn::Ident,
        def: Def,
        vis: &syn::Visibility,
    ) {
        match self.program.modules[module.0].names.entry((space, name.to_string())) {
            Entry::Vacant(entry) => drop(entry.insert((def, visibility(vis)))),
            // Two definitions stand under `cfg`s that cannot be decided, or in different blocks.
            Entry::Occupied(mut entry) => entry.get_mut().0 = Def::External(format!("self::{name}")),
        }
    }

    fn add_items(&mut self, module: ModuleId, items: Vec<Item>, folders: &Folders) {
        let scope = |generics: &syn::Generics| {
            Rc::new(Scope { module, generics: parameter_names(generics).collect(), owner: None })
        };
        for item in items {
            match item {
                Item::Mod(it) if self.compiles(module, &it.attrs) => self.add_child(module, it, folders),
                Item::Use(it) if self.compiles(module, &it.attrs) => {
                    self.add_import(module, Vec::new(), &it.tree, visibility(&it.vis));
                }
                Item::Fn(it) if self.compiles(module, &it.attrs) => {
                    let (name, outer) = (it.sig.ident.clone(), scope(&syn::Generics::default()));
                    let id = self.add_function(&outer, &it.attrs, visibility(&it.vis), it.sig, *it.block);
                    self.define(module, Namespace::Value, &name, Def::Function(id), &it.vis);
                }
                Item::Const(it) if self.compiles(module, &it.attrs) => {
                    let def = self.add_const(*it.ty, *it.expr, scope(&it.generics));
                    self.define(module, Namespace::Value, &it.ident, def, &it.vis);
                }
                Item::Static(it) if self.compiles(module, &it.attrs) => {
                    let def = match it.mutability {
                        syn::StaticMutability::None => {
                            self.add_const(*it.ty, *it.expr, scope(&Default::default()))
                        }
                        _ => Def::External(format!("static mut {}", it.ident)),
                    };
                    self.define(module, Namespace::Value, &it.ident, def, &it.vis);
                }
                Item::Type(it) if self.compiles(module, &it.attrs) => {
                    let def = Def::Alias(AliasId(self.program.aliases.len()));
                    self.program.aliases.push(Alias { ty: *it.ty, scope: scope(&it.generics) });
                    self.define(module, Namespace::Type, &it.ident, def, &it.vis);
                }
                Item::Struct(it) if self.compiles(module, &it.attrs) => {
                    let variant = self.variant(module, &it.ident, it.fields, &[]);
                    let is_value = variant.form != Form::Named;
                    let def = self.add_adt(&it.ident, &it.attrs, scope(&it.generics), false, vec![variant]);
                    if is_value {
                        self.define(module, Namespace::Value, &it.ident, def.clone(), &it.vis);
                    }
                    self.define(module, Namespace::Type, &it.ident, def, &it.vis);
                }
                Item::Enum(it) if self.compiles(module, &it.attrs) => {
                    let live =
                        it.variants.into_iter().filter(|variant| self.compiles(module, &variant.attrs));
                    let variants = live.map(|variant| Variant {
                        discriminant: variant.discriminant.map(|(_, value)| value),
                        ..self.variant(module, &variant.ident, variant.fields, &variant.attrs)
                    });
                    let def =
                        self.add_adt(&it.ident, &it.attrs, scope(&it.generics), true, variants.collect());
                    self.define(module, Namespace::Type, &it.ident, def, &it.vis);
                }
                Item::Impl(it) if self.compiles(module, &it.attrs) => self.add_impl(module, it),
                Item::Trait(it) if self.compiles(module, &it.attrs) => self.add_trait(module, it),
                Item::Macro(it) => {
                    self.program.macro_names.extend(it.ident.map(|name| name.to_string()));
                    self.program.mentioned_in_macros.extend(identifiers(&it.mac.tokens));
                }
                _ => {}
            }
        }
    }

    fn add_child(&mut self, parent: ModuleId, item: syn::ItemMod, folders: &Folders) {
        let name = item.ident.to_string();
        let stem = name.trim_start_matches("r#");
        let explicit = path_attribute(&item.attrs).map(|path| folders.by_attribute.join(path));
        let (file, kind, items, inner) = if let Some((braces, items)) = item.content {
            let kind = ModuleKind::Inline(position(braces.span.close().start()));
            let folder = explicit.unwrap_or_else(|| folders.by_name.join(stem));
            (self.program[parent].file, kind, items, Folders::both(&folder))
        } else {
            let folder = folders.by_name.join(stem);
            let paths = explicit
                .clone()
                .map_or(vec![folder.with_extension("rs"), folder.join("mod.rs")], |it| vec![it]);
            let Some((path, text)) = paths.iter().find_map(|path| Some((path, (self.read)(path)?))) else {
                return;
            };
            let includes_itself = self
                .program
                .ancestors(parent)
                .any(|module| self.program.file_of(module).path == (self.name)(&self.root_file, path));
            let Some((file, syntax)) = self.parse(path, text).filter(|_| !includes_itself) else { return };
            if !self.compiles(parent, &syntax.attrs) {
                return;
            }
            let beside = path.parent().unwrap_or(Path::new("")).to_owned();
            let by_name = if explicit.is_some() { beside.clone() } else { folder };
            (file, ModuleKind::File, syntax.items, Folders { by_name, by_attribute: beside })
        };
        let module = self.add_module(parent, name.clone(), file, kind);
        self.program.modules[module.0].is_test |= marks_test(&item.attrs);
        self.define(parent, Namespace::Type, &item.ident, Def::Module(module), &item.vis);
        self.add_items(module, items, &inner);
    }

    fn add_import(
        &mut self,
        module: ModuleId,
        mut path: Vec<String>,
        tree: &UseTree,
        visibility: Visibility,
    ) {
        let (last, rename) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_import(module, path, &step.tree, visibility);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_import(module, path.clone(), tree, visibility));
            }
            UseTree::Name(leaf) => (Some(&leaf.ident), None),
            UseTree::Rename(leaf) => (Some(&leaf.ident), Some(leaf.rename.to_string())),
            _ => (None, None),
        };
        path.extend(last.filter(|&last| last != "self").map(ToString::to_string));
        let name = last.and_then(|_| rename.or_else(|| path.last().cloned()));
        self.program.modules[module.0].imports.push(Import { name, path, visibility });
    }

    fn add_function(
        &mut self,
        outer: &Scope,
        attributes: &[Attribute],
        visibility: Visibility,
        signature: syn::Signature,
        body: syn::Block,
    ) -> FnId {
        let mut nested = NestedItems(Vec::new());
        nested.visit_block(&body);
        let mut module = outer.module;
        if !nested.0.is_empty() {
            module = self.add_module(module, String::new(), self.program[module].file, ModuleKind::Body);
            self.add_items(module, nested.0, &Folders::both(Path::new("")));
        }
        let generics = outer.generics.iter().cloned().chain(parameter_names(&signature.generics)).collect();
        self.program.functions.push(Function {
            name: signature.ident.to_string(),
            scope: Rc::new(Scope { module, generics, owner: outer.owner.clone() }),
            module: outer.module,
            span: Span {
                start: span_of(&signature).start,
                end: position(body.brace_token.span.close().end()),
            },
            visibility,
            is_test: self.program[module].is_test || marks_test(attributes),
            signature,
            body,
        });
        FnId(self.program.functions.len() - 1)
    }

    fn add_const(&mut self, ty: syn::Type, value: syn::Expr, scope: Rc<Scope>) -> Def {
        self.program.consts.push(Const { ty, value, scope });
        Def::Const(ConstId(self.program.consts.len() - 1))
    }

    fn variant(
        &self,
        module: ModuleId,
        name: &syn::Ident,
        fields: syn::Fields,
        attrs: &[Attribute],
    ) -> Variant {
        let form = match fields {
            syn::Fields::Unit => Form::Unit,
            syn::Fields::Unnamed(_) => Form::Tuple,
            syn::Fields::Named(_) => Form::Named,
        };
        let live = fields.into_iter().filter(|field| self.compiles(module, &field.attrs));
        let fields = live.enumerate().map(|(number, field)| Field {
            name: field.ident.map_or(number.to_string(), |name| name.to_string()),
            ty: field.ty,
            visibility: visibility(&field.vis),
        });
        let is_default = has(attrs, "default");
        Variant { name: name.to_string(), fields: fields.collect(), form, is_default, discriminant: None }
    }

    fn add_adt(
        &mut self,
        name: &syn::Ident,
        attributes: &[Attribute],
        scope: Rc<Scope>,
        is_enum: bool,
        variants: Vec<Variant>,
    ) -> Def {
        let derived = attributes.iter().filter(|attribute| attribute.path().is_ident("derive"));
        let derives = derived.flat_map(identifiers).collect();
        let non_exhaustive = has(attributes, "non_exhaustive");
        self.program.adts.push(Adt {
            name: name.to_string(),
            scope,
            is_enum,
            non_exhaustive,
            variants,
            derives,
        });
        Def::Adt(AdtId(self.program.adts.len() - 1))
    }

    fn add_member(&mut self, owner: &Owner, name: String, def: Def) {
        self.program.members.entry(name).or_default().push((owner.clone(), def));
    }

    fn add_impl(&mut self, module: ModuleId, item: syn::ItemImpl) {
        let owner = Owner::Impl(ImplId(self.program.impls.len()));
        let generics = parameter_names(&item.generics).collect();
        let scope = Rc::new(Scope { module, generics, owner: Some(owner.clone()) });
        let implements = item.trait_.map(|(path, _)| path);
        if let Some(path) = &implements {
            self.program
                .trait_impls
                .entry(last_name(path))
                .or_default()
                .push(ImplId(self.program.impls.len()));
        }
        let least = if implements.is_some() { Visibility::Public } else { Visibility::Private };
        self.program.impls.push(Impl {
            ty: *item.self_ty,
            generics: item.generics,
            scope: scope.clone(),
            implements,
        });
        for member in item.items {
            match member {
                syn::ImplItem::Fn(it) if self.compiles(module, &it.attrs) => {
                    let id = self.add_function(
                        &scope,
                        &it.attrs,
                        visibility(&it.vis).max(least),
                        it.sig,
                        it.block,
                    );
                    self.add_member(&owner, self.program[id].name.clone(), Def::Function(id));
                }
                syn::ImplItem::Const(it) if self.compiles(module, &it.attrs) => {
                    let def = self.add_const(it.ty, it.expr, scope.clone());
                    self.add_member(&owner, it.ident.to_string(), def);
                }
                syn::ImplItem::Macro(it) => {
                    self.program.mentioned_in_macros.extend(identifiers(&it.mac.tokens))
                }
                _ => {}
            }
        }
    }

    fn add_trait(&mut self, module: ModuleId, item: syn::ItemTrait) {
        let name = item.ident.to_string();
        self.define(module, Namespace::Type, &item.ident, Def::Trait(module, name.clone()), &item.vis);
        let owner = Owner::Trait(name);
        let generics = parameter_names(&item.generics).collect();
        let scope = Rc::new(Scope { module, generics, owner: Some(owner.clone()) });
        for member in item.items {
            match member {
                syn::TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. })
                    if self.compiles(module, &attrs) =>
                {
                    let id = self.add_function(&scope, &attrs, Visibility::Public, sig, body);
                    self.add_member(&owner, self.program[id].name.clone(), Def::Function(id));
                }
                syn::TraitItem::Const(syn::TraitItemConst {
                    ident, ty, default: Some((_, value)), ..
                }) => {
                    let def = self.add_const(ty, value, scope.clone());
                    self.add_member(&owner, ident.to_string(), def);
                }
                _ => {}
            }
        }
    }
}

/// The items declared anywhere in a function's body.
struct NestedItems(Vec<Item>);

impl Visit<'_> for NestedItems {
    fn visit_item(&mut self, item: &Item) {
        self.0.push(item.clone());
    }
}

fn visibility(written: &syn::Visibility) -> Visibility {
    match written {
        syn::Visibility::Public(_) => Visibility::Public,
        syn::Visibility::Restricted(_) => Visibility::Restricted,
        _ => Visibility::Private,
    }
}

fn has(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| last_name(attribute.path()) == name)
}

pub(super) fn marks_test(attributes: &[Attribute]) -> bool {
    let only_in_tests = |attribute: &Attribute| {
        let names = identifiers(attribute);
        names.contains("test") && !names.contains("not") && !names.contains("any")
    };
    has(attributes, "test") || attributes.iter().filter(|it| it.path().is_ident("cfg")).any(only_in_tests)
}

fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    attributes.iter().find_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => Some(path.value()),
            _ => None,
        },
        _ => None,
    })
}
