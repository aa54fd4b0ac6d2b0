//! Making and changing values at random.

mod generate;
mod mutate;
mod number;
mod random;
mod text;

pub(crate) use generate::bytes;
pub(crate) use number::fit_float;
pub(crate) use random::Random;

use crate::Candidate;
use crate::api::{Api, CallableId, CallableUse, Constants, ObjectId, Scope, Type};
use crate::candidate::Value;
use gbt_model::generation::Access;

/// The most items in a list that is written out.
const MAX_ITEMS: usize = 64;

/// The most items in a list of one repeated value.
pub(crate) const MAX_REPEAT: usize = 100_000;

/// The most bytes in a string.
pub(crate) const MAX_TEXT: usize = 4200;

/// The most methods called on one object, and the most calls of the test itself.
const MAX_STEPS: usize = 40;

/// The source of new candidates.
pub(crate) struct Breeder<'a> {
    api: &'a Api,
    pub random: Random,
    /// The callables that new candidates call.
    pub targets: Vec<CallableId>,
    /// For each callable, strings that led it somewhere new.
    texts: Vec<Vec<String>>,
    /// For each object, instances that were made without error.
    instances: Vec<Vec<Value>>,
    /// The small values of the candidate in hand. A key or an id is of use only if a later call has it too.
    at_hand: Vec<(Type, Value)>,
    /// Where a test of the candidate in hand would have to stand.
    scope: Scope,
}

impl<'a> Breeder<'a> {
    pub fn new(api: &'a Api, seed: u64) -> Self {
        Self {
            api,
            random: Random::new(seed),
            targets: api.targets().collect(),
            texts: vec![Vec::new(); api.callables.len()],
            instances: vec![Vec::new(); api.objects.len()],
            at_hand: Vec::new(),
            scope: None,
        }
    }

    /// Keeps the values of a candidate that returned and covered something new, for later candidates to use.
    pub fn learn(&mut self, candidate: &Candidate, refused: bool) {
        for slot in candidate.slots(self.api) {
            match (slot.ty, slot.value) {
                (Type::Object(id), value) => self.keep(*id, value.clone()),
                (_, Value::Text(text)) if !self.texts[slot.taker.0].contains(text) => {
                    self.texts[slot.taker.0].push(text.clone());
                }
                _ => {}
            }
        }
        let last = &self.api[candidate.last().callable];
        for (object, way) in last.makes.iter().filter(|(object, _)| last.allows(CallableUse::Make(*object))) {
            if refused == (way.first() == Some(&Access::Err)) {
                self.keep(*object, Value::made_by(candidate.last().clone()));
            }
        }
    }

    fn keep(&mut self, object: ObjectId, instance: Value) {
        // Kept instances nest in later ones, which would otherwise grow without bound.
        if instance.size() < 60_000 && !self.instances[object.0].contains(&instance) {
            self.instances[object.0].push(instance);
        }
    }

    /// One of `choices`, and mostly one that a test of the candidate in hand can use.
    fn choose(&mut self, choices: &[CallableId]) -> Option<CallableId> {
        let mut tries = std::iter::repeat_with(|| self.random.pick(choices).copied()).take(6).peekable();
        let first = *tries.peek()?;
        tries.flatten().find(|id| self.api.inside.narrow(self.scope, self.api[*id].scope).is_some()).or(first)
    }

    /// Notes a value of the candidate in hand, if it is small enough to stand for something.
    fn hold(&mut self, ty: &Type, value: &Value) {
        let is_small = match value {
            Value::Bool(_) | Value::Char(_) => false,
            Value::Object(instance) => instance.steps.is_empty() && value.size() < 12_000,
            _ => value.size() < 12_000,
        };
        if is_small && self.at_hand.len() < 32 {
            self.at_hand.push((ty.clone(), value.clone()));
        }
    }

    /// One of the values at hand that can be a `ty`.
    fn held(&mut self, ty: &Type) -> Option<Value> {
        let fitting = Vec::from_iter(self.at_hand.iter().filter(|(own, _)| own.is_like(ty)));
        self.random.pick(&fitting).map(|(_, value)| value.clone())
    }

    /// The constants to draw on for an argument of `taker`: mostly those of the code that it can run.
    fn constants(&mut self, taker: CallableId) -> &'a Constants {
        let has_own = !self.api[taker].reaches.is_empty();
        if has_own && self.random.chance(0.85) { &self.api[taker].constants } else { &self.api.constants }
    }
}
