//! Counts as sums and differences of counters.

use crate::Slot;
use crate::prelude::*;
use core::ops::{Add, Sub};

wire! {
    /// How often something happened, in terms of a function's counters. The default is never.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(Hash, serde::Serialize, serde::Deserialize))]
    pub struct Count {
        plus: Vec<Slot>,
        minus: Vec<Slot>,
    }
}

impl Count {
    /// The value, given the function's counters. A counter that is absent is 0.
    pub fn of(&self, counters: &[u64]) -> u64 {
        let sum = |slots: &[Slot]| {
            slots.iter().filter_map(|slot| counters.get(slot.index())).fold(0u64, |a, b| a.saturating_add(*b))
        };
        sum(&self.plus).saturating_sub(sum(&self.minus))
    }
}

impl From<Slot> for Count {
    fn from(slot: Slot) -> Self {
        Self { plus: vec![slot], minus: Vec::new() }
    }
}

impl Add for Count {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.plus.extend(other.plus);
        self.minus.extend(other.minus);
        self
    }
}

impl Sub for Count {
    type Output = Self;

    fn sub(mut self, other: Self) -> Self {
        self.plus.extend(other.minus);
        self.minus.extend(other.plus);
        self
    }
}
