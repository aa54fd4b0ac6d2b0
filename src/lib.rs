//! Glass-box testing for stable Rust: what each test exercises, up to MC/DC; which states of your properties it
//! reaches; and where a fault could hide.
//!
//! Depend on gbt twice, so that it records in tests and costs nothing anywhere else:
//!
//! ```toml
//! [dependencies]
//! gbt = "0.1"
//!
//! [dev-dependencies]
//! gbt = { version = "0.1", features = ["enable"] }
//! ```
//!
//! Annotate some code, run `cargo test`, then run `cargo gbt report`.
//!
//! ```
//! #[gbt::instrument]
//! pub fn clamp(value: i32, low: i32, high: i32) -> i32 {
//!     gbt::assume!(low <= high);
//!     let result = if value < low { low } else { value.min(high) };
//!     gbt::property!("in range", low <= result && result <= high);
//!     result
//! }
//!
//! assert_eq!(clamp(7, 0, 5), 5);
//! ```
//!
//! `cargo gbt test` measures a whole workspace without any of this. The crate is then needed only for properties.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

#[cfg(all(gbt_on, gbt_injected))]
#[doc(hidden)]
pub extern crate __gbt as __runtime;
#[cfg(all(gbt_on, not(gbt_injected)))]
#[doc(hidden)]
pub extern crate gbt_runtime as __runtime;

#[cfg(gbt_on)]
#[doc(hidden)]
pub use gbt_macros::Seen as __Seen;

#[cfg_attr(gbt_on, path = "on.rs")]
#[cfg_attr(not(gbt_on), path = "off.rs")]
mod mode;
#[cfg(feature = "std")]
pub mod sync;
#[cfg(feature = "std")]
pub mod thread;

/// Records coverage and states in a `fn`, or in every function of an `impl`, a `trait` or an inline `mod`.
///
/// On a `struct` or an `enum`, or on the `mod` that holds it, it lets gbt tell that type's values apart.
///
/// `#[gbt::instrument(coverage)]` records counters only, which is quicker.
///
/// ```
/// #[gbt::instrument(coverage)]
/// mod parity {
///     pub fn is_even(n: u32) -> bool {
///         n % 2 == 0
///     }
/// }
///
/// assert!(parity::is_even(4));
/// ```
#[doc(inline)]
pub use mode::instrument;

/// Leaves an item out, or a field of an annotated type. The report lists an item's functions as skipped.
///
/// ```
/// # struct Meter(u32);
/// #[gbt::instrument]
/// impl Meter {
///     #[gbt::skip]
///     fn debug_dump(&self) {
///         println!("{}", self.0);
///     }
/// }
/// ```
#[doc(inline)]
pub use mode::skip;

/// Records the truth values of a property's atoms. A violation is reported with its test, and the test goes on.
///
/// Every atom is evaluated, also one that a short circuit would pass over. If such an atom panics, it has no value.
///
/// ```
/// let (list, at) = ([3, 1], 2);
/// gbt::property!("positive", at >= list.len() || list.as_slice()[at] > 0);
/// ```
#[doc(inline)]
pub use mode::property;

/// As [`property!`], and a violation panics. Where gbt is off, nothing is evaluated.
///
/// ```
/// let (low, high) = (1, 2);
/// gbt::assert_property!("ordered", low <= high);
/// ```
#[doc(inline)]
pub use mode::assert_property;

/// States a precondition. The solver and the test generator keep to inputs that meet it. It never panics.
///
/// ```
/// fn average(sum: u32, count: u32) -> u32 {
///     gbt::assume!(count > 0);
///     sum / count
/// }
/// # assert_eq!(average(6, 3), 2);
/// ```
#[doc(inline)]
pub use mode::assume;

/// Lets gbt tell the values of a type apart, which squeeziness needs. None of your code is called for it.
///
/// A field that cannot be seen is no error: the report names it. `#[gbt(skip)]` leaves a field out.
///
/// ```
/// #[derive(gbt::State)]
/// enum Shape {
///     Circle { radius: f64 },
///     Polygon(Vec<(f64, f64)>),
/// }
/// ```
#[doc(inline)]
pub use mode::State;
