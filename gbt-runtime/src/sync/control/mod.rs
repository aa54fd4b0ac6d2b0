//! Runs one thread at a time, in the order that a plan asks for.

mod describe;
mod scheduler;
mod script;
mod stepper;
mod window;

pub(super) use scheduler::Scheduler;

use gbt_model::messages::{PLAN_VAR, Plan};
use gbt_model::wire::Wire;
use std::sync::LazyLock;

/// The plan of this process, if it runs under control.
#[inline]
pub(super) fn plan() -> Option<&'static Plan> {
    static PLAN: LazyLock<Option<Plan>> = LazyLock::new(read_plan);
    PLAN.as_ref()
}

/// Takes the plan's file, so that a process that the test starts runs freely.
fn read_plan() -> Option<Plan> {
    let path = std::env::var_os(PLAN_VAR)?;
    let bytes = std::fs::read(&path).ok()?;
    std::fs::remove_file(&path).ok()?;
    Plan::from_bytes(&bytes)
}
