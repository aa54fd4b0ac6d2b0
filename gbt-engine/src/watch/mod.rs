//! What `watch` needs besides the other operations: to know when to start again, and a run of the tests that costs little.

mod saves;

pub use saves::{RoundWatcher, Saves};

use crate::{AffectedTests, Engine, TestRequest};
use gbt_model::Outcome;
use gbt_runner::Result;

/// Leaves the store as [`test`](crate::test) would, and runs only the affected tests if it has a run of the same `request`.
pub fn retest(engine: &Engine, request: &TestRequest) -> Result<Outcome> {
    let affected = AffectedTests::select(engine, None).ok();
    match affected.filter(|affected| affected.stands_for(&request.selection, request.annotated)) {
        Some(mut affected) => {
            affected.complete(request.selection.clone(), true).and_then(|()| affected.run())
        }
        None => crate::test(engine, request),
    }
}
