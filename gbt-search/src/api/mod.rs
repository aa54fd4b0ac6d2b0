//! What a test outside the crate can call, and the types of the values that those calls take.

mod constants;
mod context;
mod discover;
mod generics;
mod literals;
mod reach;
mod standard;
pub(crate) mod template;
mod traits;
mod types;

pub(crate) use constants::Constants;
pub use discover::Discovery;
pub(crate) use standard::whole_range;

use gbt_model::FunctionKey;
use std::collections::BTreeSet;
use std::fmt;

/// The public interface of one crate, as far as a generated test can use it.
#[derive(Clone, Debug, Default)]
pub struct Api {
    pub(crate) crate_name: String,
    pub(crate) callables: Vec<Callable>,
    pub(crate) objects: Vec<ApiObject>,
    /// The constants of the whole crate.
    pub(crate) constants: Constants,
    left_out: Vec<LeftOut>,
}

/// One way to call into the crate: a function, a method, a struct literal, a variant or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CallableId(pub usize);

/// One of the crate's own types, with its generic arguments chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct Callable {
    /// What tests of it are named after: `Stack::push`.
    pub label: String,
    /// The call, as a [template].
    pub template: String,
    pub parameters: Vec<CallParameter>,
    /// The function that it calls. Literals, variants, constants and derived functions have none.
    pub function: Option<CalledFunction>,
    /// The crate's types that its result is or holds.
    pub makes: Vec<(ObjectId, Wrapping)>,
    /// The functions that it may run.
    pub reaches: Vec<FunctionKey>,
    /// The constants in those functions.
    pub constants: Constants,
    /// How deeply calls must nest to make this one; `None` if it cannot be made.
    pub depth: Option<u32>,
    pub dropped: bool,
}

/// The function behind a [`Callable`].
#[derive(Clone, Debug)]
pub(crate) struct CalledFunction {
    pub key: FunctionKey,
    pub name: String,
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct CallParameter {
    pub name: String,
    pub ty: Type,
    /// Whether the argument must show its type, because the parameter is generic.
    pub generic: bool,
}

/// Where in a result a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrapping {
    Bare,
    Some,
    Ok,
    Err,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ApiObject {
    /// Its path, marked as in a [template], without generic arguments.
    pub path: String,
    /// Its generic arguments with their brackets, or nothing.
    pub arguments: String,
    /// Its bare name.
    pub name: String,
    /// Whether it has a lifetime, so that what it is made from must outlive it.
    pub borrows: bool,
    /// Its variants, if it is an enum that `assert_eq!` can compare.
    pub variants: Vec<String>,
    pub makers: Vec<(CallableId, Wrapping)>,
    /// The callables whose first parameter is a reference to it.
    pub methods: Vec<CallableId>,
    /// The least depth of a maker.
    pub depth: Option<u32>,
}

/// The type of a value that the search can make.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Bool,
    Char,
    Int(Int),
    Float {
        single: bool,
    },
    Str,
    String,
    Reference {
        to: Box<Type>,
        mutable: bool,
        forever: bool,
    },
    Slice(Box<Type>),
    Vec(Box<Type>),
    Array(Box<Type>, usize),
    Option(Box<Type>),
    Tuple(Vec<Type>),
    /// A value that a fixed template makes from its parts: a `Duration`, a map, a closure.
    Built {
        rust: String,
        template: String,
        parts: Vec<Type>,
    },
    Object(ObjectId),
}

/// An integer type, or a range of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Int {
    pub name: &'static str,
    pub min: i128,
    pub max: i128,
}

/// A public function that no generated test calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    /// Its file, relative to the workspace root.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// Its path.
    pub name: String,
    /// Why it is not called.
    pub reason: Omission,
}

/// Why a public function is not called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// It is an `unsafe fn`.
    Unsafe,
    /// It can reach the world outside the process, through what is named.
    Effect(String),
    /// It is an `async fn`.
    Async,
    /// A macro defines it.
    InMacro,
    /// An attribute or a comment excludes it.
    Excluded,
    /// It implements this trait of another crate.
    ForeignTrait(String),
    /// No path outside the crate leads to it.
    NotExported,
    /// The search cannot make a value of this type.
    Parameter(String),
    /// The compiler refused the call, with this message.
    DoesNotCompile(String),
}

impl Omission {
    /// Whether naming the function lifts the reason.
    pub fn is_precaution(&self) -> bool {
        matches!(self, Self::Unsafe | Self::Effect(_))
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsafe => f.write_str("it is an unsafe fn"),
            Self::Effect(what) => write!(f, "it can reach {what}"),
            Self::Async => f.write_str("it is async, and a test would need an executor"),
            Self::InMacro => f.write_str("a macro defines it"),
            Self::Excluded => f.write_str("it is marked to be skipped"),
            Self::ForeignTrait(path) => {
                write!(f, "it is reached only through `{path}`, a trait of another crate")
            }
            Self::NotExported => f.write_str("the crate does not export it"),
            Self::Parameter(ty) => write!(f, "no way is known to make a `{ty}`"),
            Self::DoesNotCompile(message) => write!(f, "the call does not compile: {message}"),
        }
    }
}

impl CalledFunction {
    fn left_out(&self, reason: Omission) -> LeftOut {
        LeftOut { file: self.file.clone(), line: self.line, name: self.name.clone(), reason }
    }
}

impl Api {
    /// The public functions that no test can call, in source order.
    pub fn left_out(&self) -> Vec<LeftOut> {
        let called: Vec<&CalledFunction> =
            self.usable().filter_map(|id| self[id].function.as_ref()).collect();
        let unmade = self.callables.iter().filter(|callable| !callable.dropped).filter_map(|callable| {
            let missing =
                callable.parameters.iter().find(|parameter| self.depth_of(&parameter.ty).is_none())?;
            let ty = template::shorten(&self.rust(missing.ty.peeled()));
            Some(callable.function.as_ref()?.left_out(Omission::Parameter(ty)))
        });
        let mut all: Vec<LeftOut> = self.left_out.iter().cloned().chain(unmade).collect();
        all.retain(|left| !called.iter().any(|origin| origin.name == left.name && origin.line == left.line));
        all.sort();
        all.dedup_by(|a, b| (&a.name, a.line) == (&b.name, b.line));
        all
    }

    /// How many distinct functions a test can call.
    pub fn callable_functions(&self) -> usize {
        self.target_functions().len()
    }

    pub(crate) fn target_functions(&self) -> BTreeSet<FunctionKey> {
        self.targets().filter_map(|id| self[id].key()).collect()
    }

    /// Stops using a callable that the compiler refused, and whatever depends on it.
    pub(crate) fn refuse(&mut self, id: CallableId, message: &str) {
        let callable = &mut self.callables[id.0];
        callable.dropped = true;
        let reason = Omission::DoesNotCompile(message.to_owned());
        self.left_out.extend(callable.function.as_ref().map(|origin| origin.left_out(reason)));
        self.settle();
    }

    pub(crate) fn usable(&self) -> impl Iterator<Item = CallableId> {
        (0..self.callables.len()).map(CallableId).filter(|id| self[*id].depth.is_some())
    }

    /// The callables that are worth a test of their own.
    pub(crate) fn targets(&self) -> impl Iterator<Item = CallableId> {
        self.usable().filter(|id| self[*id].function.is_some())
    }

    /// How deeply calls must nest to make a `ty`.
    pub(crate) fn depth_of(&self, ty: &Type) -> Option<u32> {
        match ty {
            Type::Object(id) => self[*id].depth,
            Type::Reference { to: inner, .. } | Type::Array(inner, _) => self.depth_of(inner),
            Type::Tuple(parts) | Type::Built { parts, .. } => self.deepest(parts),
            _ => Some(0),
        }
    }

    fn deepest<'a>(&self, types: impl IntoIterator<Item = &'a Type>) -> Option<u32> {
        types.into_iter().try_fold(0, |depth, ty| Some(depth.max(self.depth_of(ty)?)))
    }

    /// `ty` as Rust, with its paths marked.
    pub(crate) fn rust(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::Char => "char".into(),
            Type::Int(int) => int.name.into(),
            Type::Float { single } => if *single { "f32" } else { "f64" }.into(),
            Type::Str => "str".into(),
            Type::String => "String".into(),
            Type::Reference { to, mutable: true, .. } => format!("&'_ mut {}", self.rust(to)),
            Type::Reference { to, .. } => format!("&'_ {}", self.rust(to)),
            Type::Slice(item) => format!("[{}]", self.rust(item)),
            Type::Vec(item) => format!("Vec<{}>", self.rust(item)),
            Type::Array(item, length) => format!("[{}; {length}]", self.rust(item)),
            Type::Option(item) => format!("Option<{}>", self.rust(item)),
            Type::Tuple(parts) => template::tuple(parts.iter().map(|part| self.rust(part)).collect()),
            Type::Built { rust, .. } => rust.clone(),
            Type::Object(id) => format!("{}{}", self[*id].path, self[*id].arguments),
        }
    }

    /// Works out which callables and objects can be made, from the shallowest up.
    fn settle(&mut self) {
        self.callables.iter_mut().for_each(|callable| callable.depth = None);
        for object in &mut self.objects {
            (object.depth, object.makers, object.methods) = (None, Vec::new(), Vec::new());
        }
        for depth in 1.. {
            let ready = |callable: &Callable| {
                !callable.dropped
                    && callable.depth.is_none()
                    && self.deepest(callable.parameters.iter().map(|parameter| &parameter.ty)).is_some()
            };
            let found: Vec<usize> =
                (0..self.callables.len()).filter(|at| ready(&self.callables[*at])).collect();
            if found.is_empty() {
                break;
            }
            found.into_iter().for_each(|index| self.admit(CallableId(index), depth));
        }
    }

    fn admit(&mut self, id: CallableId, depth: u32) {
        let callable = &mut self.callables[id.0];
        callable.depth = Some(depth);
        for (object, wrapping) in &callable.makes {
            self.objects[object.0].depth.get_or_insert(depth);
            self.objects[object.0].makers.push((id, *wrapping));
        }
        if let Some(object) = callable.receiver() {
            self.objects[object.0].methods.push(id);
        }
    }
}

impl Callable {
    /// The key of the function that it calls.
    pub fn key(&self) -> Option<FunctionKey> {
        self.function.as_ref().map(|function| function.key)
    }

    /// The object that its first parameter refers to.
    pub fn receiver(&self) -> Option<ObjectId> {
        match &self.parameters.first()?.ty {
            Type::Reference { to, forever: false, .. } if let Type::Object(id) = **to => Some(id),
            _ => None,
        }
    }

    /// Whether it can change its [receiver](Callable::receiver).
    pub fn changes_receiver(&self) -> bool {
        self.receiver().is_some() && self.parameters[0].ty.is_mutable()
    }
}

impl Type {
    /// The type behind any references.
    pub fn peeled(&self) -> &Self {
        match self {
            Self::Reference { to, .. } => to.peeled(),
            other => other,
        }
    }

    /// The type of the item at `index`, if this type has items.
    pub fn item(&self, index: usize) -> Option<&Self> {
        match self.peeled() {
            Self::Slice(item) | Self::Vec(item) | Self::Array(item, _) | Self::Option(item) => {
                Some(item.peeled())
            }
            Self::Tuple(parts) | Self::Built { parts, .. } => parts.get(index).map(Self::peeled),
            _ => None,
        }
    }

    /// Whether a value of it has no parts and is `Copy`.
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Char | Self::Int(_) | Self::Float { .. })
    }

    /// Whether a value of it is a list of any length.
    pub fn is_list(&self) -> bool {
        matches!(self, Self::Slice(_) | Self::Vec(_))
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self, Self::Reference { mutable: true, .. })
    }

    /// Whether it can be had only behind a reference.
    pub fn is_unsized(&self) -> bool {
        matches!(self, Self::Str | Self::Slice(_))
    }

    pub fn is_byte(&self) -> bool {
        matches!(self, Self::Int(int) if int.name == "u8")
    }

    pub fn shared(self) -> Self {
        Self::Reference { to: Box::new(self), mutable: false, forever: false }
    }
}

impl std::ops::Index<CallableId> for Api {
    type Output = Callable;

    fn index(&self, id: CallableId) -> &Callable {
        &self.callables[id.0]
    }
}

impl std::ops::Index<ObjectId> for Api {
    type Output = ApiObject;

    fn index(&self, id: ObjectId) -> &ApiObject {
        &self.objects[id.0]
    }
}
