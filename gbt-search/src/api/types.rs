//! From the types in signatures to the types of values.

use super::context::{Holding, SignatureContext, stated_type, trait_paths};
use super::helpers::home_of;
use super::reach::Callees;
use super::{
    Api, ApiObject, Dependencies, Intrusion, ObjectId, ObjectKind, Scope, Type, constants, standard, template,
};
use gbt_program::syntax::{generic_arguments, is_standard_crate, last_name, segments, type_arguments};
use gbt_program::{
    AdtId, AliasDef, Declared, Def, Exposure, ImplDef, Items, ModuleId, Namespace, Visibility,
};
use quote::ToTokens;
use syn::{GenericParam, TypeParamBound};

/// How deeply aliases, bounds and arguments are followed.
const MAX_NESTING: u32 = 12;

/// The value of every const parameter.
const CONST_ARGUMENT: usize = 3;

/// The longest array that is written out in a test.
const MAX_ARRAY: usize = 256;

/// Reads types, and adds objects to an [`Api`] as it meets them.
pub(super) struct Types<'a> {
    pub items: &'a Items,
    pub callees: &'a Callees<'a>,
    pub dependencies: &'a Dependencies,
    pub api: Api,
    /// The workspace's own objects, each with its item and the arguments of its type parameters.
    pub definitions: Vec<(ObjectId, AdtId, Vec<Type>)>,
    /// Each pointer to a trait object, with its trait.
    pub trait_objects: Vec<(Type, Def)>,
    /// The traits whose implementors are being looked for.
    pub open_traits: Vec<Def>,
    /// The most types that a bound has had to choose from, since this was last reset.
    pub choices: usize,
    nesting: u32,
}

impl<'a> Types<'a> {
    pub fn new(items: &'a Items, callees: &'a Callees<'a>, dependencies: &'a Dependencies, api: Api) -> Self {
        let (definitions, trait_objects, open_traits) = Default::default();
        Self {
            items,
            callees,
            dependencies,
            api,
            definitions,
            trait_objects,
            open_traits,
            choices: 1,
            nesting: 0,
        }
    }

    /// The path by which a test names `def`.
    pub fn public_path(&self, def: &Def) -> Option<String> {
        self.api.inside.path_of(def).or_else(|| self.outer_path(def))
    }

    /// Whether tests can stand in the crate of `module`.
    pub fn is_inside(&self, module: ModuleId) -> bool {
        self.api.inside.root.is_some_and(|root| self.items[root].krate == self.items[module].krate)
    }

    /// Whether some test can use a member or a field of `module` that has this exposure.
    pub fn is_usable(&self, module: ModuleId, exposure: Exposure) -> bool {
        exposure.is_interface() || self.is_inside(module)
    }

    /// Where that test must stand, and how far it goes.
    pub fn privacy(&self, module: ModuleId, exposure: Exposure) -> (Scope, Intrusion) {
        let intrusion = if exposure.is_test { Intrusion::None } else { Intrusion::Private };
        match exposure.visibility {
            _ if exposure.is_interface() || self.api.inside.root.is_none() => (None, Intrusion::None),
            Visibility::Private => (Some(module), intrusion),
            _ => (self.items.ancestors(module).last(), intrusion),
        }
    }

    /// The path by which a test in another crate names `def`.
    pub fn outer_path(&self, def: &Def) -> Option<String> {
        let home = home_of(self.items, def)?;
        if self.items[home].is_test {
            return self.api.helpers.path_of(home, self.items.name_of(def)?);
        }
        let own = self.items.public_paths(home, def);
        let is_named = |names: &[String]| {
            names[0] == self.api.crate_name || self.dependencies.features.contains_key(&names[0])
        };
        // The library may export again what it has from another member.
        let root = self.items.library(&self.api.crate_name);
        let all = root.into_iter().flat_map(|root| self.items.public_paths(root, def)).chain(own);
        all.filter(|path| !path.is_hidden && is_named(&path.names)).map(|path| path.names.join("::")).next()
    }

    /// The type of `object`, and whether it is new.
    pub fn intern(&mut self, object: ApiObject) -> (Type, bool) {
        let is_same = |known: &ApiObject| known.path == object.path && known.arguments == object.arguments;
        let (known, next) = (self.api.objects.iter().position(is_same), self.api.objects.len());
        if known.is_none() {
            self.api.objects.push(ApiObject { borrows: object.arguments.contains("'_"), ..object });
        }
        (Type::Object(ObjectId(known.unwrap_or(next))), known.is_none())
    }

    /// What `path` names as a type. One that leads to nothing known, as into a macro, is taken as it is written.
    pub fn meaning(&self, path: &syn::Path, context: &SignatureContext) -> Def {
        self.items
            .resolve(context.module, path, Namespace::Type)
            .unwrap_or_else(|| Def::External(segments(path)))
    }

    /// The type to make for `ty`, if there is one.
    pub fn read(&mut self, ty: &syn::Type, context: &SignatureContext) -> Option<Type> {
        self.nested(|this| this.read_once(ty, context)).or(context.is_lenient.then_some(Type::Unknown))
    }

    /// The type to make for `ty`, as Rust.
    pub fn spell(&mut self, ty: &syn::Type, context: &SignatureContext) -> Option<String> {
        self.read(ty, context).map(|ty| self.api.rust(&ty))
    }

    fn read_all<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t syn::Type>,
        context: &SignatureContext,
    ) -> Option<Vec<Type>> {
        types.into_iter().map(|ty| self.read(ty, context)).collect()
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        let found = if self.nesting <= MAX_NESTING { read(self) } else { None };
        self.nesting -= 1;
        found
    }

    fn read_once(&mut self, ty: &syn::Type, context: &SignatureContext) -> Option<Type> {
        match ty {
            syn::Type::Paren(inner) => self.read(&inner.elem, context),
            syn::Type::Reference(reference) => self.reference(reference, context),
            syn::Type::Slice(slice) => Some(Type::Slice(Box::new(self.read(&slice.elem, context)?))),
            syn::Type::Array(array) => {
                let length = self.length(&array.len, context).filter(|length| *length <= MAX_ARRAY)?;
                Some(Type::Array(Box::new(self.read(&array.elem, context)?), length))
            }
            syn::Type::Tuple(tuple) => self.read_all(&tuple.elems, context).map(Type::Tuple),
            syn::Type::ImplTrait(_) | syn::Type::TraitObject(_) if context.is_lenient => None,
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                self.satisfy("", &trait_paths(bounds), context)
            }
            syn::Type::FnPtr(pointer) => {
                let inputs = pointer.inputs.iter().map(|input| &input.ty);
                self.function_object(inputs, &pointer.output, Holding::Pointer, context)
            }
            syn::Type::Path(path) if path.qself.is_none() => self.path(&path.path, context),
            _ => None,
        }
    }

    fn reference(&mut self, reference: &syn::TypeReference, context: &SignatureContext) -> Option<Type> {
        let forever = reference.lifetime.as_ref().is_some_and(|lifetime| lifetime.ident == "static");
        if let Some(to) = self.read(&reference.elem, context) {
            return Some(Type::Reference {
                to: Box::new(to),
                mutable: reference.mutability.is_some(),
                forever,
            });
        }
        let (name, _) = self.external(&reference.elem, context)?;
        (name == "Path").then(standard::path_reference)
    }

    fn length(&self, length: &syn::Expr, context: &SignatureContext) -> Option<usize> {
        let syn::Expr::Path(path) = length else { return constants::fold(length)?.try_into().ok() };
        match self.items.resolve(context.module, &path.path, Namespace::Value) {
            _ if context.consts.contains(&segments(&path.path)[0]) => Some(CONST_ARGUMENT),
            Some(Def::Const(id)) => constants::fold(&self.items[id].value)?.try_into().ok(),
            _ => None,
        }
    }

    fn path(&mut self, path: &syn::Path, context: &SignatureContext) -> Option<Type> {
        match &segments(path)[..] {
            [name] if let Some(fixed) = context.fixed.get(name) => return Some(fixed.clone()),
            [name] if let Some(bounds) = context.bounds.get(name) => {
                return self.satisfy(name, bounds, context);
            }
            [this, name]
                if this == "Self"
                    && let Some(ty) = context.associated.get(name) =>
            {
                return self.read(ty, context);
            }
            [owner, name] if context.fixed.contains_key(owner) || context.bounds.contains_key(owner) => {
                let owner = self.read(&syn::parse_str(owner).ok()?, context)?;
                return self.associated_type(&owner, name, context);
            }
            _ => {}
        }
        let arguments = type_arguments(path);
        match self.meaning(path, context) {
            Def::Alias(id) => {
                let alias = &self.items[id];
                let inner = self.inside(alias, &arguments, context);
                self.read(&alias.ty, &inner)
            }
            Def::Adt(id) => self.object(id, &arguments, context),
            Def::External(path) => self.external_type(&path, &arguments, context),
            _ => None,
        }
    }

    fn external_type(
        &mut self,
        path: &[String],
        arguments: &[&syn::Type],
        context: &SignatureContext,
    ) -> Option<Type> {
        let (name, module) = path.split_last()?;
        match (name.as_str(), arguments) {
            ("Box" | "Rc" | "Arc", [syn::Type::TraitObject(object)]) => {
                let is_borrow = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Lifetime(life) if life.ident != "static");
                self.trait_object(
                    name,
                    &trait_paths(&object.bounds),
                    object.bounds.iter().any(is_borrow),
                    context,
                )
            }
            ("Result", _) => {
                let mut sides = self.read_all(arguments.iter().copied(), &context.lenient())?.into_iter();
                let ok = sides.next().unwrap_or(Type::Tuple(Vec::new()));
                let error = sides.next().or_else(|| self.foreign(&[module, &["Error".into()]].concat(), &[]));
                Some(self.result(ok, error.unwrap_or(Type::Unknown)))
            }
            _ => match self.read_all(arguments.iter().copied(), context) {
                Some(arguments)
                    if name == "Option" || name == "Vec" || !arguments.contains(&Type::Unknown) =>
                {
                    let is_standard = module.first().is_none_or(|krate| is_standard_crate(krate));
                    let known = is_standard.then(|| standard::named(&self.api, name, &arguments)).flatten();
                    known.or_else(|| self.foreign(path, &arguments))
                }
                Some(_) => None,
                None => (name == "Option").then(|| standard::built("Option<_>", "None", Vec::new())),
            },
        }
    }

    /// The context within `alias`, given the arguments of its type parameters.
    fn inside(
        &mut self,
        alias: &AliasDef,
        arguments: &[&syn::Type],
        outer: &SignatureContext,
    ) -> SignatureContext {
        let inner = outer.moved_to(alias.scope.module);
        let mut read = |index: usize, default: Option<&syn::Type>| match arguments.get(index) {
            Some(ty) => self.read(ty, outer),
            None => self.read(default?, &inner),
        };
        let parameters = alias.generics.type_params().enumerate();
        let fixed = parameters.filter_map(|(index, parameter)| {
            Some((parameter.ident.to_string(), read(index, parameter.default.as_ref().map(|(_, ty)| ty))?))
        });
        let fixed = fixed.collect();
        SignatureContext { fixed, ..inner }
    }

    /// A struct or an enum with these arguments, if the crate exports it.
    fn object(&mut self, id: AdtId, arguments: &[&syn::Type], context: &SignatureContext) -> Option<Type> {
        let (adt, path) = (&self.items[id], self.public_path(&Def::Adt(id))?);
        let (mut written, mut chosen, mut given) = (Vec::new(), Vec::new(), arguments.iter());
        for parameter in &adt.generics.params {
            match parameter {
                GenericParam::Lifetime(_) => written.push("'_".to_owned()),
                GenericParam::Const(parameter) => {
                    written.push(match &*parameter.ty.to_token_stream().to_string() {
                        _ if let Some(aliased) = self.aliased_constant(id, written.len()) => aliased,
                        "bool" => "true".to_owned(),
                        "char" => format!("{:?}", char::from(b'a' + written.len() as u8)),
                        _ => CONST_ARGUMENT.to_string(),
                    })
                }
                GenericParam::Type(parameter) => {
                    let given = given.next();
                    // Leaving a default in place makes all the impls agree on one type.
                    if parameter.default.is_some() && !given.is_some_and(|ty| self.is_concrete(ty, context)) {
                        break;
                    }
                    chosen.push(self.read(given?, context).filter(|ty| *ty != Type::Unknown)?);
                    written.extend(chosen.last().map(|ty| self.api.rust(ty)));
                }
            }
        }
        let arguments = if written.is_empty() { String::new() } else { format!("<{}>", written.join(", ")) };
        let (name, path) = (template::last_name(&path).to_owned(), template::mark(&path));
        let [lacks_debug, lacks_clone] =
            ["Debug", "Clone"].map(|name| !adt.derives(name) && self.impl_for(id, name).is_none());
        let object = ApiObject {
            kind: ObjectKind::Own,
            path,
            arguments,
            name,
            lacks_debug,
            lacks_clone,
            ..ApiObject::default()
        };
        let (ty, is_new) = self.intern(object);
        self.definitions.extend(ty.object().filter(|_| is_new).map(|object| (object, id, chosen)));
        Some(ty)
    }

    /// The character or flag that some alias of `id` gives as the argument at `index`.
    fn aliased_constant(&self, id: AdtId, index: usize) -> Option<String> {
        self.items.declared().find_map(|declared| {
            let Declared::Named(Def::Alias(alias)) = declared else { return None };
            let AliasDef { ty: syn::Type::Path(ty), scope, .. } = &self.items[*alias] else { return None };
            let is_of_it = self.items.resolve(scope.module, &ty.path, Namespace::Type) == Some(Def::Adt(id));
            let argument =
                generic_arguments(&ty.path).get(index).filter(|_| is_of_it)?.to_token_stream().to_string();
            (syn::parse_str::<syn::LitChar>(&argument).is_ok() && !argument.contains(['$', '@', '`'])
                || argument == "false")
                .then_some(argument)
        })
    }

    /// The impls for `id`, each with the arguments that it gives that type.
    pub fn impls_for(&self, id: AdtId) -> impl Iterator<Item = (&'a ImplDef, Vec<&'a syn::Type>)> + use<'a> {
        let items = self.items;
        items.impls().filter_map(move |block| match &block.ty {
            syn::Type::Path(ty)
                if items.resolve(block.scope.module, &ty.path, Namespace::Type) == Some(Def::Adt(id)) =>
            {
                Some((block, type_arguments(&ty.path)))
            }
            _ => None,
        })
    }

    fn impl_for(&self, id: AdtId, trait_name: &str) -> Option<(&'a ImplDef, Vec<&'a syn::Type>)> {
        self.impls_for(id).find(|(block, _)| block.is_of(trait_name))
    }

    fn is_concrete(&mut self, ty: &syn::Type, context: &SignatureContext) -> bool {
        !context.bounds.contains_key(&ty.to_token_stream().to_string())
            && self.read(ty, context).is_some_and(|ty| ty != Type::Unknown)
    }

    /// The last name and the arguments of a type from another crate.
    fn external<'t>(
        &self,
        ty: &'t syn::Type,
        context: &SignatureContext,
    ) -> Option<(String, Vec<&'t syn::Type>)> {
        let syn::Type::Path(path) = ty else { return None };
        match self.meaning(&path.path, context) {
            Def::External(mut found) => Some((found.pop()?, type_arguments(&path.path))),
            _ => None,
        }
    }

    /// What a future gives, if `ty` is one.
    pub fn future_output<'t>(&self, ty: &'t syn::Type) -> Option<&'t syn::Type> {
        match ty {
            syn::Type::Path(path) if last_name(&path.path).ends_with("BoxFuture") => {
                type_arguments(&path.path).pop()
            }
            syn::Type::Path(path) if matches!(&*last_name(&path.path), "Pin" | "Box") => {
                self.future_output(type_arguments(&path.path).pop()?)
            }
            _ => stated_in(ty, |name| name == "Future"),
        }
    }

    /// The type of the items, if `written`, which reads as `ty`, is an iterator.
    pub fn item_of(&mut self, written: &syn::Type, ty: &Type, context: &SignatureContext) -> Option<Type> {
        let written = match written {
            syn::Type::Path(path)
                if let [this, name] = &segments(&path.path)[..]
                    && this == "Self" =>
            {
                context.associated.get(name)?
            }
            syn::Type::Path(path) if last_name(&path.path) == "Box" => type_arguments(&path.path).pop()?,
            other => other,
        };
        if let Some(item) = stated_in(written, |name| name.ends_with("Iterator") && name != "IntoIterator") {
            return self.read(item, context);
        }
        if let Some((name, _)) = self.external(written, context) {
            let is_iterator = name.contains("Iter")
                || ["Chars", "Keys", "Values", "Lines", "Split", "Drain"].contains(&&*name);
            return is_iterator.then_some(Type::Unknown);
        }
        self.impl_for(
            self.adt_behind(written, context.module).or_else(|| Some(self.definition_of(ty)?.0))?,
            "Iterator",
        )?;
        self.associated_type(ty, "Item", context).or(Some(Type::Unknown))
    }

    /// The struct or enum that `ty` names in `module`, through an alias or not, and exported or not.
    fn adt_behind(&self, ty: &syn::Type, module: ModuleId) -> Option<AdtId> {
        let resolve = |ty: &syn::Type, module| match ty {
            syn::Type::Path(ty) => self.items.resolve(module, &ty.path, Namespace::Type),
            _ => None,
        };
        let def = match resolve(ty, module)? {
            Def::Alias(id) => resolve(&self.items[id].ty, self.items[id].scope.module)?,
            def => def,
        };
        if let Def::Adt(id) = def { Some(id) } else { None }
    }

    fn definition_of(&self, ty: &Type) -> Option<(AdtId, Vec<Type>)> {
        self.definitions
            .iter()
            .find(|(object, ..)| *ty == Type::Object(*object))
            .map(|(_, id, chosen)| (*id, chosen.clone()))
    }

    /// The type that some impl for `owner`, a type of the workspace, gives this `name`.
    fn associated_type(&mut self, owner: &Type, name: &str, context: &SignatureContext) -> Option<Type> {
        let (id, chosen) = self.definition_of(owner)?;
        let (block, names) =
            self.impls_for(id).find(|(block, _)| block.types.iter().any(|(own, _)| own == name))?;
        let fixed = names
            .iter()
            .map(|name| name.to_token_stream().to_string())
            .zip(chosen)
            .chain([("Self".into(), owner.clone())]);
        let inner = SignatureContext { fixed: fixed.collect(), ..context.moved_to(block.scope.module) };
        self.read(&block.types.iter().find(|(own, _)| own == name)?.1, &inner)
    }
}

/// The type that the bound of `ty` whose name `fits` states, if `ty` is an `impl` or a `dyn`.
fn stated_in(ty: &syn::Type, fits: impl Fn(&str) -> bool) -> Option<&syn::Type> {
    let (syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
    | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. })) = ty
    else {
        return None;
    };
    bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) if fits(&last_name(&bound.path)) => stated_type(&bound.path),
        _ => None,
    })
}
