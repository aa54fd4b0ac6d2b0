//! Renders gbt's results for terminals, browsers and other tools.
//!
//! A [`Report`] holds what there is to say, and each format is a function of it. Source text, test names
//! and paths are escaped by the format that writes them.
//!
//! ```
//! use gbt_report::text::{percent, printable};
//!
//! assert_eq!(percent(0.99999), "99.9%");
//! assert_eq!(printable("two\nlines"), r"two\nlines");
//! ```
//!
//! This is an internal crate of gbt: its API follows the tool and makes no promise of its own.

mod annotation;
mod caveats;
pub mod export;
pub mod gaps;
mod hiding;
pub mod html;
pub mod messages;
pub mod mutation;
pub mod propagation;
mod report;
pub mod review;
mod section;
mod source;
pub mod terminal;
pub mod text;
mod topic;
pub mod watch;

pub use annotation::Annotation;
pub use report::Report;
pub use section::{Finding, Plot, Section, SectionSummary, Tone, Witnesses};
pub use source::{SourceText, Sources};
pub use topic::Topic;
