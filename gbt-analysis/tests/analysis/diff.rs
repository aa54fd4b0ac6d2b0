use crate::support::{lines, seeded};
use gbt_analysis::diff::{ChangedLines, DiffError, Patch};
use proptest::prelude::*;

const HUNK: &str = "@@ -1,4 +1,3 @@ fn f() {\n one\n-2\n+two\n three\n--- four\n";

fn fit(diff: impl AsRef<[u8]>, file: &str, text: &str) -> Result<ChangedLines, DiffError> {
    Patch::parse(diff.as_ref())?.fit(|path| (path == file).then(|| (path.to_owned(), text.to_owned())))
}

fn changed(diff: impl AsRef<[u8]>, file: &str) -> Vec<u32> {
    fit(diff, file, "one\r\ntwo\r\nthree\r\n").unwrap().lines(file).collect()
}

#[test]
fn every_spelling_of_a_path_finds_the_file() {
    for (old, new, file) in [
        ("a/src/x.rs", "b/src/x.rs", "src/x.rs"),
        ("src/x.rs", "src/x.rs", "src/x.rs"),
        ("b/x.rs", "b/x.rs", "b/x.rs"),
        ("i/src/x.rs", "w/src/x.rs", "src/x.rs"),
        ("a/src/old.rs", "b/src/new.rs", "src/new.rs"),
        ("lib/x.rs", "src/x.rs", "src/x.rs"),
        ("/dev/null", "b/x.rs", "x.rs"),
        ("old/src/x.rs\t2026-01-01 10:00", "new/src/x.rs\t2026-01-02 10:00", "src/x.rs"),
        ("./x.rs.orig", "./x.rs", "x.rs"),
        ("a/a b.rs\t", "b/a b.rs\t", "a b.rs"),
        (r#""a/\303\251\t\".rs""#, r#""b/\303\251\t\".rs""#, "é\t\".rs"),
    ] {
        assert_eq!(changed(format!("--- {old}\n+++ {new}\n{HUNK}"), file), [2], "{new}");
    }
}

#[test]
fn line_ends_encodings_and_colours_make_no_difference() {
    let diff = format!("--- a/x.rs\n+++ b/x.rs\n{HUNK}");
    let utf16: Vec<u8> = format!("\u{feff}{diff}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let coloured: String = diff.lines().map(|line| format!("\x1b[1;32m{line}\x1b[m\n")).collect();
    for form in [
        diff.replace('\n', "\r\n").into(),
        diff.replace('\n', "\r").into(),
        format!("\u{feff}{diff}").into(),
        utf16,
        coloured.into(),
    ] {
        assert_eq!(changed(form, "x.rs"), [2]);
    }
}

#[test]
fn a_deletion_touches_only_what_surrounds_it() {
    let changed = fit("--- x.rs\n+++ x.rs\n@@ -2 +1,0 @@\n-gone\n", "x.rs", "one\ntwo\n").unwrap();
    assert_eq!(
        [lines(1, 1), lines(1, 2), lines(2, 2)].map(|span| changed.touches("x.rs", span)),
        [false, true, false]
    );
}

#[test]
fn diffs_without_rust_hunks_change_nothing() {
    for diff in [
        "",
        "diff --git a/x.rs b/y.rs\nsimilarity index 100%\nrename from x.rs\nrename to y.rs\n",
        "--- a/gone.rs\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n",
        "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-a\n+b\n",
    ] {
        assert_eq!(fit(diff, "x.rs", ""), Ok(ChangedLines::default()));
    }
}

#[test]
fn a_diff_that_cannot_be_used_says_why() {
    let diff = format!("--- a/x.rs\n+++ b/x.rs\n{HUNK}");
    let error = |diff: &str, file| fit(diff, file, "one\n2\n").unwrap_err().to_string();
    assert_eq!(error(&diff, "x.rs"), r#"it does not fit "x.rs": line 2 should be "two", but is "2""#);
    assert_eq!(error(&diff, "y.rs"), r#"it changes "x.rs", which does not exist"#);
    assert_eq!(
        error(&diff[..diff.len() - 9], "x.rs"),
        "line 3: this hunk is cut short by the end of the diff"
    );
    assert_eq!(error(&format!("{diff}+five\n"), "x.rs"), "line 9: the hunk is longer than its header says");
    assert!(error(&diff.replace(' ', "\u{a0}"), "x.rs").starts_with("line 2: a header that is damaged"));
    assert_eq!(error("x.rs | 2 +-\n", "x.rs"), DiffError::NotADiff.to_string());
}

#[test]
fn each_way_of_breaking_the_format_is_named_with_its_line() {
    const HEAD: &str = "--- a/x.rs\n+++ b/x.rs\n";
    for (diff, expected) in [
        (format!("\n\n{HEAD}text\n"), "line 4: no hunk follows this header"),
        (format!("{HEAD}@@@ -1 -1 +1 @@@\n"), "line 3: a combined diff"),
        ("@@ -1 +1 @@\n".into(), "line 1: a hunk before any file header"),
        (format!("{HEAD}@@ one @@\n"), "line 3: a hunk header should read"),
        (format!("{HEAD}@@ -1 +1 @@\n*one\n"), "line 4: a line of a hunk should start"),
        (format!("{HEAD}@@ -1 +1,2 @@\n one\n+two\n"), "the file is shorter"),
        ("--- a/x.rs\ntext\n".into(), "not a unified diff"),
    ] {
        let error = fit(&diff, "x.rs", "one\n").unwrap_err().to_string();
        assert!(error.contains(expected), "{diff}: {error}");
    }
}

#[test]
fn a_prefix_is_taken_off_first_only_where_the_two_sides_show_one() {
    for (old, new, likeliest) in [
        ("/dev/null", "b/x.rs", "x.rs"),
        ("/dev/null", "src/x.rs", "src/x.rs"),
        ("a/y.rs", "b/x.rs", "x.rs"),
        ("old/x.rs", "new/x.rs", "x.rs"),
        ("lib/y.rs", "src/x.rs", "src/x.rs"),
        ("b/x.rs", "b/x.rs", "b/x.rs"),
        ("x.rs", "b/x.rs", "b/x.rs"),
        ("./src/x.rs", "./src/x.rs", "src/x.rs"),
        (r"a\src\x.rs", r"b\src\x.rs", "src/x.rs"),
    ] {
        let patch = Patch::parse(format!("--- {old}\n+++ {new}\n@@ -0,0 +1 @@\n+one\n").as_bytes()).unwrap();
        let changed = patch.fit(|path| Some((path.into(), "one\n".into()))).unwrap();
        assert_eq!(Vec::from_iter(changed.files()), [likeliest], "{old} {new}");
    }
}

#[test]
fn a_replaced_line_is_no_deletion() {
    let changed = |hunk: &str| fit(format!("--- x.rs\n+++ x.rs\n{hunk}"), "x.rs", "one\ntwo\n").unwrap();
    let mut only_added = ChangedLines::default();
    only_added.add("x.rs", [2]);
    assert_eq!(changed("@@ -1,3 +1,2 @@\n one\n-2\n-II\n+two\n"), only_added);
    let deleted = changed("@@ -1,3 +1,2 @@\n one\n-gone\n two\n");
    assert!(deleted.touches("x.rs", lines(1, 2)) && !deleted.contains("x.rs", 2));
}

#[test]
fn escape_codes_in_the_source_are_kept() {
    let line = "print!(\"\x1b[1m\");\n";
    assert!(
        fit(format!("--- x.rs\n+++ x.rs\n@@ -0,0 +1 @@\n+{line}"), "x.rs", line).unwrap().contains("x.rs", 1)
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_added_lines_of_any_edit_are_found(
        edit in prop::collection::vec(("[ +-]", "(|-- a|\\+\\+ b|@@ -1 \\+1 @@|\\\\ x|é)"), 1..12),
    ) {
        let side = |other: &'static str| edit.iter().filter(move |(sign, _)| sign != other);
        let text: String = side("-").map(|(_, line)| format!("{line}\n")).collect();
        let body: String = edit.iter().map(|(sign, line)| format!("{sign}{line}\n")).collect();
        let diff = format!("--- a/x.rs\n+++ b/x.rs\n@@ -1,{} +1,{} @@\n{body}", side("+").count(), side("-").count());
        let added = (1..).zip(side("-")).filter(|(_, (sign, _))| sign == "+").map(|(number, _)| number);
        prop_assert_eq!(fit(diff, "x.rs", &text).unwrap().lines("x.rs").collect::<Vec<_>>(), added.collect::<Vec<_>>());
    }

    #[test]
    fn whatever_is_accepted_names_only_lines_that_exist(
        parts in prop::collection::vec(
            "(--- a/x.rs\n\\+\\+\\+ (b/x.rs|\"\\\\[0-9é]?|)\n)?@@ -[0-2](,[0-2])? \\+(0|1|4294967295)(,[0-2])? @@\n([-+ \\\\é]?(one)?\r?\n){0,3}|\\PC{0,4}|\x1b\\[",
            0..4,
        ),
    ) {
        if let Ok(changed) = fit(parts.concat(), "x.rs", "one\none\n") {
            prop_assert!(changed.lines("x.rs").all(|line| (1..=2).contains(&line)));
        }
    }
}

proptest! {
    #[test]
    fn a_block_that_is_moved_and_indented_is_forgotten_and_a_new_line_is_not(length in 3..8u32, indent in 0..9usize, at in 0..3u32) {
        let line = |number: u32| format!("let variable_{number} = compute({number});");
        let added = (0..at).map(|new| line(100 + new)).chain((0..length).map(|old| " ".repeat(indent) + &line(old)));
        let text = String::from_iter(added.map(|line| line + "\n"));
        let signed = |sign: &str, text: &str| String::from_iter(text.lines().map(|line| format!("{sign}{line}\n")));
        let (old, new) = (signed("-", &String::from_iter((0..length).map(|old| line(old) + "\n"))), signed("+", &text));
        let diff = format!("--- old.rs\n+++ /dev/null\n@@ -1,{length} +0,0 @@\n{old}--- /dev/null\n+++ new.rs\n@@ -0,0 +1,{} @@\n{new}", at + length);
        let mut changed = Patch::parse(diff.as_bytes()).unwrap().fit(|path| Some((path.into(), text.clone()))).unwrap();
        prop_assert_eq!(changed.forget_moves("new.rs", &text), length as usize);
        prop_assert!(changed.lines("new.rs").eq(1..=at));
    }
}
