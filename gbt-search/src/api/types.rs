//! From the types in signatures to the types of values.

use super::context::{SignatureContext, trait_paths};
use super::{Api, ApiObject, ObjectId, Type, Wrapping, constants, standard, template};
use gbt_program::syntax::{is_standard_crate, segments, type_arguments};
use gbt_program::{AdtId, AliasDef, Def, Items, ModuleId, Namespace};
use quote::ToTokens;
use syn::GenericParam;

/// How deeply aliases, bounds and arguments are followed.
const MAX_NESTING: u32 = 12;

/// The value of every const parameter.
const CONST_ARGUMENT: usize = 3;

/// The longest array that is written out in a test.
const MAX_ARRAY: usize = 256;

/// Reads types, and adds the crate's own to an [`Api`] as it meets them.
pub(super) struct Types<'a> {
    pub items: &'a Items,
    pub api: Api,
    /// The item behind each object, and the arguments of its type parameters.
    pub definitions: Vec<(AdtId, Vec<Type>)>,
    nesting: u32,
}

impl<'a> Types<'a> {
    pub fn new(items: &'a Items, api: Api) -> Self {
        Self { items, api, definitions: Vec::new(), nesting: 0 }
    }

    /// The path by which a test names `def`, an item of the crate of `module`.
    pub fn public_path(&self, module: ModuleId, def: &Def) -> Option<String> {
        let shown = self.items.public_paths(module, def).iter().find(|path| !path.is_hidden)?;
        Some(shown.names.join("::"))
    }

    /// What `path` names as a type. One that leads to nothing known, as into a macro, is taken as it is written.
    pub fn meaning(&self, path: &syn::Path, context: &SignatureContext) -> Def {
        self.items
            .resolve(context.module, path, Namespace::Type)
            .unwrap_or_else(|| Def::External(segments(path)))
    }

    /// The type to make for `ty`, if there is one.
    pub fn read(&mut self, ty: &syn::Type, context: &SignatureContext) -> Option<Type> {
        self.nested(|this| this.read_once(ty, context))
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
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                self.satisfy("", &trait_paths(bounds), context)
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
            [this, name] if this == "Self" => return self.read(context.associated.get(name)?, context),
            _ => {}
        }
        let arguments = type_arguments(path);
        match self.meaning(path, context) {
            Def::Alias(id) => {
                let alias = &self.items[id];
                let inner = self.inside(alias, &arguments, context);
                self.read(&alias.ty, &inner)
            }
            Def::Adt(id) => self.object(id, &arguments, context).map(Type::Object),
            Def::External(path) if path.len() == 1 || is_standard_crate(&path[0]) => {
                let name = path.last()?;
                match self.read_all(arguments, context) {
                    Some(arguments) => standard::named(&self.api, name, &arguments),
                    None => (name == "Option").then(|| standard::built("Option<_>", "None", Vec::new())),
                }
            }
            _ => None,
        }
    }

    /// The context within `alias`, given the arguments of its type parameters.
    fn inside(
        &mut self,
        alias: &AliasDef,
        arguments: &[&syn::Type],
        outer: &SignatureContext,
    ) -> SignatureContext {
        let given = alias.generics.type_params().zip(arguments);
        let fixed =
            given.filter_map(|(name, ty)| Some((name.ident.to_string(), self.read(ty, outer)?))).collect();
        SignatureContext { fixed, ..SignatureContext::new(alias.scope.module) }
    }

    /// A struct or an enum with these arguments, if the crate exports it.
    fn object(
        &mut self,
        id: AdtId,
        arguments: &[&syn::Type],
        context: &SignatureContext,
    ) -> Option<ObjectId> {
        let adt = &self.items[id];
        let comparable = adt.is_enum && adt.derives("PartialEq") && adt.derives("Debug");
        let variants =
            adt.variants.iter().filter(|_| comparable).map(|variant| variant.name.clone()).collect();
        let path = self.public_path(adt.scope.module, &Def::Adt(id))?;
        let (mut written, mut chosen, mut given) = (Vec::new(), Vec::new(), arguments.iter());
        for parameter in &adt.generics.params {
            match parameter {
                GenericParam::Lifetime(_) => written.push("'_".to_owned()),
                GenericParam::Const(_) => written.push(CONST_ARGUMENT.to_string()),
                GenericParam::Type(parameter) => {
                    let given = given.next();
                    // Leaving a default in place makes all the impls agree on one type.
                    if parameter.default.is_some() && !given.is_some_and(|ty| self.is_concrete(ty, context)) {
                        break;
                    }
                    chosen.push(self.read(given?, context)?);
                    written.extend(chosen.last().map(|ty| self.api.rust(ty)));
                }
            }
        }
        let arguments = if written.is_empty() { String::new() } else { format!("<{}>", written.join(", ")) };
        let (name, path) = (template::last_name(&path).to_owned(), template::mark(&path));
        let known =
            self.api.objects.iter().position(|object| object.path == path && object.arguments == arguments);
        Some(ObjectId(known.unwrap_or_else(|| {
            let borrows = arguments.contains("'_");
            let object = ApiObject { path, arguments, name, borrows, variants, ..ApiObject::default() };
            self.api.objects.push(object);
            self.definitions.push((id, chosen));
            self.api.objects.len() - 1
        })))
    }

    fn is_concrete(&mut self, ty: &syn::Type, context: &SignatureContext) -> bool {
        !context.bounds.contains_key(&ty.to_token_stream().to_string()) && self.read(ty, context).is_some()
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

    /// The crate's types that a result of type `ty` is or holds.
    pub fn results(&mut self, ty: &syn::Type, context: &SignatureContext) -> Vec<(ObjectId, Wrapping)> {
        let parts = match self.external(ty, context) {
            Some((name, arguments)) if name == "Option" => {
                arguments.into_iter().zip([Wrapping::Some]).collect()
            }
            Some((name, arguments)) if name == "Result" => {
                arguments.into_iter().zip([Wrapping::Ok, Wrapping::Err]).collect()
            }
            _ if let Some((alias, inner)) = self.alias(ty, context) => {
                return self.nested(|this| Some(this.results(alias, &inner))).unwrap_or_default();
            }
            _ => vec![(ty, Wrapping::Bare)],
        };
        let made = |(ty, wrapping): (&syn::Type, _)| match ty {
            syn::Type::Path(_) if let Type::Object(id) = self.read(ty, context)? => Some((id, wrapping)),
            _ => None,
        };
        parts.into_iter().filter_map(made).collect()
    }

    /// What `ty` stands for, if it is one of the crate's aliases.
    fn alias(
        &mut self,
        ty: &syn::Type,
        context: &SignatureContext,
    ) -> Option<(&'a syn::Type, SignatureContext)> {
        let syn::Type::Path(path) = ty else { return None };
        let Def::Alias(id) = self.meaning(&path.path, context) else { return None };
        let alias = &self.items[id];
        Some((&alias.ty, self.inside(alias, &type_arguments(&path.path), context)))
    }
}
