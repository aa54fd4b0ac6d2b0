//! Shows an event before it happens, and waits for the user.

use super::describe::{operation, places};
use crate::sync::request::Turnout;
use crate::sync::world::World;
use gbt_model::messages::ThreadId;
use std::io::{self, Write};

pub(super) enum UserAnswer {
    Next,
    Continue,
    Quit,
}

/// `print!` would go to libtest's capture.
pub(super) fn say(text: &str) {
    let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
}

pub(super) fn ask(world: &World, id: ThreadId, choice: Turnout, step: Option<u32>) -> UserAnswer {
    let label = step.map_or("unscripted".to_owned(), |index| format!("step {}", index + 1));
    let mut text = format!("\n{label}: {} does {}\n", world.name(id), operation(world, id, choice));
    for other in places(world).iter().filter(|other| other.thread != world.name(id)) {
        text += &format!("    {other}\n");
    }
    text += "[Enter] next, [c] continue, [q] quit > ";
    say(&text);
    let mut line = String::new();
    // At the end of the input every event is shown and none waits.
    let _ = io::stdin().read_line(&mut line);
    match line.trim() {
        "c" | "continue" => UserAnswer::Continue,
        "q" | "quit" => UserAnswer::Quit,
        _ => UserAnswer::Next,
    }
}
