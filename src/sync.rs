//! `std::sync`, with channels and locks that gbt can watch and schedule. Where gbt is off, it is std's own.
//!
//! `cargo gbt messages` redirects std's paths by itself. Use these where it cannot, or to record under plain
//! `cargo test`.
//!
//! ```
//! use gbt::sync::{Arc, Mutex, mpsc};
//!
//! let (sender, receiver) = mpsc::channel();
//! let total = Arc::new(Mutex::new(0));
//! gbt::thread::spawn(move || sender.send(2));
//! *total.lock().unwrap() += receiver.recv().unwrap();
//! assert_eq!(*total.lock().unwrap(), 2);
//! ```

#[cfg(gbt_messages)]
#[doc(inline)]
pub use crate::__runtime::sync::all::sync::*;
#[cfg(not(gbt_messages))]
#[doc(no_inline)]
pub use std::sync::*;

/// The `crossbeam_channel` crate, in the same way.
#[cfg(feature = "crossbeam")]
pub mod crossbeam {
    #[cfg(gbt_messages)]
    #[doc(inline)]
    pub use crate::__runtime::sync::crossbeam::*;
    #[cfg(not(gbt_messages))]
    #[doc(no_inline)]
    pub use crossbeam_channel::*;
}
