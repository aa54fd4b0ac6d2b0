//! Decides where a function is probed to follow an error through it, and which variables each probe reads.

mod boundary;
mod layout;
mod liveness;
mod points;

pub(crate) use boundary::formatter;
pub use boundary::{Boundary, Parameter, Passing, Returns};
pub use layout::{Layout, Place, Probe};
pub use liveness::Variable;
pub use points::is_inert;
pub use points::{Operands, Watch};

#[cfg(test)]
fn parse(text: &str) -> crate::SourceFile {
    let context = crate::FileContext::new("src/lib.rs", "demo", crate::Cfg::from_lines(["unix"]));
    crate::SourceFile::parse(text, &context).unwrap()
}
