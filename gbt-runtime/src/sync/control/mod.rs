//! Runs one thread at a time, in the order that a plan asks for.

mod describe;
mod order;
mod report;
mod scheduler;
mod script;
mod stepper;
mod time;
mod window;

pub(super) use scheduler::Scheduler;

use gbt_model::messages::{PLAN_VAR, SchedulePlan};
use gbt_model::wire::Wire;
use std::sync::LazyLock;

/// Only the command line gives a plan, and only to the runtime that it injects. Behind this constant, the scheduler is
/// checked but not compiled into the attribute's runtime, which every user waits for.
pub(super) const CAN_SCHEDULE: bool = cfg!(gbt_injected);

/// How many events of a run are kept for planning and for its script.
pub(super) const LOGGED_EVENTS: u32 = 20_000;

/// The plan of this process, if it runs under control.
#[inline]
pub(super) fn plan() -> Option<&'static SchedulePlan> {
    static PLAN: LazyLock<Option<SchedulePlan>> = LazyLock::new(read_plan);
    PLAN.as_ref()
}

/// Takes the plan's file, so that a process that the test starts runs freely.
///
/// The stand-ins need std anyway, and ask it, not the platform: they may first run while another thread sets a variable.
fn read_plan() -> Option<SchedulePlan> {
    if !CAN_SCHEDULE {
        return None;
    }
    let path = std::env::var_os(PLAN_VAR)?;
    let bytes = std::fs::read(&path).ok()?;
    std::fs::remove_file(&path).ok()?;
    SchedulePlan::from_bytes(&bytes)
}
