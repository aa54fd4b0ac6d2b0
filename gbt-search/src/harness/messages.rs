//! A candidate as the harness reads it, and the harness's reply.

use crate::api::{Api, Type};
use crate::candidate::{PlannedCall, Value};
use crate::{Candidate, Execution, Visit};
use gbt_model::wire::{Decoder, Encoder, Wire};
use gbt_model::{FunctionKey, PropertyKey, PropertyState, Vector};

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
        execution.waited = Wire::take(&mut reader)?;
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
        for (key, (holds, atoms)) in Vec::<(u64, (bool, Vector))>::take(&mut reader)? {
            execution.states.push((PropertyKey(key), PropertyState { atoms, holds }));
        }
        execution.checks = Wire::take(&mut reader)?;
        while let site @ 1.. = reader.word()? {
            execution.sites.push((site, reader.word()?));
        }
        execution.steps = reader.word()?;
        Some(execution)
    }
}
