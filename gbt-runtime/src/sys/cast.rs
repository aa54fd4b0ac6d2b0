//! The `unsafe` code that the stand-ins for channels and threads need.

use crate::state::sys::type_id;
use crate::sync::thread::{Builder, Child, JoinHandle, Scope};
use std::any::TypeId;
use std::fmt::Debug;
use std::panic::Location;
use std::str::FromStr;

/// A value that a script can replace.
pub(crate) trait Primitive: Debug {
    /// Replaces it by what `text` says. Returns whether `text` is a value of its type.
    fn set(&mut self, text: &str) -> bool;
}

impl<T: Debug + FromStr> Primitive for T {
    fn set(&mut self, text: &str) -> bool {
        text.parse().map(|value| *self = value).is_ok()
    }
}

/// `value`, if it is a number, a `bool`, a `char` or a `String`.
pub(crate) fn primitive<T>(value: &mut T) -> Option<&mut dyn Primitive> {
    macro_rules! try_types {
        ($($candidate:ty)*) => {$(
            if type_id::<T>() == TypeId::of::<$candidate>() {
                // SAFETY: the two types are the same but for lifetimes, and the candidate has none.
                return Some(unsafe { &mut *std::ptr::from_mut(value).cast::<$candidate>() });
            }
        )*};
    }
    try_types!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 bool char String);
    None
}

/// `value`, if it is a `&str`.
pub(crate) fn text<T>(value: &T) -> Option<&str> {
    // SAFETY: `T` is a `&str` of some lifetime, which outlasts the borrow of `value`.
    (type_id::<T>() == TypeId::of::<&str>()).then(|| unsafe { *std::ptr::from_ref(value).cast::<&str>() })
}

/// The stand-in for std's `scope`. It must last as long as that does, which nothing made inside the scope can.
pub(crate) fn scope<'scope, 'env>(
    scope: &'scope std::thread::Scope<'scope, 'env>,
) -> &'scope Scope<'scope, 'env> {
    // SAFETY: `Scope` is a transparent wrapper of std's, with the same lifetimes.
    unsafe { &*std::ptr::from_ref(scope).cast() }
}

impl Builder {
    /// As [`std::thread::Builder::spawn_unchecked`].
    ///
    /// # Safety
    ///
    /// The thread must not outlive anything that `f` or its result borrows.
    #[track_caller]
    pub unsafe fn spawn_unchecked<F, T>(self, f: F) -> std::io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send,
        T: Send,
    {
        // SAFETY: the caller vouches for `f`, and the child borrows nothing.
        let start = |child: Child| unsafe { self.0.spawn_unchecked(child.body(f)) };
        let (handle, id) = Child::launch(Location::caller(), None, start)?;
        Ok(JoinHandle(handle, id))
    }
}
