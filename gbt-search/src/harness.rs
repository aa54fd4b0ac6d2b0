//! The source of the harness, and the messages that it reads and writes.
//!
//! The harness is an interpreter of [`Candidate`]s that is compiled once. Its loop and its means of observing results
//! are in the runtime; what is written here is one match arm for each use of each callable.

use crate::api::template::{self, Hole};
use crate::api::{Api, CallableId, ObjectId, Type, Wrapping};
use crate::candidate::{PlannedCall, Value};
use crate::{Candidate, Execution, Visit};
use gbt_model::FunctionKey;
use gbt_model::wire::{Decoder, Encoder, Wire};

/// The source of a harness.
#[derive(Clone, Debug, Default)]
pub struct Harness {
    /// A program that needs the crate under test, and the runtime as `__gbt`.
    pub text: String,
    /// The callables that each line cannot do without.
    owners: Vec<Vec<CallableId>>,
}

impl Harness {
    /// The harness for everything in `api` that can be called.
    pub fn new(api: &Api) -> Self {
        let mut harness = Self::default();
        harness.line("use __gbt::distance::{Session, observe};", []);
        harness.line("fn main() { __gbt::distance::serve(call) }", []);
        harness.line("fn call(s: &mut Session) -> Option<()> { match s.number()? {", []);
        for id in api.targets() {
            harness.line(&format!("{} => call_{}(s),", id.0, id.0), []);
        }
        harness.line("_ => None } }", []);
        for id in api.targets() {
            harness.line(&target(api, id), [id]);
        }
        (0..api.objects.len()).for_each(|index| harness.object(api, ObjectId(index)));
        harness
    }

    /// Takes out of `api` what caused a compiler error on `line`, which counts from 1. False if nothing did.
    pub fn refuse(&self, api: &mut Api, line: usize, message: &str) -> bool {
        let owners =
            line.checked_sub(1).and_then(|index| self.owners.get(index)).map_or(&[][..], Vec::as_slice);
        owners.iter().for_each(|id| api.refuse(*id, message));
        !owners.is_empty()
    }

    fn line(&mut self, text: &str, owners: impl IntoIterator<Item = CallableId>) {
        self.text += &text.replace('`', "");
        self.text.push('\n');
        self.owners.push(owners.into_iter().collect());
    }

    fn object(&mut self, api: &Api, id: ObjectId) {
        let object = &api[id];
        if object.makers.is_empty() {
            return;
        }
        let ty = api.rust(&Type::Object(id)).replace("'_", "'static");
        let makers = object.makers.iter().map(|(maker, _)| *maker);
        self.line(&format!("fn make_{}(s: &mut Session) -> Option<{ty}> {{", id.0), makers.clone());
        self.line(&format!("let mut made: {ty} = match s.number()? {{"), makers);
        for (maker, wrapping) in &object.makers {
            let (arguments, call) = invocation(api, *maker, 0, object.borrows);
            let made = match wrapping {
                Wrapping::Bare => "r",
                Wrapping::Some => "r?",
                Wrapping::Ok => "{ observe!(unwraps s, r); r.ok()? }",
                Wrapping::Err => "{ observe!(unwraps s, r); r.err()? }",
            };
            let body = format!("{arguments} let r = {call}; s.called(); {made}");
            self.line(&format!("{} => {{ {body} }}", maker.0), [*maker]);
        }
        self.line("_ => return None };", []);
        self.line("for _ in 0..s.number()? { match s.number()? {", []);
        for method in &object.methods {
            let (arguments, call) = invocation(api, *method, 1, object.borrows);
            let receiver = format!("let a0 = {}made;", template::borrow(api[*method].changes_receiver()));
            let body = format!("{arguments} {receiver} let r = {call}; s.called(); observe!(result s, r);");
            self.line(&format!("{} => {{ {body} }}", method.0), [*method]);
        }
        self.line("_ => return None } } Some(made) }", []);
    }
}

/// The function that makes `id` as a call of the test itself.
fn target(api: &Api, id: CallableId) -> String {
    let callable = &api[id];
    let (arguments, call) = invocation(api, id, 0, false);
    let mut after = String::new();
    for (index, parameter) in callable.parameters.iter().enumerate() {
        if let Type::Reference { mutable: true, forever: false, .. } = parameter.ty {
            after += &format!("observe!(argument s, {index}, v{index});");
        }
    }
    let body = format!("{arguments} {{ let r = {call}; s.called(); observe!(result s, r); }} {after}");
    format!("fn call_{}(s: &mut Session) -> Option<()> {{ {body} Some(()) }}", id.0)
}

/// The statements that read the arguments of `id` from `first` on, and the call.
fn invocation(api: &Api, id: CallableId, first: usize, kept: bool) -> (String, String) {
    let parameters = &api[id].parameters;
    let mut statements = String::new();
    for (index, parameter) in parameters.iter().enumerate().skip(first) {
        statements += &match &parameter.ty {
            Type::Reference { to, mutable, forever: false } if !kept => {
                let (borrow, whole) = (template::borrow(*mutable), if to.is_unsized() { "[..]" } else { "" });
                format!("let mut v{index} = {}; let a{index} = {borrow}v{index}{whole}; ", read(api, to))
            }
            ty => format!("let mut a{index} = {}; ", read(api, ty)),
        };
    }
    let call = template::fill(&api[id].template, |index, hole| match (&parameters[index].ty, hole) {
        (Type::Reference { .. }, Hole::Receiver) => format!("(*a{index})"),
        _ => format!("a{index}"),
    });
    (statements, call)
}

/// The expression that reads a `ty`, or its owned form if it has no size.
fn read(api: &Api, ty: &Type) -> String {
    match ty {
        Type::Bool => "(s.number()? != 0)".into(),
        Type::Char => "s.char()?".into(),
        Type::Int(int) => format!("(s.int()? as {})", int.name),
        Type::Float { .. } => format!("(s.float()? as {})", api.rust(ty)),
        Type::Str | Type::String => "s.text()?".into(),
        Type::Reference { to, mutable, .. } => {
            let (borrow, whole) = (template::borrow(*mutable), if to.is_unsized() { "[..]" } else { "" });
            format!("({borrow}(*Box::leak(Box::new({}))){whole})", read(api, to))
        }
        Type::Slice(item) | Type::Vec(item) if api.depth_of(item).is_none() => "Vec::new()".into(),
        Type::Option(item) if api.depth_of(item).is_none() => "None".into(),
        Type::Slice(item) | Type::Vec(item) => format!("s.list(|s| Some({}))?", read(api, item)),
        Type::Array(item, length) => format!("s.array::<_, {length}>(|s| Some({}))?", read(api, item)),
        Type::Option(item) => format!("s.list(|s| Some({}))?.pop()", read(api, item)),
        Type::Tuple(parts) => template::tuple(parts.iter().map(|part| read(api, part)).collect()),
        Type::Built { template, parts, .. } => {
            let parts =
                parts.iter().enumerate().map(|(index, part)| format!("let p{index} = {}; ", read(api, part)));
            let built = template::fill(template, |index, _| format!("p{index}"));
            format!("({{ {}{built} }})", parts.collect::<String>())
        }
        Type::Object(id) => format!("make_{}(s)?", id.0),
    }
}

impl Candidate {
    /// Appends this candidate to a request, as the harness reads it.
    pub fn encode(&self, api: &Api, out: &mut Vec<u8>) {
        out.number(self.calls.len() as u64);
        self.calls.iter().for_each(|call| encode_call(api, call, out));
    }
}

fn encode_call(api: &Api, call: &PlannedCall, out: &mut Vec<u8>) {
    out.number(call.callable.0 as u64);
    call.types(api).zip(&call.arguments).for_each(|(ty, value)| encode(api, ty.peeled(), value, out));
}

fn encode(api: &Api, ty: &Type, value: &Value, out: &mut Vec<u8>) {
    let item_type = |index| ty.item(index).expect("a value has the parts of its type");
    match value {
        Value::Bool(value) => out.number(u64::from(*value)),
        Value::Char(value) => out.number(u64::from(*value)),
        Value::Int(value) => {
            [*value as u64, (*value >> 64) as u64].into_iter().for_each(|half| out.word(half))
        }
        Value::Float(value) => out.word(value.to_bits()),
        Value::Text(text) => out.text(text),
        Value::Items(items) => {
            let fixed = matches!(ty, Type::Tuple(_) | Type::Built { .. });
            if !fixed && api.depth_of(item_type(0)).is_some() {
                out.number((items.len() as u64) << 1);
            }
            items.iter().enumerate().for_each(|(index, item)| encode(api, item_type(index), item, out));
        }
        Value::Repeat(item, count) => {
            out.number((*count as u64) << 1 | 1);
            encode(api, item_type(0), item, out);
        }
        Value::Object(instance) => {
            encode_call(api, &instance.maker, out);
            out.number(instance.steps.len() as u64);
            instance.steps.iter().for_each(|step| encode_call(api, step, out));
        }
    }
}

impl Execution {
    /// Reads the harness's reply to one candidate.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = bytes;
        let mut execution = Self::ended(Wire::take(&mut reader)?);
        execution.refused = reader.number()? != 0;
        execution.counters.reserve(bytes.len() / 2);
        while let head @ 1.. = reader.number()? {
            let (function, start) = (FunctionKey(reader.word()?), execution.counters.len());
            for _ in 0..head >> 1 {
                execution.counters.push(reader.number()?);
            }
            let counters = start..execution.counters.len();
            execution.visits.push(Visit { function, direct: head & 1 == 1, counters });
        }
        execution.gaps.reserve(reader.len() / 17);
        for _ in 0..reader.number()? {
            execution.gaps.push(Wire::take(&mut reader)?);
        }
        for _ in 0..reader.number()? {
            execution.checks.push(Wire::take(&mut reader)?);
        }
        Some(execution)
    }
}
