//! Making a candidate as small as it can be while it still does what it was kept for.

use crate::api::{CallableId, Type};
use crate::budget::WorkMeter;
use crate::candidate::{Instance, PlannedCall, Value};
use crate::values::fit_float;
use crate::{Api, Candidate};
use std::io;

/// Minimising one candidate may take a quarter of the work that its stage has left, within these limits.
const BUDGET: (u64, u64) = (400_000_000, 3_000_000_000);

/// A candidate with more values than this says enough as it is.
const MOST_FILLED: usize = 6;

pub(crate) struct Minimiser<'a, 'm> {
    api: &'a Api,
    pub meter: &'a mut WorkMeter<'m>,
    /// Where its work ends.
    limit: u64,
}

/// Whether a candidate still does what it was kept for.
type Oracle<'a, 'm> = &'a mut dyn FnMut(&mut WorkMeter<'m>, &Candidate) -> io::Result<bool>;

impl<'a, 'm> Minimiser<'a, 'm> {
    pub fn new(api: &'a Api, meter: &'a mut WorkMeter<'m>) -> Self {
        Self {
            api,
            limit: meter.spent + (meter.limit.saturating_sub(meter.spent) / 4).clamp(BUDGET.0, BUDGET.1),
            meter,
        }
    }

    fn is_spent(&self) -> bool {
        self.meter.spent >= self.limit || self.meter.is_spent()
    }

    /// `candidate`, up to the first of its calls by which it `passes`.
    pub fn without_later_calls(
        &mut self,
        mut candidate: Candidate,
        passes: Oracle<'_, 'm>,
    ) -> io::Result<Candidate> {
        while let Some(smaller) = self.first(fewer_calls(&candidate, self.api), candidate.size(), passes)? {
            candidate = smaller;
        }
        Ok(candidate)
    }

    /// The smallest candidate found that `passes`, as `candidate` does.
    pub fn minimise(&mut self, mut candidate: Candidate, passes: Oracle<'_, 'm>) -> io::Result<Candidate> {
        loop {
            let size = candidate.size();
            candidate = self.without_later_calls(candidate, passes)?;
            candidate = self
                .first(Vec::from_iter(plainest_form(&candidate, self.api)), u64::MAX, passes)?
                .unwrap_or(candidate);
            let mut index = 0;
            while let Some(slot) = candidate.slots(self.api).get(index).filter(|_| !self.is_spent()) {
                let mut trials = Vec::new();
                for value in simpler(self.api, slot.ty, slot.value).into_iter().take(400) {
                    // Two values that must stay equal can only shrink together.
                    trials.extend(replace_twins(&candidate, self.api, index, &value));
                    trials.push(candidate.with(index, value));
                }
                // Every candidate for an integer is nearer to 0, even where its size is the same.
                let limit =
                    candidate.size() + u64::from(matches!(slot.value, Value::Int(_) | Value::Repeat(..)));
                match self.first(trials, limit, passes)? {
                    Some(smaller) => candidate = smaller,
                    None => index += 1,
                }
            }
            if candidate.size() == size {
                return Ok(candidate);
            }
        }
    }

    /// `candidate` with something in place of each empty text, empty list and zero, where it then still `passes`.
    /// `area(0, 0) == 0` holds for almost any formula.
    pub fn fill_in(&mut self, mut candidate: Candidate, passes: Oracle<'_, 'm>) -> io::Result<Candidate> {
        for (index, number) in (0..MOST_FILLED).zip(1..) {
            let slots = candidate.slots(self.api);
            let Some(slot) = slots.get(index).filter(|_| slots.len() <= MOST_FILLED) else { break };
            let value = match (slot.ty, slot.value) {
                (Type::Int(int), Value::Int(0)) if !slot.ty.is_byte() => {
                    Value::Int(int.max.min(number.into()))
                }
                (_, Value::Float(0.0)) => Value::Float(f64::from(number) + 0.5),
                (_, Value::Text(text)) if text.is_empty() => {
                    Value::Text(char::from(b'a' + number - 1).into())
                }
                (Type::Slice(item) | Type::Vec(item), Value::Items(items))
                    if items.is_empty()
                        && self.api.depth_of(item) == Some(0)
                        && let Some(item) = Value::plainest(self.api, item) =>
                {
                    Value::Items(vec![item])
                }
                _ => continue,
            };
            let trials = [candidate.with(index, value.clone())]
                .into_iter()
                .chain(replace_twins(&candidate, self.api, index, &value));
            candidate = self.first(trials.collect(), u64::MAX, passes)?.unwrap_or(candidate);
        }
        Ok(candidate)
    }

    /// The first of `trials` that is smaller than `size` and passes.
    fn first(
        &mut self,
        trials: Vec<Candidate>,
        size: u64,
        passes: Oracle<'_, 'm>,
    ) -> io::Result<Option<Candidate>> {
        for trial in trials.into_iter().filter(|trial| trial.size() < size) {
            if !self.is_spent() && passes(self.meter, &trial)? {
                return Ok(Some(trial));
            }
        }
        Ok(None)
    }
}

/// `candidate` with the plainest way to call the same function: `to_string` in place of a padded `format!`.
fn plainest_form(candidate: &Candidate, api: &Api) -> Option<Candidate> {
    let (mut plain, called) = (candidate.clone(), candidate.last().callable);
    let types = |id: CallableId| api[id].parameters.iter().map(|parameter| &parameter.ty);
    let is_form = |&id: &CallableId| {
        api[id].key() == api[called].key() && types(id).eq(types(called).take(types(id).count()))
    };
    let (form, call) = (api.targets().find(is_form).filter(|id| *id != called)?, plain.calls.last_mut()?);
    call.callable = form;
    call.arguments.truncate(types(form).count());
    Some(plain)
}

/// The candidate without one of its own calls, or with one of its inner calls as all of it.
fn fewer_calls(candidate: &Candidate, api: &Api) -> Vec<Candidate> {
    let numbers = 0..candidate.all_calls().len().min(64) as u32;
    let mut fewer = Vec::from_iter(numbers.filter_map(|number| candidate.ending_at(api, number)));
    let sequences = shorter(&candidate.calls).into_iter().filter(|calls| !calls.is_empty());
    fewer.extend(sequences.map(|calls| Candidate { calls }));
    fewer.sort_by_cached_key(Candidate::size);
    fewer
}

/// `candidate` with `value` in the slot at `index` and in each other that holds the same, if there is another.
fn replace_twins(candidate: &Candidate, api: &Api, index: usize, value: &Value) -> Option<Candidate> {
    let slots = candidate.slots(api);
    let is_twin = |at: &usize| {
        (slots[*at].ty == slots[index].ty || matches!(value, Value::Text(_)))
            && slots[*at].value == slots[index].value
    };
    let twins: Vec<usize> = (index..slots.len()).filter(is_twin).collect();
    let mut changed = (2..=4).contains(&twins.len()).then(|| candidate.clone())?;
    // From the back, since a new value renumbers the slots after it.
    twins.into_iter().rev().for_each(|at| *changed.slot_mut(at) = value.clone());
    Some(changed)
}

/// Values that may be simpler than `value`, the simplest first.
fn simpler(api: &Api, ty: &Type, value: &Value) -> Vec<Value> {
    match (ty, value) {
        (_, Value::Bool(_)) => vec![Value::Bool(false)],
        (_, Value::Char(value)) => plainer(*value).map(Value::Char).collect(),
        (Type::Int(int), Value::Int(value)) => {
            let fits = |number: &i128| (int.min..=int.max).contains(number);
            smaller(*value).into_iter().filter(fits).map(Value::Int).collect()
        }
        (Type::Float { single }, Value::Float(value)) => {
            let rounded = (0..8).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
            let all = [0.0, 1.0, -1.0, 0.5, value.trunc(), value.ceil(), value.abs(), (value / 2.0).trunc()];
            all.into_iter().chain(rounded).map(|number| Value::Float(fit_float(number, *single))).collect()
        }
        (_, Value::Text(text)) => {
            simpler_texts(&text.chars().collect::<Vec<_>>()).into_iter().map(Value::Text).collect()
        }
        (_, Value::Repeat(item, count)) => {
            let written = (0..=4).map(|length| Value::Items(vec![(**item).clone(); length]));
            let counts = smaller(*count as i128).into_iter().filter(|count| *count > 4);
            written.chain(counts.map(|count| Value::Repeat(item.clone(), count as usize))).collect()
        }
        (Type::Slice(item) | Type::Vec(item) | Type::Option(item), Value::Items(items)) => {
            let repeated = items.first().filter(|_| ty.is_list() && item.is_scalar());
            let repeated = repeated.map(|first| Value::Repeat(Box::new(first.clone()), items.len()));
            shorter(items).into_iter().map(Value::Items).chain(repeated).collect()
        }
        (Type::Object(id), Value::Object(instance)) => {
            let with = |maker: &PlannedCall, steps| {
                Value::Object(Box::new(Instance { maker: maker.clone(), steps }))
            };
            let arguments = instance.maker.types(api).zip(&instance.maker.arguments);
            let mut values = Vec::new();
            for (_, inner) in arguments.filter(|(own, _)| own.peeled() == ty) {
                values.push(inner.clone());
                if let Value::Object(inner) = inner {
                    values.push(with(&inner.maker, [&inner.steps[..], &instance.steps].concat()));
                }
            }
            values.extend(shorter(&instance.steps).into_iter().map(|steps| with(&instance.maker, steps)));
            let mut makers = Vec::from_iter(
                api[*id].makers.iter().filter_map(|maker| instance.maker.recast(api, *maker, 0)),
            );
            makers.sort_by_key(PlannedCall::size);
            values.extend(makers.iter().take(40).map(|maker| with(maker, instance.steps.clone())));
            for (at, step) in instance.steps.iter().enumerate() {
                let others = api[*id].methods.iter().filter(|method| api[**method].may_change(0));
                let mut others = Vec::from_iter(others.filter_map(|method| step.recast(api, *method, 1)));
                others.retain(|other| {
                    other.size() < step.size() && other.arguments.len() + 1 >= step.arguments.len()
                });
                others.sort_by_key(|other| (std::cmp::Reverse(other.arguments.len()), other.size()));
                let replaced = |other| [&instance.steps[..at], &[other], &instance.steps[at + 1..]].concat();
                values.extend(others.into_iter().take(8).map(|other| with(&instance.maker, replaced(other))));
            }
            values
        }
        _ => Vec::new(),
    }
}

/// Numbers nearer to 0: tiny ones, then a binary search's worth between 0 and `value`.
fn smaller(value: i128) -> Vec<i128> {
    let halves = std::iter::successors(Some(value / 2), |half| Some(half / 2)).take_while(|half| *half != 0);
    let mut numbers = vec![0, 1, -1, 2, value.saturating_abs(), value >> 32, value >> 8];
    numbers.extend(halves.map(|half| value - half));
    numbers.retain(|number| (number.unsigned_abs(), *number < 0) < (value.unsigned_abs(), value < 0));
    numbers
}

/// `items` without a run of them: all, halves, quarters and so on, then each pair and each one.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let mut all = Vec::new();
    let without =
        |start: usize, length: usize| [&items[..start], &items[items.len().min(start + length)..]].concat();
    let halves = std::iter::successors(Some(items.len()), |length| Some(length / 2));
    for length in halves.take_while(|length| *length > 3) {
        all.extend((0..items.len()).step_by(length).take(16).map(|start| without(start, length)));
    }
    for length in (1..=3).rev().filter(|length| *length <= items.len()) {
        all.extend((0..=items.len() - length).take(100).map(|start| without(start, length)));
    }
    all
}

fn simpler_texts(chars: &[char]) -> Vec<String> {
    let mut texts: Vec<String> = shorter(chars).into_iter().map(String::from_iter).collect();
    texts.push("a".repeat(chars.len()));
    for (at, old) in chars.iter().enumerate().take(100) {
        for new in plainer(*old) {
            texts.push(chars.iter().map(|letter| if letter == old { new } else { *letter }).collect());
            texts.push(chars[..at].iter().chain([&new]).chain(&chars[at + 1..]).collect());
        }
    }
    texts
}

fn plainer(value: char) -> impl Iterator<Item = char> {
    let size = Value::Char(value).size();
    ['a', 'b', '0', '1', ' ', 'é', 'α'].into_iter().filter(move |plain| Value::Char(*plain).size() < size)
}
