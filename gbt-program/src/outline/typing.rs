//! What decides whether the code in a function compiles, besides that code.

use super::{CrateOutline, FunctionPurpose};
use crate::{Program, mentions};
use gbt_model::{ContentHash, Hasher};
use gbt_syntax::{Function, Role, SourceFile};
use std::collections::{BTreeMap, BTreeSet};

/// The declarations of one compilation, as hashes.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// Of all that other crates can depend on when they are compiled.
    pub interface: ContentHash,
    /// Of all items but functions and tests, and of the signatures that those name.
    items: ContentHash,
    /// Of the signatures of the functions with each last name.
    signatures: BTreeMap<String, Hasher>,
    /// Of the functions that call one of the crate's macros, and so give types to the code in it.
    macro_users: ContentHash,
}

impl Declarations {
    /// Those of `program`, which is compiled in `surroundings`: its flags, and the interfaces of other crates.
    pub fn of(program: &Program, surroundings: ContentHash) -> Self {
        let (outline, mut found) = (CrateOutline::of(program), Self::default());
        let (mut interface, mut items, mut macro_users) = (Hasher::new(), Hasher::new(), Hasher::new());
        let words = program.files.iter().map(|file| Vec::from_iter(mentions::words(file.source.text())));
        let macros = BTreeSet::from_iter(words.flat_map(|words| {
            Vec::from_iter(words.windows(2).filter(|pair| pair[0] == "macro_rules").map(|pair| pair[1]))
        }));
        for (path, function) in
            outline.functions.iter().filter(|(_, one)| one.purpose != FunctionPurpose::Test)
        {
            let signature = format!("{path} {:?}", function.types);
            for name in CrateOutline::aliases([&outline].into_iter(), last_name(path)) {
                found.signatures.entry(name.into()).or_default().text(&signature);
            }
            if function.purpose == FunctionPurpose::Product {
                interface.text(&signature);
            }
        }
        for function in outline.functions.values() {
            if function.calls.iter().any(|name| macros.contains(name.as_str())) {
                macro_users.word(found.named(function.calls.iter().map(String::as_str)));
                macro_users.text(&format!("{:?}", function.tokens));
            }
        }
        let is_test = program.compilation.cfg.is_set("test") != Some(false);
        for (hash, item) in outline.items.iter().filter(|(_, item)| is_test || item.role == Role::Product) {
            let hasher = if item.makes_only_tests { &mut macro_users } else { &mut items };
            hasher.word(hash.0).word(found.named(item.calls.iter().map(String::as_str)));
        }
        // What a constant function returns can be part of a type.
        let words_of_types = program.files.iter().flat_map(|file| lengths(file.source.text()));
        let mut called = BTreeSet::from_iter(
            outline.items.values().flat_map(|item| &item.calls).map(String::as_str).chain(words_of_types),
        );
        let mut constant = Vec::from_iter(outline.functions.iter().filter(|(_, function)| function.is_const));
        while let Some(index) = constant.iter().position(|(path, _)| called.contains(last_name(path))) {
            let (_, function) = constant.remove(index);
            called.extend(function.calls.iter().map(String::as_str));
            items.text(&format!("{:?}", function.tokens));
        }
        found.items = ContentHash(items.word(surroundings.0).finish());
        found.interface = ContentHash(interface.word(found.items.0).finish());
        Self { macro_users: ContentHash(macro_users.finish()), ..found }
    }

    /// A hash of all that decides which values `function` can return.
    pub fn around_signature(&self, file: &SourceFile, function: &Function) -> ContentHash {
        let head = file.source.slice(
            function.range.start..gbt_syntax::block_range(&function.body).start.max(function.range.start),
        );
        // A function within another can name what that one declares.
        let outer = file
            .functions
            .iter()
            .filter(|outer| outer.key != function.key && outer.range.contains(&function.range.start));
        let mut hasher = Hasher::new();
        for outer in outer {
            hasher
                .word(outer.key.0)
                .word(self.named(mentions::words(file.source.slice(outer.range.clone()))));
        }
        hasher.word(self.items.0).word(if function.in_template { self.macro_users.0 } else { 0 });
        ContentHash(
            hasher
                .text(&function.name)
                .text(head)
                .word(self.named([last_name(&function.name)].into_iter()))
                .finish(),
        )
    }

    /// A hash of `function`, and of all that decides whether a change to it compiles.
    pub fn around(&self, file: &SourceFile, function: &Function) -> ContentHash {
        let named = self.named(mentions::words(file.source.slice(function.range.clone())));
        ContentHash(
            Hasher::new()
                .word(self.around_signature(file, function).0)
                .word(function.key.0)
                .word(named)
                .finish(),
        )
    }

    fn named<'a>(&self, names: impl Iterator<Item = &'a str>) -> u64 {
        let signatures =
            BTreeSet::from_iter(names.filter_map(|name| Some(self.signatures.get(name)?.finish())));
        signatures.into_iter().fold(Hasher::new(), |mut all, one| *all.word(one)).finish()
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// The words of `text` that may be in the length of an array, or in a constant argument of a type.
fn lengths(text: &str) -> impl Iterator<Item = &str> {
    let of_arrays = text.split(']').filter_map(|before| Some(before.rsplit_once('[')?.1.rsplit_once(';')?.1));
    let of_types = text.split("<{").skip(1).filter_map(|after| after.split('}').next());
    of_arrays.chain(of_types).flat_map(mentions::words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::Cfg;

    const TEXT: &str = "struct S; fn make() -> S { other(); alias(); S } fn other() {} fn third() {} fn fourth() {}
        use fourth as alias; type Key = [u8; size()]; const fn size() -> usize { half() * 2 } const fn half() -> usize { 4 }
        const fn idle() -> u8 { 7 }";

    /// Whether an edit keeps what is around the signature of `make`, what is around all of it, and the interface.
    fn kept(from: &str, to: &str) -> [bool; 3] {
        let [then, now] = [TEXT.to_owned(), TEXT.replace(from, to)].map(|text| {
            let program = Program::from_text(&text, &Cfg::from_lines(["test"]));
            let (found, file) = (Declarations::of(&program, ContentHash(0)), &program.files[0]);
            [
                found.around_signature(file, &file.functions[0]),
                found.around(file, &file.functions[0]),
                found.interface,
            ]
        });
        [0, 1, 2].map(|index| then[index] == now[index])
    }

    #[test]
    fn only_what_can_change_a_type_counts() {
        assert_eq!(kept("third() {}", "third() { 1; } #[test] fn new() { make(); }"), [true; 3]);
        assert_eq!(kept("other();", ""), [true, false, true]);
        assert_eq!(kept("third()", "third(_: u8)"), [true, true, false]);
        assert_eq!(kept("other() {}", "other() -> u8 { 1 }"), [true, false, false]);
        assert_eq!(kept("fourth() {}", "fourth() -> u8 { 1 }"), [true, false, false]);
        assert_eq!([kept("{ 4 }", "{ 5 }"), kept("{ 7 }", "{ 8 }")], [[false; 3], [true; 3]]);
        assert_eq!(kept("struct S", "#[derive(Default)] struct S"), [false; 3]);
    }
}
