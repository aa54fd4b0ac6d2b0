//! New values, calls and candidates.

use super::{Breeder, MAX_REPEAT, fit_float, number};
use crate::Candidate;
use crate::api::{CallableId, ObjectId, ObjectKind, Type};
use crate::candidate::{Instance, PlannedCall, Value};

/// How deeply the calls of a new value may nest, unless its type needs more.
pub(super) const DEPTH: u32 = 3;

impl Breeder<'_> {
    pub fn candidate(&mut self) -> Candidate {
        self.at_hand.clear();
        self.scope = None;
        Candidate::of(self.target_call())
    }

    pub(super) fn target_call(&mut self) -> PlannedCall {
        let target = *self.random.pick(&self.targets).expect("the search starts only if there is a target");
        self.call(target, 0, DEPTH)
    }

    /// A call with new arguments for the parameters from `first` on.
    pub(super) fn call(&mut self, callable: CallableId, first: usize, depth: u32) -> PlannedCall {
        self.scope = self.api.inside.narrow(self.scope, self.api[callable].scope).unwrap_or(self.scope);
        let parameters = &self.api[callable].parameters[first..];
        let arguments =
            parameters.iter().map(|parameter| self.value(&parameter.ty, callable, depth)).collect();
        PlannedCall { callable, arguments }
    }

    /// A value that the candidate has already, or a new one.
    pub(super) fn value(&mut self, ty: &Type, taker: CallableId, depth: u32) -> Value {
        let ty = ty.peeled();
        let reuses = !ty.is_byte() && self.random.chance(if ty.object().is_some() { 0.45 } else { 0.2 });
        reuses.then(|| self.held(ty)).flatten().unwrap_or_else(|| {
            let value = self.new_value(ty, taker, depth);
            self.hold(ty, &value);
            value
        })
    }

    fn new_value(&mut self, ty: &Type, taker: CallableId, depth: u32) -> Value {
        let constants = self.constants(taker);
        match ty {
            Type::Bool => Value::Bool(self.random.chance(0.5)),
            Type::Char => Value::Char(self.character(taker)),
            _ if ty.is_byte() && self.random.chance(0.4) => {
                Value::Int((u32::from(self.character(taker)) & 0xff).into())
            }
            Type::Int(int) => Value::Int(number::int(&mut self.random, constants, *int)),
            Type::Float { single } => {
                Value::Float(fit_float(number::float(&mut self.random, constants), *single))
            }
            Type::Str | Type::String => Value::Text(self.text(taker)),
            Type::Reference { to, .. } => self.value(to, taker, depth),
            Type::Slice(item) | Type::Vec(item) => self.list(item, taker, depth),
            Type::Array(item, length) => self.items(item, *length, taker, depth),
            Type::Option(item) => {
                let length = usize::from(self.fits(item, depth) && self.random.chance(0.75));
                self.items(item, length, taker, depth)
            }
            Type::Tuple(parts) | Type::Built { parts, .. } => {
                Value::Items(parts.iter().map(|part| self.value(part, taker, depth)).collect())
            }
            Type::Object(id) => self.instance(*id, depth),
            Type::Unknown => unreachable!("what takes such a value is never called"),
        }
    }

    pub(super) fn fits(&self, ty: &Type, depth: u32) -> bool {
        // A list or an option of objects would otherwise always be empty in the arguments of a step.
        self.api.depth_of(ty).is_some_and(|needed| needed <= depth + u32::from(depth > 0))
    }

    fn items(&mut self, item: &Type, length: usize, taker: CallableId, depth: u32) -> Value {
        Value::Items((0..length).map(|_| self.value(item, taker, depth)).collect())
    }

    fn list(&mut self, item: &Type, taker: CallableId, depth: u32) -> Value {
        match item {
            _ if item.is_byte() && self.random.chance(0.4) => bytes(self.text(taker).as_bytes()),
            _ if item.is_scalar() && self.random.chance(0.03) => {
                Value::Repeat(Box::new(self.value(item, taker, depth)), self.length(taker, MAX_REPEAT).max(1))
            }
            _ if self.fits(item, depth) => {
                let length = self.random.streak(if item.is_scalar() { 0.8 } else { 0.6 }, 16);
                self.items(item, length, taker, depth.saturating_sub(1))
            }
            _ => Value::Items(Vec::new()),
        }
    }

    fn instance(&mut self, id: ObjectId, depth: u32) -> Value {
        if self.random.chance(0.5)
            && let Some(known) = self.random.pick(&self.instances[id.0])
        {
            let known = known.clone();
            if let Value::Object(instance) = &known {
                let api = self.api;
                instance
                    .calls()
                    .flat_map(|call| call.types(api).zip(&call.arguments))
                    .for_each(|(ty, value)| self.hold(ty.peeled(), value));
            }
            return known;
        }
        let maker = self.maker(id, depth);
        // A handle is lent for the sake of its steps.
        let is_loan = matches!(self.api[id].kind, ObjectKind::Loan { .. });
        let count = if is_loan {
            1 + self.random.streak(0.7, 8)
        } else if depth == 0 {
            0
        } else {
            self.random.streak(0.6, 8)
        };
        let steps = (0..count).filter_map(|_| self.step(id, depth.saturating_sub(1))).collect();
        Value::Object(Box::new(Instance { maker, steps }))
    }

    pub(super) fn maker(&mut self, id: ObjectId, depth: u32) -> PlannedCall {
        let object = &self.api[id];
        let allowed = object.depth.max(Some(depth));
        // Makers are in order of depth.
        let count = object.makers.partition_point(|maker| self.api[*maker].depth <= allowed);
        let maker = self.choose(&object.makers[..count]).expect("an object that is made has a maker");
        self.call(maker, 0, depth.saturating_sub(1))
    }

    /// A method call on an instance of `id`. One that seems to change nothing is rare.
    pub(super) fn step(&mut self, id: ObjectId, depth: u32) -> Option<PlannedCall> {
        for _ in 0..8 {
            let method = self.choose(&self.api[id].methods)?;
            if self.api[method].may_change(0) || self.random.chance(0.02) {
                return Some(self.call(method, 1, depth));
            }
        }
        None
    }
}

pub(crate) fn bytes(bytes: &[u8]) -> Value {
    Value::Items(bytes.iter().map(|byte| Value::Int((*byte).into())).collect())
}
