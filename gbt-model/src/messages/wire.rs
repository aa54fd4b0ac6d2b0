//! Values as 64-bit words, for the tested process, which can link no serialisation crate.

use super::Place;
use std::time::Duration;

/// A value that passes between the command line and the tested process.
pub trait Wire: Sized {
    /// Appends the value.
    fn put(&self, words: &mut Vec<u64>);
    /// Takes a value from the front of `words`.
    fn get(words: &mut &[u64]) -> Option<Self>;
}

/// The words of `value`.
pub fn to_words(value: &impl Wire) -> Vec<u64> {
    let mut words = Vec::new();
    value.put(&mut words);
    words
}

/// The value that `words` start with.
pub fn from_words<T: Wire>(mut words: &[u64]) -> Option<T> {
    T::get(&mut words)
}

macro_rules! wire_struct {
    ($name:ident { $($field:tt),* }) => {
        impl $crate::messages::Wire for $name {
            fn put(&self, words: &mut Vec<u64>) {
                $($crate::messages::Wire::put(&self.$field, words);)*
            }

            fn get(words: &mut &[u64]) -> Option<Self> {
                Some(Self { $($field: $crate::messages::Wire::get(words)?),* })
            }
        }
    };
}
pub(super) use wire_struct;

wire_struct!(Place { file, line });

impl Wire for u64 {
    fn put(&self, words: &mut Vec<u64>) {
        words.push(*self);
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        words.split_off_first().copied()
    }
}

impl Wire for u32 {
    fn put(&self, words: &mut Vec<u64>) {
        words.push((*self).into());
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        u64::get(words)?.try_into().ok()
    }
}

impl Wire for bool {
    fn put(&self, words: &mut Vec<u64>) {
        words.push((*self).into());
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        Some(u64::get(words)? != 0)
    }
}

impl Wire for Duration {
    fn put(&self, words: &mut Vec<u64>) {
        words.push(self.as_micros().try_into().unwrap_or(u64::MAX));
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        u64::get(words).map(Self::from_micros)
    }
}

impl Wire for String {
    fn put(&self, words: &mut Vec<u64>) {
        words.push(self.len() as u64);
        for chunk in self.as_bytes().chunks(8) {
            let mut bytes = [0; 8];
            bytes[..chunk.len()].copy_from_slice(chunk);
            words.push(u64::from_ne_bytes(bytes));
        }
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        let length = u32::try_from(*words.first()?).ok()? as usize;
        crate::trace::text(words.split_off(..=length.div_ceil(8))?)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, words: &mut Vec<u64>) {
        self.is_some().put(words);
        self.iter().for_each(|value| value.put(words));
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        if bool::get(words)? { T::get(words).map(Some) } else { Some(None) }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, words: &mut Vec<u64>) {
        words.push(self.len() as u64);
        self.iter().for_each(|value| value.put(words));
    }

    fn get(words: &mut &[u64]) -> Option<Self> {
        (0..u64::get(words)?).map(|_| T::get(words)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::messages::{Entry, Plan};
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn values_come_back(value: Vec<Option<String>>) {
            prop_assert_eq!(from_words(&to_words(&value)), Some(value));
        }

        #[test]
        fn no_words_cause_a_panic(words in prop::collection::vec(prop_oneof![0..6u64, any::<u64>()], 0..40)) {
            let _ = (from_words::<Entry>(&words), from_words::<Plan>(&words));
        }
    }
}
