//! What a test can call, and the types of the values that those calls take.

mod callable;
mod closures;
mod constants;
mod context;
mod dependencies;
mod discover;
mod executor;
mod foreign;
mod generics;
mod helpers;
mod inside;
mod lent;
mod literals;
mod omission;
mod reach;
mod signature;
mod standard;
pub(crate) mod template;
mod traits;
mod types;
mod value_type;

pub(crate) use callable::*;
pub(crate) use constants::{Constants, fold};
pub use dependencies::Dependencies;
pub use discover::Discovery;
pub(crate) use executor::Executor;
pub(crate) use helpers::{HelperItem, Helpers};
pub use inside::INSIDE_CRATE;
pub(crate) use inside::{Inside, views_in};
pub use omission::{LeftOut, Omission};
pub(crate) use standard::whole_range;
pub(crate) use value_type::{Int, ObjectId, Type};

use gbt_model::FunctionKey;
use gbt_model::generation::Access;
use std::collections::{BTreeMap, BTreeSet};

/// The most getters that show one object.
const MAX_GETTERS: usize = 24;

/// The interface of one crate, as far as a generated test can use it.
#[derive(Clone, Debug, Default)]
pub struct Api {
    pub(crate) crate_name: String,
    pub(crate) callables: Vec<Callable>,
    pub(crate) objects: Vec<ApiObject>,
    /// The constants of the whole crate.
    pub(crate) constants: Constants,
    /// The texts and letters in each function, and in those that it calls.
    pub(crate) words_near: BTreeMap<FunctionKey, Vec<String>>,
    pub(crate) executor: Executor,
    pub(crate) helpers: Helpers,
    pub(crate) inside: Inside,
    /// The places, as `file:line`, at which the product panics on purpose.
    pub(crate) refusals: BTreeSet<String>,
    left_out: Vec<LeftOut>,
    has_effects: bool,
}

impl Api {
    /// The public functions that no test can call, in source order.
    pub fn left_out(&self) -> Vec<LeftOut> {
        let called = self.target_functions();
        let unmade = self.callables.iter().filter(|callable| callable.allows(CallableUse::Call)).filter_map(
            |callable| {
                let missing =
                    callable.parameters.iter().find(|parameter| self.depth_of(&parameter.ty).is_none())?;
                let ty = template::shorten(&self.rust(missing.ty.peeled()));
                Some(callable.function.as_ref()?.left_out(Omission::Parameter(ty)))
            },
        );
        let mut all: Vec<LeftOut> = self.left_out.iter().cloned().chain(unmade).collect();
        all.retain(|left| !called.contains(&left.key));
        all.sort();
        all.dedup_by_key(|left| left.key);
        all
    }

    /// How many distinct functions a test can call.
    pub fn callable_functions(&self) -> usize {
        self.target_functions().len()
    }

    /// Those of the exported functions that are safe to call, and whose path `selects` takes.
    pub fn safe_functions(&self, selects: &dyn Fn(&str) -> bool) -> BTreeSet<FunctionKey> {
        let mut left_out = self.left_out();
        left_out.retain(|left| {
            !left.reason.is_precaution() && !matches!(left.reason, Omission::NotExported | Omission::Excluded)
        });
        let called = self
            .targets()
            .filter_map(|id| self[id].function.as_ref())
            .map(|function| (&function.name, function.key));
        let all = called.chain(left_out.iter().map(|left| (&left.name, left.key)));
        all.filter(|(name, _)| selects(name)).map(|(_, key)| key).collect()
    }

    /// Whether a function is called that is known to reach outside the process, since the user has allowed it.
    pub fn has_effects(&self) -> bool {
        self.has_effects
    }

    /// Whether some call may run the function `key`.
    pub fn may_run(&self, key: FunctionKey) -> bool {
        self.targets().any(|id| self[id].reaches.contains(&key))
    }

    pub(crate) fn target_functions(&self) -> BTreeSet<FunctionKey> {
        self.targets().filter_map(|id| self[id].key()).collect()
    }

    /// Stops a use of a callable that the compiler refused. [`Api::settle`] then stops what depends on it.
    pub(crate) fn refuse(&mut self, id: CallableId, usage: CallableUse, message: &str) {
        let callable = &mut self.callables[id.0];
        callable.refused.push(usage);
        let function = callable.function.as_ref().filter(|_| usage == CallableUse::Call);
        self.left_out
            .extend(function.map(|function| function.left_out(Omission::DoesNotCompile(message.to_owned()))));
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = CallableId> + use<> {
        (0..self.callables.len()).map(CallableId)
    }

    /// The callables that are worth a test of their own.
    pub(crate) fn targets(&self) -> impl Iterator<Item = CallableId> {
        self.ids().filter(|id| self[*id].depth.is_some() && self[*id].is_target())
    }

    /// How deeply calls must nest to make a `ty`.
    pub(crate) fn depth_of(&self, ty: &Type) -> Option<u32> {
        match ty {
            Type::Unknown => None,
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
            Type::Unknown => "_".into(),
            Type::Object(id) => format!("{}{}", self[*id].path, self[*id].arguments),
        }
    }

    /// The type of what `access` leads to in a `ty`.
    pub(crate) fn inside<'a>(&'a self, ty: &'a Type, access: Access) -> &'a Type {
        let sides = ty.object().and_then(|id| match &self[id].kind {
            ObjectKind::Result(ok, error) => Some([ok, error]),
            _ => None,
        });
        match (access, ty.peeled(), sides) {
            (Access::Ok, _, Some([side, _])) | (Access::Err, _, Some([_, side])) => side,
            (
                Access::Some | Access::Item(_),
                Type::Option(item) | Type::Slice(item) | Type::Vec(item) | Type::Array(item, _),
                _,
            ) => item,
            (Access::Part(index), Type::Tuple(parts), _) => &parts[index as usize],
            (Access::View(view), ..) => &self.callables[view as usize].result,
            (Access::Cloned, peeled, _) => peeled,
            _ => &Type::Unknown,
        }
    }

    /// The steps that lead from a `ty` to its parts, an object's views aside. One item stands for all.
    pub(crate) fn accesses(&self, ty: &Type) -> Vec<Access> {
        match ty.peeled() {
            Type::Option(_) => vec![Access::Some],
            Type::Slice(_) | Type::Vec(_) | Type::Array(..) => vec![Access::Item(0)],
            Type::Tuple(parts) => (0..parts.len() as u32).map(Access::Part).collect(),
            Type::Object(id) if matches!(self[*id].kind, ObjectKind::Result(..)) => {
                vec![Access::Ok, Access::Err]
            }
            _ => Vec::new(),
        }
    }

    /// Adds `callable`, unless it is there.
    fn add(&mut self, mut callable: Callable) -> CallableId {
        let is_same = |known: &Callable| {
            known.template == callable.template
                && known.parameters == callable.parameters
                && known.result == callable.result
                && known.key() == callable.key()
        };
        CallableId(self.callables.iter().position(is_same).unwrap_or_else(|| {
            if callable.is_call() || callable.kind == CallableKind::Literal {
                let (result, is_call) = (&callable.result, callable.function.is_some() || callable.is_call());
                self.find_objects(result, Vec::new(), is_call, &mut callable.makes);
            }
            self.callables.push(callable);
            self.callables.len() - 1
        }))
    }

    /// Adds to `found` the objects that can be taken out of a `ty`, to which `way` leads.
    fn find_objects(
        &self,
        ty: &Type,
        way: Vec<Access>,
        is_call: bool,
        found: &mut Vec<(ObjectId, Vec<Access>)>,
    ) {
        let longer = |access| [&way[..], &[access]].concat();
        match ty {
            Type::Reference { to, mutable: false, .. } if matches!(**to, Type::Object(id) if !self[id].lacks_clone) =>
            {
                self.find_objects(to, longer(Access::Cloned), is_call, found);
            }
            Type::Reference { .. } => {}
            Type::Object(id) if !is_call || !matches!(self[*id].kind, ObjectKind::Result(..)) => {
                found.extend(found.iter().all(|(known, _)| known != id).then_some((*id, way)));
            }
            _ => (self.accesses(ty).into_iter()).for_each(|access| {
                self.find_objects(self.inside(ty, access), longer(access), is_call, found)
            }),
        }
    }

    /// Works out which callables and objects can be made, from the shallowest up.
    pub(crate) fn settle(&mut self) {
        self.callables.iter_mut().for_each(|callable| callable.depth = None);
        for object in &mut self.objects {
            (object.depth, object.makers, object.methods, object.views) = Default::default();
        }
        for id in self.ids() {
            if let Some(object) = self.viewed_by(&self[id]) {
                self.objects[object.0].views.push(id);
            }
        }
        for depth in 1.. {
            let ready = |callable: &Callable| {
                callable.allows(CallableUse::Call)
                    && (callable.is_call() || callable.kind == CallableKind::Literal)
                    && callable.depth.is_none()
                    && self.deepest(callable.parameters.iter().map(|parameter| &parameter.ty)).is_some()
            };
            let found = Vec::from_iter(self.ids().filter(|id| ready(&self[*id])));
            if found.is_empty() {
                break;
            }
            found.into_iter().for_each(|id| self.admit(id, depth));
        }
        for index in 0..self.objects.len() {
            if let ObjectKind::Loan { handle, .. } = self.objects[index].kind {
                self.objects[index].methods = self[handle].methods.clone();
            }
        }
    }

    /// The object whose state `callable` shows, if it is a view.
    fn viewed_by(&self, callable: &Callable) -> Option<ObjectId> {
        let object = callable.receiver().filter(|_| callable.allows(CallableUse::View))?;
        let getters = self[object].views.iter().filter(|view| self[**view].is_call());
        let is_lazy = callable.function.is_some() && !callable.is_target();
        let shown = self.inside(&callable.result, Access::Ok);
        let is_getter = callable.parameters.len() == 1
            && !(callable.changes_receiver() || is_lazy || callable.result.is_unit() || shown.is_unit())
            && callable.result != Type::Unknown
            && callable.makes.iter().all(|(made, _)| *made != object)
            && !traits::is_conversion(&callable.name)
            && getters.count() < MAX_GETTERS;
        (is_getter || !callable.is_call() && callable.kind != CallableKind::Literal).then_some(object)
    }

    fn admit(&mut self, id: CallableId, depth: u32) {
        let callable = &mut self.callables[id.0];
        callable.depth = Some(depth);
        for (object, _) in callable.makes.iter().filter(|(made, _)| callable.allows(CallableUse::Make(*made)))
        {
            self.objects[object.0].depth.get_or_insert(depth);
            self.objects[object.0].makers.push(id);
        }
        if let Some(object) =
            callable.receiver().filter(|_| callable.is_call() && callable.allows(CallableUse::Step))
        {
            self.objects[object.0].methods.push(id);
        }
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
