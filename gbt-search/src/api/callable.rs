//! The ways into a crate, and the objects that they make and take.

use super::{Constants, LeftOut, ObjectId, Omission, Type};
use gbt_model::FunctionKey;
use gbt_model::generation::Access;
use gbt_program::ModuleId;

/// One way to call into the crate: a function, a method, a struct literal, a variant, a constant or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CallableId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Callable {
    pub kind: CallableKind,
    /// The name of its type, if it has one.
    pub owner: Option<String>,
    /// Its own name.
    pub name: String,
    /// The call, as a [template](super::template).
    pub template: String,
    pub parameters: Vec<CallParameter>,
    pub result: Type,
    /// The library's function that it calls. Literals, helpers and derived functions have none.
    pub function: Option<CalledFunction>,
    /// The objects that can be taken out of its result, each with the way there.
    pub makes: Vec<(ObjectId, Vec<Access>)>,
    /// The functions that it may run.
    pub reaches: Vec<FunctionKey>,
    /// The constants in those functions.
    pub constants: Constants,
    /// Whether it is async, or may start a task.
    pub needs_runtime: bool,
    /// Whether it may change what lies behind a shared reference.
    pub writes_through: bool,
    /// Whether the compiler warns if its result is not used, whatever the type.
    pub must_use: bool,
    /// How deeply calls must nest to make this one; `None` if it cannot be made.
    pub depth: Option<u32>,
    /// The uses of it that the compiler has refused.
    pub refused: Vec<CallableUse>,
    pub scope: Scope,
    pub intrusion: Intrusion,
    /// The module of its function, if a test may stand there.
    pub module: Scope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CallableKind {
    /// A call that is worth a test of its own.
    Target,
    /// A call that only builds arguments.
    Builder,
    /// A struct or a variant, written out.
    Literal,
    /// A public field of its one parameter.
    Field,
    /// A pattern for a variant of its one parameter.
    Variant,
    /// A field of that variant.
    Payload(CallableId),
}

/// The module in which a test must stand, at any depth, to use something. `None` is anywhere.
pub(crate) type Scope = Option<ModuleId>;

/// How far a call goes beyond what the crate's users can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Intrusion {
    #[default]
    None,
    /// It uses something private.
    Private,
    /// It sets private fields, and so passes by the type's constructors.
    Forged,
}

/// What the harness does with a callable. The compiler may refuse one use and not the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallableUse {
    Call,
    /// Taking this object out of its result.
    Make(ObjectId),
    /// Calling it on an object that lives on.
    Step,
    /// Calling it to see an object's state.
    View,
    /// Looking into its result, as the type that its signature seems to name.
    Look,
}

/// The function behind a [`Callable`].
#[derive(Clone, Debug)]
pub(crate) struct CalledFunction {
    pub key: FunctionKey,
    pub name: String,
    pub file: String,
    pub line: u32,
    /// Its documentation, in lower case.
    pub documentation: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CallParameter {
    pub name: String,
    pub ty: Type,
    /// Whether the argument must show its type, because the parameter is generic.
    pub generic: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ApiObject {
    pub kind: ObjectKind,
    /// Its path, marked as in a [template](super::template), without generic arguments.
    pub path: String,
    /// Its generic arguments with their brackets, or nothing.
    pub arguments: String,
    /// Its bare name.
    pub name: String,
    /// Whether it has a lifetime, so that what it is made from must outlive it.
    pub borrows: bool,
    /// Whether it is known to have no `Debug`.
    pub lacks_debug: bool,
    /// The same for `Clone`.
    pub lacks_clone: bool,
    /// In order of depth.
    pub makers: Vec<CallableId>,
    /// The calls whose first parameter is a reference to it.
    pub methods: Vec<CallableId>,
    /// Its variants, fields and getters.
    pub views: Vec<CallableId>,
    /// The least depth of a maker.
    pub depth: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum ObjectKind {
    /// A struct or an enum of the workspace.
    Own,
    Result(Type, Type),
    /// The `handle` that a method of the `owner` lends, for as long as a step on that owner lasts.
    Loan {
        owner: ObjectId,
        handle: ObjectId,
    },
    /// A closure, a trait object, or a type of another crate.
    #[default]
    Other,
}

impl CalledFunction {
    pub fn left_out(&self, reason: Omission) -> LeftOut {
        LeftOut { file: self.file.clone(), line: self.line, name: self.name.clone(), reason, key: self.key }
    }
}

impl CallParameter {
    pub fn of(name: &str, ty: Type) -> Self {
        Self { name: name.to_owned(), ty, generic: false }
    }
}

impl Callable {
    /// One that runs none of the workspace's functions.
    pub fn new(
        kind: CallableKind,
        name: &str,
        template: String,
        parameters: Vec<CallParameter>,
        result: Type,
    ) -> Self {
        let (owner, function, makes, reaches, constants, depth, refused, scope, intrusion, module) =
            Default::default();
        let (name, [needs_runtime, writes_through, must_use]) = (name.to_owned(), [false; 3]);
        Self {
            kind,
            owner,
            name,
            template,
            parameters,
            result,
            function,
            makes,
            reaches,
            constants,
            needs_runtime,
            writes_through,
            must_use,
            depth,
            refused,
            scope,
            intrusion,
            module,
        }
    }

    /// What tests of it are named after: `Stack::push`.
    pub fn label(&self) -> String {
        self.owner.as_ref().map_or(self.name.clone(), |owner| format!("{owner}::{}", self.name))
    }

    /// The key of the function that it calls.
    pub fn key(&self) -> Option<FunctionKey> {
        self.function.as_ref().map(|function| function.key)
    }

    pub fn is_target(&self) -> bool {
        self.kind == CallableKind::Target
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, CallableKind::Target | CallableKind::Builder)
    }

    pub fn allows(&self, usage: CallableUse) -> bool {
        !self.refused.contains(&usage) && !self.refused.contains(&CallableUse::Call)
    }

    /// The way from its result to `object`, which it makes.
    pub fn way_to(&self, object: ObjectId) -> &[Access] {
        self.makes.iter().find(|(made, _)| *made == object).map_or(&[], |(_, way)| way)
    }

    /// The object that its first parameter refers to.
    pub fn receiver(&self) -> Option<ObjectId> {
        match &self.parameters.first()?.ty {
            Type::Reference { to, forever: false, .. } if let Type::Object(id) = **to => Some(id),
            _ => None,
        }
    }

    /// Whether it borrows its [receiver](Callable::receiver) mutably.
    pub fn changes_receiver(&self) -> bool {
        self.receiver().is_some() && self.parameters[0].ty.is_mutable()
    }

    /// Whether the caller can see a change in the argument at `index` afterwards.
    pub fn may_change(&self, index: usize) -> bool {
        match &self.parameters[index].ty {
            Type::Reference { to, mutable, forever: false } => {
                *mutable || self.writes_through && matches!(**to, Type::Object(_))
            }
            _ => false,
        }
    }
}
