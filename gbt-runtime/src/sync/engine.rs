//! Carries out an operation of the current thread: waits for it in the [`hub`], and records it.

use super::hub;
use super::ids::{SyncObject, fresh_number};
use super::recorder::{self, EventExtras, OpNote};
use super::request::{Birth, Grant, OpRequest, ThreadAction};
use gbt_model::messages::{ObjectId, ThreadId};
use std::cell::Cell;

thread_local!(static IS_PERFORMING: Cell<bool> = const { Cell::new(false) });

/// Waits until `request` has happened, and records it.
pub(super) fn perform(request: OpRequest) -> Grant {
    let id = recorder::current().unwrap_or_else(|| ThreadId(fresh_number()));
    IS_PERFORMING.set(true);
    let grant = hub::submit(id, request);
    record(&grant);
    IS_PERFORMING.set(false);
    grant
}

/// Whether the current thread is in [`perform`], so that what it runs now is a signal's handler or an allocator.
pub(super) fn is_performing() -> bool {
    IS_PERFORMING.get()
}

/// Waits until the current thread, which has just begun, may start.
pub(super) fn start(id: ThreadId) {
    record(&hub::start(id));
}

/// Writes the event of `grant`. To write it again, once more is known, replaces it.
pub(super) fn record(grant: &Grant) {
    let Grant { request, choice, .. } = grant;
    let selects = request.cases().len() > 1;
    let mut detail = EventExtras {
        causes: grant.causes.clone(),
        met: choice.meets.map(|(receiver, _)| receiver),
        timeout: request.patience.duration(),
        cases: request.cases().iter().filter(|_| selects).map(|case| case.channel.id).collect(),
        step: grant.step,
    };
    let (op, mut object, branch) =
        (request.op(choice.case), request.object(choice.case), SyncObject::direct(choice.case));
    match request.action {
        ThreadAction::Branch(count) => {
            (detail.cases, object) = ((0..count).map(ObjectId::direct).collect(), Some(&branch))
        }
        ThreadAction::Spawn { birth: Birth::Timer { after, is_timeout: true }, .. } => {
            detail.timeout = Some(after)
        }
        _ => {}
    }
    let from = grant.message.as_ref().map(|message| message.stamp);
    OpNote { op, at: request.at, effect: choice.effect, object, from }.record_with(grant.id, detail);
}
