//! What the driver asks of a pass.

use crate::draft::{Complaint, EditedCrate, FileDraft};
use crate::findings::CrateFindings;
use gbt_rewrite::Descriptions;
use std::cell::LazyCell;

/// One kind of change to one crate. Without types nobody knows what compiles, so a pass starts by asking for all, and
/// asks for less each time that it is blamed.
///
/// After a failed compilation the driver tries these steps in turn, and compiles again as soon as one has helped:
/// [`preempt`](Pass::preempt), [`claim`](Pass::claim) with [`retreat`](Pass::retreat), a search among the probed
/// functions, and [`retreat_blindly`](Pass::retreat_blindly).
pub(crate) trait Pass {
    /// Adds its edits to a file, after those of the passes before it.
    fn edit(&self, draft: &mut FileDraft<'_>);

    /// Takes back what may have caused all of `errors`, and so must go before any other pass is blamed.
    /// `compiles_alone` says whether the crate compiles with the edits of one pass, at the cost of a compilation.
    fn preempt(
        &mut self,
        _errors: &[Complaint<'_>],
        _compiles_alone: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        None
    }

    /// How sure it is that it caused `error`. The surest pass gets the error, and of equally sure ones the last,
    /// since a pass builds on those before it.
    fn claim(&self, _error: &Complaint<'_>) -> Option<Claim> {
        None
    }

    /// Takes back what caused `errors`, all of which it has claimed. Says whether it took anything back.
    fn retreat(&mut self, _errors: &[&Complaint<'_>]) -> bool {
        false
    }

    /// Takes something back after errors whose cause nobody could find. Says whether anything was left.
    fn retreat_blindly(&mut self) -> bool {
        false
    }

    /// Takes the warnings about the text that compiled. The user does not see them.
    fn heed(&mut self, _warnings: &[Complaint<'_>]) {}

    /// Looks at what the compiler has made. Says whether it took anything back, so that the crate is compiled again.
    fn review(&mut self, _output: &CompilerOutput<'_>) -> bool {
        false
    }

    /// Adds what it knows to the `findings` of the passes before it.
    fn finish(self: Box<Self>, _compiled: &CompiledCrate<'_>, _findings: &mut CrateFindings) {}
}

/// How sure a pass is that it caused an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    /// It will look for a cause if no other pass does.
    Possible,
    /// The error is in a function that it has changed.
    Likely,
    /// The error names text that it has added.
    Own,
}

/// What a pass did ahead of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Preemption {
    /// It took something back.
    Retreated,
    /// It found that the crate compiles with none of its forms.
    Hopeless,
}

/// A crate that has been compiled for the last time.
pub(crate) struct CompiledCrate<'a> {
    /// Why it was compiled as it is written, if no rewriting would do.
    pub failure: Option<&'a str>,
    /// The text that was compiled.
    pub edited: &'a EditedCrate<'a>,
    /// The descriptions in the compiler's output.
    pub descriptions: &'a dyn Fn() -> Descriptions,
}

/// What the compiler has made, which is read only if a pass asks.
pub(crate) type CompilerOutput<'a> = LazyCell<Descriptions, Box<dyn FnOnce() -> Descriptions + 'a>>;
