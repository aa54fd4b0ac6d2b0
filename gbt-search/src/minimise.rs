//! Making a case as small as it can be while it still does what it was kept for.

use crate::api::{Callable, CallableId, Type};
use crate::candidate::{Call, Instance, Value};
use crate::{Api, Candidate, Evaluator, Execution, Scrutiny};
use gbt_model::generation::CandidateEnding;
use std::io;
use std::time::Instant;

/// How many candidates are run at once. The first that passes is taken, so more would be wasted.
const BATCH: usize = 12;

pub(crate) struct Minimiser<'a> {
    pub api: &'a Api,
    pub evaluator: &'a mut dyn Evaluator,
    /// How many more quick candidates it may run. A slow one counts as many.
    pub budget: usize,
    /// When to stop, whatever is left of that.
    pub deadline: Option<Instant>,
}

type Oracle<'a> = &'a mut dyn FnMut(&Execution) -> bool;

impl Minimiser<'_> {
    /// The smallest case found that `passes`, as `case` does.
    pub fn minimise(&mut self, mut case: Candidate, passes: Oracle<'_>) -> io::Result<Candidate> {
        case = self.first(Vec::from_iter(plainest_form(&case, self.api)), u64::MAX, passes)?.unwrap_or(case);
        loop {
            let size = case.size();
            while let Some(smaller) = self.first(fewer_calls(&case, self.api), case.size(), passes)? {
                case = smaller;
            }
            let mut index = 0;
            while let Some(slot) = case.slots(self.api).get(index) {
                let mut candidates = Vec::new();
                for value in simpler(self.api, slot.ty, slot.value).into_iter().take(self.budget) {
                    // Two values that must stay equal can only shrink together.
                    candidates.extend(replace_twins(&case, self.api, index, &value));
                    candidates.push(case.with(index, value));
                }
                // Every candidate for an integer is nearer to 0, even where its size is the same.
                let limit = case.size() + u64::from(matches!(slot.value, Value::Int(_) | Value::Repeat(..)));
                match self.first(candidates, limit, passes)? {
                    Some(smaller) => case = smaller,
                    None => index += 1,
                }
            }
            if case.size() == size {
                return Ok(case);
            }
        }
    }

    /// The first of `candidates` that is smaller than `size` and passes.
    pub fn first(
        &mut self,
        mut candidates: Vec<Candidate>,
        size: u64,
        passes: Oracle<'_>,
    ) -> io::Result<Option<Candidate>> {
        candidates.retain(|case| case.size() < size);
        let mut next = 0;
        while next < candidates.len() && self.budget > 0 && self.deadline.is_none_or(|it| Instant::now() < it)
        {
            let end = candidates.len().min(next + BATCH.min(self.budget));
            let executions = self.evaluator.evaluate(&candidates[next..end], Scrutiny::Search)?;
            self.budget = self.budget.saturating_sub(executions.iter().map(price).sum());
            if let Some(found) = executions.iter().position(&mut *passes) {
                return Ok(Some(candidates.swap_remove(next + found)));
            }
            next += executions.len();
        }
        Ok(None)
    }
}

/// How many quick candidates an execution was as slow as.
fn price(execution: &Execution) -> usize {
    match execution.ending {
        CandidateEnding::TimedOut => 1500,
        CandidateEnding::Crashed(_) => 20,
        _ => 1 + (execution.work() / 10_000) as usize,
    }
}

/// `case` with the plainest way to call the same function: `to_string` in place of a padded `format!`.
fn plainest_form(case: &Candidate, api: &Api) -> Option<Candidate> {
    let (mut plain, called) = (case.clone(), &api[case.last().callable]);
    let is_form = |id: &CallableId| {
        let types = |it: &'_ Callable| it.parameters.iter().map(|it| it.ty.clone()).collect::<Vec<_>>();
        api[*id].function.as_ref().map(|it| it.key) == called.function.as_ref().map(|it| it.key)
            && types(&api[*id]) == types(called)
    };
    plain.calls.last_mut()?.callable =
        api.targets().find(is_form).filter(|id| *id != case.last().callable)?;
    Some(plain)
}

/// The case without one of its own calls, or with one of its inner calls as all of it.
fn fewer_calls(case: &Candidate, api: &Api) -> Vec<Candidate> {
    let whole = |call: &&Call| {
        api[call.callable].function.is_some() && call.arguments.len() == api[call.callable].parameters.len()
    };
    let mut cases: Vec<Candidate> =
        case.all_calls().into_iter().filter(whole).map(|it| Candidate::of(it.clone())).collect();
    for slot in case.slots(api) {
        let Value::Object(instance) = slot.value else { continue };
        for (index, step) in instance.steps.iter().enumerate() {
            let before = Instance { maker: instance.maker.clone(), steps: instance.steps[..index].to_vec() };
            let arguments =
                [Value::Object(Box::new(before))].into_iter().chain(step.arguments.clone()).collect();
            cases.push(Candidate::of(Call { callable: step.callable, arguments }));
        }
    }
    cases.extend(
        shorter(&case.calls).into_iter().filter(|it| !it.is_empty()).map(|calls| Candidate { calls }),
    );
    cases.sort_by_cached_key(Candidate::size);
    cases
}

/// `case` with `value` in the slot at `index` and in each other that holds the same, if there is another.
fn replace_twins(case: &Candidate, api: &Api, index: usize, value: &Value) -> Option<Candidate> {
    let slots = case.slots(api);
    let is_twin = |at: &usize| {
        (slots[*at].ty == slots[index].ty || matches!(value, Value::Text(_)))
            && slots[*at].value == slots[index].value
    };
    let twins: Vec<usize> = (index..slots.len()).filter(is_twin).collect();
    let mut changed = (2..=4).contains(&twins.len()).then(|| case.clone())?;
    // From the back, since a new value renumbers the slots after it.
    twins.into_iter().rev().for_each(|at| *changed.slot_mut(at) = value.clone());
    Some(changed)
}

/// Values that may be simpler than `value`, the simplest first.
fn simpler(api: &Api, ty: &Type, value: &Value) -> Vec<Value> {
    match (ty, value) {
        (_, Value::Bool(_)) => vec![Value::Bool(false)],
        (_, Value::Char(value)) => plainer(*value).map(Value::Char).collect(),
        (Type::Int(int), Value::Int(value)) => smaller(*value)
            .into_iter()
            .filter(|it| (int.min..=int.max).contains(it))
            .map(Value::Int)
            .collect(),
        (Type::Float { single }, Value::Float(value)) => {
            let rounded = (0..8).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
            let all = [0.0, 1.0, -1.0, 0.5, value.trunc(), value.ceil(), value.abs(), (value / 2.0).trunc()];
            all.into_iter()
                .chain(rounded)
                .map(|it| Value::Float(crate::values::fit_float(it, *single)))
                .collect()
        }
        (_, Value::Text(text)) => {
            simpler_texts(&text.chars().collect::<Vec<_>>()).into_iter().map(Value::Text).collect()
        }
        (_, Value::Repeat(item, count)) => {
            let written = (0..=4).map(|length| Value::Items(vec![(**item).clone(); length]));
            let counts = smaller(*count as i128).into_iter().filter(|it| *it > 4);
            written.chain(counts.map(|count| Value::Repeat(item.clone(), count as usize))).collect()
        }
        (Type::Slice(item) | Type::Vec(item) | Type::Option(item), Value::Items(items)) => {
            let repeated = items.first().filter(|_| ty.is_list() && item.is_scalar());
            let repeated = repeated.map(|first| Value::Repeat(Box::new(first.clone()), items.len()));
            shorter(items).into_iter().map(Value::Items).chain(repeated).collect()
        }
        (Type::Object(id), Value::Object(instance)) => {
            let with =
                |maker: &Call, steps| Value::Object(Box::new(Instance { maker: maker.clone(), steps }));
            let plain = api[*id].makers.iter().filter_map(|(maker, _)| plainest_call(api, *maker));
            let inner =
                instance.maker.types(api).zip(&instance.maker.arguments).filter(|(it, _)| it.peeled() == ty);
            let mut values: Vec<Value> = inner.map(|(_, value)| value.clone()).collect();
            values.extend(shorter(&instance.steps).into_iter().map(|steps| with(&instance.maker, steps)));
            values.extend(plain.take(8).map(|maker| with(&maker, instance.steps.clone())));
            values
        }
        _ => Vec::new(),
    }
}

/// A call with zeros and empty strings, if its parameters take them.
fn plainest_call(api: &Api, callable: CallableId) -> Option<Call> {
    let plainest = |ty: &Type| match ty.peeled() {
        Type::Bool => Some(Value::Bool(false)),
        Type::Int(int) => Some(Value::Int(0.clamp(int.min, int.max))),
        Type::Float { .. } => Some(Value::Float(0.0)),
        Type::Str | Type::String => Some(Value::Text(String::new())),
        Type::Slice(_) | Type::Vec(_) | Type::Option(_) => Some(Value::Items(Vec::new())),
        _ => None,
    };
    Some(Call {
        callable,
        arguments: api[callable].parameters.iter().map(|it| plainest(&it.ty)).collect::<Option<_>>()?,
    })
}

/// Numbers nearer to 0: tiny ones, then a binary search's worth between 0 and `value`.
fn smaller(value: i128) -> Vec<i128> {
    let halves = std::iter::successors(Some(value / 2), |half| Some(half / 2)).take_while(|half| *half != 0);
    let mut numbers = vec![0, 1, -1, 2, value.saturating_abs(), value >> 32, value >> 8];
    numbers.extend(halves.map(|half| value - half));
    numbers.retain(|it| (it.unsigned_abs(), *it < 0) < (value.unsigned_abs(), value < 0));
    numbers
}

/// `items` without a run of them: all, halves, quarters and so on, then each pair and each one.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let mut all = Vec::new();
    let without =
        |start: usize, length: usize| [&items[..start], &items[items.len().min(start + length)..]].concat();
    let halves = std::iter::successors(Some(items.len()), |length| Some(length / 2)).take_while(|it| *it > 3);
    for length in halves {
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
            texts.push(chars.iter().map(|it| if it == old { new } else { *it }).collect());
            texts.push(
                chars.iter().enumerate().map(|(index, it)| if index == at { new } else { *it }).collect(),
            );
        }
    }
    texts
}

fn plainer(value: char) -> impl Iterator<Item = char> {
    let size = Value::Char(value).size();
    ['a', 'b', '0', '1', ' ', 'é', 'α'].into_iter().filter(move |it| Value::Char(*it).size() < size)
}
