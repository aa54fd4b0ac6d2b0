//! Finds the uses of libraries through which threads can talk without gbt seeing it.

use super::tokens::{is, is_separator};
use gbt_model::messages::Place;
use gbt_program::Program;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeMap;

/// Each is a crate, or a crate with some of its modules.
const LIBRARIES: &[(&str, &[&str])] = &[
    ("actix", &[]),
    ("arc_swap", &[]),
    ("async_broadcast", &[]),
    ("async_channel", &[]),
    ("async_lock", &[]),
    ("async_std", &[]),
    ("concurrent_queue", &[]),
    ("crossbeam", &["atomic", "deque", "epoch", "queue", "scope", "sync", "thread"]),
    ("crossbeam_deque", &[]),
    ("crossbeam_epoch", &[]),
    ("crossbeam_queue", &[]),
    ("crossbeam_skiplist", &[]),
    ("crossbeam_utils", &["atomic", "sync", "thread"]),
    ("dashmap", &[]),
    ("event_listener", &[]),
    ("flume", &[]),
    ("futures", &["channel", "executor", "lock"]),
    ("futures_channel", &[]),
    ("kanal", &[]),
    ("moka", &[]),
    ("once_cell", &["sync"]),
    ("portable_atomic", &[]),
    ("rayon", &[]),
    ("scc", &[]),
    ("smol", &[]),
    ("spin", &[]),
    ("threadpool", &[]),
    ("tokio", &["fs", "net", "process", "signal"]),
    ("tokio_stream", &["wrappers"]),
    ("tokio_util", &["sync"]),
];

/// The same for types of std and tokio that have no adapters.
const TYPES: &[&str] = &["LazyLock", "OnceCell", "SetOnce"];

/// What `program` names of those, each with its first place.
pub(super) fn uses(program: &Program) -> BTreeMap<String, Place> {
    let mut found = BTreeMap::new();
    for file in &program.files {
        search(file.source.tokens().unwrap_or_default(), &mut |name, token| {
            let line = || file.source.position(token.span().byte_range().start).line;
            found.entry(name).or_insert_with(|| Place::new(&file.context.file, line()));
        });
    }
    found
}

fn search(tokens: TokenStream, note: &mut impl FnMut(String, &TokenTree)) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 3).filter(|_| is_separator(tokens.get(index + 1..index + 3)));
        let starts_path = !(index > 1 && is_separator(tokens.get(index - 2..index)));
        match (token, next) {
            (TokenTree::Group(group), _) => search(group.stream(), note),
            (_, Some(_)) if is(token, TYPES) => note(token.to_string(), token),
            (_, Some(next)) if starts_path => {
                let Some((name, modules)) = LIBRARIES.iter().find(|(name, _)| is(token, &[name])) else {
                    continue;
                };
                let named = if let TokenTree::Group(group) = next {
                    group.stream().into_iter().collect()
                } else {
                    vec![next.clone()]
                };
                named
                    .iter()
                    .filter(|module| is(module, modules))
                    .for_each(|module| note(format!("{name}::{module}"), token));
                modules.is_empty().then(|| note((*name).to_owned(), token));
            }
            _ => {}
        }
    }
}
