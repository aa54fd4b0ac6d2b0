//! `std::thread`, with threads that gbt can name and schedule. Where gbt is off, it is std's own.
//!
//! ```
//! let mut halves = [0; 2];
//! gbt::thread::scope(|scope| {
//!     for half in &mut halves {
//!         scope.spawn(|| *half = 21);
//!     }
//! });
//! assert_eq!(halves.iter().sum::<i32>(), 42);
//! ```

#[cfg(gbt_messages)]
#[doc(inline)]
pub use crate::__runtime::sync::thread::*;
#[cfg(not(gbt_messages))]
#[doc(no_inline)]
pub use std::thread::*;
