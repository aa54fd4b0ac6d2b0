//! Looking at the user's values without adding a bound or a borrow to the user's code.

use super::Walker;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, transmute};

/// How to walk a `T`.
pub type Sight<T> = fn(&T, &mut Walker<'_>);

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
            const { TypeId::of::<T>() }
        }
    }
    let token = PhantomData::<T>;
    // SAFETY: only the lifetime of an empty value changes, and compiled code does not depend on lifetimes.
    unsafe { transmute::<&dyn Identified, &(dyn Identified + 'static)>(&token) }.id()
}

/// Room for any reference.
type Reference = [MaybeUninit<*const ()>; 2];

/// A borrowed value of any type, with its name and the way to walk it.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub(crate) name: &'static str,
    pub(crate) role: ArgumentRole,
    reference: Reference,
    sight: *const (),
    /// Knows the type of both.
    call: unsafe fn(&Seen<'_>, &mut Walker<'_>),
    borrow: PhantomData<&'a ()>,
}

/// What becomes of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ArgumentRole {
    Plain,
    /// It is behind a shared reference, so it is an output only through a cell.
    Shared,
    /// The function takes it, and can still change what it shares with the caller.
    Moved,
    /// It is a `&mut` of so many bytes, whose target is read again when the function has returned.
    Watched(u8),
    /// It is a `&mut` whose target cannot be read again.
    Lost,
}

/// `value` under `name`.
pub fn seen<'a, T: ?Sized>(name: &'static str, value: &'a T, sight: Sight<T>) -> Seen<'a> {
    unsafe fn call<T: ?Sized>(seen: &Seen<'_>, walker: &mut Walker<'_>) {
        // SAFETY: `seen` stored both for this `T`, and its lifetime is that of the reference.
        unsafe {
            transmute::<*const (), Sight<T>>(seen.sight)(*(&raw const seen.reference as *const &T), walker)
        }
    }
    const { assert!(size_of::<&T>() <= size_of::<Reference>()) };
    let mut reference: Reference = const { [MaybeUninit::uninit(); 2] };
    // SAFETY: the array has the size and alignment of any reference.
    unsafe { *(&raw mut reference as *mut &T) = value };
    Seen {
        name,
        role: ArgumentRole::Plain,
        reference,
        sight: sight as *const (),
        call: call::<T>,
        borrow: PhantomData,
    }
}

/// A `&mut` argument whose target is part of the output.
pub fn watched<'a, 'b, T: ?Sized>(
    name: &'static str,
    value: &'a &'b mut T,
    sight: Sight<&'b mut T>,
) -> Seen<'a> {
    Seen { role: ArgumentRole::Watched(const { size_of::<&T>() as u8 }), ..seen(name, value, sight) }
}

impl<'a> Seen<'a> {
    /// The same value, behind a shared reference.
    pub fn shared(self) -> Self {
        Self { role: ArgumentRole::Shared, ..self }
    }

    /// The same value, which its function takes.
    pub fn moved(self) -> Self {
        Self { role: ArgumentRole::Moved, ..self }
    }

    /// The same `&mut`, whose target cannot be read when its function returns.
    pub fn lost(self) -> Self {
        Self { role: ArgumentRole::Lost, ..self }
    }

    pub(super) fn show(&self, walker: &mut Walker<'_>) {
        // SAFETY: `seen` chose the function for the reference that it stored.
        unsafe { (self.call)(self, walker) }
    }
}

/// A copy of a `&mut` argument, whose target is read when its function returns.
///
/// A borrow would not compile there, since the function may have moved the reference. The planner watches only
/// references whose lifetime is elided, in safe functions with no `unsafe` and no borrowed result. So when the
/// function's locals are gone, the value is whole, and no other code can be using it.
#[derive(Clone, Copy)]
pub(crate) struct Watched {
    argument: Reference,
    name: &'static str,
    sight: *const (),
    call: unsafe fn(&Seen<'_>, &mut Walker<'_>),
}

impl Watched {
    /// The copy of `argument`, if it is to be watched.
    pub(crate) fn of(argument: &Seen<'_>) -> Option<Self> {
        let Seen { role: ArgumentRole::Watched(size), name, reference, sight, call, .. } = *argument else {
            return None;
        };
        let mut argument: Reference = [MaybeUninit::uninit(); 2];
        // SAFETY: only `watched` gives this role, to a thin reference to a reference of that size.
        unsafe {
            argument.as_mut_ptr().cast::<u8>().copy_from(reference[0].assume_init().cast(), size.into())
        };
        Some(Self { argument, name, sight, call })
    }

    /// The argument as it is now. The type's comment says why it can be read.
    pub(crate) fn seen(&self) -> Seen<'_> {
        let Self { name, sight, call, .. } = *self;
        let reference = [MaybeUninit::new(self.argument.as_ptr().cast()), MaybeUninit::uninit()];
        Seen { name, role: ArgumentRole::Plain, reference, sight, call, borrow: PhantomData }
    }
}

/// A copy of a field of a packed struct, which cannot be borrowed.
///
/// # Safety
///
/// `field` must point to a field of a value that stays borrowed for as long as the copy is used.
pub unsafe fn unaligned<T>(field: *const T) -> ManuallyDrop<T> {
    // SAFETY: the caller promises a valid value, and the copy is never dropped.
    ManuallyDrop::new(unsafe { field.read_unaligned() })
}

/// `items`, if they turn out to be bytes.
pub(super) fn as_bytes<T>(items: &[T]) -> Option<&[u8]> {
    if const { size_of::<T>() == 1 } && type_name::<T>() == "u8" {
        // SAFETY: every other type's name has a path or punctuation.
        return Some(unsafe { &*(items as *const [T] as *const [u8]) });
    }
    None
}

/// A type with its [`Sight`].
#[derive(Clone, Copy)]
pub struct Known {
    pub(in crate::state) id: TypeId,
    /// It was made for the type with that id.
    pub(in crate::state) sight: *const (),
}
