//! The walks of the generic types of std.

use super::sight::{Descent, In, Whole};
use super::sink::{GroupShape, Sequence, Through};
use super::{See, State, Walker, seen};
use gbt_model::value::GapKind;
use std::any::type_name;
use std::borrow::Cow;
use std::cell::{self, Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::num::{Saturating, Wrapping};
use std::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{self, Arc, Mutex, OnceLock, RwLock, TryLockError, TryLockResult, mpsc};
use std::task::Poll;
use std::{array, cmp, io, slice, vec};

/// Each line has the generics, then the main parts and the side parts, then the types that share a walk.
macro_rules! containers {
    (@one [$($generics:tt)*] ($($main:ty),*; $($side:ty),*) $type:ty => |$value:ident, $walker:ident| $body:expr) => {
        impl<$($generics)*, How: Descent> See<How> for $type
        where
            $($main: See<How::Main>,)*
            $($side: See<How::Side>,)*
        {
            fn see(&self, $walker: &mut Walker<'_>) {
                let $value = self;
                $body
            }
        }

        impl<$($generics)*> State for $type
        where
            $($main: State,)*
            $($side: State,)*
        {
            fn fingerprint(&self, walker: &mut Walker<'_>) {
                See::<In<Whole, Whole>>::see(self, walker);
            }
        }
    };
    ($($generics:tt $parts:tt $($type:ty),+ => |$value:ident, $walker:ident| $body:expr;)*) => {$($(
        containers!(@one $generics $parts $type => |$value, $walker| $body);
    )+)*};
}

/// The sight of a main part, inside a walk.
macro_rules! main {
    ($type:ty) => {
        <$type as See<How::Main>>::see
    };
}

/// The sight of a side part.
macro_rules! side {
    ($type:ty) => {
        <$type as See<How::Side>>::see
    };
}

/// A variant of one of std's enums, or one of its wrappers.
macro_rules! variant {
    ($walker:ident, $name:literal $(, $value:expr => $sight:expr)*) => {
        $walker.fields(GroupShape::Standard($name), &[$(seen("", $value, $sight)),*])
    };
}

macro_rules! each {
    ($walker:ident, $shape:expr, $container:ident, |$item:pat_param| $body:expr) => {{
        let mut items = $container.iter();
        $walker.items($shape($container.len()), $container.len(), &mut |$walker| {
            if let Some($item) = items.next() {
                $body
            }
        })
    }};
}

fn ordered(length: usize) -> GroupShape {
    GroupShape::Sequence(Sequence::Other, length)
}

/// The guard of a lock that was free. A panic of another holder does not hide the value.
fn acquired<Guard>(attempt: TryLockResult<Guard>) -> Option<Guard> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// What a cell or a lock holds, unless it is in use. Waiting could never end.
macro_rules! guarded {
    ($walker:ident, $guard:expr) => {
        match $guard {
            Some(guard) => main!(T)(&guard, $walker.through(Through::Cell)),
            None => $walker.through(Through::Cell).unseen(GapKind::Unreadable, type_name::<Self>()),
        }
    };
}

containers! {
    [T: ?Sized] (T;) &T => |value, walker| main!(T)(value, walker.through(Through::Reference));
    [T: ?Sized] (T;) &mut T, Pin<&mut T>, cell::RefMut<'_, T>, sync::MutexGuard<'_, T>, sync::RwLockWriteGuard<'_, T>
        => |value, walker| main!(T)(value, walker.through(Through::Mutable));
    [T: ?Sized] (T;) Box<T>, Rc<T>, Arc<T>, Pin<&T>, Pin<Box<T>>, Pin<Rc<T>>, Pin<Arc<T>>, cell::Ref<'_, T>,
        sync::RwLockReadGuard<'_, T> => |value, walker| main!(T)(value, walker.through(Through::Pointer));
    // Dereferencing would call `Borrow`, which can be the user's.
    [T: ToOwned + ?Sized] (T, T::Owned;) Cow<'_, T> => |value, walker| match value {
        Cow::Borrowed(value) => main!(T)(value, walker.through(Through::Cow)),
        Cow::Owned(value) => main!(T::Owned)(value, walker.through(Through::Cow)),
    };

    [T: Copy] (T;) Cell<T> => |cell, walker| main!(T)(&cell.get(), walker.through(Through::Cell));
    [T: ?Sized] (T;) RefCell<T> => |cell, walker| guarded!(walker, cell.try_borrow().ok());
    [T: ?Sized] (T;) Mutex<T> => |lock, walker| guarded!(walker, acquired(lock.try_lock()));
    [T: ?Sized] (T;) RwLock<T> => |lock, walker| guarded!(walker, acquired(lock.try_read()));
    [T] (T;) OnceCell<T>, OnceLock<T> => |cell, walker| match (cell.get(), walker.through(Through::Cell)) {
        (Some(value), walker) => variant!(walker, "Some", value => main!(T)),
        (None, walker) => variant!(walker, "None"),
    };

    [T] (T;) [T] => |items, walker| walker.slice(Sequence::Slice, items, main!(T));
    [T, const N: usize] (T;) [T; N] => |items, walker| walker.slice(Sequence::Array, items, main!(T));
    [T] (T;) Vec<T> => |items, walker| walker.slice(Sequence::Vec, items, main!(T));
    [T] (T;) slice::Iter<'_, T>, vec::IntoIter<T>, vec::Drain<'_, T>
        => |rest, walker| walker.slice(Sequence::Other, rest.as_slice(), main!(T));
    [T] (T;) slice::IterMut<'_, T>
        => |rest, walker| walker.through(Through::Mutable).slice(Sequence::Other, rest.as_slice(), main!(T));
    [T, const N: usize] (T;) array::IntoIter<T, N>
        => |rest, walker| walker.slice(Sequence::Other, rest.as_slice(), main!(T));
    [T] (T;) VecDeque<T>, LinkedList<T>, BTreeSet<T>
        => |items, walker| each!(walker, ordered, items, |item| main!(T)(item, walker));
    [T] (T;) BinaryHeap<T> => |items, walker| each!(walker, GroupShape::Set, items, |item| main!(T)(item, walker));
    [T, S] (T;) HashSet<T, S> => |items, walker| each!(walker, GroupShape::Set, items, |item| main!(T)(item, walker));
    [K, V] (V; K) BTreeMap<K, V> => |map, walker| each!(walker, ordered, map, |(key, value)| {
        walker.fields(GroupShape::Tuple, &[seen("", key, side!(K)), seen("", value, main!(V))])
    });
    [K, V, S] (V; K) HashMap<K, V, S> => |map, walker| each!(walker, GroupShape::Set, map, |(key, value)| {
        walker.fields(GroupShape::Tuple, &[seen("", key, side!(K)), seen("", value, main!(V))])
    });

    [T] (T;) Option<T> => |option, walker| match option {
        Some(value) => variant!(walker, "Some", value => main!(T)),
        None => variant!(walker, "None"),
    };
    [T, E] (T; E) Result<T, E> => |result, walker| match result {
        Ok(value) => variant!(walker, "Ok", value => main!(T)),
        Err(error) => variant!(walker, "Err", error => side!(E)),
    };
    [B, C] (C; B) ControlFlow<B, C> => |flow, walker| match flow {
        ControlFlow::Continue(value) => variant!(walker, "Continue", value => main!(C)),
        ControlFlow::Break(value) => variant!(walker, "Break", value => side!(B)),
    };
    [T] (T;) Poll<T> => |poll, walker| match poll {
        Poll::Ready(value) => variant!(walker, "Ready", value => main!(T)),
        Poll::Pending => variant!(walker, "Pending"),
    };
    [T] (T;) Bound<T> => |bound, walker| match bound {
        Bound::Included(value) => variant!(walker, "Included", value => main!(T)),
        Bound::Excluded(value) => variant!(walker, "Excluded", value => main!(T)),
        Bound::Unbounded => variant!(walker, "Unbounded"),
    };
    [T] (T;) Wrapping<T>, Saturating<T>, cmp::Reverse<T>
        => |wrapper, walker| main!(T)(&wrapper.0, walker.through(Through::Pointer));
    [T] (T;) mpsc::SendError<T> => |error, walker| variant!(walker, "SendError", &error.0 => main!(T));
    [T] (T;) io::Cursor<T>
        => |cursor, walker| variant!(walker, "Cursor", cursor.get_ref() => main!(T), &cursor.position() => u64::fingerprint);

    [T] (T;) Range<T> => |range, walker| {
        walker.fields(GroupShape::Range(".."), &[seen("", &range.start, main!(T)), seen("", &range.end, main!(T))])
    };
    [T] (T;) RangeInclusive<T> => |range, walker| {
        walker.fields(GroupShape::Range("..="), &[seen("", range.start(), main!(T)), seen("", range.end(), main!(T))])
    };
    [T] (T;) RangeFrom<T> => |range, walker| variant!(walker, "RangeFrom", &range.start => main!(T));
    [T] (T;) RangeTo<T> => |range, walker| variant!(walker, "RangeTo", &range.end => main!(T));
    [T] (T;) RangeToInclusive<T> => |range, walker| variant!(walker, "RangeToInclusive", &range.end => main!(T));
}

macro_rules! tuples {
    ($(($($index:tt $type:ident)*))*) => {containers! {$(
        [A $(, $type)*] (A; $($type),*) (A, $($type,)*) => |tuple, walker| {
            walker.fields(GroupShape::Tuple, &[seen("", &tuple.0, main!(A)) $(, seen("", &tuple.$index, side!($type)))*])
        };
    )*}};
}

tuples! {
    () (1 B) (1 B 2 C) (1 B 2 C 3 D) (1 B 2 C 3 D 4 E) (1 B 2 C 3 D 4 E 5 F) (1 B 2 C 3 D 4 E 5 F 6 G)
    (1 B 2 C 3 D 4 E 5 F 6 G 7 H) (1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I) (1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J)
    (1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K) (1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L)
}
