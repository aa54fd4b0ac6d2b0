//! Confirmed tests as text, laid out as rustfmt would have them where they stand. Nothing else in their files is touched.

use super::{AddedAssertion, FileChange, Hardener, NewTest, Proposals};
use gbt_analysis::propagation::KillingTest;
use gbt_model::mutation::{Mutant, MutantId};
use gbt_runner::Target;
use gbt_search::{Case, CaseWriter, HomeKind, TestHome, caught};
use gbt_syntax::Source;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// What marks a test whose input is made up for private code.
const MADE_UP: &str = " A caller may never pass this.";

const NEW_FILE: &str = "//! Tests for faults that the others would miss.\n";

/// One file, while it gets its tests.
struct Layout<'a> {
    file: &'a str,
    source: Source,
    target: &'a Target,
    survivors: &'a [&'a Mutant],
    edits: Vec<(Range<usize>, String)>,
    tests: &'a mut BTreeMap<MutantId, KillingTest>,
}

impl Hardener<'_> {
    /// The files with their additions, and each survivor's test as it is shown alone.
    pub(super) fn lay_out(
        &self,
        confirmed: &Proposals,
        survivors: &[&Mutant],
    ) -> (Vec<FileChange>, BTreeMap<MutantId, KillingTest>) {
        let (mut changes, mut tests) = (Vec::new(), BTreeMap::new());
        for (file, old) in &confirmed.texts {
            let Some(unit) = self.build.units.iter().find(|unit| unit.inputs.contains(file)) else {
                continue;
            };
            let (source, target) = (Source::new(old.clone()), &unit.target);
            let mut layout = Layout { file, source, target, survivors, edits: Vec::new(), tests: &mut tests };
            let added = Vec::from_iter(confirmed.assertions.iter().filter(|added| added.place.file == *file));
            for test in BTreeSet::from_iter(added.iter().map(|added| added.test)) {
                layout.add_assertions(
                    &self.lab.tests[test].name,
                    &Vec::from_iter(added.iter().copied().filter(|added| added.test == test)),
                );
            }
            let own = confirmed.tests.iter().filter(|new| new.test.home.file == *file);
            let (apart, new): (Vec<_>, Vec<_>) = own.partition(|new| new.test.home.kind == HomeKind::NewFile);
            let homes = BTreeSet::from_iter(new.iter().map(|new| &new.test.home));
            if let Some(mut writer) =
                homes.first().and_then(|_| CaseWriter::after(&old.replacen('\u{feff}', "", 1)).ok())
            {
                for home in homes {
                    layout.add_tests(
                        home,
                        new.iter().copied().filter(|new| new.test.home == *home),
                        &mut writer,
                    );
                }
            }
            if !layout.edits.is_empty() {
                changes.push(FileChange {
                    file: file.clone(),
                    new: layout.edited(0..old.len(), 0),
                    old: Some(old.clone()),
                });
            }
            changes.extend(self.in_new_file(&apart, survivors, &mut tests).into_iter().flatten());
        }
        (changes, tests)
    }

    /// An integration test that holds the `new` tests of one library, and its entry in the manifest if Cargo would not find it.
    fn in_new_file(
        &self,
        new: &[&NewTest],
        survivors: &[&Mutant],
        tests: &mut BTreeMap<MutantId, KillingTest>,
    ) -> Option<Vec<FileChange>> {
        let (home, workspace) = (&new.first()?.test.home, &self.engine.workspace);
        let target = self.library_at(&home.file)?;
        let package = workspace.packages.iter().find(|package| package.name == target.package)?;
        let path = |name: &str| package.folder().join(format!("tests/{name}.rs"));
        let name = (0..)
            .map(|more| format!("{}survivors", "more_".repeat(more)))
            .find(|name| !path(name).exists())?;
        let (file, is_old) = (workspace.relative(&path(&name)), target.edition == "2015");
        let head = format!(
            "{NEW_FILE}{}",
            if is_old { format!("\nextern crate {};\n", target.crate_name()) } else { String::new() }
        );
        let mut layout =
            Layout { file: &file, source: Source::new(&*head), target, survivors, edits: Vec::new(), tests };
        layout.add_tests(home, new.iter().copied(), &mut CaseWriter::default());
        let mut changes =
            vec![FileChange { new: layout.edited(0..head.len(), 0), old: None, file: file.clone() }];
        let (file, old) =
            (workspace.relative(&package.manifest), self.engine.text_of(package.manifest.as_str()));
        let says = |setting: &str| old.lines().any(|line| line.replace([' ', '\t'], "").starts_with(setting));
        if says("autotests=false") || is_old && says("[[test]]") && !says("autotests=true") {
            let entry = format!("\n[[test]]\nname = {name:?}\npath = \"tests/{name}.rs\"\n")
                .replace('\n', line_ending(&old));
            changes.push(FileChange { file, new: format!("{old}{entry}"), old: Some(old) });
        }
        Some(changes)
    }
}

impl Layout<'_> {
    fn add_assertions(&mut self, name: &str, assertions: &[&AddedAssertion]) {
        let (first, place) = (self.edits.len(), &assertions[0].place);
        for added in assertions {
            let (range, text) = (self.range(added.span), self.source.text());
            let lines = self.formatted(
                &format!("// {}\n{}\n", self.comment(&added.kills), added.text),
                place.depth,
                true,
            );
            let rest = text[range.end..].split_inclusive('\n').next().unwrap_or_default();
            self.edits.push(match rest.trim() {
                _ if !range.is_empty() => (range, lines.trim().to_owned()),
                // A comment stays on its line.
                trailing if trailing.is_empty() || trailing.starts_with("//") => {
                    (range.end + rest.len()..range.end + rest.len(), lines)
                }
                _ => (range, format!("\n{lines}")),
            });
        }
        let whole = self.range(place.whole);
        let text = self.formatted(&self.edited(whole, first), 0, false);
        let test =
            KillingTest { file: self.file.into(), name: name.into(), text, is_new: false, is_made_up: false };
        self.tests.extend(assertions.iter().flat_map(|added| &added.kills).map(|id| (*id, test.clone())));
    }

    fn add_tests<'t>(
        &mut self,
        home: &TestHome,
        tests: impl Iterator<Item = &'t NewTest>,
        writer: &mut CaseWriter,
    ) {
        let (mut functions, mut needs_glob) = (Vec::new(), false);
        let with_glob =
            |needed: bool, text: &str| format!("{}{text}", if needed { "use super::*;\n\n" } else { "" });
        for NewTest { test, kills, .. } in tests {
            if writer.holds(&test.case) {
                continue;
            }
            let comment = self.comment(kills) + if test.is_made_up { MADE_UP } else { "" };
            let (name, function) = writer.function(&Case { comment: vec![comment], ..test.case.clone() });
            let alone = if home.kind == HomeKind::NewModule {
                CaseWriter::default().module("tests", &with_glob(test.needs_glob, &function))
            } else {
                function.clone()
            };
            let shown = KillingTest {
                file: self.file.into(),
                name,
                text: self.formatted(&alone, 0, false),
                is_new: true,
                is_made_up: test.is_made_up,
            };
            self.tests.extend(kills.iter().map(|id| (*id, shown.clone())));
            needs_glob |= test.needs_glob;
            functions.push(function);
        }
        if functions.is_empty() {
            return;
        }
        let text = if home.kind == HomeKind::NewModule {
            writer.module("tests", &with_glob(needs_glob, &functions.join("\n")))
        } else {
            functions.join("\n")
        };
        let whole = self.source.text();
        let end = home.end.and_then(|brace| self.source.offset(brace)).unwrap_or(whole.len());
        let before = whole[..end].trim_end_matches([' ', '\t']);
        let gap = if before.ends_with('\n') { "\n" } else { "\n\n" };
        self.edits
            .push((before.len()..before.len(), format!("{gap}{}", self.formatted(&text, home.depth, false))));
    }

    fn comment(&self, kills: &[MutantId]) -> String {
        caught(&Vec::from_iter(self.survivors.iter().copied().filter(|mutant| kills.contains(&mutant.id))))
    }

    fn range(&self, span: gbt_model::Span) -> Range<usize> {
        let [start, end] =
            [span.start, span.end].map(|at| self.source.offset(at).expect("the span is of this text"));
        start..end
    }

    /// The lines of `code` as they stand in so many `modules`, and in a function if they `are_statements`.
    fn formatted(&self, code: &str, modules: usize, are_statements: bool) -> String {
        let depth = modules + usize::from(are_statements);
        let wrapped = format!(
            "{}{}{code}\n{}",
            "mod m {\n".repeat(modules),
            if are_statements { "fn f() {\n" } else { "" },
            "}\n".repeat(depth)
        );
        let Some(formatted) = self.target.format(&wrapped) else {
            return code
                .lines()
                .map(|line| format!("{}{line}", "    ".repeat(depth)).trim_end().to_owned() + "\n")
                .collect();
        };
        let lines = Vec::from_iter(formatted.lines());
        lines[depth..lines.len() - depth].iter().map(|line| format!("{line}\n")).collect()
    }

    /// The text in `range`, with the edits from the `first` on. Their lines end as those of the file do.
    fn edited(&self, range: Range<usize>, first: usize) -> String {
        let (text, mut edits) = (self.source.text(), Vec::from_iter(&self.edits[first..]));
        let ending = line_ending(text);
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut new, mut done) = (String::new(), range.start);
        for (range, added) in edits {
            new += &(text[done.min(range.start)..range.start].to_owned() + &added.replace('\n', ending));
            done = done.max(range.end);
        }
        new + &text[done.min(range.end)..range.end]
    }
}

fn line_ending(text: &str) -> &'static str {
    if text.lines().next().is_some_and(|line| text[line.len()..].starts_with('\r')) { "\r\n" } else { "\n" }
}
