//! The one way in which values pass to and from code that can link no serialisation crate.
//!
//! A value is its parts in order: a struct its fields, an enum the position of its variant and then that variant's
//! fields, a list its length and then its items. The parts go into one of two containers, both little-endian.
//!
//! - **Bytes.** A number takes a byte for each seven bits. These are exactly the bytes that postcard writes, so the
//!   macros write stored [descriptions](crate::description) without compiling serde.
//! - **Words.** A number takes 64 bits, and text is padded to whole words, as in a [trace](crate::trace).
//!
//! ```
//! use gbt_model::wire::Wire;
//!
//! let value = Some(300u32);
//! assert_eq!((value.to_bytes(), value.to_words()), (vec![1, 0b1010_1100, 0b10], vec![1, 300]));
//! assert_eq!(Wire::from_bytes(&value.to_bytes()), Some(value));
//! ```
//!
//! Everything here is generic or inline, so that a runtime generates code only for what it sends.

use crate::prelude::*;
use alloc::borrow::Cow;
use core::time::Duration;

/// A value that can be written and read back.
pub trait Wire: Sized {
    /// Appends the value.
    fn put(&self, out: &mut impl Encoder);

    /// Takes a value off the front of `input`. Gives `None` if that does not start with one.
    fn take(input: &mut impl Decoder) -> Option<Self>;

    /// The value as bytes.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.put(&mut bytes);
        bytes
    }

    /// The value as words.
    fn to_words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        self.put(&mut words);
        words
    }

    /// The value that `bytes` start with.
    fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        Self::take(&mut bytes)
    }

    /// The value that `words` start with.
    fn from_words(mut words: &[u64]) -> Option<Self> {
        Self::take(&mut words)
    }

    /// The values that stand one after another in `bytes`, up to the first that is cut short.
    fn all_in(mut bytes: &[u8]) -> Vec<Self> {
        core::iter::from_fn(|| Self::take(&mut bytes)).collect()
    }
}

/// What values are written to.
pub trait Encoder {
    /// Adds a number that is usually small.
    fn number(&mut self, number: u64);

    /// Adds 64 arbitrary bits.
    fn word(&mut self, word: u64);

    /// Adds some text.
    fn text(&mut self, text: &str);
}

/// What values are read from. Each method undoes that of [`Encoder`] with its name, or gives `None`.
#[expect(missing_docs, reason = "`Encoder` describes each")]
pub trait Decoder {
    fn number(&mut self) -> Option<u64>;

    fn word(&mut self) -> Option<u64>;

    fn text(&mut self) -> Option<String>;
}

impl Encoder for Vec<u8> {
    #[inline]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn word(&mut self, word: u64) {
        self.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.extend_from_slice(text.as_bytes());
    }
}

impl Decoder for &[u8] {
    #[inline]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline]
    fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.split_first_chunk()?;
        *self = rest;
        Some(u64::from_le_bytes(*word))
    }

    #[inline]
    fn text(&mut self) -> Option<String> {
        let length = usize::try_from(self.number()?).ok()?;
        str::from_utf8(self.split_off(..length)?).ok().map(str::to_owned)
    }
}

/// The words of `text`: its length, then its bytes. It uses no heap, so that the counting path can write text.
#[inline]
pub fn text_words(text: &str) -> impl Iterator<Item = u64> {
    let word = |chunk: &[u8]| chunk.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte));
    core::iter::once(text.len() as u64).chain(text.as_bytes().chunks(8).map(word))
}

impl Encoder for Vec<u64> {
    #[inline]
    fn number(&mut self, number: u64) {
        self.push(number);
    }

    #[inline]
    fn word(&mut self, word: u64) {
        self.push(word);
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.extend(text_words(text));
    }
}

impl Decoder for &[u64] {
    #[inline]
    fn number(&mut self) -> Option<u64> {
        self.word()
    }

    #[inline]
    fn word(&mut self) -> Option<u64> {
        self.split_off_first().copied()
    }

    /// A stray write of the tested program's into its trace costs a character, and not the whole trace.
    #[inline]
    fn text(&mut self) -> Option<String> {
        let length = usize::try_from(self.number()?).ok()?;
        let bytes = self.split_off(..length.div_ceil(8))?.iter().flat_map(|word| word.to_le_bytes());
        Some(String::from_utf8_lossy(&bytes.take(length).collect::<Vec<_>>()).into_owned())
    }
}

/// Defines types, each with its [`Wire`]. A variant has named fields, or at most two without names.
///
/// The order of fields and variants is the format, so in a stored type it never changes, and a new variant goes last.
macro_rules! wire {
    () => {};
    ($(#[$meta:meta])* pub struct $name:ident(pub $type:ty); $($rest:tt)*) => {
        $(#[$meta])*
        pub struct $name(pub $type);

        wire!(@fields $name: 0);
        wire!($($rest)*);
    };
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* $vis:vis $field:ident: $type:ty,)* } $($rest:tt)*) => {
        $(#[$meta])*
        pub struct $name { $($(#[$doc])* $vis $field: $type,)* }

        wire!(@fields $name: $($field)*);
        wire!($($rest)*);
    };
    ($(#[$meta:meta])* pub enum $name:ident {$(
        $(#[$doc:meta])* $variant:ident
        $(($first:ty $(, $second:ty)?))?
        $({ $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })?,
    )*} $($rest:tt)*) => {
        $(#[$meta])*
        pub enum $name {$(
            $(#[$doc])* $variant $(($first $(, $second)?))? $({ $($(#[$field_doc])* $field: $type,)* })?,
        )*}

        const _: () = {
            use $crate::wire::{Decoder, Encoder, Wire};

            #[repr(u8)]
            enum VariantNumber { $($variant,)* }

            impl Wire for $name {
                fn put(&self, out: &mut impl Encoder) {
                    match self {$(
                        Self::$variant
                            $((wire!(@bind first $first) $(, wire!(@bind second $second))?))?
                            $({ $($field,)* })?
                        => {
                            out.number(VariantNumber::$variant as u64);
                            $(<$first>::put(first, out); $(<$second>::put(second, out);)?)?
                            $($($field.put(out);)*)?
                        }
                    )*}
                }

                fn take(input: &mut impl Decoder) -> Option<Self> {
                    let number = input.number()?;
                    $(if number == VariantNumber::$variant as u64 {
                        return Some(Self::$variant
                            $((<$first as Wire>::take(input)? $(, <$second as Wire>::take(input)?)?))?
                            $({ $($field: Wire::take(input)?,)* })?
                        );
                    })*
                    None
                }
            }
        };
        wire!($($rest)*);
    };
    // A repetition must name one of its own fragments, and a field without a name has only its type.
    (@bind $binding:ident $type:ty) => { $binding };
    (@fields $name:ident: $($field:tt)*) => {
        impl $crate::wire::Wire for $name {
            fn put(&self, out: &mut impl $crate::wire::Encoder) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            fn take(input: &mut impl $crate::wire::Decoder) -> Option<Self> {
                Some(Self { $($field: $crate::wire::Wire::take(input)?),* })
            }
        }
    };
}

/// Each line has a type, the method that carries it, and the conversions to and from what that method takes.
macro_rules! carried {
    ($($type:ty: $method:ident, $to:expr, $from:expr;)*) => {$(
        impl Wire for $type {
            fn put(&self, out: &mut impl Encoder) {
                out.$method($to(self));
            }

            fn take(input: &mut impl Decoder) -> Option<Self> {
                input.$method().and_then($from)
            }
        }
    )*};
}

carried! {
    u64: number, u64::clone, Some;
    u32: number, |number: &u32| u64::from(*number), |number| number.try_into().ok();
    bool: number, |flag: &bool| u64::from(*flag), |number| (number < 2).then_some(number == 1);
    f64: word, |float: &f64| float.to_bits(), |bits| Some(f64::from_bits(bits));
    String: text, String::as_str, Some;
    Cow<'static, str>: text, AsRef::as_ref, |text| Some(Cow::Owned(text));
    // Traces hold whole microseconds. Postcard writes a duration otherwise, and no description has one.
    Duration: number,
        |time: &Duration| time.as_micros().try_into().unwrap_or(u64::MAX),
        |micros| Some(Duration::from_micros(micros));
}

impl<T: Wire> Wire for Box<T> {
    fn put(&self, out: &mut impl Encoder) {
        T::put(self, out);
    }

    fn take(input: &mut impl Decoder) -> Option<Self> {
        T::take(input).map(Box::new)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut impl Encoder) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(input: &mut impl Decoder) -> Option<Self> {
        if bool::take(input)? { T::take(input).map(Some) } else { Some(None) }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut impl Encoder) {
        out.number(self.len() as u64);
        for item in self {
            item.put(out);
        }
    }

    fn take(input: &mut impl Decoder) -> Option<Self> {
        // The length may be garbage, so no room is taken on its word.
        let mut items = Vec::new();
        for _ in 0..input.number()? {
            items.push(T::take(input)?);
        }
        Some(items)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut impl Encoder) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut impl Decoder) -> Option<Self> {
        Some((A::take(input)?, B::take(input)?))
    }
}
