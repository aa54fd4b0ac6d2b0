//! Local search: the alternating variable method, on one objective at a time.
//!
//! Each round tries a batch of neighbours of one number or one character. Among them are steps of exactly the
//! branch distance, which solve a linear condition at once.

use super::{EvolutionarySearch, Individual};
use crate::api::Type;
use crate::candidate::{Value, ValueSlot};
use crate::goals::Cost;
use crate::values::{MAX_REPEAT, MAX_TEXT, fit_float};
use std::collections::BTreeMap;
use std::io;
use std::iter::repeat;

/// Local search gets at most one evaluation in so many.
const SHARE: u64 = 4;

/// The most evaluations spent on one objective at a time.
const MAX_CLIMB: u64 = 4000;

/// The most values of one candidate, and characters of one string, that are varied.
const MAX_VARIABLES: usize = 48;

#[derive(Default)]
pub(super) struct History {
    /// The cost at which the last climb on each objective ended.
    tried: BTreeMap<usize, Cost>,
    spent: u64,
}

/// A value, or one character of it.
#[derive(Clone, Copy)]
struct TunedInput {
    slot: usize,
    character: Option<usize>,
}

impl EvolutionarySearch<'_, '_, '_> {
    pub(super) fn search_locally(&mut self) -> io::Result<()> {
        if self.local.spent * SHARE > self.evaluations {
            return Ok(());
        }
        let Some((objective, mut best)) = self.promising() else { return Ok(()) };
        let (start, price) = (self.evaluations, 1 << best.bulk.min(6));
        self.complete_texts(&best, objective)?;
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for variable in self.variables(&best) {
                while (self.evaluations - start) * price < MAX_CLIMB
                    && self.archive.is_open(objective)
                    && !self.is_over()
                    && let Some(better) = self.step(&best, variable, objective)?
                {
                    (best, improved) = (better, true);
                }
            }
        }
        self.local.spent += (self.evaluations - start) * price;
        self.local.tried.insert(objective, best.cost(objective));
        self.population.push(best);
        Ok(())
    }

    /// An objective whose fork has been reached, by a candidate that is nearer than where the last climb ended.
    fn promising(&mut self) -> Option<(usize, Individual)> {
        let mut nearest: BTreeMap<usize, (Cost, usize)> = BTreeMap::new();
        for (index, individual) in self.population.iter().enumerate() {
            for (objective, cost) in
                individual.costs.iter().filter(|(_, cost)| cost.level() == 0 && *cost > Cost::ALMOST)
            {
                if self.local.tried.get(objective).is_none_or(|last| cost < last) {
                    let best = nearest.entry(*objective).or_insert((*cost, index));
                    *best = (*cost, index).min(*best);
                }
            }
        }
        let (objective, (_, index)) = nearest.iter().nth(self.breeder.random.below(nearest.len()))?;
        Some((*objective, self.population.remove(*index)))
    }

    fn variables(&self, individual: &Individual) -> Vec<TunedInput> {
        let mut variables = Vec::new();
        for (slot, ValueSlot { value, .. }) in
            individual.candidate.slots(self.api).iter().enumerate().take(MAX_VARIABLES)
        {
            variables.push(TunedInput { slot, character: None });
            if let Value::Text(text) = value {
                let positions = 0..text.chars().count().min(MAX_VARIABLES);
                variables.extend(positions.map(|at| TunedInput { slot, character: Some(at) }));
            }
        }
        variables
    }

    /// The best neighbour of `from` along `variable`, if it is nearer to `objective`.
    fn step(
        &mut self,
        from: &Individual,
        variable: TunedInput,
        objective: usize,
    ) -> io::Result<Option<Individual>> {
        let slots = from.candidate.slots(self.api);
        let Some(slot) = slots.get(variable.slot) else { return Ok(None) };
        let mut values = neighbours(slot.ty, slot.value, variable.character, from.cost(objective).distance());
        values.dedup();
        values.retain(|value| value != slot.value);
        let candidates = values.into_iter().map(|value| from.candidate.with(variable.slot, value)).collect();
        let best = self.evaluate(candidates)?.into_iter().min_by_key(|individual| individual.cost(objective));
        Ok(best.filter(|best| best.cost(objective) < from.cost(objective)))
    }
}

fn neighbours(ty: &Type, value: &Value, character: Option<usize>, distance: f64) -> Vec<Value> {
    let whole_steps = || steps(distance).into_iter().map(|step| step as i128).filter(|step| *step != 0);
    let lengths = |length: usize, limit: usize| {
        let changed =
            [1.0, -1.0, distance, -distance, distance - 1.0].map(|step| (length as f64 + step) as usize);
        changed.into_iter().filter(move |step| *step <= limit)
    };
    match (ty, value) {
        (_, Value::Bool(value)) => vec![Value::Bool(!value)],
        (_, Value::Char(value)) => nearby(*value, distance).map(Value::Char).collect(),
        (Type::Int(int), Value::Int(value)) => {
            whole_steps().map(|step| Value::Int(value.saturating_add(step).clamp(int.min, int.max))).collect()
        }
        (Type::Float { single }, Value::Float(value)) => {
            let moved = steps(distance).into_iter().map(|step| value + step);
            let exact = [value.next_up(), value.next_down(), value.round()];
            moved.chain(exact).map(|moved| Value::Float(fit_float(moved, *single))).collect()
        }
        (_, Value::Text(text)) => {
            let chars: Vec<char> = text.chars().collect();
            let texts = match character {
                Some(at) => around_character(&chars, at, distance),
                None => {
                    let padding = chars.last().unwrap_or(&'a');
                    let padded = |length| chars.iter().chain(repeat(padding)).take(length).collect();
                    lengths(chars.len(), MAX_TEXT).map(padded).chain([format!("a{text}")]).collect()
                }
            };
            texts.into_iter().map(Value::Text).collect()
        }
        (_, Value::Repeat(item, count)) => {
            lengths(*count, MAX_REPEAT).map(|count| Value::Repeat(item.clone(), count.max(1))).collect()
        }
        (_, Value::Items(items))
            if ty.is_list()
                && let Some(last) = items.last() =>
        {
            let resized = |length| match length {
                0..=64 => {
                    Some(Value::Items(items.iter().chain(repeat(last)).take(length).cloned().collect()))
                }
                _ => ty.item(0)?.is_scalar().then(|| Value::Repeat(Box::new(last.clone()), length)),
            };
            lengths(items.len(), MAX_REPEAT).filter_map(resized).collect()
        }
        _ => Vec::new(),
    }
}

/// Steps in both directions: the distance itself, fractions and multiples of it, and 1.
fn steps(distance: f64) -> Vec<f64> {
    let distance = if distance < f64::MAX / 2.0 { distance } else { 1.0 };
    let scaled = [1.0, 0.5, 0.125, 0.01, 1e-4, 1e-8, 2.0, 16.0, 1024.0].map(|factor| distance * factor);
    [1.0, distance - 1.0, distance.sqrt()].into_iter().chain(scaled).flat_map(|step| [step, -step]).collect()
}

fn nearby(value: char, distance: f64) -> impl Iterator<Item = char> {
    let steps = [1, 2, 4, 8, 16, 32, 64, distance as i32].into_iter().flat_map(|step| [step, -step]);
    steps.filter_map(move |step| char::from_u32(u32::from(value).checked_add_signed(step)?))
}

/// The string with the character at `at` changed, dropped or doubled, and with a number that starts there changed.
fn around_character(chars: &[char], at: usize, distance: f64) -> Vec<String> {
    let Some(&old) = chars.get(at) else { return Vec::new() };
    let with = |end: usize, new: String| {
        chars[..at].iter().copied().chain(new.chars()).chain(chars[end..].iter().copied()).collect()
    };
    let replacements = nearby(old, distance).map(String::from).chain([String::new(), format!("{old}{old}")]);
    let mut texts: Vec<String> = replacements.map(|new| with(at + 1, new)).collect();
    let digits: String = chars[at..].iter().take_while(|digit| digit.is_ascii_digit()).collect();
    if let Ok(number) = digits.parse::<i128>()
        && (at == 0 || !chars[at - 1].is_ascii_digit())
    {
        let width = digits.len();
        let numbers = steps(distance).into_iter().map(|step| number.saturating_add(step as i128));
        let spelled = numbers.filter(|number| *number >= 0).map(|number| format!("{number:0width$}"));
        texts.extend(spelled.map(|new| with(at + width, new)));
    }
    texts
}
