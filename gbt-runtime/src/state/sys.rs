//! Looking at the user's values without adding a bound or a borrow to the user's code.

use super::sight::Found;
use super::sink::{Leaf, Sequence, Shape, Through};
use super::{Deep, See, Sight, Walker, found};
use gbt_model::propagation::GapKind;
use std::any::{TypeId, type_name};
use std::fmt::Formatter;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, transmute};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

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
    pub(crate) role: Role,
    reference: Reference,
    sight: *const (),
    /// Knows the type of both.
    call: unsafe fn(&Seen<'_>, &mut Walker<'_>),
    borrow: PhantomData<&'a ()>,
}

/// What becomes of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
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
        role: Role::Plain,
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
    Seen { role: Role::Watched(const { size_of::<&T>() as u8 }), ..seen(name, value, sight) }
}

impl<'a> Seen<'a> {
    /// A value of which the compiler knows nothing.
    pub(crate) fn found<T: ?Sized>(value: &'a T) -> Self {
        seen("", value, <T as See<Found>>::see)
    }

    /// The same value, behind a shared reference.
    pub fn shared(self) -> Self {
        Self { role: Role::Shared, ..self }
    }

    /// The same value, which its function takes.
    pub fn moved(self) -> Self {
        Self { role: Role::Moved, ..self }
    }

    /// The same `&mut`, whose target cannot be read when its function returns.
    pub fn lost(self) -> Self {
        Self { role: Role::Lost, ..self }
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
        let Seen { role: Role::Watched(size), name, reference, sight, call, .. } = *argument else {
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
        Seen { name, role: Role::Plain, reference, sight, call, borrow: PhantomData }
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

/// Code that writes to the formatter that it is given.
type Writing<'a> = &'a mut dyn FnMut(&mut Formatter<'_>);

/// Gives `body` the formatter that `replace` makes of `original`, or else `original` if that is no `Formatter`.
pub(super) fn replace_formatter<F: ?Sized>(
    mut original: &mut F,
    replace: fn(&mut Formatter<'_>, Writing<'_>),
    body: &mut dyn FnMut(&mut F),
) {
    if type_id::<F>() != const { TypeId::of::<Formatter<'_>>() } {
        return body(original);
    }
    // SAFETY: the two types are the same but for the formatter's lifetime. Probes stand only where that is elided,
    // so `body` has nothing else of that lifetime to exchange it with.
    unsafe {
        let original = &mut **(&raw mut original).cast::<&mut Formatter<'_>>();
        replace(original, &mut |mut other| body(*(&raw mut other).cast::<&mut F>()));
    }
}

/// A type with its [`Sight`].
#[derive(Clone, Copy)]
pub struct Known {
    id: TypeId,
    sight: *const (),
}

impl Known {
    /// The entry for `T`.
    pub fn of<T: See<Deep> + ?Sized>() -> Self {
        Self { id: type_id::<T>(), sight: <T as See<Deep>>::see as Sight<T> as *const () }
    }

    pub(super) const fn of_static<T: See<Deep> + ?Sized + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), sight: <T as See<Deep>>::see as Sight<T> as *const () }
    }

    pub(super) fn id(&self) -> TypeId {
        self.id
    }
}

/// Walks `value` if its type can be found, and otherwise gives the type's name.
pub(super) fn walk_found<T: ?Sized>(value: &T, walker: &mut Walker<'_>) -> Result<(), &'static str> {
    let id = type_id::<T>();
    if let Some(sight) = sight_of(id, walker) {
        // SAFETY: it was made for the type with this id, which is `T` but for lifetimes, and no walk keeps a borrow.
        unsafe { transmute::<*const (), Sight<T>>(sight)(value, walker) };
        return Ok(());
    }
    let is_sized = const { size_of::<&T>() == size_of::<&u8>() };
    // SAFETY: the name, the address and the size are all those of `value`.
    unsafe {
        walk_unlisted(
            id,
            type_name::<T>(),
            value as *const T as *const u8,
            size_of_val(value),
            is_sized,
            walker,
        )
    }
}

fn digest(id: TypeId) -> u64 {
    struct Digest(u64);
    impl Hasher for Digest {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = gbt_model::Hasher::new().word(self.0).bytes(bytes).finish();
        }
        fn write_u64(&mut self, word: u64) {
            self.0 = self.0.rotate_left(32) ^ word;
        }
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut digest = Digest(0);
    id.hash(&mut digest);
    digest.0 | 1
}

#[inline(never)]
fn sight_of(id: TypeId, walker: &Walker<'_>) -> Option<*const ()> {
    const SLOTS: usize = 1 << 11;
    const PROBES: usize = 16;
    /// What each search gave: null while it runs, and the slot's own address if it found nothing.
    static SEARCHED: [(AtomicU64, AtomicPtr<()>); SLOTS] =
        [const { (AtomicU64::new(0), AtomicPtr::new(std::ptr::null_mut())) }; SLOTS];

    let (key, search) = (digest(id), || found::search(id).map(|known| known.sight));
    let slot =
        (0..PROBES).map(|probe| &SEARCHED[((key >> 1) as usize + probe) % SLOTS]).find(|(owner, _)| {
            owner.load(Relaxed) == key || owner.compare_exchange(0, key, Relaxed, Relaxed).is_ok()
        });
    let listed = slot.map_or_else(search, |(_, sight)| {
        let nothing = std::ptr::from_ref(sight).cast::<()>();
        if sight.load(Acquire).is_null() {
            sight.store(search().unwrap_or(nothing).cast_mut(), Release);
        }
        Some(sight.load(Acquire).cast_const()).filter(|sight| *sight != nothing)
    });
    listed.or_else(|| walker.argument(id).map(|known| known.sight))
}

/// Walks a type that no list can hold: an empty one, or references, arrays and slices around a primitive.
///
/// # Safety
///
/// `name`, `address` and `size` must be those of one borrowed value.
#[inline(never)]
unsafe fn walk_unlisted(
    id: TypeId,
    name: &'static str,
    address: *const u8,
    size: usize,
    is_sized: bool,
    walker: &mut Walker<'_>,
) -> Result<(), &'static str> {
    let length = |element| Some(size / size_by_name(element).filter(|size| *size > 0)?);
    if size_by_name(name).is_some() {
        // SAFETY: the caller promises a value with this name.
        unsafe { walk_by_name(name, address, walker) };
    } else if let Some(element) = slice_element(name)
        && let Some(length) = length(element)
    {
        // SAFETY: a slice of that size has so many elements.
        unsafe { walk_elements(Sequence::Slice, element, address, length, walker) };
    } else if is_sized && size == 0 {
        // It has one value. The closures of one function share a name, so only the id tells them apart.
        walker.leaf(Leaf::Only(name, if name.contains("{{closure}}") { digest(id) } else { 0 }));
    } else if name.starts_with('*') {
        walker.unseen(GapKind::Address, name);
    } else {
        return Err(name);
    }
    Ok(())
}

fn referent(name: &str) -> Option<(Through, &str)> {
    let mutable = name.strip_prefix("&mut ").map(|rest| (Through::Mutable, rest));
    mutable.or_else(|| Some((Through::Reference, name.strip_prefix('&')?)))
}

fn slice_element(name: &str) -> Option<&str> {
    name.strip_prefix('[')?.strip_suffix(']').filter(|_| array_of(name).is_none())
}

fn array_of(name: &str) -> Option<(&str, usize)> {
    let (element, length) = name.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("; ")?;
    Some((element, length.parse().ok()?))
}

/// The size of a type whose layout the language fixes, given that of the primitive in it.
fn size_by_name(name: &str) -> Option<usize> {
    if let Some((_, size)) = found::primitive(name) {
        return Some(size);
    }
    if let Some((element, length)) = array_of(name) {
        return size_by_name(element)?.checked_mul(length);
    }
    let (_, target) = referent(name)?;
    match slice_element(target) {
        Some(element) => size_by_name(element).map(|_| size_of::<&[u8]>()),
        None => size_by_name(target).map(|_| size_of::<&u8>()),
    }
}

/// # Safety
///
/// `address` must point to a borrowed value whose type has this name, which [`size_by_name`] must accept.
unsafe fn walk_by_name(name: &str, address: *const u8, walker: &mut Walker<'_>) {
    // SAFETY: a name that is made of primitives and punctuation belongs to one type, whose layout each branch follows.
    // A primitive's sight takes a thin reference, which is passed as a pointer is.
    unsafe {
        if let Some((known, _)) = found::primitive(name) {
            transmute::<*const (), fn(*const u8, &mut Walker<'_>)>(known.sight)(address, walker);
        } else if let Some((element, length)) = array_of(name) {
            walk_elements(Sequence::Array, element, address, length, walker);
        } else if let Some((holder, target)) = referent(name) {
            let walker = walker.through(holder);
            match slice_element(target).map(|element| (element, *address.cast::<*const [u8]>())) {
                Some((element, slice)) => {
                    walk_elements(Sequence::Slice, element, slice.cast(), slice.len(), walker)
                }
                None => walk_by_name(target, *address.cast(), walker),
            }
        }
    }
}

/// # Safety
///
/// As for [`walk_by_name`], for each of `length` elements from `first` on.
unsafe fn walk_elements(
    kind: Sequence,
    element: &str,
    first: *const u8,
    length: usize,
    walker: &mut Walker<'_>,
) {
    if element == "u8" {
        // SAFETY: the caller promises that many bytes.
        return walker.bytes(kind, unsafe { std::slice::from_raw_parts(first, length) });
    }
    let (stride, mut address) = (size_by_name(element).unwrap_or_default(), first);
    walker.items(Shape::Sequence(kind, length), length, &mut |walker| {
        // SAFETY: the walker asks for at most `length` elements.
        unsafe { walk_by_name(element, address, walker) };
        address = address.wrapping_add(stride);
    });
}

/// Finds one of the user's types.
pub type Finder = fn(TypeId) -> Option<Known>;

/// Defines the list of finders, in a section of this name. Two runtimes in one program must not share it.
#[cfg(all(target_os = "linux", not(gbt_portable), not(gbt_mutation)))]
#[rustfmt::skip] // It indents the inner macro further at each run.
macro_rules! finders_in {
    ($section:literal, $dollar:tt) => {
        /// Adds a [`Finder`] to the list.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! list_finder {
            ($dollar finder:expr) => {
                #[used]
                #[unsafe(link_section = $section)]
                static FINDER: $crate::Finder = $dollar finder;
            };
        }

        pub(super) fn finders() -> &'static [Finder] {
            #[used]
            #[unsafe(link_section = $section)]
            static MAKES_THE_SECTION: Finder = |_| None;
            unsafe extern "C" {
                #[link_name = concat!("__start_", $section)]
                static START: usize;
                #[link_name = concat!("__stop_", $section)]
                static STOP: usize;
            }
            let (start, stop) = (&raw const START, &raw const STOP);
            // SAFETY: the linker puts these symbols around the section, which holds nothing but finders.
            unsafe {
                std::slice::from_raw_parts(start.cast(), (stop.addr() - start.addr()) / size_of::<Finder>())
            }
        }
    };
}

#[cfg(all(target_os = "linux", not(gbt_portable), not(gbt_mutation), not(gbt_propagation)))]
finders_in!("gbt_types", $);
#[cfg(all(target_os = "linux", not(gbt_portable), gbt_propagation))]
finders_in!("gbt_traced_types", $);

/// Adds nothing: there is no list.
#[cfg(not(all(target_os = "linux", not(gbt_portable), not(gbt_mutation))))]
#[doc(hidden)]
#[macro_export]
macro_rules! list_finder {
    ($finder:expr) => {};
}

#[cfg(not(all(target_os = "linux", not(gbt_portable), not(gbt_mutation))))]
pub(super) fn finders() -> &'static [Finder] {
    &[]
}
