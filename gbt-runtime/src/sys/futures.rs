//! What lets a probe live inside the user's futures.

use std::pin::Pin;

/// A local of a probe that must not take `Send` or `Sync` away from the future that holds it.
pub struct Shareable<T>(pub(crate) T);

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
