//! A candidate test: a sequence of calls, whose arguments may be built by further calls.
//!
//! A value owns the calls that make and change it, so no edit can leave a variable dangling or use it after a move.

use crate::api::{Api, CallParameter, CallableId, CallableUse, ObjectId, Type};

/// A candidate test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidate {
    /// Never empty.
    pub(crate) calls: Vec<PlannedCall>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlannedCall {
    pub callable: CallableId,
    /// The last arguments of the callable: all of them, or in a step all but the receiver.
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Bool(bool),
    Char(char),
    Int(i128),
    Float(f64),
    Text(String),
    /// The items of a list, an array or an option, or the parts of a tuple or a built value.
    Items(Vec<Value>),
    /// A list of one scalar, many times over.
    Repeat(Box<Value>, usize),
    Object(Box<Instance>),
}

/// A value of one of the crate's types: the call that makes it, then the methods called on it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Instance {
    pub maker: PlannedCall,
    pub steps: Vec<PlannedCall>,
}

/// A value within a candidate, with what is needed to change it.
#[derive(Clone, Copy)]
pub(crate) struct ValueSlot<'a> {
    /// Without references.
    pub ty: &'a Type,
    pub value: &'a Value,
    /// The callable that takes it.
    pub taker: CallableId,
}

impl Candidate {
    pub(crate) fn of(call: PlannedCall) -> Self {
        Self { calls: vec![call] }
    }

    /// The call that the test is about.
    pub(crate) fn last(&self) -> &PlannedCall {
        self.calls.last().expect("a candidate has a call")
    }

    /// Every value, each before its parts.
    pub(crate) fn slots<'a>(&'a self, api: &'a Api) -> Vec<ValueSlot<'a>> {
        let mut slots = Vec::with_capacity(16);
        self.calls.iter().for_each(|call| call.push_slots(api, &mut slots));
        slots
    }

    /// The value at `index` of [`Candidate::slots`].
    pub(crate) fn slot_mut(&mut self, mut index: usize) -> &mut Value {
        let mut values = self.calls.iter_mut().flat_map(|call| &mut call.arguments);
        values.find_map(|value| value.nth(&mut index)).expect("the index of a slot")
    }

    /// This candidate, with another value in the slot at `index`.
    pub(crate) fn with(&self, index: usize, value: Value) -> Self {
        let mut changed = self.clone();
        *changed.slot_mut(index) = value;
        changed
    }

    /// Every call, in the order in which they are made.
    pub(crate) fn all_calls(&self) -> Vec<&PlannedCall> {
        let mut calls = Vec::new();
        self.calls.iter().for_each(|call| call.push_calls(&mut calls));
        calls
    }

    /// The test's own call that does what the call with this `number` does.
    pub(crate) fn ending_at(&self, api: &Api, number: u32) -> Option<Self> {
        let call = *self.all_calls().get(number as usize)?;
        let receiver = self.slots(api).into_iter().find_map(|slot| {
            let Value::Object(instance) = slot.value else { return None };
            let index = instance.steps.iter().position(|step| std::ptr::eq(step, call))?;
            let before = Instance { maker: instance.maker.clone(), steps: instance.steps[..index].to_vec() };
            // A loan cannot outlive its step.
            Some(Value::Object(Box::new(before)))
                .filter(|_| slot.ty.object() == api[call.callable].receiver())
        });
        let arguments = Vec::from_iter(receiver.into_iter().chain(call.arguments.clone()));
        // A call that gives an iterator is a target once its items are collected.
        let own = &api[call.callable];
        let is_twin = |id: &CallableId| {
            own.key().is_some() && api[*id].key() == own.key() && api[*id].parameters == own.parameters
        };
        let callable = if own.is_target() { call.callable } else { api.targets().find(is_twin)? };
        (arguments.len() == own.parameters.len()).then(|| Self::of(PlannedCall { callable, arguments }))
    }

    /// How much there is to read. Large numbers that are near each other weigh the same.
    pub(crate) fn size(&self) -> u64 {
        self.calls.iter().map(PlannedCall::size).sum()
    }
}

impl PlannedCall {
    /// The type of each argument, references included.
    pub fn types<'a>(&self, api: &'a Api) -> impl Iterator<Item = &'a Type> + use<'a> {
        let parameters = &api[self.callable].parameters;
        parameters[parameters.len() - self.arguments.len()..].iter().map(|parameter| &parameter.ty)
    }

    /// The objects that this call of the test itself makes or is a method of, each as it is afterwards.
    pub fn aftermath(&self, api: &Api) -> Vec<(ObjectId, Value)> {
        let callable = &api[self.callable];
        let made = callable.makes.iter().filter(|(id, _)| callable.allows(CallableUse::Make(*id)));
        let mut objects = Vec::from_iter(made.map(|(id, _)| (*id, Value::made_by(self.clone()))));
        let receiver = callable.receiver().filter(|_| callable.allows(CallableUse::Step));
        if let (Some(id), [Value::Object(instance), rest @ ..]) = (receiver, &self.arguments[..]) {
            let mut instance = instance.clone();
            instance.steps.push(PlannedCall { callable: self.callable, arguments: rest.to_vec() });
            objects.push((id, Value::Object(instance)));
        }
        objects
    }

    /// The call with the plainest arguments.
    pub fn plainest(api: &Api, callable: CallableId) -> Option<Self> {
        let arguments = api[callable].parameters.iter().map(|parameter| Value::plainest(api, &parameter.ty));
        Some(Self { callable, arguments: arguments.collect::<Option<_>>()? })
    }

    /// A call of `callable` with those of its arguments that fit, in order, from the parameter `first` on.
    pub fn recast(&self, api: &Api, callable: CallableId, first: usize) -> Option<Self> {
        let mut own = Vec::from_iter(self.types(api).zip(&self.arguments));
        let argument =
            |parameter: &CallParameter| match own.iter().position(|(ty, _)| ty.is_like(&parameter.ty)) {
                Some(at) => Some(own.remove(at).1.clone()),
                None => Value::plainest(api, &parameter.ty),
            };
        Some(Self {
            callable,
            arguments: api[callable].parameters[first..].iter().map(argument).collect::<Option<_>>()?,
        })
    }

    fn push_slots<'a>(&'a self, api: &'a Api, slots: &mut Vec<ValueSlot<'a>>) {
        for (ty, value) in self.types(api).zip(&self.arguments) {
            ValueSlot { ty: ty.peeled(), value, taker: self.callable }.push_all(api, slots);
        }
    }

    fn push_calls<'a>(&'a self, calls: &mut Vec<&'a PlannedCall>) {
        self.arguments.iter().for_each(|value| value.push_calls(calls));
        calls.push(self);
    }

    pub fn size(&self) -> u64 {
        4000 + self.arguments.iter().map(|argument| 60 + argument.size()).sum::<u64>()
    }
}

impl<'a> ValueSlot<'a> {
    /// Its text, which may be a list of bytes.
    pub fn text(&self) -> Option<String> {
        match self.value {
            Value::Text(text) => Some(text.clone()),
            Value::Items(items) if self.ty.is_list() && self.ty.item(0)?.is_byte() => {
                let byte =
                    |item: &Value| if let Value::Int(byte) = item { u8::try_from(*byte).ok() } else { None };
                String::from_utf8(items.iter().filter_map(byte).collect()).ok()
            }
            _ => None,
        }
    }

    fn push_all(self, api: &'a Api, slots: &mut Vec<ValueSlot<'a>>) {
        slots.push(self);
        let items = match self.value {
            Value::Items(items) => items.as_slice(),
            Value::Repeat(item, _) => std::slice::from_ref(&**item),
            Value::Object(instance) => return instance.calls().for_each(|call| call.push_slots(api, slots)),
            _ => return,
        };
        for (index, value) in items.iter().enumerate() {
            let ty = self.ty.item(index).expect("a value has the parts of its type");
            ValueSlot { ty, value, ..self }.push_all(api, slots);
        }
    }
}

impl Instance {
    pub fn calls(&self) -> impl Iterator<Item = &PlannedCall> {
        std::iter::once(&self.maker).chain(&self.steps)
    }
}

impl Value {
    pub fn made_by(maker: PlannedCall) -> Self {
        Self::Object(Box::new(Instance { maker, steps: Vec::new() }))
    }

    /// A zero, an empty string or list, or the object that takes the fewest calls.
    pub fn plainest(api: &Api, ty: &Type) -> Option<Self> {
        Some(match ty.peeled() {
            Type::Bool => Self::Bool(false),
            Type::Char => Self::Char('a'),
            Type::Int(int) => Self::Int(0.clamp(int.min, int.max)),
            Type::Float { .. } => Self::Float(0.0),
            Type::Str | Type::String => Self::Text(String::new()),
            Type::Array(item, length) => Self::Items(vec![Self::plainest(api, item)?; *length]),
            Type::Tuple(parts) | Type::Built { parts, .. } => {
                Self::Items(parts.iter().map(|part| Self::plainest(api, part)).collect::<Option<_>>()?)
            }
            Type::Object(id) => Self::made_by(PlannedCall::plainest(api, *api[*id].makers.first()?)?),
            Type::Unknown => return None,
            _ => Self::Items(Vec::new()),
        })
    }

    fn nth(&mut self, index: &mut usize) -> Option<&mut Self> {
        if *index == 0 {
            return Some(self);
        }
        *index -= 1;
        match self {
            Self::Items(items) => items.iter_mut().find_map(|item| item.nth(index)),
            Self::Repeat(item, _) => item.nth(index),
            Self::Object(instance) => {
                let calls = std::iter::once(&mut instance.maker).chain(&mut instance.steps);
                calls.flat_map(|call| &mut call.arguments).find_map(|value| value.nth(index))
            }
            _ => None,
        }
    }

    fn push_calls<'a>(&'a self, calls: &mut Vec<&'a PlannedCall>) {
        match self {
            Self::Items(items) => items.iter().for_each(|item| item.push_calls(calls)),
            Self::Object(instance) => instance.calls().for_each(|call| call.push_calls(calls)),
            _ => {}
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Bool(value) => u64::from(*value),
            Self::Char(value) => char_size(*value),
            Self::Int(value) => magnitude(value.unsigned_abs()) + u64::from(*value < 0),
            Self::Float(value) if !value.is_finite() => 3000,
            Self::Float(value) => {
                let digits = format!("{value:e}").find('e').unwrap_or_default() as u64;
                let whole = magnitude(value.abs() as u128) + u64::from(value.fract() != 0.0) * 20;
                whole + (digits - 1) * 20
            }
            Self::Text(text) => text.chars().map(|letter| 400 + char_size(letter)).sum(),
            Self::Items(items) => items.iter().map(|item| 400 + item.size()).sum(),
            Self::Repeat(item, count) => 2000 + item.size() + magnitude(*count as u128),
            Self::Object(instance) => instance.calls().map(PlannedCall::size).sum(),
        }
    }
}

/// Grows with the logarithm, 16 to a doubling, so that a small step in a large number costs no more than a digit.
fn magnitude(number: u128) -> u64 {
    match number.checked_ilog2() {
        Some(bits @ 4..) => 2 * (16 * u64::from(bits - 3) + (number >> (bits - 4) & 15) as u64),
        _ => 2 * number as u64,
    }
}

fn char_size(value: char) -> u64 {
    match value {
        'a'..='z' => u64::from(value) - u64::from('a'),
        '0'..='9' => 30 + u64::from(value) - u64::from('0'),
        'A'..='Z' => 40 + u64::from(value) - u64::from('A'),
        ' '..='~' => 70,
        _ if value.is_alphabetic() => 80 + magnitude(u128::from(value)),
        _ => 500,
    }
}
