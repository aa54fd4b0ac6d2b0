//! Values as words. The runtime writes and reads them, so serde is out of reach.
//!
//! Everything here is generic or inline, so that builds which do not use it generate no code for it.

use std::borrow::Cow;

/// A value that can be written as words and read back.
pub trait Wire: Sized {
    /// Appends the value to `words`.
    fn put(&self, words: &mut Vec<u64>);

    /// Reads a value off the front of `words`. Gives `None` if they hold none.
    fn take(words: &mut &[u64]) -> Option<Self>;

    /// The value's words.
    fn to_words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        self.put(&mut words);
        words
    }

    /// The values that stand one after another in `bytes`, up to the first that is cut short.
    fn all_in(bytes: &[u8]) -> Vec<Self> {
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
        let mut rest = &words[..];
        std::iter::from_fn(|| Self::take(&mut rest)).collect()
    }
}

macro_rules! wire_struct {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::propagation::Wire for $name {
            #[inline]
            fn put(&self, words: &mut Vec<u64>) {
                $(self.$field.put(words);)*
            }

            #[inline]
            fn take(words: &mut &[u64]) -> Option<Self> {
                Some(Self { $($field: Wire::take(words)?,)* })
            }
        }
    )*};
}

macro_rules! wire_enum {
    ($($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$doc:meta])* $tag:literal => $variant:ident $(($field:ident: $type:ty))?,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant $(($type))?,)* }

        impl $crate::propagation::Wire for $name {
            #[inline]
            fn put(&self, words: &mut Vec<u64>) {
                match self {$(
                    Self::$variant $(($field))? => {
                        words.push($tag);
                        $($field.put(words);)?
                    }
                )*}
            }

            #[inline]
            fn take(words: &mut &[u64]) -> Option<Self> {
                match u64::take(words)? {
                    $($tag => Some(Self::$variant $((<$type>::take(words)?))?),)*
                    _ => None,
                }
            }
        }
    )*};
}

impl Wire for u64 {
    #[inline]
    fn put(&self, words: &mut Vec<u64>) {
        words.push(*self);
    }

    #[inline]
    fn take(words: &mut &[u64]) -> Option<Self> {
        words.split_off_first().copied()
    }
}

impl Wire for bool {
    #[inline]
    fn put(&self, words: &mut Vec<u64>) {
        words.push(u64::from(*self));
    }

    #[inline]
    fn take(words: &mut &[u64]) -> Option<Self> {
        u64::take(words).map(|word| word != 0)
    }
}

impl Wire for Cow<'static, str> {
    #[inline]
    fn put(&self, words: &mut Vec<u64>) {
        words.push(self.len() as u64);
        for chunk in self.as_bytes().chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            words.push(u64::from_ne_bytes(word));
        }
    }

    #[inline]
    fn take(words: &mut &[u64]) -> Option<Self> {
        let length = usize::try_from(u64::take(words)?).ok()?;
        let bytes = words.split_off(..length.div_ceil(8))?.iter().flat_map(|word| word.to_ne_bytes());
        String::from_utf8(bytes.take(length).collect()).ok().map(Cow::Owned)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, words: &mut Vec<u64>) {
        self.is_some().put(words);
        if let Some(value) = self {
            value.put(words);
        }
    }

    fn take(words: &mut &[u64]) -> Option<Self> {
        if bool::take(words)? { T::take(words).map(Some) } else { Some(None) }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, words: &mut Vec<u64>) {
        words.push(self.len() as u64);
        for element in self {
            element.put(words);
        }
    }

    fn take(words: &mut &[u64]) -> Option<Self> {
        let mut elements = Vec::new();
        for _ in 0..u64::take(words)? {
            elements.push(T::take(words)?);
        }
        Some(elements)
    }
}

#[cfg(test)]
mod tests {
    use crate::propagation::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn an_event_is_read_back_and_a_cut_one_is_refused(name: String, text: String, hash: u64, site: u64) {
            let gap = Some(Gap { kind: GapKind::Address, subject: name.clone().into() });
            let shown = Shown { name: name.into(), print: Print { hash, gap }, text: text.into() };
            let event = Event::Detail(Detail { kind: DetailKind::Leave, site: Site(site), values: vec![shown] });
            let words = event.to_words();
            prop_assert_eq!(Event::take(&mut &words[..]), Some(event));
            prop_assert_eq!(Event::take(&mut &words[..words.len() - 1]), None);
        }

        #[test]
        fn arbitrary_words_never_panic(words in prop::collection::vec(prop_oneof![0..6u64, any::<u64>()], 0..40)) {
            let mut rest = &words[..];
            if Event::take(&mut rest).is_some() {
                prop_assert!(rest.len() < words.len());
            }
        }
    }
}
