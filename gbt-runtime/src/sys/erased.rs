//! Looking at the user's values without adding a bound or a borrow to the user's code.

use crate::state::{Digest, State};
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::pin::Pin;

/// The id of `T` with its lifetimes ignored, which needs no `'static`.
pub(crate) fn type_id<T: ?Sized>() -> TypeId {
    trait Identified {
        fn id(&self) -> TypeId
        where
            Self: 'static;
    }
    impl<T: ?Sized> Identified for PhantomData<T> {
        fn id(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }
    let token = PhantomData::<T>;
    // SAFETY: only the lifetime of an empty value changes, and compiled code does not depend on lifetimes.
    unsafe { std::mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(&token) }.id()
}

/// `value` as a [`State`], if its type turns out to be a primitive or a string.
pub(crate) fn as_common<T: ?Sized>(value: &T) -> Option<&dyn State> {
    let widen = common(type_id::<T>())?;
    // SAFETY: the pointer is to a value of the type that `widen` was chosen for, but for the lifetime of a `&str`,
    // which the result does not outlive.
    Some(unsafe { &*widen(std::ptr::from_ref(value).cast()) })
}

/// Whether [`as_common`] accepts values of `T`.
pub(crate) fn is_common<T: ?Sized>() -> bool {
    common(type_id::<T>()).is_some()
}

fn common(id: TypeId) -> Option<fn(*const ()) -> *const dyn State> {
    macro_rules! first_of {
        ($($type:ty),*) => {$(
            if id == const { TypeId::of::<$type>() } {
                return Some(|pointer| pointer.cast::<$type>());
            }
        )*};
    }
    first_of!(bool, usize, i32, u64, u32, u8, f64, i64, f32, u16, i16, i8, isize, u128, i128, char);
    first_of!(&str, String, std::time::Duration);
    None
}

/// What a `&mut` argument points to, to be read when its function returns.
///
/// A borrow would not compile there, since the function may have moved the reference. The planner watches only
/// references whose lifetime is elided, in safe functions with no `unsafe` and no borrowed result. So when the
/// function's locals are gone, the value is whole, and no other code can be using it.
#[derive(Clone, Copy)]
pub(crate) struct Watched {
    pointer: [MaybeUninit<*const ()>; 2],
    print: *const (),
    read: unsafe fn(&Self, &mut Digest),
}

impl Watched {
    pub(crate) fn new<T: ?Sized>(pointer: *const T, print: fn(&T, &mut Digest)) -> Self {
        unsafe fn read<T: ?Sized>(watched: &Watched, digest: &mut Digest) {
            // SAFETY: `new` stored both for this `T`. The type's comment says why the value can be read.
            unsafe {
                let print = std::mem::transmute::<*const (), fn(&T, &mut Digest)>(watched.print);
                print(&*watched.pointer.as_ptr().cast::<*const T>().read(), digest);
            }
        }
        const { assert!(size_of::<*const T>() <= 2 * size_of::<*const ()>()) };
        let mut watched =
            Self { pointer: [MaybeUninit::uninit(); 2], print: print as *const (), read: read::<T> };
        // SAFETY: the array has the size and alignment of any pointer.
        unsafe { watched.pointer.as_mut_ptr().cast::<*const T>().write(pointer) };
        watched
    }

    pub(crate) fn print(&self, digest: &mut Digest) {
        // SAFETY: `new` chose the function for the pointer that it stored.
        unsafe { (self.read)(self, digest) }
    }
}

/// A local of a probe that must not take `Send` or `Sync` away from the future that holds it.
pub(crate) struct Shareable<T>(pub(crate) T);

// SAFETY: it wraps only the runtime's own locals. One task uses such a local, on one thread at a time, and what
// it points to is either a bank or an argument that the same future holds, and answers for.
unsafe impl<T> Send for Shareable<T> {}
// SAFETY: a shared reference to a future gives no way to its locals.
unsafe impl<T> Sync for Shareable<T> {}
impl<T> std::panic::UnwindSafe for Shareable<T> {}
impl<T> std::panic::RefUnwindSafe for Shareable<T> {}

/// The future inside a pinned [`Wait`](crate::frame::Wait).
pub(crate) fn project<'a, F>(wait: Pin<&'a mut crate::frame::Wait<'_, F>>) -> Pin<&'a mut F> {
    // SAFETY: `Wait` has no `Drop`, is `Unpin` only if the future is, and never moves it.
    unsafe { wait.map_unchecked_mut(|wait| &mut wait.future) }
}
