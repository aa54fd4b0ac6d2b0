//! Finding the callables of a crate.

use super::graph::Graph;
use super::scope::{Meaning, Namespace, Placed, Scope, is_hidden, names};
use super::template::{self, holes, mark};
use super::types::{Context, Types, is_standard, type_arguments};
use super::{Api, Callable, ObjectId, Origin, Parameter, Reason, Type, traits};
use gbt_model::SkipReason;
use gbt_program::CrateSource;
use gbt_syntax::{Function, Role, SourceFile};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::{FnArg, ImplItem, Item, ReceiverKind, Signature, Visibility};

/// What is needed to find a crate's [`Api`].
pub struct Discovery<'a> {
    /// The crate's source.
    pub source: &'a CrateSource,
    /// Its name in paths.
    pub crate_name: &'a str,
    /// The names of its dependencies that use files, the network or other processes.
    pub worldly: &'a BTreeSet<String>,
    /// Whether the user has named the function with this path, so that it is called even if that is a risk.
    pub allows: &'a dyn Fn(&str) -> bool,
}

pub(super) struct Finder<'a> {
    discovery: &'a Discovery<'a>,
    pub types: Types<'a>,
    pub graph: Graph,
}

/// A function, and what stands around it.
struct Member<'a> {
    signature: &'a Signature,
    file: &'a SourceFile,
    context: Context,
    /// The last name of its type, if it has one.
    owner: Option<String>,
}

impl Discovery<'_> {
    /// Reads the crate's interface.
    pub fn run(&self) -> Api {
        let scope = Scope::new(self.source, self.crate_name);
        let graph = Graph::new(self.source, &scope, self.worldly);
        let mut api =
            Api { crate_name: self.crate_name.to_owned(), constants: graph.constants(), ..Api::default() };
        self.source.files.iter().for_each(|file| api.constants.add_documentation(&file.ast.attrs));
        let mut finder = Finder { discovery: self, types: Types::new(&scope, api), graph };
        scope.items.iter().enumerate().for_each(|(index, placed)| finder.item(index, placed));
        // Reading the fields of one object can bring in more.
        let mut index = 0;
        while index < finder.types.definitions.len() {
            finder.literals(ObjectId(index));
            index += 1;
        }
        let mut api = finder.types.api;
        for file in &self.source.files {
            let hidden =
                file.functions.iter().filter(|it| it.in_macro && it.public && it.role == Role::Product);
            api.left_out.extend(hidden.map(|function| origin(function, file).left_out(Reason::InMacro)));
        }
        api.settle();
        api
    }
}

impl<'a> Finder<'a> {
    fn item(&mut self, index: usize, placed: &Placed<'a>) {
        let context = Context { module: placed.module.clone(), ..Context::default() };
        let path = self.types.scope.public_path(index).map(mark);
        match placed.item {
            Item::Fn(it) if matches!(it.vis, Visibility::Public(_)) => {
                let member = Member { signature: &it.sig, file: placed.file, context, owner: None };
                match path {
                    Some(path) => self.function(&member, &path),
                    None => self.leave_out(&member, Reason::NotExported),
                }
            }
            Item::Const(it) if let Some(path) = path => self.constant(path, &it.ty, &context),
            Item::Impl(block) => self.block(block, placed.file, context.with(&block.generics)),
            _ => {}
        }
    }

    fn block(&mut self, block: &'a syn::ItemImpl, file: &'a SourceFile, mut context: Context) {
        let this = self.types.read(&block.self_ty, &context);
        context.fixed.extend(this.clone().map(|ty| ("Self".to_owned(), ty)));
        let mut members = Vec::new();
        for item in &block.items {
            match item {
                ImplItem::Type(it) => _ = context.associated.insert(it.ident.to_string(), it.ty.clone()),
                ImplItem::Fn(it) if block.trait_.is_some() || is_public(&it.vis, &it.attrs) => {
                    members.push((&it.sig, file));
                }
                ImplItem::Const(it)
                    if is_public(&it.vis, &it.attrs) && file.context.cfg.is_live(&it.attrs) =>
                {
                    let paths = this.iter().map(|ty| format!("{}::{}", self.expression_path(ty), it.ident));
                    paths
                        .collect::<Vec<_>>()
                        .into_iter()
                        .for_each(|path| self.constant(path, &it.ty, &context));
                }
                _ => {}
            }
        }
        if let Some((path, _)) = &block.trait_ {
            members.extend(self.provided(path, &members, &context));
        }
        let owner = this.as_ref().map(|ty| match ty.peeled() {
            Type::Object(id) => self.types.api[*id].name.clone(),
            other => template::shorten(&self.types.api.rust(other)),
        });
        for (signature, file) in members {
            let member = Member { signature, file, context: context.clone(), owner: owner.clone() };
            match (&this, &block.trait_) {
                (Some(this), Some((path, _))) => self.trait_method(&member, this, path),
                (Some(_), None) if signature.receiver().is_some() => {
                    self.function(&member, &format!("@0.{}", signature.ident))
                }
                (Some(this), None) => {
                    self.function(&member, &format!("{}::{}", self.expression_path(this), signature.ident))
                }
                (None, None) => self.leave_out(&member, Reason::NotExported),
                (None, Some(_)) => {}
            }
        }
    }

    /// The methods that an impl of one of the crate's traits inherits.
    fn provided(
        &self,
        path: &syn::Path,
        written: &[(&Signature, &SourceFile)],
        context: &Context,
    ) -> Vec<(&'a Signature, &'a SourceFile)> {
        let scope = self.types.scope;
        let Meaning::Item(index) = scope.resolve(&context.module, &names(path), Namespace::Types) else {
            return Vec::new();
        };
        let Item::Trait(definition) = scope.items[index].item else { return Vec::new() };
        let inherited = |item: &'a syn::TraitItem| match item {
            syn::TraitItem::Fn(it) if written.iter().all(|(other, _)| other.ident != it.sig.ident) => {
                Some((&it.sig, scope.items[index].file))
            }
            _ => None,
        };
        definition.items.iter().filter_map(inherited).collect()
    }

    fn trait_method(&mut self, member: &Member<'a>, this: &Type, path: &syn::Path) {
        let (name, ty) = (member.signature.ident.to_string(), self.expression_path(this));
        let trait_path =
            match self.types.scope.resolve(&member.context.module, &names(path), Namespace::Types) {
                Meaning::Item(index) if let Some(path) = self.types.scope.public_path(index) => mark(path),
                Meaning::External(path) if path.len() == 1 || is_standard(&path[0]) => {
                    let trait_name = path[path.len() - 1].as_str();
                    let arity = member.signature.inputs.len();
                    if let Some(formats) = traits::formats(trait_name) {
                        let subject =
                            Parameter { name: "self".into(), ty: this.clone().shared(), generic: false };
                        return formats
                            .into_iter()
                            .for_each(|(name, it)| self.add(member, name, it, vec![subject.clone()]));
                    } else if let Some(idiom) = traits::idiom(trait_name, &name, &ty, arity) {
                        return self.call(member, idiom, true);
                    } else if trait_name == "Drop" {
                        return;
                    }
                    if path.len() == 1 {
                        trait_name.to_owned()
                    } else {
                        mark(&format!("std::{}", path[1..].join("::")))
                    }
                }
                Meaning::External(path) => {
                    return self.leave_out(member, Reason::ForeignTrait(path.join("::")));
                }
                _ => return,
            };
        let arguments = type_arguments(path).into_iter().map(|it| self.types.read(it, &member.context));
        let arguments: Vec<_> = arguments.collect();
        let arguments: Vec<_> =
            arguments.iter().map(|it| it.as_ref().map_or("_".into(), |ty| self.types.api.rust(ty))).collect();
        let this_rust = self.types.api.rust(this);
        let callee = match (&arguments[..], this) {
            ([], Type::Object(_)) if member.signature.receiver().is_some() => format!("{trait_path}::{name}"),
            ([], _) => format!("<{this_rust} as {trait_path}>::{name}"),
            _ => format!("<{this_rust} as {trait_path}<{}>>::{name}", arguments.join(", ")),
        };
        self.function(member, &callee);
    }

    /// Adds a call that is `callee` followed by arguments.
    fn function(&mut self, member: &Member<'a>, callee: &str) {
        let arguments = holes(usize::from(callee.starts_with('@')), member.signature.inputs.len());
        let turbofish = self.turbofish(member);
        self.call(member, format!("{callee}{turbofish}({arguments})"), false);
    }

    /// The type arguments, if some type parameter cannot be inferred from the other arguments.
    fn turbofish(&mut self, member: &Member<'a>) -> String {
        let generics = &member.signature.generics;
        let context = member.context.with(generics);
        let mut hints = member.signature.inputs.to_token_stream();
        hints.extend(context.bounds.values().flatten().map(ToTokens::to_token_stream));
        let mut choose = |name: &syn::Ident| match has_ident(hints.clone(), &|it| it == name) {
            true => None,
            false => self.types.read(&syn::parse_quote!(#name), &context).map(|ty| self.types.api.rust(&ty)),
        };
        let chosen: Vec<Option<String>> = generics.type_params().map(|it| choose(&it.ident)).collect();
        if chosen.iter().all(Option::is_none) {
            return String::new();
        }
        format!("::<{}>", chosen.iter().map(|it| it.as_deref().unwrap_or("_")).collect::<Vec<_>>().join(", "))
    }

    /// Adds a call with the parameters of the signature. `overloaded` says that the arguments choose the impl.
    fn call(&mut self, member: &Member<'a>, template: String, overloaded: bool) {
        let context = member.context.with(&member.signature.generics);
        let mut parameters = Vec::new();
        for input in &member.signature.inputs {
            let (name, written) = name_and_type(input);
            let sized = |ty: &Type| !matches!(ty, Type::Str | Type::Slice(_));
            let Some(ty) = self.types.read(&written, &context).filter(sized) else {
                return self.leave_out(member, Reason::Parameter(spelled(&written)));
            };
            let open =
                |it: &syn::Ident| it == "impl" || it == "dyn" || context.bounds.contains_key(&it.to_string());
            parameters.push(Parameter {
                name,
                ty,
                generic: overloaded || has_ident(written.to_token_stream(), &open),
            });
        }
        // An object with a lifetime may keep what is passed along with it.
        if parameters
            .iter()
            .any(|it| matches!(it.ty.peeled(), Type::Object(id) if self.types.api[*id].borrows))
        {
            for (parameter, input) in parameters.iter_mut().zip(&member.signature.inputs) {
                if let (Type::Reference { to, forever, .. }, syn::Type::Reference(written)) =
                    (&mut parameter.ty, name_and_type(input).1)
                {
                    *forever |= written.lifetime.is_some() && !matches!(**to, Type::Object(_));
                }
            }
        }
        self.add(member, &member.signature.ident.to_string(), template, parameters);
    }

    fn add(&mut self, member: &Member<'a>, name: &str, mut template: String, parameters: Vec<Parameter>) {
        let Some(function) = member.function() else { return };
        let reach = self.graph.reach_of_function(function.key);
        let is_unsafe = matches!(member.signature.safety, syn::Safety::Unsafe(_));
        let risk = reach.effect.map(Reason::Effect).or(is_unsafe.then_some(Reason::Unsafe));
        let excluded = matches!(function.skip, Some(SkipReason::Attribute | SkipReason::Comment));
        let obstacle = function.is_async.then_some(Reason::Async).or(excluded.then_some(Reason::Excluded));
        if let Some(reason) = obstacle.or(risk.filter(|_| !(self.discovery.allows)(&function.name))) {
            return self.leave_out(member, reason);
        }
        if is_unsafe {
            template = format!("unsafe {{ {template} }}");
        }
        let mut callable = Callable {
            label: member.owner.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join("::"),
            template,
            parameters,
            function: Some(origin(function, member.file)),
            reaches: reach.functions,
            constants: reach.constants,
            ..Callable::default()
        };
        if let syn::ReturnType::Type(_, result) = &member.signature.output
            && !callable.template.ends_with(traits::COLLECT)
        {
            callable.makes = self.types.results(result, &member.context.with(&member.signature.generics));
            if is_iterator(result) {
                callable.template += traits::COLLECT;
            }
        }
        self.types.api.callables.push(callable);
    }

    fn leave_out(&mut self, member: &Member<'a>, reason: Reason) {
        self.types.api.left_out.extend(member.function().map(|it| origin(it, member.file).left_out(reason)));
    }

    /// `ty` as it stands before `::` in an expression.
    pub fn expression_path(&self, ty: &Type) -> String {
        let Type::Object(id) = ty else { return format!("<{}>", self.types.api.rust(ty)) };
        let object = &self.types.api[*id];
        match object.arguments.replace("'_, ", "").as_str() {
            "" | "<'_>" => object.path.clone(),
            arguments => format!("{}::{arguments}", object.path),
        }
    }
}

impl Member<'_> {
    /// The function, unless `cfg` removes it.
    fn function(&self) -> Option<&Function> {
        let name = self.file.source.range(&self.signature.ident);
        self.file.functions.iter().find(|it| it.name_range == name && it.role == Role::Product)
    }
}

fn origin(function: &Function, file: &SourceFile) -> Origin {
    let line = file.source.position(function.range.start).line;
    Origin { key: function.key, name: function.name.clone(), file: file.context.file.clone(), line }
}

pub(super) fn is_public(visibility: &Visibility, attrs: &[syn::Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attrs)
}

fn name_and_type(input: &FnArg) -> (String, syn::Type) {
    match input {
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(_, _, mutability) => {
                ("self".into(), syn::parse_quote!(&#mutability Self))
            }
            ReceiverKind::Typed(_, ty) => ("self".into(), (**ty).clone()),
            _ => ("self".into(), syn::parse_quote!(Self)),
        },
        FnArg::Typed(typed) => match &*typed.pat {
            syn::Pat::Ident(name) => (name.ident.to_string(), (*typed.ty).clone()),
            _ => ("value".into(), (*typed.ty).clone()),
        },
    }
}

fn is_iterator(ty: &syn::Type) -> bool {
    let syn::Type::ImplTrait(opaque) = ty else { return false };
    let ends_so = |path: &syn::Path| {
        names(path).pop().is_some_and(|it| it.ends_with("Iterator") && it != "IntoIterator")
    };
    super::generics::trait_paths(&opaque.bounds).iter().any(ends_so)
}

fn has_ident(tokens: TokenStream, wanted: &dyn Fn(&syn::Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => wanted(&ident),
        TokenTree::Group(group) => has_ident(group.stream(), wanted),
        _ => false,
    })
}

/// `ty`, spaced as a person writes it.
fn spelled(ty: &syn::Type) -> String {
    let spaced = [
        (" :: ", "::"),
        (" < ", "<"),
        (" >", ">"),
        ("& ", "&"),
        ("* ", "*"),
        (" ,", ","),
        (" ;", ";"),
        ("fn (", "fn("),
    ];
    spaced.iter().fold(ty.to_token_stream().to_string(), |text, (from, to)| text.replace(from, to))
}
