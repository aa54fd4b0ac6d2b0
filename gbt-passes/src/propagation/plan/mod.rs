//! Decides where a function is probed to follow an error through it, and which variables each probe reads.

mod boundary;
mod layout;
mod liveness;
mod points;

pub use boundary::{Boundary, BoundaryParameter, CapturedResult, Passing};
pub use layout::{Layout, TracePlace, TraceProbe};
pub use liveness::LiveVariable;
pub use points::{Operands, PointWatch};

#[cfg(test)]
fn parse(text: &str) -> gbt_syntax::SourceFile {
    let context = gbt_syntax::FileContext::new("src/lib.rs", "demo", gbt_syntax::Cfg::from_lines(["unix"]));
    gbt_syntax::SourceFile::parse(text, &context).unwrap()
}
