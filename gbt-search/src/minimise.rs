//! Making a candidate as small as it can be while it still does what it was kept for.

use crate::api::{CallableId, Type};
use crate::candidate::{Instance, PlannedCall, Value};
use crate::values::fit_float;
use crate::{Api, Candidate, Evaluator, Execution, Scrutiny};
use gbt_model::generation::CandidateEnding;
use std::io;
use std::time::Instant;

/// How many candidates are run at once. The first that passes is taken, so more would be wasted.
const BATCH: usize = 12;

/// The most candidates that minimising one may run.
const BUDGET: usize = 6000;

pub(crate) struct Minimiser<'a> {
    api: &'a Api,
    evaluator: &'a mut dyn Evaluator,
    /// How many more quick candidates it may run. A slow one counts as many.
    budget: usize,
    /// When to stop, whatever is left of that.
    deadline: Option<Instant>,
}

type Oracle<'a> = &'a mut dyn FnMut(&Execution) -> bool;

impl<'a> Minimiser<'a> {
    pub fn new(api: &'a Api, evaluator: &'a mut dyn Evaluator, deadline: Option<Instant>) -> Self {
        Self { api, evaluator, budget: BUDGET, deadline }
    }

    /// The smallest candidate found that `passes`, as `candidate` does.
    pub fn minimise(&mut self, mut candidate: Candidate, passes: Oracle<'_>) -> io::Result<Candidate> {
        candidate = self
            .first(Vec::from_iter(plainest_form(&candidate, self.api)), u64::MAX, passes)?
            .unwrap_or(candidate);
        loop {
            let size = candidate.size();
            while let Some(smaller) =
                self.first(fewer_calls(&candidate, self.api), candidate.size(), passes)?
            {
                candidate = smaller;
            }
            let mut index = 0;
            while let Some(slot) = candidate.slots(self.api).get(index) {
                let mut trials = Vec::new();
                for value in simpler(self.api, slot.ty, slot.value).into_iter().take(self.budget) {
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

    /// The first of `trials` that is smaller than `size` and passes.
    fn first(
        &mut self,
        mut trials: Vec<Candidate>,
        size: u64,
        passes: Oracle<'_>,
    ) -> io::Result<Option<Candidate>> {
        trials.retain(|candidate| candidate.size() < size);
        let mut next = 0;
        while next < trials.len() && self.budget > 0 && !has_passed(self.deadline) {
            let end = trials.len().min(next + BATCH.min(self.budget));
            let executions = self.evaluator.evaluate(&trials[next..end], Scrutiny::Search)?;
            self.budget = self.budget.saturating_sub(executions.iter().map(price).sum());
            if let Some(found) = executions.iter().position(&mut *passes) {
                return Ok(Some(trials.swap_remove(next + found)));
            }
            next += executions.len();
        }
        Ok(None)
    }
}

pub(crate) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// How many quick candidates an execution was as slow as.
fn price(execution: &Execution) -> usize {
    match execution.ending {
        CandidateEnding::TimedOut => 1500,
        CandidateEnding::Crashed(_) => 20,
        _ => 1 + (execution.work() / 10_000) as usize,
    }
}

/// `candidate` with the plainest way to call the same function: `to_string` in place of a padded `format!`.
fn plainest_form(candidate: &Candidate, api: &Api) -> Option<Candidate> {
    let (mut plain, called) = (candidate.clone(), candidate.last().callable);
    let types = |id: CallableId| api[id].parameters.iter().map(|parameter| &parameter.ty);
    let is_form = |&id: &CallableId| api[id].key() == api[called].key() && types(id).eq(types(called));
    plain.calls.last_mut()?.callable = api.targets().find(is_form).filter(|id| *id != called)?;
    Some(plain)
}

/// The candidate without one of its own calls, or with one of its inner calls as all of it.
fn fewer_calls(candidate: &Candidate, api: &Api) -> Vec<Candidate> {
    let whole = |call: &&PlannedCall| {
        api[call.callable].function.is_some() && call.arguments.len() == api[call.callable].parameters.len()
    };
    let mut fewer =
        Vec::from_iter(candidate.all_calls().into_iter().filter(whole).cloned().map(Candidate::of));
    for slot in candidate.slots(api) {
        let Value::Object(instance) = slot.value else { continue };
        for (index, step) in instance.steps.iter().enumerate() {
            let before = Instance { maker: instance.maker.clone(), steps: instance.steps[..index].to_vec() };
            let arguments =
                [Value::Object(Box::new(before))].into_iter().chain(step.arguments.clone()).collect();
            fewer.push(Candidate::of(PlannedCall { callable: step.callable, arguments }));
        }
    }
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
            let plain = api[*id].makers.iter().filter_map(|(maker, _)| plainest_call(api, *maker));
            let inner = instance
                .maker
                .types(api)
                .zip(&instance.maker.arguments)
                .filter(|(own, _)| own.peeled() == ty);
            let mut values: Vec<Value> = inner.map(|(_, value)| value.clone()).collect();
            values.extend(shorter(&instance.steps).into_iter().map(|steps| with(&instance.maker, steps)));
            values.extend(plain.take(8).map(|maker| with(&maker, instance.steps.clone())));
            values
        }
        _ => Vec::new(),
    }
}

/// A call with zeros and empty strings, if its parameters take them.
fn plainest_call(api: &Api, callable: CallableId) -> Option<PlannedCall> {
    let plainest = |ty: &Type| match ty.peeled() {
        Type::Bool => Some(Value::Bool(false)),
        Type::Int(int) => Some(Value::Int(0.clamp(int.min, int.max))),
        Type::Float { .. } => Some(Value::Float(0.0)),
        Type::Str | Type::String => Some(Value::Text(String::new())),
        Type::Slice(_) | Type::Vec(_) | Type::Option(_) => Some(Value::Items(Vec::new())),
        _ => None,
    };
    let arguments = api[callable].parameters.iter().map(|parameter| plainest(&parameter.ty));
    Some(PlannedCall { callable, arguments: arguments.collect::<Option<_>>()? })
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
