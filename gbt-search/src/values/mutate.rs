//! Mutation and crossover of candidates.

use super::generate::{DEPTH, bytes};
use super::{Breeder, MAX_ITEMS, MAX_REPEAT, MAX_STEPS, Random, fit_float, number};
use crate::Candidate;
use crate::api::{CallableId, ObjectId, Type};
use crate::candidate::{Instance, Value, ValueSlot};

/// Offspring larger than this are replaced by their parent.
const MAX_SIZE: u64 = 2_000_000;

impl Breeder<'_> {
    /// `parent`, after one change or a few.
    pub fn mutate(&mut self, parent: &Candidate) -> Candidate {
        let mut candidate = parent.clone();
        self.at_hand.clear();
        self.scope = self.api.scope_of(parent.all_calls().iter().map(|call| call.callable)).flatten();
        parent.slots(self.api).iter().for_each(|slot| self.hold(slot.ty, slot.value));
        for _ in 0..=self.random.streak(0.35, 6) {
            match self.random.below(40) {
                0 | 1 => self.retarget(&mut candidate),
                3..=5 if let Some(longer) = self.follow(&candidate) => candidate = longer,
                2 => self.mutate_sequence(&mut candidate),
                _ => self.mutate_slot(&mut candidate),
            }
        }
        if candidate.size() > MAX_SIZE { parent.clone() } else { candidate }
    }

    /// `parent`, with `number` or one beside it as some value, as some digits in a text, or as some length.
    pub fn with_number(&mut self, parent: &Candidate, number: i128) -> Option<Candidate> {
        let (slots, number) =
            (parent.slots(self.api), number.saturating_add(self.random.among([0, 0, 1, -1])));
        let index = self.random.below(slots.len());
        let (slot, length) = (slots.get(index)?, usize::try_from(number).ok());
        let value = match (slot.ty, slot.value) {
            (Type::Int(int), _) => Value::Int(number.clamp(int.min, int.max)),
            (Type::Float { single }, _) => Value::Float(fit_float(number as f64, *single)),
            (_, Value::Text(text)) => Value::Text(self.text_with_number(text, length?)?),
            (ty, Value::Items(items)) if ty.is_list() => match (items.last()?, length?) {
                (item, length @ ..=MAX_ITEMS) => {
                    Value::Items(items.iter().chain(std::iter::repeat(item)).take(length).cloned().collect())
                }
                (item, length @ ..=MAX_REPEAT) if ty.item(0)?.is_scalar() => {
                    Value::Repeat(Box::new(item.clone()), length)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(parent.with(index, value))
    }

    /// `parent`, with `word` in place of one of its texts, or of a word in it.
    pub fn with_word(&mut self, parent: &Candidate, word: &str) -> Option<Candidate> {
        let slots = parent.slots(self.api);
        let texts = slots.iter().enumerate().filter_map(|(at, slot)| {
            if let Value::Text(text) = slot.value { Some((at, text)) } else { None }
        });
        let (index, text) = *self.random.pick(&Vec::from_iter(texts))?;
        let old = self
            .random
            .pick(&Vec::from_iter(text.split(|letter: char| !letter.is_alphanumeric())))
            .copied()?;
        Some(parent.with(index, Value::Text(text.replacen(old, word, 1))))
    }

    /// `mother`, with one value taken from `father`; `None` if he has none that fits.
    pub fn cross(&mut self, mother: &Candidate, father: &Candidate) -> Option<Candidate> {
        let slots = mother.slots(self.api);
        let index = self.random.below(slots.len());
        let value = self.value_among(&father.slots(self.api), slots.get(index)?.ty)?;
        Some(mother.with(index, value))
    }

    fn value_among(&mut self, slots: &[ValueSlot<'_>], ty: &Type) -> Option<Value> {
        let fitting = Vec::from_iter(slots.iter().filter(|slot| slot.ty.is_like(ty)));
        self.random.pick(&fitting).map(|slot| slot.value.clone())
    }

    /// Calls something else with the values at hand. This is how an input that covered a function through its
    /// caller comes to be tried on the function itself.
    fn retarget(&mut self, candidate: &mut Candidate) {
        let mut call = self.target_call();
        let slots = candidate.slots(self.api);
        for (ty, argument) in call.types(self.api).zip(&mut call.arguments) {
            if let Some(value) = self.value_among(&slots, ty.peeled()) {
                *argument = value;
            }
        }
        *candidate = Candidate::of(call);
    }

    /// A call that takes what the last one has made or changed, and so may show what that did.
    pub fn follow(&mut self, candidate: &Candidate) -> Option<Candidate> {
        let (api, objects) = (self.api, candidate.last().aftermath(self.api));
        let (object, subject) = self.random.pick(&objects)?.clone();
        let place = |id: CallableId| {
            api[id].parameters.iter().position(|parameter| parameter.ty.object() == Some(object))
        };
        let takers = Vec::from_iter(self.targets.iter().filter_map(|id| Some((*id, place(*id)?))));
        let (taker, index) = *self.random.pick(&takers)?;
        let mut call = self.call(taker, 0, DEPTH);
        call.arguments[index] = subject;
        Some(Candidate::of(call))
    }

    /// Adds or removes a call of the test itself, which matters where the crate keeps state in statics.
    fn mutate_sequence(&mut self, candidate: &mut Candidate) {
        let at = self.random.below(candidate.calls.len());
        if candidate.calls.len() > 1 && self.random.chance(0.6) {
            candidate.calls.remove(at);
        } else if candidate.calls.len() < MAX_STEPS {
            candidate.calls.insert(at, self.target_call());
        }
    }

    fn mutate_slot(&mut self, candidate: &mut Candidate) {
        let slots = candidate.slots(self.api);
        let index = self.random.below(slots.len());
        let Some(slot) = slots.get(index) else { return };
        let value = match self.random.below(12) {
            0 => self.value_among(&slots, slot.ty),
            1 => None,
            _ => self.changed(*slot),
        };
        let value = value.unwrap_or_else(|| self.value(slot.ty, slot.taker, DEPTH - 1));
        *candidate.slot_mut(index) = value;
    }

    /// A value near that of `slot`; `None` where a new one is better.
    fn changed(&mut self, slot @ ValueSlot { ty, value, taker }: ValueSlot<'_>) -> Option<Value> {
        let random = &mut self.random;
        Some(match (ty, value) {
            (_, Value::Bool(value)) => Value::Bool(!value),
            _ if ty.is_scalar() && random.chance(0.4) => return None,
            (_, Value::Char(value)) => Value::Char(number::nudge_char(random, *value)),
            (Type::Int(int), Value::Int(value)) => Value::Int(number::nudge_int(random, *value, *int)),
            (Type::Float { single }, Value::Float(value)) => {
                Value::Float(fit_float(number::nudge_float(random, *value), *single))
            }
            (_, Value::Text(text)) => Value::Text(self.mutate_text(text, taker)),
            (_, Value::Repeat(item, _)) => Value::Repeat(item.clone(), self.length(taker, MAX_REPEAT).max(1)),
            (_, Value::Items(_)) if ty.is_list() && ty.item(0)?.is_byte() && random.chance(0.5) => {
                let text = self.mutate_text(&slot.text()?, taker);
                bytes(&text.as_bytes()[..text.len().min(4 * MAX_ITEMS)])
            }
            (Type::Slice(item) | Type::Vec(item), Value::Items(items)) => {
                self.changed_list(item, items, taker)?
            }
            (Type::Object(id), Value::Object(instance)) => {
                Value::Object(Box::new(self.changed_instance(*id, instance)))
            }
            _ => return None,
        })
    }

    fn changed_list(&mut self, item: &Type, items: &[Value], taker: CallableId) -> Option<Value> {
        let new = self.fits(item, DEPTH).then(|| self.value(item, taker, DEPTH - 1))?;
        let mut items = items.to_vec();
        edit(&mut self.random, &mut items, Some(new), MAX_ITEMS);
        Some(Value::Items(items))
    }

    fn changed_instance(&mut self, id: ObjectId, instance: &Instance) -> Instance {
        let mut instance = instance.clone();
        let step = self.step(id, DEPTH - 1);
        // A builder's methods take it and give it back.
        if self.random.chance(0.3) {
            let api = self.api;
            let takes_it = |maker: &&CallableId| {
                api[**maker].parameters.first().is_some_and(|first| first.ty.object() == Some(id))
            };
            if let Some(&&builder) = self.random.pick(&Vec::from_iter(api[id].makers.iter().filter(takes_it)))
            {
                let mut maker = self.call(builder, 0, DEPTH - 1);
                maker.arguments[0] = Value::Object(Box::new(instance));
                return Instance { maker, steps: Vec::new() };
            }
        }
        if self.random.chance(0.15) || step.is_none() && instance.steps.is_empty() {
            instance.maker = self.maker(id, DEPTH);
        } else {
            edit(&mut self.random, &mut instance.steps, step, MAX_STEPS);
        }
        instance
    }
}

/// Inserts `new` into a sequence, or removes, repeats or swaps some of it.
fn edit<T: Clone>(random: &mut Random, items: &mut Vec<T>, new: Option<T>, limit: usize) {
    let at = random.below(items.len());
    match random.below(8) {
        _ if items.is_empty() => items.extend(new),
        0 | 1 => items.extend(new),
        2 | 3 => drop(items.splice(at..at, new)),
        4 | 5 => drop(items.remove(at)),
        6 => drop(items.splice(at..at, vec![items[at].clone(); 1 + random.streak(0.6, 16)])),
        _ => {
            let other = random.below(items.len());
            items.swap(at, other);
        }
    }
    items.truncate(limit);
}
