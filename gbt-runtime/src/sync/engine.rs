//! Carries out an operation of the current thread: waits for it in the [`hub`], and records it.

use super::ids::fresh_number;
use super::recorder::{self, EventExtras, OpNote};
use super::request::{Grant, OpRequest};
use super::{control, hub};
use gbt_model::messages::ThreadId;

/// Waits until `request` has happened, and records it.
pub(super) fn perform(request: OpRequest) -> Grant {
    let id = recorder::current().unwrap_or_else(|| ThreadId(fresh_number()));
    let grant = hub::submit(id, request);
    record(&grant);
    grant
}

/// Waits until the current thread, which has just begun, may start.
pub(super) fn start(id: ThreadId) {
    record(&hub::start(id));
}

/// Lets other threads run, because the current one is about to block where the scheduler cannot see.
pub(super) fn step_aside() {
    if control::plan().is_some()
        && let Some(id) = recorder::current()
    {
        hub::release(id);
    }
}

fn record(grant: &Grant) {
    let Grant { request, choice, .. } = grant;
    let selects = request.cases().len() > 1;
    let detail = EventExtras {
        causes: grant.causes.clone(),
        met: choice.meets.map(|(receiver, _)| receiver),
        timeout: request.patience.duration(),
        cases: request.cases().iter().filter(|_| selects).map(|case| case.channel.id).collect(),
        step: grant.step,
    };
    let (op, object) = (request.op(choice.case), request.object(choice.case));
    let from = grant.message.as_ref().map(|message| message.stamp);
    OpNote { op, at: request.at, effect: choice.effect, object, from }.record_with(grant.id, detail);
}
