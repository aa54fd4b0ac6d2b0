//! [`State`] for the types of std. Equal values get equal fingerprints, on every run.

use super::{Digest, State};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::marker::PhantomData;
use std::num::{self, NonZero, Saturating, Wrapping};
use std::ops::{Bound, ControlFlow, Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use std::{cmp, convert, fmt};

macro_rules! states {
    ($([$($generics:tt)*] $($type:ty),+ => |$value:pat_param, $digest:pat_param| $body:expr;)*) => {$(
        states!(@each [$($generics)*] |$value, $digest| $body; $($type),+);
    )*};
    (@each $generics:tt |$value:pat_param, $digest:pat_param| $body:expr; $($type:ty),+) => {$(
        states!(@one $generics |$value, $digest| $body; $type);
    )+};
    (@one [$($generics:tt)*] |$value:pat_param, $digest:pat_param| $body:expr; $type:ty) => {
        impl<$($generics)*> State for $type {
            #[inline]
            fn fingerprint(&self, $digest: &mut Digest) {
                let $value = self;
                $body
            }
        }
    };
}

fn variant(digest: &mut Digest, index: u64, fields: &impl State) {
    digest.word(index);
    fields.fingerprint(digest);
}

states! {
    [] bool, char, u8, u16, u32, usize, i8, i16, i32, i64, isize, cmp::Ordering => |it, digest| digest.word(*it as u64);
    [] u64 => |it, digest| digest.word(*it);
    [] u128, i128 => |it, digest| (*it as u64, (*it >> 64) as u64).fingerprint(digest);
    [] f32, f64 => |it, digest| digest.word(if it.is_nan() { u64::MAX } else { it.to_bits() as _ });
    [] NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<u128>, NonZero<usize>,
        NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<i64>, NonZero<i128>, NonZero<isize>
        => |it, digest| it.get().fingerprint(digest);
    [] (), convert::Infallible, fmt::Error, num::TryFromIntError, std::str::ParseBoolError => |_, _| ();
    [] num::ParseIntError => |it, digest| digest.word(*it.kind() as u64);
    [] num::ParseFloatError => |it, digest| ("".parse::<f32>().as_ref() == Err(it)).fingerprint(digest);
    [] str, String => |it, digest| digest.bytes(it.as_bytes());
    [] CStr, CString => |it, digest| digest.bytes(it.to_bytes());
    [] OsStr, OsString => |it, digest| digest.bytes(it.as_encoded_bytes());
    [] Path, PathBuf => |it, digest| it.as_os_str().fingerprint(digest);
    [] Duration => |it, digest| it.as_nanos().fingerprint(digest);
    [T: ?Sized] PhantomData<T> => |_, _| ();
    [T: State + ?Sized] &T, &mut T => |it, digest| T::fingerprint(it, digest);
    [T: State + ?Sized] Box<T>, Rc<T>, Arc<T> => |it, digest| digest.nested::<T>(it);
    [T: State + Copy] Cell<T> => |it, digest| it.get().fingerprint(digest);
    [T: State + ?Sized] RefCell<T> => |it, digest| match it.try_borrow() {
        Ok(value) => T::fingerprint(&value, digest),
        Err(_) => digest.give_up(),
    };
    [T: State + ToOwned<Owned: State> + ?Sized] Cow<'_, T> => |it, digest| match it {
        Cow::Borrowed(value) => value.fingerprint(digest),
        Cow::Owned(value) => value.fingerprint(digest),
    };
    [T: State] Wrapping<T>, Saturating<T>, cmp::Reverse<T> => |it, digest| it.0.fingerprint(digest);
    [T: State] Range<T> => |it, digest| (&it.start, &it.end).fingerprint(digest);
    [T: State] RangeInclusive<T> => |it, digest| (it.start(), it.end()).fingerprint(digest);
    [T: State] [T], Vec<T>, VecDeque<T>, LinkedList<T>, BTreeSet<T> => |it, digest| digest.sequence(it.iter());
    [T: State, const N: usize] [T; N] => |it, digest| digest.sequence(it.iter());
    [K: State, V: State] BTreeMap<K, V> => |it, digest| digest.sequence(it.iter());
    [T: State] BinaryHeap<T> => |it, digest| digest.unordered(it.iter());
    [T: State, S] HashSet<T, S> => |it, digest| digest.unordered(it.iter());
    [K: State, V: State, S] HashMap<K, V, S> => |it, digest| digest.unordered(it.iter());
    [T: State] Option<T> => |it, digest| match it {
        None => digest.word(0),
        Some(value) => variant(digest, 1, value),
    };
    [T: State, E: State] Result<T, E> => |it, digest| match it {
        Ok(value) => variant(digest, 0, value),
        Err(error) => variant(digest, 1, error),
    };
    [B: State, C: State] ControlFlow<B, C> => |it, digest| match it {
        ControlFlow::Continue(value) => variant(digest, 0, value),
        ControlFlow::Break(value) => variant(digest, 1, value),
    };
    [T: State] Poll<T> => |it, digest| match it {
        Poll::Pending => digest.word(0),
        Poll::Ready(value) => variant(digest, 1, value),
    };
    [T: State] Bound<T> => |it, digest| match it {
        Bound::Unbounded => digest.word(0),
        Bound::Included(value) => variant(digest, 1, value),
        Bound::Excluded(value) => variant(digest, 2, value),
    };
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: State, $($rest: State),*> State for ($first, $($rest),*) {
            #[expect(non_snake_case, reason = "each field is named after its type")]
            fn fingerprint(&self, digest: &mut Digest) {
                let ($first, $($rest),*) = self;
                $first.fingerprint(digest);
                $($rest.fingerprint(digest);)*
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

#[cfg(test)]
mod tests {
    use super::*;

    fn print(value: &impl State) -> Option<u64> {
        let mut digest = Digest::default();
        value.fingerprint(&mut digest);
        digest.finish()
    }

    #[test]
    fn the_order_of_a_hash_set_makes_no_difference() {
        let set = |range: Range<u32>| print(&range.collect::<HashSet<_>>());
        assert_eq!(set(0..100), set(0..100));
        assert_ne!(set(0..100), set(1..101));
    }

    #[test]
    fn the_boundaries_of_containers_and_variants_do() {
        assert_ne!(print(&(vec![1, 2], vec![3])), print(&(vec![1], vec![2, 3])));
        assert_ne!(print(&Ok::<u8, u8>(1)), print(&Err::<u8, u8>(1)));
        assert_ne!(print(&(None::<u8>, Some(0))), print(&(Some(0), None::<u8>)));
    }

    #[test]
    fn a_huge_or_cyclic_value_has_no_fingerprint() {
        struct Ring(RefCell<Option<Rc<Ring>>>);
        impl State for Ring {
            fn fingerprint(&self, digest: &mut Digest) {
                self.0.fingerprint(digest);
            }
        }
        let ring = Rc::new(Ring(RefCell::new(None)));
        ring.0.replace(Some(ring.clone()));
        assert_eq!(print(&ring), None);
        ring.0.take();
        assert_eq!(print(&vec![0u8; 1 << 20]), None);
        assert!(print(&vec![0u8; 1 << 10]).is_some());
    }
}
