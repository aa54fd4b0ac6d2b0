//! [`View`] for the types of the standard library.

use super::{Seen, View, Viewer};
use gbt_model::propagation::{GapKind, Primitive, Scalar};
use std::any::type_name;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::sync::{Mutex, RwLock, atomic};

/// Implements [`View`] for each type, with the generics in the brackets before it.
macro_rules! view {
    ($($([$($generics:tt)*] $type:ty),+ => |$value:ident, $viewer:ident| $body:expr;)*) => {$($(
        impl<$($generics)*> View for $type {
            fn view(&self, $viewer: &mut Viewer) {
                let $value = self;
                $body
            }
        }
    )+)*};
}

macro_rules! integers {
    ($kind:ident: $($type:ty)*) => {
        view! {$(
            [] $type => |it, viewer| viewer.scalar(Scalar::of_integer(Primitive::$kind(<$type>::BITS.into()), *it as i128));
        )*}
    };
}

macro_rules! tuples {
    ($(($($index:tt $type:ident)*))*) => {
        view! {$([$($type: View),*] ($($type,)*) => |_it, viewer| viewer.record("", &[$(Seen::new("", &_it.$index)),*]);)*}
    };
}

integers!(Signed: i8 i16 i32 i64 i128 isize);
integers!(Unsigned: u8 u16 u32 u64 u128 usize);
tuples!(() (0 A) (0 A 1 B) (0 A 1 B 2 C) (0 A 1 B 2 C 3 D) (0 A 1 B 2 C 3 D 4 E) (0 A 1 B 2 C 3 D 4 E 5 F));

view! {
    [] bool => |it, viewer| viewer.scalar(Scalar::of_integer(Primitive::Bool, (*it).into()));
    [] char => |it, viewer| viewer.scalar(Scalar::of_integer(Primitive::Char, *it as i128));
    [] f32 => |it, viewer| viewer.scalar(Scalar::of_float(Primitive::Float(32), (*it).into()));
    [] f64 => |it, viewer| viewer.scalar(Scalar::of_float(Primitive::Float(64), *it));
    [] str, [] String => |it, viewer| viewer.string(it);
    [] std::str::Chars<'_> => |it, viewer| viewer.string(it.as_str());
    [] std::path::Path, [] std::path::PathBuf, [] std::ffi::OsStr, [] std::ffi::OsString,
    [] std::time::Duration, [] std::time::SystemTime, [] std::cmp::Ordering, [] std::fmt::Error,
    [] std::num::ParseIntError, [] std::num::ParseFloatError, [] std::num::TryFromIntError,
    [] std::convert::Infallible => |it, viewer| viewer.trusted(&it);
    [] atomic::AtomicBool, [] atomic::AtomicUsize, [] atomic::AtomicIsize, [] atomic::AtomicU8, [] atomic::AtomicU32,
    [] atomic::AtomicI32 => |it, viewer| viewer.cell(Some(&it.load(atomic::Ordering::Relaxed)), "");
    [T: ?Sized] std::marker::PhantomData<T> => |_it, viewer| viewer.record("PhantomData", &[]);
    [T: ?Sized] *const T, [T: ?Sized] *mut T, [T: ?Sized] std::ptr::NonNull<T>
        => |_it, viewer| viewer.gap(GapKind::Address, type_name::<Self>());
    [T: View + ?Sized] &T, [T: View + ?Sized] &mut T, [T: View + ?Sized] Box<T>, [T: View + ?Sized] std::rc::Rc<T>,
    [T: View + ?Sized] std::sync::Arc<T>, [T: View + ToOwned + ?Sized] Cow<'_, T> => |it, viewer| (**it).view(viewer);
    [T: View] std::num::Wrapping<T>, [T: View] std::cmp::Reverse<T> => |it, viewer| it.0.view(viewer);
    [T: View] [T], [T: View, const N: usize] [T; N], [T: View] Vec<T>, [T: View] VecDeque<T>, [T: View] LinkedList<T>,
    [T: View] BTreeSet<T>, [K: View, V: View] BTreeMap<K, V> => |it, viewer| {
        let mut elements = it.iter();
        viewer.sequence(it.len(), &mut |viewer| elements.next().map_or((), |it| it.view(viewer)))
    };
    [T: View, S] HashSet<T, S>, [K: View, V: View, S] HashMap<K, V, S>, [T: View] BinaryHeap<T> => |it, viewer| {
        let mut elements = it.iter();
        viewer.unordered(it.len(), &mut |viewer| elements.next().map_or((), |it| it.view(viewer)))
    };
    [T: View] Option<T> => |it, viewer| match it {
        Some(value) => viewer.record("Some", &[Seen::new("", value)]),
        None => viewer.record("None", &[]),
    };
    [T: View, E: View] Result<T, E> => |it, viewer| match it {
        Ok(value) => viewer.record("Ok", &[Seen::new("", value)]),
        Err(error) => viewer.record("Err", &[Seen::new("", error)]),
    };
    [T: View] std::ops::Range<T> => |it, viewer| {
        it.start.view(viewer);
        viewer.say("..");
        it.end.view(viewer)
    };
    [T: View + Copy] Cell<T> => |it, viewer| viewer.cell(Some(&it.get()), "");
    [T: View] RefCell<T> => |it, viewer| viewer.cell(it.try_borrow().ok().as_deref(), type_name::<Self>());
    [T: View] Mutex<T> => |it, viewer| viewer.cell(it.try_lock().ok().as_deref(), type_name::<Self>());
    [T: View] RwLock<T> => |it, viewer| viewer.cell(it.try_read().ok().as_deref(), type_name::<Self>());
}

#[cfg(target_has_atomic = "64")]
view! {
    [] atomic::AtomicU64, [] atomic::AtomicI64 => |it, viewer| viewer.cell(Some(&it.load(atomic::Ordering::Relaxed)), "");
}

impl Viewer {
    /// What a cell holds, unless it is in use.
    fn cell<T: View>(&mut self, content: Option<&T>, type_name: &'static str) {
        self.saw_cell = true;
        match content {
            Some(content) => content.view(self),
            None => self.gap(GapKind::Unreadable, type_name),
        }
    }

    /// A standard type whose `Debug` shows all of it.
    #[inline(never)]
    fn trusted(&mut self, value: &dyn std::fmt::Debug) {
        let text = format!("{value:?}");
        self.bytes(text.as_bytes());
        self.say(&text);
    }
}
