//! The truth values that a decision or a property is evaluated on.

use crate::prelude::*;

wire! {
    /// The truth values of one evaluation. Bit `i` stands for condition or atom `i`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Vector {
        /// Which conditions have a value.
        pub evaluated: u64,
        /// Which of those were true.
        pub values: u64,
    }
}

impl Vector {
    /// The most conditions that a vector can hold.
    pub const MAX_CONDITIONS: usize = 64;

    /// The value of condition `index`, if it has one.
    pub fn get(self, index: usize) -> Option<bool> {
        (index < Self::MAX_CONDITIONS && self.evaluated >> index & 1 == 1)
            .then(|| self.values >> index & 1 == 1)
    }

    /// This vector, with a value for condition `index`.
    #[must_use]
    pub fn with(self, index: usize, value: bool) -> Self {
        let bit = 1 << index;
        Self { evaluated: self.evaluated | bit, values: self.values & !bit | u64::from(value) << index }
    }

    /// The first `width` values as `T`, `F` and, where there is none, `-`.
    pub fn letters(self, width: usize) -> String {
        let letter = |index| match self.get(index) {
            Some(true) => 'T',
            Some(false) => 'F',
            None => '-',
        };
        (0..width).map(letter).collect()
    }
}
