//! When a stored result still holds.

use crate::support::seeded;
use gbt_analysis::basis::{Basis, FileBasis, Lapse, Now, PathNode, holds};
use gbt_model::ContentHash;
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

/// Files in memory, all written at second 10. Their code is what stands before a `//`.
#[derive(Default)]
struct Folder {
    files: BTreeMap<String, String>,
}

impl Now for Folder {
    fn read(&self, file: &str) -> Option<Vec<u8>> {
        self.files.get(file).map(|text| text.clone().into_bytes())
    }

    fn node(&self, path: &str) -> Option<PathNode> {
        let below = self.files.keys().filter_map(|file| file.strip_prefix(path)?.strip_prefix('/'));
        let names = BTreeSet::from_iter(below.filter_map(|rest| rest.split('/').next()));
        let entries = names.iter().map(|name| format!("{path}/{name}")).collect();
        Some(if self.files.contains_key(path) { PathNode::File } else { PathNode::Folder(entries) })
    }

    fn is_tracked(&self, _: &str) -> Option<bool> {
        None
    }

    fn modified(&self, file: &str) -> Option<SystemTime> {
        self.files.contains_key(file).then(|| second(10))
    }

    fn code(&self, text: &str) -> ContentHash {
        ContentHash::of(text.split("//").next().unwrap())
    }
}

fn second(number: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(number)
}

/// The three ways to depend on the content of `text`.
fn on_content(text: &str) -> [FileBasis; 3] {
    let bytes = ContentHash::of(text);
    [
        FileBasis::Bytes(bytes),
        FileBasis::lines(text),
        FileBasis::Code { bytes, code: Folder::default().code(text) },
    ]
}

fn holds_with(then: FileBasis, now: Option<&str>) -> bool {
    let files = now.map(|text| ("a.rs".to_owned(), text.to_owned())).into_iter().collect();
    holds(&Basis::of_files([("a.rs", then)]), &Folder { files }).is_ok()
}

#[test]
fn each_kind_of_basis_survives_only_its_own_kind_of_edit() {
    let after = |now| on_content("f();\n// one\n").map(|then| holds_with(then, Some(now)));
    assert_eq!(after("f();\n// one\n"), [true, true, true]);
    assert_eq!(after("f();\n// one\r\n"), [false, true, true]);
    assert_eq!(after("f();\n// two\n"), [false, false, true]);
    assert_eq!(after("g();\n// one\n"), [false, false, false]);
    assert!(!holds_with(FileBasis::lines("ab\nc"), Some("a\nbc")));
}

#[test]
fn a_file_that_is_gone_has_changed_even_if_it_was_empty() {
    assert_eq!(on_content("").map(|then| holds_with(then, None)), [false; 3]);
    assert!(!holds_with(FileBasis::UntouchedSince(second(11)), None));
}

#[test]
fn a_file_of_unknown_content_must_be_no_newer_than_the_result() {
    let made_at = |time| holds_with(FileBasis::UntouchedSince(second(time)), Some(""));
    assert_eq!([9, 10, 11].map(made_at), [false, true, true]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_lapse_names_exactly_the_edited_files(
        files in prop::collection::btree_map("[a-e]", ("[a-z\n]{0,8}", 0..3usize, any::<bool>()), 0..5),
    ) {
        let basis = Basis::of_files(files.iter().map(|(name, (text, kind, _))| (name, on_content(text)[*kind])));
        let now = files.iter().map(|(name, (text, _, edited))| (name.clone(), if *edited { format!("X{text}") } else { text.clone() }));
        let edited: Vec<_> = files.iter().filter(|(_, (.., edited))| *edited).map(|(name, _)| name.clone()).collect();
        let lapse = holds(&basis, &Folder { files: now.collect() }).err();
        prop_assert_eq!(lapse, (!edited.is_empty()).then_some(Lapse { files: edited }));
    }
}

const COUNTED: [&str; 4] = ["build.rs", "src/deep/data", "src/lib.rs", "src/member/src/lib.rs"];
const OTHERS: [&str; 2] = ["report.txt", "src/member/log"];

fn some_files() -> impl Strategy<Value = BTreeMap<String, String>> {
    let name = prop::sample::select([&COUNTED[..], &OTHERS].concat()).prop_map(String::from);
    prop::collection::btree_map(name, "[ab]", 0..6)
}

fn inventory(folder: &Folder) -> Basis {
    let closed = ["build.rs", "src", "src/member/src"].map(|path| (path, FileBasis::Closed));
    let mut basis = Basis::of_files(closed.into_iter().chain([("src/member", FileBasis::Ignored)]));
    for file in basis.strangers(folder) {
        basis.files.insert(file.clone(), FileBasis::Bytes(ContentHash::of(&folder.files[&file])));
    }
    basis
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn it_lapses_for_just_the_counted_files_that_came_went_or_changed(then in some_files(), now in some_files()) {
        let differing = Vec::from_iter(COUNTED.into_iter().filter(|file| then.get(*file) != now.get(*file)));
        let [then, now] = [then, now].map(|files| Folder { files });
        let basis = inventory(&then);
        prop_assert_eq!(&holds(&basis, &now).err().unwrap_or_default().files, &differing);
        prop_assert_eq!(basis.disagreement(&inventory(&now)).is_some(), !differing.is_empty());
        prop_assert!(COUNTED.iter().all(|file| basis.covers(file)) && !OTHERS.iter().any(|file| basis.covers(file)));
    }
}

#[test]
fn a_manifest_holds_until_it_says_something_that_a_run_reads() {
    let then = "[package]\nname = \"a\"\n";
    for (added, is_alike) in [
        ("# A comment.", true),
        ("[package.metadata.gbt]\nfail-under = { line = 80 }", true),
        ("[package.metadata.gbt.mutate]\nfail-under = 80", true),
        ("[package.metadata.gbt.mutate]\nexclude-re = [\"b\"]", false),
        ("[package.metadata.other]\nfail-under = 80", false),
        ("[dependencies]\nfail-under = \"1\"", false),
        ("[lib]", false),
        ("[broken", false),
    ] {
        let basis = Basis::of_files([("Cargo.toml", FileBasis::manifest(then).unwrap())]);
        let now = Folder { files: [("Cargo.toml".into(), format!("{then}{added}"))].into() };
        assert_eq!(holds(&basis, &now).is_ok(), is_alike, "{added}");
    }
}
