//! Finding at run time how to walk a type of which the compiler could prove nothing.

mod lists;
mod unlisted;

pub use lists::{Family, Of, TypeFinder, UnsizedFamily};

use super::sight::See;
#[cfg(any(gbt_propagation, test))]
use super::sink::ValueLeaf;
use super::walker::{Seen, Sight, Walker, seen, type_id};
use gbt_model::value::GapKind;
use std::any::{TypeId, type_name};
use std::hash::{Hash, Hasher};
use std::mem::transmute;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use unlisted::walk_unlisted;

/// The way to walk a type by what is found at run time.
pub struct ByLookup;

impl<T: ?Sized> See<ByLookup> for T {
    fn see(&self, walker: &mut Walker<'_>) {
        if let Err(missed) = walk_found(self, walker) {
            walker.unseen(GapKind::Opaque, missed);
        }
    }
}

/// As [`ByLookup`], with `Debug` as the last resort. A trait object is left alone: it is the user's own code, which
/// may wait for a lock that the caller holds.
#[cfg(any(gbt_propagation, test))]
pub struct Debugged;

#[cfg(any(gbt_propagation, test))]
impl<T: std::fmt::Debug + ?Sized> See<Debugged> for T {
    fn see(&self, walker: &mut Walker<'_>) {
        if let Err(missed) = walk_found(self, walker) {
            if !missed.contains("dyn ") {
                walker.leaf(ValueLeaf::Debugged(&self));
            }
            walker.unseen(GapKind::Opaque, missed);
        }
    }
}

impl<'a> Seen<'a> {
    /// A value of which the compiler knows nothing.
    pub(crate) fn found<T: ?Sized>(value: &'a T) -> Self {
        seen("", value, <T as See<ByLookup>>::see)
    }
}

/// Walks `value` if its type can be found, and otherwise gives the type's name.
fn walk_found<T: ?Sized>(value: &T, walker: &mut Walker<'_>) -> Result<(), &'static str> {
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
    struct IdHasher(u64);
    impl Hasher for IdHasher {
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
    let mut digest = IdHasher(0);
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

    let (key, search) = (digest(id), || lists::search(id).map(|known| known.sight));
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
