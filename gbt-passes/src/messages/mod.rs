//! The pass that points the paths of channels, locks and threads at the runtime's stand-ins.
//!
//! The runtime has a module that is `std` but for those types, so only a path's first name changes. That works
//! on tokens, and so inside macros too.

mod calls;
mod graph;
mod names;
mod tokens;
mod unwatched;

pub(crate) use calls::CallWatch;
pub use graph::message_graph;

use crate::draft::{Complaint, FileDraft};
use crate::findings::{CrateFindings, Redirected};
use crate::pass::{CompiledCrate, Pass, Preemption};
use gbt_model::messages::Reach;
use gbt_program::Program;
use gbt_rewrite::Edits;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use tokens::{is, is_separator, last_two};

/// The most that is safe in `program`. The stand-ins allocate, so an allocator must keep std's locks.
pub(crate) fn safe_reach(program: &Program) -> Reach {
    if program.may_implement("GlobalAlloc") { Reach::NoLocks } else { Reach::Everything }
}

/// The runtime's module that takes the place of `std`.
fn mirror(reach: Reach) -> Option<&'static str> {
    match reach {
        Reach::Everything => Some("all"),
        Reach::NoLocks => Some("unlocked"),
        Reach::Threads => Some("threaded"),
        Reach::Nothing => None,
    }
}

/// Redirects as much of one crate as compiles.
pub(crate) struct Redirection {
    redirected: Redirected,
    /// Whether `select!` is crossbeam's, through `#[macro_use]`.
    bare_select: bool,
    /// Whether the argument of each `send` is handed to its `Debug`, if it has one, for stepping.
    shows: bool,
    /// Whether the redirection is known to compile, so that errors are those of other passes.
    checked: bool,
}

/// The site of all redirected paths in a file. One type of channel must fit another, so none is given up alone.
struct RedirectedFile;

impl Redirection {
    pub fn new(program: &Program, most: Reach, shows: bool) -> Self {
        let (reach, reason) = match safe_reach(program) {
            safe if safe > most => (safe, "it has an allocator of its own"),
            _ => (most, "--redirect leaves them out"),
        };
        let bare_select = program.files.first().is_some_and(|root| root.ast.items.iter().any(imports_select));
        Self {
            redirected: Redirected { reach, reason: reason.to_owned() },
            bare_select,
            shows,
            checked: false,
        }
    }
}

impl Pass for Redirection {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let (source, is_root) = (&draft.file.source, draft.index == 0);
        let tokens = source.tokens().unwrap_or_default();
        draft.add(RedirectedFile, |edits| {
            Redirector { edits, reach: self.redirected.reach, bare_select: self.bare_select }
                .scan(tokens.clone(), false);
            // From the root, the name reaches every module in every edition. The line break ends a last comment.
            if is_root {
                edits.insert(source.text().len(), "\nextern crate __gbt;");
            }
            if self.shows {
                show_arguments(tokens, edits);
            }
        });
    }

    /// A stand-in that does not fit is reported wherever the value goes, so only the compiler can clear this pass.
    fn preempt(
        &mut self,
        errors: &[Complaint<'_>],
        compiles_alone: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        if std::mem::take(&mut self.shows) {
            return Some(Preemption::Retreated);
        }
        if std::mem::replace(&mut self.checked, true) || compiles_alone(self) {
            return None;
        }
        let error = errors.first().map_or("", |error| error.message);
        self.redirected.reason = format!("it does not compile with gbt's in their place ({error})");
        while let Some(less) = self.redirected.reach.less() {
            self.redirected.reach = less;
            if compiles_alone(self) {
                return Some(Preemption::Retreated);
            }
        }
        Some(Preemption::Hopeless)
    }

    fn finish(self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        let given_up = |reason: &str| Redirected { reach: Reach::Nothing, reason: reason.to_owned() };
        findings.redirected = Some(compiled.failure.map_or(self.redirected, given_up));
    }
}

fn show_arguments(tokens: TokenStream, edits: &mut Edits) {
    const SHOW: &str = ") { message => { \
        { use ::__gbt::sync::Show as _; (&::__gbt::sync::Shown(&message)).show(); } message } }";
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        show_arguments(group.stream(), edits);
        let inside: Vec<_> = group.stream().into_iter().collect();
        let arguments: Vec<_> =
            inside.split(|token| is(token, &[","])).filter(|part| !part.is_empty()).collect();
        if let (Some([dot, name]), [argument]) = (last_two(&tokens[..index]), &arguments[..])
            && is(dot, &["."])
            && is(name, &["send", "try_send"])
            && group.delimiter() == Delimiter::Parenthesis
        {
            let (first, last) = (argument[0].span(), argument[argument.len() - 1].span());
            edits.wrap(first.byte_range().start..last.byte_range().end, 0, "match (", SHOW);
        }
    }
}

fn imports_select(item: &syn::Item) -> bool {
    matches!(item, syn::Item::ExternCrate(item)
        if (item.ident == "crossbeam_channel" || item.ident == "crossbeam")
            && item.attrs.iter().any(|attr| attr.path().is_ident("macro_use")))
}

struct Redirector<'a> {
    edits: &'a mut Edits,
    reach: Reach,
    /// Whether `select!` is crossbeam's, through `#[macro_use]`.
    bare_select: bool,
}

impl Redirector<'_> {
    /// `nested` says that the tokens are a group of a `use`, after a path.
    fn scan(&mut self, tokens: TokenStream, nested: bool) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..index], &tokens[index + 1..]);
            match token {
                TokenTree::Group(group) => self.scan(group.stream(), is_separator(last_two(before))),
                TokenTree::Ident(name) if !nested => self.root(&name.to_string(), token, before, after),
                _ => {}
            }
        }
    }

    /// Redirects the path that starts with `name`, if one does.
    fn root(&mut self, name: &str, token: &TokenTree, before: &[TokenTree], after: &[TokenTree]) {
        let absolute = is_separator(last_two(before));
        let previous = before[..before.len() - if absolute { 2 } else { 0 }].last();
        if previous.is_some_and(|previous| continues(previous, absolute)) {
            return;
        }
        let next = after.get(2).filter(|_| is_separator(after.get(..2)));
        let imported = previous.is_some_and(|previous| is(previous, &["use"]));
        let channels = self.reach <= Reach::NoLocks;
        let target = match (name, next) {
            ("std", Some(next)) if names_stand_in(next, after.get(5)) => {
                mirror(self.reach).map(str::to_owned)
            }
            ("crossbeam_channel", _) if channels && (next.is_some() || imported) => {
                Some(format!("crates::{name}"))
            }
            ("crossbeam", Some(TokenTree::Group(group))) if channels && !absolute => {
                return self.split(token, &after[1], group);
            }
            ("crossbeam", Some(next)) if channels && is(next, CROSSBEAM) => Some(format!("crates::{name}")),
            ("select" | "select_biased", _) if channels && self.bare_select && !absolute => {
                after.first().filter(|next| is(next, &["!"])).map(|_| format!("crossbeam::{name}"))
            }
            _ => None,
        };
        if let Some(target) = target {
            let lead = if absolute { "" } else { "::" };
            self.edits.replace(token.span().byte_range(), format!("{lead}__gbt::sync::{target}"));
        }
    }

    /// Moves `crossbeam::` into the group after it, where only some of the paths are redirected.
    fn split(&mut self, root: &TokenTree, colon: &TokenTree, group: &Group) {
        let tokens: Vec<_> = group.stream().into_iter().collect();
        let firsts = || tokens.split(|token| is(token, &[","])).filter_map(<[_]>::first);
        if group.delimiter() != Delimiter::Brace || !firsts().any(|first| is(first, CROSSBEAM)) {
            return;
        }
        self.edits.replace(root.span().byte_range().start..colon.span().byte_range().end, "");
        for first in firsts() {
            let prefix = if is(first, CROSSBEAM) { "::__gbt::sync::crates::" } else { "" };
            let own = if is(first, &["self"]) { String::new() } else { format!("::{first}") };
            self.edits.replace(first.span().byte_range(), format!("{prefix}crossbeam{own}"));
        }
    }
}

/// The names in the `crossbeam` crate that have stand-ins.
const CROSSBEAM: &[&str] = &["channel", "select"];

/// The names in `std::sync` and `std::thread` that have none, and that are common in expressions. They are left
/// as written, since `assert!` quotes them.
const UNTOUCHED: &[&str] =
    &["atomic", "Arc", "Weak", "RwLock", "Once", "OnceLock", "LazyLock", "current", "panicking"];

/// Whether `std::next::third` may be, or hold, a stand-in.
fn names_stand_in(next: &TokenTree, third: Option<&TokenTree>) -> bool {
    match next {
        TokenTree::Group(group) => group.stream().into_iter().any(|token| names_stand_in(&token, None)),
        _ => is(next, &["sync", "thread", "*"]) && !third.is_some_and(|third| is(third, UNTOUCHED)),
    }
}

/// Whether a name after `previous`, and after `::` if `separated`, belongs to something that began earlier.
fn continues(previous: &TokenTree, separated: bool) -> bool {
    const BEFORE_PATHS: &[&str] = &[
        "use", "as", "in", "for", "impl", "dyn", "mut", "const", "let", "if", "else", "match", "while",
        "return", "break", "where", "move",
    ];
    match previous {
        TokenTree::Ident(_) => separated && !is(previous, BEFORE_PATHS),
        _ => is(previous, &["$"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PassOptions;
    use crate::testing::first_text;

    /// The rewritten text, with `@` for the runtime's path.
    fn rewritten(text: &str, reach: Reach) -> String {
        let new = first_text(text, vec![PassOptions::Redirection { reach, shows: false }]);
        new.strip_suffix("\nextern crate __gbt;").unwrap().replace("::__gbt::sync::", "@")
    }

    #[test]
    fn the_first_name_of_a_path_is_redirected() {
        for (text, expected) in [
            ("use std::sync::{Arc, mpsc};", "use @all::sync::{Arc, mpsc};"),
            ("use ::std::{fmt, thread};", "use @all::{fmt, thread};"),
            ("use {std::thread, std::fmt};", "use {@all::thread, std::fmt};"),
            (
                "struct S { a: std::sync::Mutex<u8>, b: ::std::sync::Condvar }",
                "struct S { a: @all::sync::Mutex<u8>, b: @all::sync::Condvar }",
            ),
            (
                "macro_rules! m { () => { std::thread::spawn(f) } }",
                "macro_rules! m { () => { @all::thread::spawn(f) } }",
            ),
            ("use crossbeam_channel as cb;", "use @crates::crossbeam_channel as cb;"),
            (
                "use crossbeam::{channel::tick, thread};",
                "use {@crates::crossbeam::channel::tick, crossbeam::thread};",
            ),
        ] {
            assert_eq!(rewritten(text, Reach::Everything), expected);
        }
    }

    #[test]
    fn other_paths_stay() {
        for text in [
            "use other::std::thread; use other::{std::sync};",
            "extern crate crossbeam_channel; use std::{fmt, io}; use crossbeam::thread;",
            "fn f() { assert!(std::thread::panicking()); select! {} let s = \"std::thread\"; }",
        ] {
            assert_eq!(rewritten(text, Reach::Everything), text);
        }
    }

    #[test]
    fn an_allocator_keeps_its_locks_however_it_is_written() {
        let reach = |text: &str| safe_reach(&Program::from_text(text, &gbt_syntax::Cfg::unknown()));
        assert_eq!(
            reach("use std::alloc::GlobalAlloc as G; struct A; unsafe impl G for A {}"),
            Reach::NoLocks
        );
        assert_eq!(reach("struct A; unsafe impl std::alloc::GlobalAlloc\nfor A {}"), Reach::NoLocks);
        assert_eq!(reach("// There is no GlobalAlloc for this.\nstruct A;"), Reach::Everything);
    }

    #[test]
    fn select_follows_macro_use() {
        let text = "#[macro_use] extern crate crossbeam_channel; fn f() { select! {} }";
        assert!(rewritten(text, Reach::Everything).ends_with("{ @crossbeam::select! {} }"));
        assert_eq!(rewritten(text, Reach::Threads), text);
    }
}
