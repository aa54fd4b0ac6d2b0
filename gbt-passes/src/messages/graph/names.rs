//! The items of other crates that the analysis knows, by their paths.

use gbt_program::{Namespace, Program};
use gbt_syntax::{SourceFile, is_capitalised};

/// An item of std, gbt or crossbeam that the analysis knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KnownItem {
    Channel {
        bounded: bool,
    },
    Sender,
    Receiver,
    /// One of crossbeam's receivers of the time.
    Timer,
    Mutex,
    Spawn,
    Scope,
    /// A `Builder` or a `Scope`.
    Spawner,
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
    match path[..] {
        ["std" | "gbt", "sync", "mpsc", name]
        | ["gbt", "sync", "crossbeam", name]
        | ["crossbeam", "channel", name]
        | ["crossbeam_channel", name] => match name {
            "channel" | "unbounded" => Some(KnownItem::Channel { bounded: false }),
            "sync_channel" | "bounded" => Some(KnownItem::Channel { bounded: true }),
            "Sender" | "SyncSender" => Some(KnownItem::Sender),
            "after" | "at" | "tick" => Some(KnownItem::Timer),
            "Receiver" => Some(KnownItem::Receiver),
            _ => None,
        },
        ["std" | "gbt", "sync", "Mutex", ..] => Some(KnownItem::Mutex),
        ["std" | "gbt", "thread", "spawn"] => Some(KnownItem::Spawn),
        ["std" | "gbt", "thread", "scope"] => Some(KnownItem::Scope),
        ["std" | "gbt", "thread", "Builder" | "Scope", ..] => Some(KnownItem::Spawner),
        _ => None,
    }
}
