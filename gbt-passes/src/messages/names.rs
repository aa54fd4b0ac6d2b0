//! The items of other crates that the analysis knows, by their paths.

use gbt_program::{Namespace, Program};
use gbt_syntax::{SourceFile, is_capitalised};

/// An item of std, gbt, crossbeam or tokio that the analysis knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KnownItem {
    Channel {
        bounded: bool,
        is_tokio: bool,
        is_oneshot: bool,
    },
    Sender,
    Receiver,
    /// One of crossbeam's receivers of the time.
    Timer,
    Mutex,
    Spawn,
    Scope,
    /// A `Builder`, a `Scope`, a `JoinSet` or a runtime.
    Spawner,
    /// A function of tokio's that spawns a future, or a closure that `is_blocking`.
    Task {
        is_blocking: bool,
    },
    /// One that sets a timer, with the name that the runtime's function for its argument has too.
    Delay(&'static str),
    /// Tokio's `select!`.
    Select,
    /// Its `join!` and `try_join!`.
    Join,
}

/// A file, with the program that says what its names mean.
#[derive(Clone, Copy)]
pub(super) struct FileScope<'a> {
    pub file: &'a SourceFile,
    pub program: &'a Program,
}

impl FileScope<'_> {
    /// What `path`, which stands in the file, is.
    pub fn resolve(&self, path: &syn::Path) -> Option<KnownItem> {
        let (items, offset) = (self.program.items(), path.segments.first()?.ident.span().byte_range().start);
        let module = items.module_at(&self.file.context.file, offset)?;
        // Of the known items the types have capitals, and the functions have none.
        let is_type = is_capitalised(&path.segments.last()?.ident);
        let space = if is_type { Namespace::Type } else { Namespace::Value };
        items.external_paths(module, path, space).iter().find_map(|path| known(path))
    }
}

fn known(path: &[String]) -> Option<KnownItem> {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    let channel =
        |bounded, is_oneshot| Some(KnownItem::Channel { bounded, is_tokio: path[0] == "tokio", is_oneshot });
    match path[..] {
        ["std" | "gbt", "sync", "mpsc", name]
        | ["gbt", "sync", "crossbeam", name]
        | ["crossbeam", "channel", name]
        | ["crossbeam_channel", name] => match name {
            "channel" | "unbounded" => channel(false, false),
            "sync_channel" | "bounded" => channel(true, false),
            "Sender" | "SyncSender" => Some(KnownItem::Sender),
            "after" | "at" | "tick" => Some(KnownItem::Timer),
            "Receiver" => Some(KnownItem::Receiver),
            _ => None,
        },
        ["std" | "gbt", "sync", "Mutex", ..] => Some(KnownItem::Mutex),
        ["std" | "gbt", "thread", "spawn"] => Some(KnownItem::Spawn),
        ["std" | "gbt", "thread", "scope"] => Some(KnownItem::Scope),
        ["std" | "gbt", "thread", "Builder" | "Scope", ..] => Some(KnownItem::Spawner),
        ["tokio", "sync", module @ ("mpsc" | "oneshot" | "broadcast" | "watch"), name] => match name {
            "channel" => channel(module == "mpsc", module == "oneshot"),
            "unbounded_channel" => channel(false, false),
            "Sender" | "UnboundedSender" => Some(KnownItem::Sender),
            "Receiver" | "UnboundedReceiver" => Some(KnownItem::Receiver),
            _ => None,
        },
        ["tokio", "spawn"] | ["tokio", "task", "spawn" | "spawn_local"] => {
            Some(KnownItem::Task { is_blocking: false })
        }
        ["tokio", "task", "spawn_blocking"] => Some(KnownItem::Task { is_blocking: true }),
        ["tokio", "task", "JoinSet" | "LocalSet", ..]
        | ["tokio", "runtime", "Runtime" | "Handle" | "Builder", ..] => Some(KnownItem::Spawner),
        ["tokio", "time", name] => ["sleep", "sleep_until", "timeout", "timeout_at"]
            .into_iter()
            .find(|known| *known == name)
            .map(KnownItem::Delay),
        ["tokio", "select"] => Some(KnownItem::Select),
        ["tokio", "join" | "try_join"] => Some(KnownItem::Join),
        _ => None,
    }
}
