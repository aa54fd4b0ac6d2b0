//! Says in words where threads stand.

use crate::sync::ids::place;
use crate::sync::request::{Message, OpRequest, ThreadAction, Turnout};
use crate::sync::world::World;
use gbt_model::messages::{Effect, Op, ThreadId, Waiting};

/// Where each living thread stands.
pub(super) fn places(world: &World) -> Vec<Waiting> {
    let is_timer = |id: &ThreadId| world.request(*id).is_some_and(|request| request.op(0) == Op::Expire);
    let named = world.threads.iter().filter(|(id, thread)| !thread.name.is_empty() && !is_timer(id));
    named
        .map(|(id, thread)| Waiting {
            thread: thread.name.clone(),
            at: thread.awaits.map(|(at, _)| at).or(thread.last_seen).map(place).unwrap_or_default(),
            state: state(world, *id),
        })
        .collect()
}

/// What `id` does, as words that follow its name.
pub(super) fn state(world: &World, id: ThreadId) -> String {
    match (world.request(id), world.choices(id).first()) {
        (Some(_), Some(choice)) => format!("is about to do {}", operation(world, id, *choice)),
        (Some(request), None) => format!("waits at {} for {}", place(request.at), need(world, request)),
        (None, _) => match world.threads.get(&id).map(|thread| (thread.awaits, thread.last_seen)) {
            Some((Some((at, what)), _)) => format!("waits at {} for {what}", place(at)),
            Some((_, Some(at))) => format!("is in code that gbt does not see, after {}", place(at)),
            _ => "is in code that gbt does not see".to_owned(),
        },
    }
}

/// The request of `id` as it turns out with `choice`.
pub(super) fn operation(world: &World, id: ThreadId, choice: Turnout) -> String {
    let Some(request) = world.request(id) else { return String::new() };
    let mut text = format!("{} at {}", request.op(choice.case), place(request.at));
    if let Some(message) = world.incoming(id, choice) {
        return format!("{text}: {}", received(world, message));
    }
    match &request.action {
        ThreadAction::Transfer(transfer) if choice.effect == Effect::Sent => {
            text.extend(transfer.text.iter().map(|value| format!(": {value}")));
        }
        ThreadAction::Direct(call) => text.extend(call.text.iter().map(|value| format!(": {value}"))),
        ThreadAction::Branch(_) => text += &format!(": branch {} first", choice.case + 1),
        ThreadAction::Spawn { child, .. } => text += &format!(": {}", child.name),
        _ if choice.effect != Effect::Done => text += &format!(": {}", choice.effect),
        _ => {}
    }
    text
}

pub(super) fn received(world: &World, message: &Message) -> String {
    let (value, sender) = (message.text.as_deref().unwrap_or("a message"), world.name(message.sender));
    format!("{value} from {sender}, sent at {}", place(message.stamp.at))
}

/// What a direct call waits for.
pub(super) fn awaited_by(op: Op) -> &'static str {
    match op {
        Op::Send | Op::SendTimeout => "room in a channel",
        Op::Recv => "a message",
        Op::Acquire | Op::Share => "a lock or a permit",
        Op::Join => "a task to end",
        Op::Update => "another thread to initialise a value",
        _ => "a notification",
    }
}

fn need(world: &World, request: &OpRequest) -> String {
    match &request.action {
        ThreadAction::Join(other) => format!("{} to end", world.name(*other)),
        ThreadAction::JoinScope(scope) => {
            let threads = world.threads.values().filter(|thread| thread.scope == Some(*scope));
            format!("{} to end", threads.map(|thread| &*thread.name).collect::<Vec<_>>().join(" and "))
        }
        ThreadAction::Lock { mutex, .. } => match world.holders.get(&mutex.id) {
            Some((holder, at)) => format!("the mutex that {} took at {}", world.name(*holder), place(at)),
            None => "a mutex".to_owned(),
        },
        ThreadAction::Wake(_) => "a notification".to_owned(),
        ThreadAction::Transfer(transfer) if !transfer.cases.is_empty() => {
            let case = |index: usize| {
                let what = if request.op(index).sends() { "room in" } else { "a message on" };
                let made_at = transfer.cases[index].channel.made_at.map(place).unwrap_or_default();
                format!("{what} the channel made at {made_at}")
            };
            (0..transfer.cases.len()).map(case).collect::<Vec<_>>().join(" or ")
        }
        _ if request.patience.deadline().is_none() => "a free thread of its pool".to_owned(),
        _ => "time to pass".to_owned(),
    }
}
